package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

func partitionCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name: "add", Usage: "add partitions to a set, or change them", ArgsUsage: "partition SET NAME…",
			Description: "They stay when the set is applied again. Adding one again replaces all its settings.",
			Flags: []cli.Flag{
				&cli.IntFlag{Name: "replicas", Base: 10, Usage: "`NUMBER` of replicas", DefaultText: "the set's"},
				&cli.StringFlag{Name: "load", Usage: "what each replica weighs, as a `NUMBER`", DefaultText: "1"},
				&cli.StringSliceFlag{Name: "param", Usage: "a param to lay over the set's, as `KEY=VALUE`", KeepSpace: true},
			},
			Action: addPartitions,
		},
		{Name: "remove", Usage: "remove partitions from a set, and stop their replicas", ArgsUsage: "partition SET NAME…", Action: removePartitions},
		{Name: "pin", Usage: "give a worker a partition's primary whenever it can have it", ArgsUsage: "SET PARTITION WORKER", Action: operate(pin)},
		{
			Name: "unpin", Usage: "lift a pin", ArgsUsage: "SET PARTITION",
			Description: "A pin in a manifest is removed by editing the manifest.", Action: operate(unpin),
		},
		{
			Name: "promote", Usage: "let a partition of a set with requireState start without its state", ArgsUsage: "SET PARTITION",
			Description: "Waits until the partition has a primary, and then takes the permission back. The primary may start empty.",
			Flags:       []cli.Flag{timeoutFlag(admin.PromotionTTL.String() + ", which is also the most")}, Action: operate(promote),
		},
	}
}

func isPartition(typed string) bool { return singular(typed) == "partition" }

// changePartitions runs a command of the form "partition SET NAME…".
func changePartitions(c *cli.Context, change func(ctx context.Context, cluster *admin.Client, set string, names []string) ([]admin.Outcome, error)) error {
	if c.NArg() < 3 || !isPartition(c.Args().First()) {
		return usage(c)
	}
	set, names := c.Args().Get(1), c.Args().Slice()[2:]
	if err := checkArgument("SET", set); err != nil {
		return err
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		outcomes, err := change(ctx, cluster, set, names)
		if errors.As(err, new(*admin.InvalidError)) {
			return command.Usage(err)
		} else if len(outcomes) == 0 {
			return err
		}
		results := make([]result, len(outcomes))
		for i, outcome := range outcomes {
			results[i] = result{Kind: partitionKind, Set: set, Name: names[i], Result: outcome}
		}
		return errors.Join(printResults(c, results...), err)
	})
}

func addPartitions(c *cli.Context) error {
	settings, err := partitionSettings(c)
	if err != nil {
		return command.Usage(err)
	}
	return changePartitions(c, func(ctx context.Context, cluster *admin.Client, set string, names []string) ([]admin.Outcome, error) {
		partitions := make([]model.Partition, len(names))
		for i, name := range names {
			settings.Name = name
			partitions[i] = settings
		}
		return cluster.AddPartition(ctx, set, partitions...)
	})
}

func partitionSettings(c *cli.Context) (p model.Partition, err error) {
	if p.Replicas = c.Int("replicas"); c.IsSet("replicas") && p.Replicas < 1 {
		return p, errors.New("--replicas must be at least 1")
	}
	if c.IsSet("load") {
		if p.Load, err = manifest.ParseLoad(c.String("load")); err != nil {
			return p, fmt.Errorf("--load %w", err)
		}
	}
	params := map[string]string{}
	for _, pair := range c.StringSlice("param") {
		key, value, found := strings.Cut(pair, "=")
		if !found || !utf8.ValidString(pair) {
			return p, fmt.Errorf("--param: %.64q is not KEY=VALUE in UTF-8", pair)
		} else if _, twice := params[key]; twice {
			return p, fmt.Errorf("--param: %.64q is given twice", key)
		}
		params[key] = value
	}
	p.Params = model.NewParams(params)
	return p, nil
}

func removePartitions(c *cli.Context) error {
	return changePartitions(c, func(ctx context.Context, cluster *admin.Client, set string, names []string) ([]admin.Outcome, error) {
		return cluster.RemovePartition(ctx, set, names...)
	})
}

func partitionID(args []string) model.PartitionID {
	return model.PartitionID{Set: args[0], Partition: args[1]}
}

// placed is the result of a command that bears on where a partition's primary is. The note leads up to the worker, if there is one.
func placed(args []string, outcome admin.Outcome, state, note, worker string) result {
	r := result{Kind: partitionKind, Set: args[0], Name: args[1], Result: outcome, State: state, Worker: worker}
	if worker != "" {
		r.Note = note + " " + worker
	}
	return r
}

func pin(ctx context.Context, _ *cli.Context, cluster *admin.Client, args []string) (result, error) {
	outcome, err := cluster.Pin(ctx, partitionID(args), args[2])
	return placed(args, outcome, "pinned", "its primary belongs on", args[2]), err
}

func unpin(ctx context.Context, _ *cli.Context, cluster *admin.Client, args []string) (result, error) {
	outcome, declared, err := cluster.Unpin(ctx, partitionID(args))
	return placed(args, outcome, "unpinned", "until its manifest is edited, that still pins it to", declared), err
}

func promote(first context.Context, c *cli.Context, cluster *admin.Client, args []string) (result, error) {
	// An etcd that does not answer at all is an error now, not at the timeout.
	if _, err := cluster.Coordinators(first); err != nil {
		return result{}, err
	}
	ctx, cancel := untilTimeout(c, "no primary")
	defer cancel()
	return waiting(ctx, "waiting for a primary", cluster.WhyUnsettled, func() (result, error) {
		outcome, worker, err := cluster.Promote(ctx, partitionID(args))
		return placed(args, outcome, "promoted", "its primary is on", worker), err
	})
}
