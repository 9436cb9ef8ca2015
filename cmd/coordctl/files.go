package main

import (
	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model/manifest"
)

func fileFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "file", Aliases: []string{"f"}, Usage: "manifest `FILE`, or - for standard input", KeepSpace: true}
}

func readManifests(c *cli.Context) (*manifest.Manifest, error) {
	m, err := admin.ReadManifest(c.Context, caller(c), c.StringSlice("file")...)
	return m, command.Usage(err)
}
