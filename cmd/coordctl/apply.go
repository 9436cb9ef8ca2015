package main

import (
	"context"
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model/manifest"
)

func applyCommand() *cli.Command {
	return &cli.Command{
		Name: "apply", Usage: "create or change the objects in manifests", ArgsUsage: "-f FILE…",
		Description: "Checks every document before it writes any, and is safe to repeat.",
		Flags:       []cli.Flag{fileFlag()}, Action: apply,
	}
}

func deleteCommand() *cli.Command {
	return &cli.Command{
		Name: "delete", Usage: "delete an object, and stop what it runs", ArgsUsage: "KIND NAME | partition SET NAME…", Action: deleteObject,
	}
}

func apply(c *cli.Context) error {
	if c.Args().Present() || !c.IsSet("file") {
		return usage(c)
	}
	m, err := readManifests(c)
	if err != nil {
		return err
	}
	if err := m.Only("it is for 'coordctl plan'; real workers register themselves", manifest.PartitionSet); err != nil {
		return command.Usage(err)
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		outcomes, err := cluster.Apply(ctx, m.PartitionSets...)
		if invalid, ok := errors.AsType[*admin.InvalidError](err); ok {
			return command.Usage(&manifest.Error{Position: m.Documents[invalid.Index].Position, Err: invalid.Err})
		}
		results := make([]result, len(outcomes))
		for i, outcome := range outcomes {
			results[i] = result{Kind: manifest.PartitionSet, Name: m.PartitionSets[i].Name, Result: outcome}
		}
		return errors.Join(printResults(c, results...), err)
	})
}

func deleteObject(c *cli.Context) error {
	if isPartition(c.Args().First()) {
		return removePartitions(c)
	}
	kind, name, err := target(c, 2)
	if err != nil {
		return err
	}
	if kind != partitionSets {
		return command.Usagef("%s cannot be deleted: a worker goes when its process stops, and an assignment with its set", kind)
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		if err := cluster.DeleteSet(ctx, name); err != nil {
			return err
		}
		return printResults(c, result{Kind: manifest.PartitionSet, Name: name, Result: admin.Deleted})
	})
}
