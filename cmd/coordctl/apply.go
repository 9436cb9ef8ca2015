package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/words"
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
			&cli.DurationFlag{Name: "timeout", Value: admin.DefaultVerdictTimeout, Usage: "`TIME` to wait for verdicts", Action: command.Positive("timeout")},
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
	m, err := admin.ReadManifestToApply(c.Context, caller(c), c.StringSlice("file")...)
	if err != nil {
		return command.Usage(err)
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		options := admin.ApplyOptions{Detach: c.Bool("detach"), Timeout: c.Duration("timeout")}
		doing := "applying " + words.Count(len(m.Documents), "object")
		if !options.Detach && len(m.Reservations) > 0 {
			doing += ", and waiting for " + words.Count(len(m.Reservations), "verdict")
			// A role may keep the election from the user.
			if names, err := cluster.Coordinators(ctx); err == nil && len(names) == 0 {
				fmt.Fprintf(os.Stderr, "No coordinator is running to judge reservations; waiting up to %v for one.\n", options.Timeout)
			}
		}
		stored, err := during(doing, func(*progress) ([]admin.Stored, error) { return cluster.ApplyManifest(ctx, m, options) })
		if errors.As(err, new(*manifest.Error)) {
			// Something has been written only if a queue was changed by another hand in the middle of a long apply.
			if err = command.Usage(err); len(stored) == 0 {
				return err
			}
		}
		results := make([]result, len(stored))
		for i, s := range stored {
			results[i] = storedResult(s)
		}
		unprinted := printResults(c, results...)
		if err == nil || errors.Is(err, admin.ErrNotAccepted) {
			printNotes(cluster.Notes(ctx, m))
		}
		return errors.Join(unprinted, err)
	})
}

func storedResult(s admin.Stored) result {
	switch s.Kind {
	case manifest.Job:
		return appliedJob(s.Job, admin.JobOutcome{Outcome: s.Outcome, Ended: s.Ended, NextRun: s.NextRun})
	case manifest.Reservation:
		return storedReservation(s.Reservation, s.Outcome, s.Judged)
	case manifest.Queue:
		return storedQueue(s.Name, admin.QueueOutcome{Outcome: s.Outcome, ClosedBy: s.ClosedBy})
	default:
		return result{Kind: s.Kind, Name: s.Name, Result: s.Outcome}
	}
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
			if id, err = cluster.ResolveJob(ctx, name); err == nil {
				deleted, err = jobResult(id, admin.Deleted), cluster.DeleteJob(ctx, id)
			}
		case reservations:
			var id model.ReservationID
			if id, err = cluster.ResolveReservation(ctx, name); err == nil {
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
