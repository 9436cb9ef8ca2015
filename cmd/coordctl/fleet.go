package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model/manifest"
)

func fleetCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name: "cordon", Usage: "keep new replicas and tasks off a worker", ArgsUsage: someWorkers, Flags: workersFlags(),
			Description: "Goes by name, and so outlasts a restart.", Action: restrict(cordon),
		},
		{Name: "uncordon", Usage: "let a worker take work again, ending any drain too", ArgsUsage: someWorkers, Flags: workersFlags(), Action: restrict(uncordon)},
		{
			Name: "drain", Usage: "move a worker's replicas away, let its tasks finish, and wait until it is empty", ArgsUsage: someWorkers,
			Description: "Goes by name, and lasts until undrain or uncordon, even if the wait is cut short.\n" +
				"A replica that has nowhere to go keeps serving, and the wait goes on. Long-running tasks move at once.",
			Flags: append(workersFlags(),
				&cli.GenericFlag{
					Name: "deadline", Value: new(drainTime), DefaultText: "1h, or as it is if the worker is draining already",
					Usage: "`TIME` from now at which tasks are stopped and placed again: 0s for at once, or never",
				},
				&cli.BoolFlag{Name: "detach", Usage: "start the drain, and do not wait"}, timeoutFlag("never"),
			),
			Action: restrict(drain),
		},
		{Name: "undrain", Usage: "end a drain", ArgsUsage: someWorkers, Flags: workersFlags(), Action: restrict(undrain)},
		{
			Name: "evict", Usage: "revoke the lease of a worker that will not let go", ArgsUsage: "WORKER",
			Description: "What it held is given to nobody for one TTL, and a task for its job's grace more.\n" +
				"If it is alive it may register again; cordon it first to keep it empty.",
			Action: operate(evict),
		},
		{Name: "pause", Usage: "stop voluntary moves; failovers go on", Action: operate(pause)},
		{Name: "resume", Usage: "end a pause", Action: operate(resume)},
	}
}

func evict(ctx context.Context, _ *cli.Context, cluster *admin.Client, args []string) (result, error) {
	outcome, ttl, err := cluster.Evict(ctx, args[0])
	if outcome == admin.Unchanged {
		return result{Kind: manifest.Worker, Name: args[0], Result: outcome, State: "gone"}, err
	}
	note := fmt.Sprintf("what it held is given to nobody for %v, and a task for its job's grace more, since it may not know yet", ttl)
	return result{Kind: manifest.Worker, Name: args[0], Result: outcome, State: "evicted", Note: note}, err
}

func pause(ctx context.Context, _ *cli.Context, cluster *admin.Client, _ []string) (result, error) {
	outcome, err := cluster.Pause(ctx)
	return result{Kind: clusterKind, Result: outcome, State: "paused"}, err
}

func resume(ctx context.Context, _ *cli.Context, cluster *admin.Client, _ []string) (result, error) {
	outcome, err := cluster.Resume(ctx)
	return result{Kind: clusterKind, Result: outcome, State: "resumed"}, err
}
