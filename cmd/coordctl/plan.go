package main

import (
	"context"
	"errors"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/searcher"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
)

func planCommand() *cli.Command {
	return &cli.Command{
		Name: "plan", Usage: "show the state that the cluster would settle in, and change nothing", ArgsUsage: "[-f FILE…] [--offline]",
		Description: "Lays the files' workers and partition sets over the live cluster. With --offline, the files\n" +
			"are the whole cluster, and an Assignments document may say what runs now.",
		Flags:  []cli.Flag{fileFlag(), &cli.BoolFlag{Name: "offline", Usage: "take the whole cluster from the files; needs no etcd"}},
		Action: plan,
	}
}

func plan(c *cli.Context) error {
	if c.Args().Present() {
		return usage(c)
	}
	m, err := readManifests(c)
	if err != nil {
		return err
	}
	if c.Bool("offline") {
		return planOffline(c, m)
	}
	if err := m.Only("the live cluster says what runs now; add --offline", manifest.Worker, manifest.PartitionSet); err != nil {
		return command.Usage(err)
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		p, err := interruptible(c.Context, func() (scheduling.Plan, error) { return cluster.Plan(ctx, m.Workers, m.PartitionSets) })
		if err != nil {
			return err
		}
		return printPlan(c, p)
	})
}

func planOffline(c *cli.Context, m *manifest.Manifest) error {
	if !c.IsSet("file") {
		return command.Usagef("--offline needs the cluster in files: add -f FILE")
	}
	p, err := interruptible(c.Context, func() (scheduling.Plan, error) {
		cluster := scheduling.Proposal{Workers: m.Workers, Sets: m.PartitionSets, Pools: m.Pools, Jobs: m.Jobs}
		return scheduling.PlanOffline(cluster, m.Assignments, time.Now(), searcher.Within(c.Context, 5*time.Second))
	})
	if conflict, ok := errors.AsType[*scheduling.ConflictError](err); ok {
		return command.Usage(&manifest.Error{Position: m.AssignmentAt[conflict.Index], Field: "items", Err: err})
	} else if err != nil {
		return err
	}
	return printPlan(c, p)
}

func printPlan(c *cli.Context, p scheduling.Plan) error {
	if wantsJSON(c) {
		return printJSON(p)
	}
	summary := [][]string{{"Placed:", itoa(len(p.Assignments))}, {"Moves:", itoa(p.Moves)}}
	for _, s := range p.PartitionSets {
		if s.Unplaced > 0 {
			summary = append(summary, []string{"Waiting:", s.Name + ": " + s.Reason})
		}
	}
	return printSections(plannedReplicas.section(p.Assignments), plannedTasks.section(p.Assignments), summary)
}
