package command

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/internal/suggest"
)

// OutputFlag takes one of some formats, by default the first.
func OutputFlag(formats ...string) cli.Flag {
	last := len(formats) - 1
	return &cli.StringFlag{
		Name: "output", Aliases: []string{"o"}, Value: formats[0], Usage: "`FORMAT`: " + strings.Join(formats[:last], ", ") + " or " + formats[last],
		Action: func(_ *cli.Context, format string) error {
			if !slices.Contains(formats, format) {
				return Usage(suggest.Unknown("output format", format, formats))
			}
			return nil
		},
	}
}
