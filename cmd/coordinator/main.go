// Coordinator decides which worker runs what.
package main

import (
	"embed"
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/embedded"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/replica"
	"github.com/coordinator/coordinator/coordination/version"
	"github.com/coordinator/coordinator/election"
	"github.com/coordinator/coordinator/internal/listen"
	"github.com/coordinator/coordinator/model"
)

//go:embed examples
var examples embed.FS

func main() { command.Main(newApp(), os.Args) }

func newApp() *cli.App {
	return command.AddExamples(&cli.App{
		Name:  "coordinator",
		Usage: "decide which worker runs what",
		Description: "With no flags, runs an embedded etcd on loopback. Give three coordinators --initial-cluster to form\n" +
			"one etcd cluster, or --endpoints to use an etcd that you already run.\n\n" + command.ExitStatuses,
		Version:         version.Current().Version,
		Commands:        []*cli.Command{command.VersionCommand(command.OutputFlag("table", "json"))},
		HideHelpCommand: true,
		Action:          run,
		Flags: slices.Concat(command.Flags("`URLS` of an etcd that you already run"), embeddedFlags(), command.HTTPFlags("the dashboard, /metrics, /livez and /readyz"), []cli.Flag{
			&cli.StringFlag{Name: "name", Usage: "this replica's `NAME`", DefaultText: "default, or with --endpoints the host's name"},
			&cli.DurationFlag{Name: "ttl", Value: election.DefaultTTL, Usage: "`TIME` after which a dead leader is replaced", Action: command.Positive("ttl")},
			&cli.DurationFlag{
				Name: "max-search", Value: leader.DefaultMaxSearch, Usage: "the most `TIME` that a job may ask for one search of its placement", Action: command.Positive("max-search"),
			},
			&cli.BoolFlag{Name: "pprof", Usage: "also serve Go's profiles on --http, at /debug/pprof/"},
			insecureFlag(),
		}),
	}, examples)
}

func run(c *cli.Context) error {
	if c.Args().Present() {
		return command.Usagef("unexpected argument %q; see 'coordinator --help'", c.Args().First())
	}
	etcd, err := command.Connection(c)
	if err != nil {
		return err
	}
	config := replica.Config{
		Name: "default", Prefix: c.String("prefix"), TTL: c.Duration("ttl"), MaxSearch: c.Duration("max-search"),
		HTTP: command.Site(c), Profiles: c.Bool("pprof"),
		Etcd: etcd, Logger: command.Logger(c),
	}
	if config.Profiles && config.HTTP.Address == "" {
		return command.Usagef("--pprof needs --http")
	}
	if len(etcd.Endpoints) == 0 {
		if config.Embedded, err = embeddedConfig(c); err != nil {
			return err
		}
	} else {
		for _, flag := range embeddedFlags() {
			if name := flag.Names()[0]; command.Typed(c, name) {
				return command.Usagef("--%s is for the embedded etcd, which --endpoints replaces", name)
			}
		}
		if host, err := os.Hostname(); err == nil {
			config.Name = host
		}
	}
	if c.IsSet("name") {
		config.Name = c.String("name")
	}
	if err := model.ValidateName(config.Name); err != nil {
		return command.Usagef("--name: %w", err)
	}
	err = replica.Run(c.Context, config)
	if errors.Is(err, embedded.ErrConfig) || errors.Is(err, listen.ErrSettings) {
		return command.Usage(err)
	}
	return err
}
