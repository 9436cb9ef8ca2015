package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model/manifest"
)

func queueCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name: "close", Usage: "keep new jobs out of a queue, and all beneath it", ArgsUsage: optionalQueue + " QUEUE",
			Description: "Its jobs go on. It stays closed until open, or an apply that says closed: false.", Action: operate(closeQueue),
		},
		{Name: "open", Usage: "let a queue take new jobs again", ArgsUsage: optionalQueue + " QUEUE", Action: operate(openQueue)},
	}
}

func closeQueue(ctx context.Context, _ *cli.Context, cluster *admin.Client, args []string) (result, error) {
	done, err := cluster.CloseQueue(ctx, args[0])
	r := storedQueue(args[0], done)
	r.State = "closed"
	return r, err
}

func openQueue(ctx context.Context, _ *cli.Context, cluster *admin.Client, args []string) (result, error) {
	done, err := cluster.OpenQueue(ctx, args[0])
	r := storedQueue(args[0], done)
	if r.State = "opened"; r.Result == admin.Unchanged {
		r.State = "open"
	}
	return r, err
}

// storedQueue warns if the queue takes no jobs, where the user may expect it to.
func storedQueue(name string, stored admin.QueueOutcome) result {
	r := result{Kind: manifest.Queue, Name: name, Result: stored.Outcome}
	if stored.ClosedBy != "" {
		r.Note = fmt.Sprintf("it takes no new jobs until 'coordctl open queue %s'", stored.ClosedBy)
	}
	return r
}
