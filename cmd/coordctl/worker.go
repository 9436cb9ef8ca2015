package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/process"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/listen"
	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

const workerName = "worker"

// The values of --on-exit.
const (
	exitRestart = "restart"
	exitLeave   = "leave"
)

func workerCommand() *cli.Command {
	duration := func(name string, value time.Duration, usage string) cli.Flag {
		return &cli.DurationFlag{Name: name, Value: value, Usage: usage, Action: command.Positive(name)}
	}
	return &cli.Command{
		Name: workerName, Usage: "make any program a worker", ArgsUsage: "--name NAME [-- COMMAND…]",
		Description: "Runs COMMAND once for each assignment, described by COORD_SET, COORD_PARTITION, COORD_REPLICA,\n" +
			"COORD_ROLE, COORD_TOKEN and COORD_PARAM_*, and sends it SIGTERM when the assignment ends.\n" +
			"A task has COORD_JOB, COORD_GROUP, COORD_INDEX and COORD_SLOT in place of the first four, and succeeds by exiting with 0.\n" +
			"With no command, holds its assignments and prints a JSON line for each event.",
		Flags: append(command.HTTPFlags("/metrics, /livez, and /readyz, which passes once its replicas are ready,"), []cli.Flag{
			&cli.StringFlag{Name: "name", Usage: "the worker's `NAME`"},
			&cli.StringFlag{Name: "address", Usage: "the `ADDRESS` at which clients reach it"},
			&cli.StringSliceFlag{Name: "label", Usage: "a label, as `KEY=VALUE`"},
			&cli.StringSliceFlag{Name: "capacity", Usage: "a resource, as `NAME=AMOUNT`"},
			&cli.StringSliceFlag{Name: "devices", Aliases: []string{"device"}, Usage: "ids to hand to tasks, as `RESOURCE=ID,ID`"},
			&cli.IntFlag{Name: "slots", DefaultText: "no limit", Usage: "its slots for tasks, as a `COUNT`; each serves one job"},
			&cli.StringFlag{Name: "pool", Value: model.DefaultPool, Usage: "the `POOL` that it is in"},
			&cli.Float64Flag{Name: "weight", Value: 1, Usage: "its share of each set, as a `NUMBER`"},
			&cli.IntFlag{Name: "max-replicas", DefaultText: "no limit", Usage: "the most replicas that it takes, as a `COUNT` over all sets"},
			&cli.IntFlag{Name: "max-moving", DefaultText: "no limit", Usage: "the most replicas on their way to it at once, as a `COUNT`"},
			&cli.StringSliceFlag{Name: "accept-set", DefaultText: "every set", Usage: "a set that it takes, as a `NAME` in which * stands for any text"},
			&cli.BoolFlag{Name: "accept-jobs", Value: true, Usage: "it takes tasks, unless --accept-jobs=false"},
			fileFlag(),
			&cli.StringFlag{Name: "state-dir", Usage: "a `DIR` with a folder SET/PARTITION for each partition's state; those that are not empty come back to it first"},
			&cli.StringFlag{Name: "on-exit", Value: exitRestart, Usage: "`HOW` it exits: restart, so that sets with a grace wait for it, or leave"},
			duration("ttl", worker.DefaultTTL, "`TIME` after which a dead worker's replicas go to others"),
			duration("handover-timeout", worker.DefaultHandoverTimeout, "`TIME` to go on serving after SIGTERM while others take over"),
			duration("stop-timeout", worker.DefaultStopTimeout, "`TIME` from a command's SIGTERM to its SIGKILL; a preempted task has its queue's stopTimeout instead"),
			&cli.BoolFlag{Name: "wait-ready", Usage: "a replica is ready once its command writes 'ready' to descriptor 3"},
			&cli.BoolFlag{Name: "follow-roles", Usage: "the command reads 'ROLE TOKEN' lines from descriptor 3 and answers 'ack', and is not restarted"},
			command.InsecureFlag(listen.HTTP),
		}...),
		Action: runWorker,
	}
}

func runWorker(c *cli.Context) error {
	spec, err := workerSpec(c)
	if err != nil {
		return err
	}
	onExit, exits := c.String("on-exit"), []string{exitRestart, exitLeave}
	if !slices.Contains(exits, onExit) {
		return command.Usagef("--on-exit: %w", suggest.Unknown("value", onExit, exits))
	}
	config := worker.Config{
		Name: spec.Name, Address: spec.Address, Labels: spec.Labels, Pool: spec.Pool, Capacity: spec.Capacity, Weight: spec.Weight,
		MaxReplicas: spec.MaxReplicas, MaxMoving: spec.MaxMoving, Accepts: spec.Accepts, Cordoned: spec.Cordoned, Draining: spec.Draining,
		Devices: spec.Devices, Slots: spec.Slots,
		Prefix: c.String("prefix"), Logger: command.Logger(c),
		TTL: c.Duration("ttl"), HandoverTimeout: c.Duration("handover-timeout"), LeaveOnExit: onExit == exitLeave,
		StopTimeout: c.Duration("stop-timeout"), StopMargin: time.Second, // for SIGKILL to take effect
	}
	var stateDir *process.StateDir
	if c.IsSet("state-dir") {
		if stateDir, err = process.OpenStateDir(c.String("state-dir"), config.Logger); err != nil {
			return command.Usagef("--state-dir: %w", err)
		}
		config.OnDisk = stateDir.OnDisk
	}
	etcd, err := connection(c)
	if err != nil {
		return err
	}
	handler := worker.Handler(printEvents)
	if c.Args().Present() {
		supervisor, err := process.New(process.Config{
			Command: c.Args().Slice(), WaitReady: c.Bool("wait-ready"), FollowRoles: c.Bool("follow-roles"),
			StopTimeout: c.Duration("stop-timeout"), StateDir: stateDir, Password: etcd.Password, Logger: config.Logger,
		})
		if errors.As(err, new(*exec.Error)) {
			return command.Usage(err)
		} else if err != nil {
			return err
		}
		handler, config.OnRenewal = supervisor.Handle, supervisor.OnRenewal
	}
	stopServing, err := serveWorker(c, &config)
	if err != nil {
		return err
	}
	defer stopServing()
	if config.Client, err = connect.Await(c.Context, etcd, config.Logger); c.Err() != nil {
		return nil // it was told to stop before it held anything
	} else if err != nil {
		return err
	}
	defer config.Client.Close()
	return explainDenial(c, config.Client, worker.Run(c.Context, config, handler))
}

// workerSpec lays the flags over the manifest, if there is one.
func workerSpec(c *cli.Context) (model.Worker, error) {
	spec, err := workerInFile(c)
	if err != nil {
		return spec, err
	}
	if spec.Name = cmp.Or(c.String("name"), spec.Name); spec.Name == "" {
		return spec, usage(c)
	}
	override(c, "address", &spec.Address, c.String)
	override(c, "pool", &spec.Pool, c.String)
	override(c, "weight", &spec.Weight, c.Float64)
	override(c, "max-moving", &spec.MaxMoving, c.Int)
	override(c, "max-replicas", &spec.MaxReplicas, func(flag string) *int { return new(c.Int(flag)) })
	override(c, "slots", &spec.Slots, func(flag string) *int { return new(c.Int(flag)) })
	override(c, "accept-jobs", &spec.Accepts.Jobs, func(flag string) *bool { return new(c.Bool(flag)) })
	override(c, "accept-set", &spec.Accepts.Sets, func(flag string) []string { return listed(c, flag) })
	if c.Float64("weight") == 0 { // which the model would take for 1
		return spec, command.Usagef("--weight: must be from %v to %v, not 0", model.MinWeight, model.MaxWeight)
	}
	return spec, command.Usage(cmp.Or(
		readPairs(c, "label", &spec.Labels, func(value string) (string, error) { return value, nil }),
		readPairs(c, "capacity", &spec.Capacity, model.ParseAmount),
		readDevices(c, &spec.Devices),
		spec.Validate(),
	))
}

func workerInFile(c *cli.Context) (model.Worker, error) {
	m, err := readManifests(c)
	if err != nil || !c.IsSet("file") {
		return model.Worker{}, err
	}
	if err := m.Only("a worker's file holds one Worker", manifest.Worker); err != nil {
		return model.Worker{}, command.Usage(err)
	}
	if len(m.Workers) != 1 {
		return model.Worker{}, command.Usagef("a worker's file holds one Worker, not %d", len(m.Workers))
	}
	return m.Workers[0], nil
}

func override[V string | int | float64 | *int | *bool | []string](c *cli.Context, flag string, field *V, read func(flag string) V) {
	if c.IsSet(flag) {
		*field = read(flag)
	}
}

// listed gives the values of a flag that may be repeated, or hold several between commas.
func listed(c *cli.Context, flag string) (values []string) {
	for _, list := range c.StringSlice(flag) {
		values = append(values, strings.Split(list, ",")...)
	}
	return values
}

// readDevices replaces the ids of each resource that the flags name.
func readDevices(c *cli.Context, field *model.Devices) error {
	given := model.Devices{}
	for _, list := range c.StringSlice("devices") {
		resource, ids, found := strings.Cut(list, "=")
		if !found {
			return fmt.Errorf("--devices: %q is not RESOURCE=ID,ID", list)
		}
		given[resource] = append(given[resource], strings.Split(ids, ",")...)
	}
	if *field == nil {
		*field = model.Devices{}
	}
	maps.Copy(*field, given)
	return nil
}

func readPairs[M ~map[string]V, V string | model.Amount](c *cli.Context, flag string, field *M, parse func(string) (V, error)) (err error) {
	pairs := M{}
	maps.Copy(pairs, *field)
	for _, pair := range listed(c, flag) {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return fmt.Errorf("--%s: %q is not KEY=VALUE", flag, pair)
		}
		if pairs[key], err = parse(value); err != nil {
			return fmt.Errorf("--%s %s: %w", flag, key, err)
		}
	}
	*field = pairs
	return nil
}
