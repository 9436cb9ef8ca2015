package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/model/manifest"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name: "schema", Usage: "print a JSON Schema for manifests, for an editor to check and complete them by",
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return usage(c)
			}
			_, err := os.Stdout.Write(manifest.Schema())
			return err
		},
	}
}
