package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/words"
)

func waitCommand() *cli.Command {
	return &cli.Command{
		Name: "wait", Usage: "wait until all that can be assigned is ready, and nothing is moving", ArgsUsage: "[KIND NAME]",
		Description: "For a job that can end, waits until it does, and exits with 1 unless it succeeded.\n" +
			"For a reservation, waits for its verdict, and exits with 1 unless it is accepted.",
		Flags:  []cli.Flag{timeoutFlag("never")},
		Action: wait,
	}
}

func wait(c *cli.Context) error {
	kind, name, err := target(c, 0, 2)
	if err != nil {
		return err
	}
	switch kind {
	case jobs:
		return waitForJob(c, name)
	case reservations:
		return waitForReservation(c, name)
	case pools, queues, users:
		return command.Usagef("%s cannot be waited for; 'coordctl wait' waits for the whole cluster", kind)
	default:
	}
	ctx, cancel := untilTimeout(c, "not settled")
	defer cancel()
	return withCluster(c, func(first context.Context, cluster *admin.Client) error {
		// An etcd that does not answer at all is an error now, not at the timeout.
		if _, err := cluster.Coordinators(first); err != nil {
			return err
		}
		_, err := waiting(ctx, joinSome(" for ", "waiting", name), cluster.WhyUnsettled, func() (none struct{}, _ error) {
			switch {
			case name == "":
				return none, cluster.Wait(ctx)
			case kind == workers:
				return none, cluster.WaitForWorker(ctx, name)
			default:
				return none, cluster.WaitForSet(ctx, name)
			}
		})
		if err != nil {
			return err
		}
		if wantsJSON(c) {
			return printJSON(map[string]bool{"settled": true})
		}
		_, err = fmt.Println("settled")
		return err
	})
}

// reportWait prints how a wait for an object has ended. If that is not well, the line is the failure.
func reportWait[T any](c *cli.Context, line string, well bool, object T) (failure error) {
	if line = words.Printable(inLocalTime(line)); !well {
		failure = errors.New(line)
	}
	if wantsJSON(c) {
		return errors.Join(failure, printJSON(object))
	} else if well {
		_, failure = fmt.Println(line)
	}
	return failure
}
