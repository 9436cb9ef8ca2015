package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

const someWorkers = "WORKER | -l LABELS"

func workersFlags() []cli.Flag {
	return []cli.Flag{selectorFlag("in place of WORKER, each that is live now and matches")}
}

// A restriction is a command that is for one worker, or for all that match a selector.
type restriction struct {
	do func(ctx context.Context, c *cli.Context, cluster *admin.Client, worker string) (admin.Restricted, error)
	// conclude says what has come of that.
	conclude func(c *cli.Context, cluster *admin.Client, done []admin.Restricted) ([]result, error)
}

func restrict(r restriction) cli.ActionFunc {
	return func(c *cli.Context) (err error) {
		var selector *admin.Selector
		switch {
		case c.NArg() == 0 && c.IsSet("selector"):
			selector, err = readSelector(c)
		case c.NArg() == 1 && !command.Typed(c, "selector"):
			err = checkArgument("WORKER", c.Args().First())
		default:
			err = usage(c)
		}
		if err != nil {
			return err
		}
		return withCluster(c, func(ctx context.Context, cluster *admin.Client) (err error) {
			do := func(ctx context.Context, worker string) (admin.Restricted, error) {
				return r.do(ctx, c, cluster, worker)
			}
			done := make([]admin.Restricted, 1)
			if selector == nil {
				done[0], err = do(ctx, c.Args().First())
			} else if done, err = cluster.EachWorker(ctx, *selector, do); err != nil && len(done) > 0 {
				err = fmt.Errorf("%w; it was done to %s before that", err, words.Count(len(done), "worker"))
			}
			if err != nil {
				return err
			}
			results, err := r.conclude(c, cluster, done)
			if err != nil {
				return err
			}
			return printResults(c, results...)
		})
	}
}

var (
	cordon   = atOnce((*admin.Client).Cordon, "cordoned", restricted)
	uncordon = atOnce((*admin.Client).Uncordon, "uncordoned", lifted)
	undrain  = atOnce((*admin.Client).Undrain, "undrained", lifted)
	drain    = restriction{startDrain, awaitDrains}
)

func atOnce(do func(*admin.Client, context.Context, string) (admin.Restricted, error), state string, describe func(string, admin.Restricted) result) restriction {
	return restriction{
		func(ctx context.Context, _ *cli.Context, cluster *admin.Client, worker string) (admin.Restricted, error) {
			return do(cluster, ctx, worker)
		},
		func(_ *cli.Context, _ *admin.Client, done []admin.Restricted) (results []result, _ error) {
			for _, r := range done {
				results = append(results, describe(state, r))
			}
			return results, nil
		},
	}
}

func restricted(state string, r admin.Restricted) result {
	return result{Kind: manifest.Worker, Name: r.Worker, Result: r.Outcome, State: state}
}

// lifted also says what still keeps replicas off the worker.
func lifted(state string, r admin.Restricted) result {
	done := restricted(state, r)
	if r.Own != (model.Restriction{}) {
		done.Note = "it registered as cordoned or draining, and stays so until it is started without that"
	} else if r.Stored.Cordoned {
		done.Note = "it is still cordoned"
	}
	return done
}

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

// awaitDrains waits for one after another, while they all go on together.
func awaitDrains(c *cli.Context, cluster *admin.Client, started []admin.Restricted) (results []result, err error) {
	ctx, cancel := untilTimeout(c, "still draining")
	defer cancel()
	for i, r := range started {
		if c.Bool("detach") {
			results = append(results, restricted("draining", r))
			continue
		}
		doing := "draining " + r.Worker
		if len(started) > 1 {
			doing += fmt.Sprintf(" (%d of %d)", i+1, len(started))
		}
		if r, err = during(doing, func(p *progress) (admin.Restricted, error) { return awaitDrain(ctx, cluster, r, p) }); err != nil {
			return nil, err
		}
		results = append(results, restricted("drained", r))
	}
	return results, nil
}

func awaitDrain(ctx context.Context, cluster *admin.Client, r admin.Restricted, p *progress) (admin.Restricted, error) {
	var last *admin.DrainProgress
	err := cluster.WaitForDrain(ctx, r.Worker, func(now admin.DrainProgress) {
		if now.Replicas+now.Tasks > 0 {
			r.Outcome = admin.Changed
		}
		if last == nil || now.Seen != last.Seen || now.Reason != last.Reason {
			p.announce(now.String())
		} else {
			p.set(now.String())
		}
		last = &now
	})
	return r, err
}
