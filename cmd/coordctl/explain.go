package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", Usage: "say what a set, job or queue waits for and why, or what a reservation has booked",
		ArgsUsage: "partitionset NAME | job JOB | queue QUEUE | reservation NAME", Action: explain,
	}
}

func explain(c *cli.Context) error {
	kind, name, err := target(c, 2)
	if err != nil {
		return err
	}
	explainer := explainers[kind]
	if explainer == nil {
		return command.Usagef("%s cannot be explained; try 'coordctl explain' with %s", kind, c.Command.ArgsUsage)
	}
	return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
		return explainer(ctx, c, cluster, name)
	})
}

var explainers = map[kind]func(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error{
	partitionSets: explainSet, jobs: explainJob, queues: explainQueue, reservations: explainReservation,
}

func explainSet(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	e, err := cluster.Explain(ctx, name)
	if err != nil {
		return err
	} else if wantsJSON(c) {
		return printJSON(e)
	}
	return printExplanation(e)
}

var findingTable = table[model.Finding]{
	header: []string{"FINDING", "PARTITION", "WORKER", "REASON"},
	row:    func(f model.Finding) []string { return []string{string(f.Kind), f.Partition, f.Worker, f.Reason} },
}

func printExplanation(e model.Explanation) error {
	return printSections([][]string{
		{"Partitions:", itoa(e.Status.Partitions)},
		{"Replicas:", describeCounts(e.Status.Counts)},
		{"Settled:", yesOrNo(e.Status.Settled)},
		{"Waiting:", cmp.Or(e.Status.Reason, "for nothing")},
	}, withMore(findingTable.section(e.Findings), e.More))
}

// withMore ends a section with the number of rows that were left out of it.
func withMore(section [][]string, more int) [][]string {
	if more > 0 {
		return append(section, []string{fmt.Sprintf("and %d more", more)})
	}
	return section
}
