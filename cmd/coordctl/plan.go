package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/input"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
)

func planCommand() *cli.Command {
	return &cli.Command{
		Name: "plan", Usage: "say what would move, start, stop or not fit, and change nothing", ArgsUsage: "[-f FILE…] [--without WORKER]… [--offline]",
		Description: "Lays the files' workers, partition sets, pools, queues, users, reservations and jobs over the live cluster, and takes workers\n" +
			"away. With --offline, the files are the whole cluster, and an Assignments document may say what runs now.\n" +
			"Work that does not fit is an answer, not a failure.",
		Flags: append([]cli.Flag{
			fileFlag(),
			&cli.StringSliceFlag{Name: "without", Usage: "plan as if `WORKER` died for good, or all with a LABEL=VALUE; may be repeated", KeepSpace: true},
			&cli.BoolFlag{Name: "offline", Usage: "take the whole cluster from the files; needs no etcd"},
			&cli.BoolFlag{Name: "full", Usage: "list every assignment, job, booking and queue too, as -o json does"},
			&cli.StringFlag{Name: "at", Usage: "plan as of `TIME`, such as 2027-01-10T22:00:00Z", DefaultText: "now"},
			&cli.DurationFlag{
				Name: "time-limit", Value: admin.DefaultTimeLimit, Usage: "`TIME` for all the searching in the plan", Action: command.Positive("time-limit"),
			},
			&cli.BoolFlag{Name: "timeline", Usage: "show only what would be booked, as 'coordctl timeline' does"},
		}, stretchFlags()...),
		Action: plan,
	}
}

func plan(c *cli.Context) error {
	q, err := readWhatIf(c)
	if err != nil {
		return err
	}
	stretch, err := readStretch(c, q.At)
	if err != nil && c.Bool("timeline") {
		return err
	} else if q.Manifest, err = readManifests(c); err != nil {
		return err
	}
	forecast, err := makeForecast(c, q)
	switch _, invalid := errors.AsType[*manifest.Error](err); {
	case invalid:
		return command.Usage(err)
	case err != nil:
		return err
	case c.Bool("timeline"):
		noteRefusals(forecast.Reservations)
		return showTimelines(c, forecast.Calendar, model.RootQueue, stretch)
	case wantsJSON(c):
		return printJSON(forecast.Plan)
	case c.Bool("full"):
		return printSections(fullPlan(forecast.Plan)...)
	default:
		return printSections(planSummary(forecast.Plan, q.Manifest)...)
	}
}

// readWhatIf reads all but the files.
func readWhatIf(c *cli.Context) (q admin.WhatIf, err error) {
	switch {
	case c.Args().Present():
		return q, usage(c)
	case c.Bool("offline") && !c.IsSet("file"):
		return q, command.Usagef("--offline needs the cluster in files: add -f FILE")
	case !c.Bool("timeline") && command.Typed(c, "from", "to", "for"):
		return q, command.Usagef("--from, --to and --for are for a timeline: add --timeline")
	}
	for _, typed := range c.StringSlice("without") {
		loss, err := scheduling.ParseLoss(typed)
		if err != nil {
			return q, command.Usagef("--without: %w", err)
		}
		q.Without = append(q.Without, loss)
	}
	q.TimeLimit, q.Brief = c.Duration("time-limit"), c.Bool("timeline") || !c.Bool("full") && !wantsJSON(c)
	q.At, err = timeFlag(c, "at", time.Now())
	return q, err
}

func makeForecast(c *cli.Context, q admin.WhatIf) (forecast admin.Forecast, err error) {
	if c.Bool("offline") {
		if forecast, err = slowly(c.Context, "planning", func() (admin.Forecast, error) { return admin.WhatIfOffline(c.Context, q) }); err == nil {
			printNotes(admin.OfflineNotes(q.Manifest))
		}
		return forecast, err
	}
	err = withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		if forecast, err = slowly(ctx, "planning", func() (admin.Forecast, error) { return cluster.WhatIf(ctx, q) }); err == nil {
			printNotes(cluster.Notes(ctx, q.Manifest))
		}
		return err
	})
	return forecast, err
}

// noteRefusals tells of what a timeline does not show.
func noteRefusals(verdicts []model.Verdict) {
	var notes []string
	for _, v := range verdicts {
		if !v.Accepted {
			notes = append(notes, fmt.Sprintf("reservation %s: %s", v.ID(), describeVerdict(v, keepsEarlier(v))))
		}
	}
	printNotes(notes)
}

// slowly shows progress for work that takes seconds in a large cluster, and heeds no context once it has read that.
func slowly[T any](ctx context.Context, doing string, work func() (T, error)) (T, error) {
	return during(doing, func(*progress) (T, error) { return input.Interruptible(ctx, work) })
}
