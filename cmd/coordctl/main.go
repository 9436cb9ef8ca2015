// Coordctl operates a Coordinator cluster.
package main

import (
	"embed"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/process"
	"github.com/coordinator/coordinator/coordination/version"
	"github.com/coordinator/coordinator/internal/suggest"
)

//go:embed examples
var examples embed.FS

func main() {
	process.RunWatchdog()
	putOffFirstCollection()
	app := newApp()
	command.Main(app, flagsFirst(app, os.Args))
}

func newApp() *cli.App {
	app := &cli.App{
		Name:        "coordctl",
		Usage:       "operate a Coordinator cluster",
		Version:     version.Current().Version,
		Description: "Flags work before and after arguments. Each has an environment variable, and wins over it.\n\n" + command.ExitStatuses,
		Commands: slices.Concat(
			[]*cli.Command{applyCommand(), deleteCommand(), getCommand(), statusCommand(), explainCommand(), waitCommand(), planCommand(), checkCommand()},
			[]*cli.Command{eventsCommand(), timelineCommand(), simulateCommand(), workerCommand()},
			jobCommands(), queueCommands(), fleetCommands(), partitionCommands(),
			memberCommands(), roleCommands(), backupCommands(), []*cli.Command{completionCommand(), schemaCommand(), command.VersionCommand()},
		),
		Flags: globalFlags(),
	}
	var names []string
	for _, c := range app.Commands {
		c.Flags, c.HideHelpCommand = append(c.Flags, globalFlags()...), true
		names = append(names, c.Name)
		if c.Name != "get" {
			c.Before = refuseYAML
		}
	}
	app.Action = func(c *cli.Context) error {
		if !c.Args().Present() {
			_ = cli.ShowAppHelp(c)
			return command.Usagef("no command given")
		}
		return command.Usage(suggest.Unknown("command", c.Args().First(), names))
	}
	return command.AddExamples(app, examples)
}

// refuseYAML runs before the environment is read, so COORD_OUTPUT=yaml leaves other commands their tables.
func refuseYAML(c *cli.Context) error {
	if wantsYAML(c) {
		return command.Usagef("only 'coordctl get' prints YAML; use -o json")
	}
	return nil
}

func globalFlags() []cli.Flag {
	return append(command.Flags("`URLS` of etcd (default: "+connect.DefaultEndpoint+")"),
		&cli.DurationFlag{
			Name: "command-timeout", Value: 5 * time.Second, Usage: "`TIME` to wait for each answer from etcd",
			Category: "Connection:", Action: command.Positive("command-timeout"),
		},
		command.OutputFlag("table", "json", "yaml"),
	)
}
