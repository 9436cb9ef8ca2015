package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/searcher"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
)

func planCommand() *cli.Command {
	return &cli.Command{
		Name: "plan", Usage: "show the state that the cluster would settle in, and change nothing", ArgsUsage: "[-f FILE…] [--offline]",
		Description: "Lays the files' workers, partition sets, pools, queues, users and jobs over the live cluster. With --offline, the files\n" +
			"are the whole cluster, and an Assignments document may say what runs now. Work that does not fit is an answer, not a failure.",
		Flags: []cli.Flag{
			fileFlag(), &cli.BoolFlag{Name: "offline", Usage: "take the whole cluster from the files; needs no etcd"},
			&cli.StringFlag{Name: "at", Usage: "plan as of `TIME`, such as 2027-01-10T22:00:00Z", DefaultText: "now"},
			&cli.DurationFlag{
				Name: "time-limit", Value: 5 * time.Second, Usage: "`TIME` for all the searching in the plan", Action: command.Positive("time-limit"),
			},
		},
		Action: plan,
	}
}

func plan(c *cli.Context) error {
	at := time.Now()
	switch {
	case c.Args().Present():
		return usage(c)
	case c.Bool("offline") && !c.IsSet("file"):
		return command.Usagef("--offline needs the cluster in files: add -f FILE")
	case c.IsSet("at") && at.UnmarshalText([]byte(c.String("at"))) != nil:
		return command.Usagef("--at: %.64q is not an RFC 3339 time such as 2027-01-10T22:00:00Z", c.String("at"))
	}
	m, err := readManifests(c)
	if err != nil {
		return err
	}
	proposal := proposalOf(m)
	search := searcher.Within(c.Context, c.Duration("time-limit"))
	if c.Bool("offline") {
		if err := m.FindQueues(&model.Queues{}); err != nil {
			return command.Usage(err)
		}
		printNotes(m, &model.Queues{}, nil)
		err := showPlan(c, func() (scheduling.Plan, error) { return scheduling.PlanOffline(proposal, m.Assignments, at, search) })
		if conflict, ok := errors.AsType[*scheduling.ConflictError](err); ok {
			return command.Usage(&manifest.Error{Position: m.AssignmentAt[conflict.Index], Field: "items", Err: err})
		}
		return err
	}
	if err := m.Only("the live cluster says what runs now; add --offline", append(admin.Kinds(), manifest.Worker)...); err != nil {
		return command.Usage(err)
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		stored, err := cluster.DeclaredQueues(ctx)
		if err != nil {
			return err
		}
		proposal.Queues = new(admin.SpecsOf(m)).QueuesOver(stored)
		if err := m.FindQueues(stored); err != nil {
			return command.Usage(err)
		}
		printLiveNotes(ctx, cluster, m)
		return showPlan(c, func() (scheduling.Plan, error) { return cluster.Plan(ctx, proposal, at, search) })
	})
}

func proposalOf(m *manifest.Manifest) scheduling.Proposal {
	return scheduling.Proposal{Workers: m.Workers, Sets: m.PartitionSets, Pools: m.Pools, Queues: m.Queues, Users: m.Users, Jobs: m.Jobs}
}

func showPlan(c *cli.Context, makePlan func() (scheduling.Plan, error)) error {
	p, err := interruptible(c.Context, makePlan)
	// An interrupt also ends the searches, whose verdicts are then worth nothing.
	if err = cmp.Or(err, context.Cause(c.Context)); err != nil {
		return err
	} else if wantsJSON(c) {
		return printJSON(p)
	}
	var (
		totals    summary
		preempted int
	)
	for _, j := range p.Jobs {
		preempted += j.Preempted
	}
	totals.add("Placed:", itoa(len(p.Assignments)))
	totals.add("Moves:", itoa(p.Moves))
	totals.addIf(preempted > 0, "Preempted:", itoa(preempted))
	for _, s := range p.PartitionSets {
		totals.addIf(s.Unplaced > 0, "Waiting:", s.Name+": "+s.Reason)
	}
	tree, otherPools := plannedQueues(p.Queues)
	return printSections(plannedReplicas.section(p.Assignments), plannedTasks.section(p.Assignments), plannedJobs.section(p.Jobs), tree, otherPools, totals)
}

var plannedJobs = table[scheduling.JobPlan]{
	header: []string{"JOB", "QUEUE", "PLACED", "WAITING", "LATER", "PREEMPTED", "SEARCH", "REASON"},
	row: func(j scheduling.JobPlan) []string {
		return []string{
			j.User + "/" + j.Name, j.Queue, itoa(j.Placed), itoa(j.Waiting), itoa(j.Later), itoa(j.Preempted),
			describeSearch(j.Search), withCause(j.Cause, j.Reason),
		}
	},
}
