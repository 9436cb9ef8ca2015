package command

import (
	"github.com/hashicorp/go-hclog"
	"github.com/urfave/cli/v2"
)

func logFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name: "log-level", Value: "info", Usage: "`LEVEL`: trace, debug, info, warn, error or off",
			Action: func(_ *cli.Context, level string) error {
				if hclog.LevelFromString(level) == hclog.NoLevel {
					return Usagef("--log-level: %q is not one of trace, debug, info, warn, error and off", level)
				}
				return nil
			},
		},
		&cli.StringFlag{
			Name: "log-format", Value: "text", Usage: "`FORMAT` of the log: text or json",
			Action: func(_ *cli.Context, format string) error {
				if format != "text" && format != "json" {
					return Usagef("--log-format: %q is neither text nor json", format)
				}
				return nil
			},
		},
	}
}

func logsJSON(c *cli.Context) bool { return c.String("log-format") == "json" }

// Logger logs to standard error, at the level and in the format chosen.
func Logger(c *cli.Context) hclog.Logger {
	return hclog.New(&hclog.LoggerOptions{Name: c.App.Name, Level: hclog.LevelFromString(c.String("log-level")), JSONFormat: logsJSON(c)})
}

// A loggedError is to be reported as a line of JSON, so that the reason for an exit is in the log with the rest.
type loggedError struct{ error }

func (e loggedError) Unwrap() error { return e.error }
