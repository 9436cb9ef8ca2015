package admin

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/coordinator/coordinator/internal/input"
	"github.com/coordinator/coordinator/model/manifest"
)

// ReadManifest reads files, or standard input for -. The user gets the jobs and reservations that name none.
// Each fault in them is a *manifest.Error, with its file, line and field.
func ReadManifest(ctx context.Context, user string, paths ...string) (*manifest.Manifest, error) {
	return parseFiles(ctx, user, paths, manifest.ParseAs)
}

// ReadManifestToApply is ReadManifest, but refuses at once what cannot be stored: workers, assignments, and lists too long for etcd.
func ReadManifestToApply(ctx context.Context, user string, paths ...string) (*manifest.Manifest, error) {
	m, err := parseFiles(ctx, user, paths, manifest.ParseToStore)
	if err != nil {
		return nil, err
	}
	return m, onlyStorable(m)
}

func onlyStorable(m *manifest.Manifest) error {
	return m.Only("it is for 'coordctl plan'; real workers register themselves", Kinds()...)
}

func parseFiles(ctx context.Context, user string, paths []string, parse func(string, ...manifest.File) (*manifest.Manifest, error)) (*manifest.Manifest, error) {
	var files []manifest.File
	left := manifest.MaxFileBytes
	for _, path := range paths {
		file, err := readFile(ctx, path, left)
		if err != nil {
			return nil, err
		}
		files, left = append(files, file), left-len(file.Data)
	}
	m, err := input.Interruptible(ctx, func() (*manifest.Manifest, error) { return parse(user, files...) })
	if err == nil && len(m.Blank) > 0 { // such as the output of a program that failed
		return nil, fmt.Errorf("%s holds no objects", m.Blank[0])
	}
	return m, err
}

// readFile reads no more than one byte past some number.
func readFile(ctx context.Context, name string, most int) (file manifest.File, err error) {
	opened, shown, err := input.Open(name)
	if file.Name = shown; err != nil {
		return file, err
	}
	defer opened.Close()
	tooLarge, size := &manifest.Error{Position: manifest.Position{File: shown}, Err: manifest.ErrTooLarge}, int64(most)
	if info, err := opened.Stat(); err == nil && info.Mode().IsRegular() {
		if size = info.Size(); size > int64(most) {
			return file, tooLarge
		}
	}
	// Room that stays empty takes no memory, while a buffer that grew would be held twice.
	data := bytes.NewBuffer(make([]byte, 0, size+1+bytes.MinRead))
	if _, err := input.Interruptible(ctx, func() (int64, error) { return data.ReadFrom(io.LimitReader(opened, int64(most)+1)) }); err != nil {
		return file, err
	} else if data.Len() > most {
		return file, tooLarge
	}
	file.Data = data.Bytes()
	return file, nil
}
