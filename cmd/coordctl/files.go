package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/model/manifest"
)

func fileFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "file", Aliases: []string{"f"}, Usage: "manifest `FILE`, or - for standard input", KeepSpace: true}
}

func readManifests(c *cli.Context) (*manifest.Manifest, error) {
	return parseFiles(c, manifest.ParseAs)
}

func parseFiles(c *cli.Context, parse func(user string, files ...manifest.File) (*manifest.Manifest, error)) (*manifest.Manifest, error) {
	var files []manifest.File
	left := manifest.MaxFileBytes
	for _, name := range c.StringSlice("file") {
		file, err := readFile(c.Context, name, left)
		if err != nil {
			return nil, command.Usage(err)
		}
		files, left = append(files, file), left-len(file.Data)
	}
	m, err := interruptible(c.Context, func() (*manifest.Manifest, error) { return parse(caller(c), files...) })
	if err == nil {
		err = refuseEmpty(files, m)
	}
	return m, command.Usage(err)
}

// refuseEmpty takes a file with no objects for a mistake, such as the output of a program that failed.
func refuseEmpty(files []manifest.File, m *manifest.Manifest) error {
	used := map[string]bool{}
	for _, d := range m.Documents {
		used[d.File] = true
	}
	for _, file := range files {
		if !used[file.Name] {
			return fmt.Errorf("%s holds no objects", file.Name)
		}
	}
	return nil
}

// readFile reads no more than one byte past some number.
func readFile(ctx context.Context, name string, most int) (file manifest.File, err error) {
	input, shown, err := openInput(name)
	if file.Name = shown; err != nil {
		return file, err
	}
	defer input.Close()
	tooLarge, size := &manifest.Error{Position: manifest.Position{File: shown}, Err: manifest.ErrTooLarge}, int64(most)
	if info, err := input.Stat(); err == nil && info.Mode().IsRegular() {
		if size = info.Size(); size > int64(most) {
			return file, tooLarge
		}
	}
	// Room that stays empty takes no memory, while a buffer that grew would be held twice.
	data := bytes.NewBuffer(make([]byte, 0, size+1+bytes.MinRead))
	if _, err := interruptible(ctx, func() (int64, error) { return data.ReadFrom(io.LimitReader(input, int64(most)+1)) }); err != nil {
		return file, err
	} else if data.Len() > most {
		return file, tooLarge
	}
	file.Data = data.Bytes()
	return file, nil
}

// openInput opens a file, or standard input for -, and gives its name for messages.
func openInput(name string) (input *os.File, shown string, err error) {
	if name == "-" {
		return os.Stdin, "standard input", nil
	}
	input, err = os.Open(name) //nolint:gosec // the user chose the file
	return input, name, err
}

// interruptible leaves work that heeds no context, such as a read from a terminal, behind if the context ends first.
func interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var (
		result, nothing T
		done            = make(chan error, 1)
	)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return nothing, context.Cause(ctx)
	}
}
