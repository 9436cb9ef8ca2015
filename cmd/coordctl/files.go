package main

import (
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
		file, err := readFile(name)
		if err != nil {
			return nil, command.Usage(err)
		}
		files = append(files, file)
	}
	m, err := manifest.Parse(files...)
	return m, command.Usage(err)
}

func readFile(name string) (file manifest.File, err error) {
	input := os.Stdin
	if file.Name = "standard input"; name != "-" {
		if input, err = os.Open(name); err != nil { //nolint:gosec // the user chose the file
			return file, err
		}
		defer input.Close()
		file.Name = name
	}
	file.Data, err = io.ReadAll(io.LimitReader(input, manifest.MaxFileBytes+1))
	return file, err
}
