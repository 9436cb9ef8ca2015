package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/process"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

const workerName = "worker"

func workerCommand() *cli.Command {
	duration := func(name string, value time.Duration, usage string) cli.Flag {
		return &cli.DurationFlag{Name: name, Value: value, Usage: usage, Action: command.Positive(name)}
	}
	return &cli.Command{
		Name: workerName, Usage: "make any program a worker", ArgsUsage: "--name NAME [-- COMMAND…]",
		Description: "Runs COMMAND once for each assignment, described by COORD_SET, COORD_PARTITION, COORD_REPLICA,\n" +
			"COORD_ROLE and COORD_TOKEN, and sends it SIGTERM when the assignment ends.\n" +
			"With no command, holds its assignments and prints a JSON line for each event.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "name", Usage: "the worker's `NAME`"},
			&cli.StringSliceFlag{Name: "label", Usage: "a label, as `KEY=VALUE`"},
			&cli.StringSliceFlag{Name: "capacity", Usage: "a resource, as `NAME=AMOUNT`"},
			fileFlag(),
			duration("ttl", worker.DefaultTTL, "`TIME` after which a dead worker's replicas go to others"),
			duration("handover-timeout", worker.DefaultHandoverTimeout, "`TIME` to go on serving after SIGTERM while others take over"),
			duration("stop-timeout", worker.DefaultStopTimeout, "`TIME` from a command's SIGTERM to its SIGKILL"),
			&cli.BoolFlag{Name: "wait-ready", Usage: "a replica is ready once its command writes 'ready' to descriptor 3"},
			&cli.BoolFlag{Name: "follow-roles", Usage: "the command reads 'ROLE TOKEN' lines from descriptor 3 and answers 'ack', and is not restarted"},
		},
		Action: runWorker,
	}
}

func runWorker(c *cli.Context) error {
	spec, err := workerSpec(c)
	if err != nil {
		return err
	}
	config := worker.Config{
		Name: spec.Name, Labels: spec.Labels, Capacity: spec.Capacity, Prefix: c.String("prefix"), Logger: command.Logger(c),
		TTL: c.Duration("ttl"), HandoverTimeout: c.Duration("handover-timeout"),
		StopTimeout: c.Duration("stop-timeout") + time.Second, // for SIGKILL to take effect
	}
	handler := worker.Handler(printEvents)
	if c.Args().Present() {
		supervisor, err := process.New(process.Config{
			Command: c.Args().Slice(), WaitReady: c.Bool("wait-ready"), FollowRoles: c.Bool("follow-roles"),
			StopTimeout: c.Duration("stop-timeout"), Logger: config.Logger,
		})
		if errors.As(err, new(*exec.Error)) {
			return command.Usage(err)
		} else if err != nil {
			return err
		}
		handler, config.OnRenewal = supervisor.Handle, supervisor.OnRenewal
	}
	if config.Client, err = dial(c); err != nil {
		return err
	}
	defer config.Client.Close()
	return worker.Run(c.Context, config, handler)
}

// workerSpec lays the flags over the manifest, if there is one.
func workerSpec(c *cli.Context) (model.Worker, error) {
	spec := model.Worker{Labels: map[string]string{}, Capacity: model.Resources{}}
	m, err := readManifests(c)
	if err != nil {
		return spec, err
	}
	if c.IsSet("file") {
		if err := m.Only("a worker's file holds one Worker", manifest.Worker); err != nil {
			return spec, command.Usage(err)
		}
		if len(m.Workers) != 1 {
			return spec, command.Usagef("a worker's file holds one Worker, not %d", len(m.Workers))
		}
		spec.Name = m.Workers[0].Name
		maps.Copy(spec.Labels, m.Workers[0].Labels)
		maps.Copy(spec.Capacity, m.Workers[0].Capacity)
	}
	if spec.Name = cmp.Or(c.String("name"), spec.Name); spec.Name == "" {
		return spec, usage(c)
	}
	return spec, command.Usage(cmp.Or(
		readPairs(c, "label", spec.Labels, func(value string) (string, error) { return value, nil }),
		readPairs(c, "capacity", spec.Capacity, model.ParseAmount),
		spec.Validate(),
	))
}

func readPairs[V string | model.Amount](c *cli.Context, flag string, into map[string]V, parse func(string) (V, error)) (err error) {
	for _, list := range c.StringSlice(flag) {
		for pair := range strings.SplitSeq(list, ",") {
			key, value, found := strings.Cut(pair, "=")
			if !found {
				return fmt.Errorf("--%s: %q is not KEY=VALUE", flag, pair)
			}
			if into[key], err = parse(value); err != nil {
				return fmt.Errorf("--%s %s: %w", flag, key, err)
			}
		}
	}
	return nil
}
