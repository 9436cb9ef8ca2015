package main

import (
	"context"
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
	var files []manifest.File
	for _, name := range c.StringSlice("file") {
		file, err := readFile(c.Context, name)
		if err != nil {
			return nil, command.Usage(err)
		}
		files = append(files, file)
	}
	m, err := interruptible(c.Context, func() (*manifest.Manifest, error) { return manifest.ParseAs(caller(c), files...) })
	if err == nil && len(files) > 0 && len(m.Documents) == 0 {
		return nil, command.Usagef("%s holds no objects", files[0].Name)
	}
	return m, command.Usage(err)
}

func readFile(ctx context.Context, name string) (file manifest.File, err error) {
	input, name, err := openInput(name)
	if file.Name = name; err != nil {
		return file, err
	}
	defer input.Close()
	file.Data, err = interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(input, manifest.MaxFileBytes+1)) })
	return file, err
}

// openInput opens a file, or standard input for -, and gives its name for messages.
func openInput(name string) (input io.ReadCloser, shown string, err error) {
	if name == "-" {
		return io.NopCloser(os.Stdin), "standard input", nil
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
