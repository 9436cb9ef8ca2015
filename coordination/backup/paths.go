package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/coordinator/coordinator/internal/input"
)

// TakeFile is Take into a file that is private to its owner, and is replaced only by a whole backup. The path - is standard output.
func (c Cluster) TakeFile(ctx context.Context, path string) (none Taken, _ error) {
	if path == "-" {
		return c.Take(ctx, os.Stdout)
	}
	// Renaming would put a file in the place of a device, or of a link such as /dev/stdout.
	if there, err := os.Lstat(path); err == nil && !there.Mode().IsRegular() {
		return none, errors.New("it is not a regular file; give - for standard output")
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return none, err
	}
	defer os.Remove(file.Name())
	taken, err := c.Take(ctx, file)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return none, err
	}
	return taken, os.Rename(file.Name(), path)
}

// ReadFile is Read from a file, or from standard input for -.
func ReadFile(ctx context.Context, path string) (*File, error) {
	opened, name, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	file, err := input.Interruptible(ctx, func() (*File, error) { return Read(opened) })
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", name, err))
	}
	return file, nil
}
