package main

import (
	"context"
	"errors"
	"fmt"
	"os"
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
		Description: "Checks every document before it writes any, and is safe to repeat: a job that has ended is not run again,\n" +
			"and a queue that has been closed stays so unless its manifest says closed: false.\n" +
			"Waits for the verdict on each reservation. If one is refused, it skips the jobs that name it, and exits with 1.",
		Flags: []cli.Flag{
			fileFlag(), &cli.BoolFlag{Name: "detach", Usage: "store reservations, and their jobs, without waiting for verdicts"},
			&cli.DurationFlag{Name: "timeout", Value: 30 * time.Second, Usage: "`TIME` to wait for verdicts", Action: command.Positive("timeout")},
		},
		Action: apply,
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
	m, err := parseFiles(c, manifest.ParseToStore)
	if err != nil {
		return err
	}
	if err := m.Only("it is for 'coordctl plan'; real workers register themselves", admin.Kinds()...); err != nil {
		return command.Usage(err)
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		applied, err := store(ctx, c, cluster, admin.SpecsOf(m))
		if invalid, ok := errors.AsType[*admin.InvalidError](err); ok {
			// Something has been written only if a queue was changed by another hand in the middle of a long apply.
			if err = command.Usage(locate(m, invalid)); len(inFileOrder(m, applied)) == 0 {
				return err
			}
		}
		if err = errors.Join(printResults(c, inFileOrder(m, applied)...), err); err == nil {
			printLiveNotes(ctx, cluster, m)
		}
		return errors.Join(err, notAccepted(applied.Reservations))
	})
}

func store(ctx context.Context, c *cli.Context, cluster *admin.Client, specs admin.Specs) (admin.Applied, error) {
	if c.Bool("detach") || len(specs.Reservations) == 0 {
		return cluster.Apply(ctx, specs)
	}
	// A role may keep the election from the user.
	if names, err := cluster.Coordinators(ctx); err == nil && len(names) == 0 {
		fmt.Fprintf(os.Stderr, "No coordinator is running to judge reservations; waiting up to %v for one.\n", c.Duration("timeout"))
	}
	return cluster.ApplyAndWait(ctx, specs, c.Duration("timeout"))
}

func locate(m *manifest.Manifest, invalid *admin.InvalidError) error {
	if _, refused := errors.AsType[*model.FieldError](invalid); refused && invalid.Kind == records.JobSpec {
		return m.Refusal(invalid.Index, invalid)
	} else if errors.Is(invalid, model.ErrNoQueue) && invalid.Kind == records.ReservationSpec {
		return &manifest.Error{Position: m.ReservationQueueAt[invalid.Index], Field: "queue", Err: invalid.Err}
	}
	return &manifest.Error{Position: documentsOf(m, manifestKinds[invalid.Kind])[invalid.Index].Position, Err: invalid}
}

func documentsOf(m *manifest.Manifest, kind manifest.Kind) []manifest.Document {
	return slices.DeleteFunc(slices.Clone(m.Documents), func(d manifest.Document) bool { return d.Kind != kind })
}

var manifestKinds = map[records.Kind]manifest.Kind{
	records.SetSpec: manifest.PartitionSet, records.JobSpec: manifest.Job, records.PoolSpec: manifest.Pool,
	records.QueueSpec: manifest.Queue, records.UserSpec: manifest.User, records.ReservationSpec: manifest.Reservation,
}

// inFileOrder leaves out the documents that an apply which failed did not get to.
func inFileOrder(m *manifest.Manifest, applied admin.Applied) []result {
	results, passed := []result{}, map[manifest.Kind]int{}
	outcomes := map[manifest.Kind][]admin.Outcome{manifest.Pool: applied.Pools, manifest.User: applied.Users, manifest.PartitionSet: applied.Sets}
	for _, d := range m.Documents {
		i := passed[d.Kind]
		switch passed[d.Kind]++; {
		case i < len(outcomes[d.Kind]):
			results = append(results, result{Kind: d.Kind, Name: d.Name, Result: outcomes[d.Kind][i]})
		case d.Kind == manifest.Job && i < len(applied.Jobs):
			results = append(results, appliedJob(&m.Jobs[i], applied.Jobs[i]))
		case d.Kind == manifest.Reservation && i < len(applied.Reservations):
			results = append(results, storedReservation(&m.Reservations[i], applied.Reservations[i]))
		case d.Kind == manifest.Queue && i < len(applied.Queues):
			results = append(results, storedQueue(d.Name, applied.Queues[i]))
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
		case reservations:
			var id model.ReservationID
			if id, err = findReservation(ctx, c, cluster, name); err == nil {
				deleted, err = reservationResult(id, admin.Deleted), cluster.DeleteReservation(ctx, id)
			}
		case queues:
			deleted.Kind, err = manifest.Queue, cluster.DeleteQueue(ctx, name)
		case users:
			deleted.Kind, err = manifest.User, cluster.DeleteUser(ctx, name)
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
