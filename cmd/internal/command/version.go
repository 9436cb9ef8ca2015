package command

import (
	"encoding/json"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/version"
)

// VersionCommand prints which build this is. It needs an OutputFlag, of its own or the program's.
func VersionCommand(flags ...cli.Flag) *cli.Command {
	return &cli.Command{
		Name: "version", Usage: "print this program's version, and the format of the records that it reads and writes",
		Flags: flags, HideHelpCommand: true,
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return Usagef("usage: %s", c.Command.HelpName)
			}
			if c.String("output") == "json" {
				return json.NewEncoder(c.App.Writer).Encode(version.Current())
			}
			_, err := fmt.Fprintln(c.App.Writer, c.App.Name, version.Current())
			return err
		},
	}
}
