package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
		Description: "Lays the files' workers, partition sets, pools, queues, users, reservations and jobs over the live cluster. With --offline,\n" +
			"the files are the whole cluster, and an Assignments document may say what runs now. Work that does not fit is an answer, not a failure.",
		Flags: append([]cli.Flag{
			fileFlag(), &cli.BoolFlag{Name: "offline", Usage: "take the whole cluster from the files; needs no etcd"},
			&cli.StringFlag{Name: "at", Usage: "plan as of `TIME`, such as 2027-01-10T22:00:00Z", DefaultText: "now"},
			&cli.DurationFlag{
				Name: "time-limit", Value: 5 * time.Second, Usage: "`TIME` for all the searching in the plan", Action: command.Positive("time-limit"),
			},
			&cli.BoolFlag{Name: "timeline", Usage: "show only what would be booked, as 'coordctl timeline' does"},
		}, stretchFlags()...),
		Action: plan,
	}
}

func plan(c *cli.Context) error {
	switch {
	case c.Args().Present():
		return usage(c)
	case c.Bool("offline") && !c.IsSet("file"):
		return command.Usagef("--offline needs the cluster in files: add -f FILE")
	case !c.Bool("timeline") && command.Typed(c, "from", "to", "for"):
		return command.Usagef("--from, --to and --for are for a timeline: add --timeline")
	}
	p := planning{c: c}
	at, err := timeFlag(c, "at", time.Now())
	if err != nil {
		return err
	} else if p.stretch, err = readStretch(c, at); err != nil && c.Bool("timeline") {
		return err
	} else if p.files, err = readManifests(c); err != nil {
		return err
	}
	p.at, p.search = at, searcher.Within(c.Context, c.Duration("time-limit"))
	if c.Bool("offline") {
		return p.offline()
	} else if err := p.files.Only("the live cluster says what runs now; add --offline", append(admin.Kinds(), manifest.Worker)...); err != nil {
		return command.Usage(err)
	}
	return withCluster(c, p.live)
}

// A planning is what a plan command was asked for.
type planning struct {
	c       *cli.Context
	files   *manifest.Manifest
	at      time.Time
	stretch stretch
	search  scheduling.Searcher
}

func (p planning) offline() error {
	m, queues := p.files, &model.Queues{}
	if err := findQueues(m, queues); err != nil {
		return err
	}
	printOfflineNotes(m)
	err := p.show(queues, nil, func() (scheduling.Plan, error) {
		return scheduling.PlanOffline(proposalOf(m), m.Assignments, p.at, p.search)
	})
	if conflict, ok := errors.AsType[*scheduling.ConflictError](err); ok {
		return command.Usage(&manifest.Error{Position: m.AssignmentAt[conflict.Index], Field: "items", Err: err})
	}
	return err
}

func (p planning) live(ctx context.Context, cluster *admin.Client) error {
	queues, err := cluster.DeclaredQueues(ctx)
	if err != nil {
		return err
	}
	proposal := proposalOf(p.files)
	proposal.Queues = new(admin.SpecsOf(p.files)).QueuesOver(queues)
	if err := findQueues(p.files, queues); err != nil {
		return err
	}
	var stored []admin.Reservation
	if p.c.Bool("timeline") {
		if stored, err = cluster.Reservations().Get(ctx); err != nil {
			return err
		}
	}
	printLiveNotes(ctx, cluster, p.files)
	return p.show(queues, stored, func() (scheduling.Plan, error) { return cluster.Plan(ctx, proposal, p.at, p.search) })
}

// findQueues adds a manifest's queues to some, and checks that its jobs and reservations name no others.
func findQueues(m *manifest.Manifest, queues *model.Queues) error {
	if err := m.FindQueues(queues); err != nil {
		return command.Usage(err)
	} else if invalid := new(admin.SpecsOf(m)).FindQueues(queues); invalid != nil {
		return command.Usage(admin.Locate(m, invalid))
	}
	return nil
}

func proposalOf(m *manifest.Manifest) scheduling.Proposal {
	return scheduling.Proposal{
		Workers: m.Workers, Sets: m.PartitionSets, Pools: m.Pools, Queues: m.Queues, Users: m.Users, Jobs: m.Jobs, Reservations: m.Reservations,
	}
}

func (p planning) show(queues *model.Queues, stored []admin.Reservation, makePlan func() (scheduling.Plan, error)) error {
	made, err := interruptible(p.c.Context, makePlan)
	// An interrupt also ends the searches, whose verdicts are then worth nothing.
	switch err = cmp.Or(err, context.Cause(p.c.Context)); {
	case err != nil:
		return err
	case p.c.Bool("timeline"):
		noteRefusals(made.Reservations)
		return showTimelines(p.c, admin.PlannedCalendar(queues, made.Reservations, p.files.Reservations, stored), model.RootQueue, p.stretch)
	case wantsJSON(p.c):
		return printJSON(made)
	default:
		return printPlan(made)
	}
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

func printPlan(p scheduling.Plan) error {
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
	return printSections(plannedReplicas.section(p.Assignments), plannedTasks.section(p.Assignments), plannedJobs.section(p.Jobs),
		plannedReservations.section(p.Reservations), plannedBookings.section(p.Reservations), tree, otherPools, totals)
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
