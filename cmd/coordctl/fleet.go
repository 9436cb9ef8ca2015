package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

func fleetCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name: "cordon", Usage: "keep new replicas and tasks off a worker", ArgsUsage: "WORKER",
			Description: "Goes by name, and so outlasts a restart.", Action: operate(cordon),
		},
		{Name: "uncordon", Usage: "let a worker take work again, ending any drain too", ArgsUsage: "WORKER", Action: operate(uncordon)},
		{
			Name: "drain", Usage: "move a worker's replicas away, let its tasks finish, and wait until it is empty", ArgsUsage: "WORKER",
			Description: "Goes by name, and lasts until undrain or uncordon, even if the wait is cut short.\n" +
				"A replica that has nowhere to go keeps serving, and the wait goes on. Long-running tasks move at once.",
			Flags: []cli.Flag{
				&cli.GenericFlag{
					Name: "deadline", Value: new(drainTime), DefaultText: "1h, or as it is if the worker is draining already",
					Usage: "`TIME` from now at which tasks are stopped and placed again: 0s for at once, or never",
				},
				&cli.BoolFlag{Name: "detach", Usage: "start the drain, and do not wait"}, timeoutFlag("never"),
			},
			Action: operate(drain),
		},
		{Name: "undrain", Usage: "end a drain", ArgsUsage: "WORKER", Action: operate(undrain)},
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

func cordon(ctx context.Context, _ *cli.Context, cluster *admin.Client, args []string) (result, error) {
	r, err := cluster.Cordon(ctx, args[0])
	return result{Kind: manifest.Worker, Name: args[0], Result: r.Outcome, State: "cordoned"}, err
}

func uncordon(ctx context.Context, _ *cli.Context, cluster *admin.Client, args []string) (result, error) {
	r, err := cluster.Uncordon(ctx, args[0])
	return lifted(args[0], "uncordoned", r), err
}

func undrain(ctx context.Context, _ *cli.Context, cluster *admin.Client, args []string) (result, error) {
	r, err := cluster.Undrain(ctx, args[0])
	return lifted(args[0], "undrained", r), err
}

// lifted also says what still keeps replicas off the worker.
func lifted(worker, state string, r admin.Restricted) result {
	done := result{Kind: manifest.Worker, Name: worker, Result: r.Outcome, State: state}
	if r.Own != (model.Restriction{}) {
		done.Note = "it registered as cordoned or draining, and stays so until it is started without that"
	} else if r.Stored.Cordoned {
		done.Note = "it is still cordoned"
	}
	return done
}

// progressPause is the least time between two lines that differ only in their count.
const progressPause = time.Second

// A drainTime is the value of --deadline.
type drainTime struct{ model.Duration }

func (d *drainTime) Set(typed string) error {
	if typed == "never" {
		d.Duration = model.Duration(admin.Forever)
	} else if d.UnmarshalText([]byte(typed)) != nil || d.Duration < 0 || d.Duration > model.MaxDuration {
		return errors.New("must be never, or a time of up to a year, such as 0s or 30m")
	}
	return nil
}

func startDrain(ctx context.Context, c *cli.Context, cluster *admin.Client, worker string) (admin.Restricted, error) {
	if limit, ok := c.Generic("deadline").(*drainTime); ok && c.IsSet("deadline") {
		return cluster.DrainWithin(ctx, worker, time.Duration(limit.Duration))
	}
	return cluster.Drain(ctx, worker)
}

func drain(ctx context.Context, c *cli.Context, cluster *admin.Client, args []string) (result, error) {
	r, err := startDrain(ctx, c, cluster, args[0])
	if err != nil || c.Bool("detach") {
		return result{Kind: manifest.Worker, Name: args[0], Result: r.Outcome, State: "draining"}, err
	}
	ctx, cancel := untilTimeout(c, "still draining")
	defer cancel()
	var (
		last  admin.DrainProgress
		shown time.Time
	)
	err = cluster.WaitForDrain(ctx, args[0], func(p admin.DrainProgress) {
		if p.Replicas+p.Tasks > 0 {
			r.Outcome = admin.Changed
		}
		if p.Seen != last.Seen || p.Reason != last.Reason || time.Since(shown) >= progressPause {
			last, shown = p, time.Now()
			fmt.Fprintf(os.Stderr, "draining %s: %s\n", args[0], command.Printable(p.String()))
		}
	})
	return result{Kind: manifest.Worker, Name: args[0], Result: r.Outcome, State: "drained"}, err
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
