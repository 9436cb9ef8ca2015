package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

func applyCommand() *cli.Command {
	return &cli.Command{
		Name: "apply", Usage: "create or change the objects in manifests", ArgsUsage: "-f FILE…",
		Description: "Checks every document before it writes any, and is safe to repeat: a job that has ended is not run again.",
		Flags:       []cli.Flag{fileFlag()}, Action: apply,
	}
}

func deleteCommand() *cli.Command {
	return &cli.Command{
		Name: "delete", Usage: "delete an object, and stop what it runs", ArgsUsage: "KIND NAME | partition SET NAME…", Action: deleteObject,
	}
}

// A long apply is many transactions, and gets the command timeout again for each so many documents.
const documentsPerTimeout = 2000

func apply(c *cli.Context) error {
	if c.Args().Present() || !c.IsSet("file") {
		return usage(c)
	}
	m, err := readManifests(c)
	if err != nil {
		return err
	}
	if err := m.Only("it is for 'coordctl plan'; real workers register themselves", manifest.PartitionSet, manifest.Job, manifest.Pool); err != nil {
		return command.Usage(err)
	}
	timeout := c.Duration("command-timeout") * time.Duration(1+len(m.Documents)/documentsPerTimeout)
	return withClusterFor(c, timeout, func(ctx context.Context, cluster *admin.Client) error {
		applied, err := cluster.Apply(ctx, admin.Specs{Pools: m.Pools, Sets: m.PartitionSets, Jobs: m.Jobs})
		if invalid, ok := errors.AsType[*admin.InvalidError](err); ok {
			ofKind := slices.DeleteFunc(m.Documents, func(d manifest.Document) bool { return d.Kind != manifestKinds[invalid.Kind] })
			return command.Usage(&manifest.Error{Position: ofKind[invalid.Index].Position, Err: invalid})
		}
		return errors.Join(printResults(c, inFileOrder(m, applied)...), err)
	})
}

var manifestKinds = map[records.Kind]manifest.Kind{
	records.SetSpec: manifest.PartitionSet, records.JobSpec: manifest.Job, records.PoolSpec: manifest.Pool,
}

// inFileOrder leaves out the documents that an apply which failed did not get to.
func inFileOrder(m *manifest.Manifest, applied admin.Applied) []result {
	results, passed := []result{}, map[manifest.Kind]int{}
	outcomes := map[manifest.Kind][]admin.Outcome{manifest.Pool: applied.Pools, manifest.PartitionSet: applied.Sets}
	for _, d := range m.Documents {
		i := passed[d.Kind]
		if passed[d.Kind]++; i < len(outcomes[d.Kind]) {
			results = append(results, result{Kind: d.Kind, Name: d.Name, Result: outcomes[d.Kind][i]})
		} else if d.Kind == manifest.Job && i < len(applied.Jobs) {
			results = append(results, storedJob(m.Jobs[i].ID(), applied.Jobs[i]))
		}
	}
	return results
}

func deleteObject(c *cli.Context) error {
	if isPartition(c.Args().First()) {
		return removePartitions(c)
	}
	kind, name, err := target(c, 2)
	if err != nil {
		return err
	}
	if kind == workers || kind == assignments {
		return command.Usagef("%s cannot be deleted: a worker goes when its process stops, and an assignment with its set or job", kind)
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) (err error) {
		deleted := result{Name: name, Result: admin.Deleted}
		switch kind {
		case jobs:
			var id model.JobID
			if id, err = findJob(ctx, c, cluster, name); err == nil {
				deleted, err = jobResult(id, admin.Deleted), cluster.DeleteJob(ctx, id)
			}
		case pools:
			deleted.Kind, err = manifest.Pool, cluster.DeletePool(ctx, name)
		default:
			deleted.Kind, err = manifest.PartitionSet, cluster.DeleteSet(ctx, name)
		}
		if err != nil {
			return err
		}
		return printResults(c, deleted)
	})
}
