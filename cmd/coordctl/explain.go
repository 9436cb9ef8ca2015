package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", Usage: "say why something is where it is, what it waits for, and which rules turn workers away",
		ArgsUsage: "KIND NAME | partition SET PARTITION | task JOB GROUP INDEX",
		Description: "KIND is worker, partitionset, job, queue, user, pool, reservation or assignment. An assignment is named as a partition or a\n" +
			"task is, or by its whole set or job. It needs no leader, and changes nothing.",
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "full", Usage: "survey the whole fleet, even in a large cluster, where that takes seconds"}},
		Action: explain,
	}
}

// An explainer prints the explanation of the object with a name.
type explainer func(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error

var explainers = map[kind]explainer{
	workers: explainWorker, partitionSets: explainSet, jobs: explainJob, queues: explainQueue,
	users: explainUser, pools: explainPool, reservations: explainReservation, assignments: explainSetOrJob,
}

func explain(c *cli.Context) error {
	run, name, err := chooseExplainer(c)
	if err != nil {
		return err
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		if !c.Bool("full") {
			cluster = cluster.BriefIfLarge(ctx)
		}
		err := run(ctx, c, cluster, name)
		if k, _ := parseKind(c.Args().First()); errors.Is(err, admin.ErrNotFound) && objectKinds[k] != "" {
			object := objectKinds[k].Named(name)
			object.Name, _ = fullName(ctx, cluster, object) // the first error is the one to report
			if why := cluster.WhyNotFound(ctx, object); why != "" {
				return fmt.Errorf("%w; %s", err, why)
			}
		}
		return err
	})
}

func chooseExplainer(c *cli.Context) (explainer, string, error) {
	switch noun := singular(c.Args().First()); {
	case noun == "partition" || noun == "assignment" && c.NArg() == 3:
		id, err := partitionArgument(c)
		return partitionExplainer(id.Partition), id.Set, err
	case noun == "task" || noun == "assignment" && c.NArg() == 4:
		job, group, index, err := taskArguments(c)
		return taskExplainer(group, index), job, err
	}
	kind, name, err := target(c, 2)
	return explainers[kind], name, err
}

// show prints an answer, unless there is an error, as JSON or as text.
func show[T any](c *cli.Context, answer T, err error, asText func(T) [][][]string) error {
	if err != nil {
		return err
	} else if wantsJSON(c) {
		return printJSON(answer)
	}
	if extent, has := any(answer).(interface{ IsBrief() bool }); has && extent.IsBrief() {
		defer printNotes([]string{"this is a large cluster; --full adds what takes the whole fleet to work out"})
	}
	return printSections(asText(answer)...)
}

// explainSetOrJob takes a name for a set's before a job's, as 'get assignments' does.
func explainSetOrJob(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	if err := explainSet(ctx, c, cluster, name); !errors.Is(err, admin.ErrNotFound) {
		return err
	} else if err := explainJob(ctx, c, cluster, name); !errors.Is(err, admin.ErrNotFound) {
		return err
	}
	return fmt.Errorf("partition set or job %q: %w", name, admin.ErrNotFound)
}

// censusSection counts the workers by what each rule makes of one more of something.
func censusSection(what string, census model.Census) [][]string {
	if census.Workers == 0 {
		return nil
	}
	rows := [][]string{{"WORKERS", "RULE", "FOR " + what}, {itoa(census.Fit), "", "could take it"}}
	for _, turned := range census.TurnedAway {
		rows = append(rows, []string{itoa(turned.Workers), string(turned.Rule), turned.Reason})
	}
	return append(rows, []string{itoa(census.Workers), "", "in all"})
}

var waitingJobTable = table[admin.Waiting]{
	header: []string{"WAITING JOB", "REASON"},
	row:    func(w admin.Waiting) []string { return []string{w.Job, withCause(w.Cause, w.Reason)} },
}

func waitingJobsSection(jobs admin.WaitingJobs) [][]string {
	return withMore(waitingJobTable.section(jobs.Oldest), jobs.More)
}

// addWaits adds a row for each finding.
func (s *summary) addWaits(findings []model.Finding) {
	for _, f := range findings {
		s.add("Waiting:", f.Reason)
	}
}

var latelyTable = table[model.Event]{
	header: []string{"LATELY", "WHAT HAPPENED"},
	row:    func(e model.Event) []string { return []string{localTime(e.Time), e.Message} },
}
