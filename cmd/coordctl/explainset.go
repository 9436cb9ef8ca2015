package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func explainSet(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	e, err := cluster.Explain(ctx, name)
	return show(c, e, err, func(e model.Explanation) [][][]string {
		return [][][]string{{
			{"Partitions:", itoa(e.Status.Partitions)},
			{"Replicas:", describeCounts(e.Status.Counts)},
			{"Settled:", yesOrNo(e.Status.Settled)},
			{"Waiting:", cmp.Or(e.Status.Reason, "for nothing")},
		}, censusSection("ONE MORE REPLICA", e.Census), withMore(findingTable.section(e.Findings), e.More), latelyTable.section(e.Events)}
	})
}

var findingTable = table[model.Finding]{
	header: []string{"FINDING", "PARTITION", "WORKER", "REASON"},
	row:    func(f model.Finding) []string { return []string{string(f.Kind), f.Partition, f.Worker, f.Reason} },
}

func partitionExplainer(partition string) explainer {
	return func(ctx context.Context, c *cli.Context, cluster *admin.Client, set string) error {
		e, err := cluster.ExplainPartition(ctx, model.PartitionID{Set: set, Partition: partition})
		return show(c, e, err, partitionSections)
	}
}

func partitionSections(e model.PartitionExplanation) [][][]string {
	var rows summary
	rows.add("Partition:", e.Partition+" of "+e.Set)
	rows.add("Replicas:", fmt.Sprintf("%d granted, %d wanted", len(e.Replicas), e.Wanted))
	rows.addIf(e.Pin != "", "Pinned to:", e.Pin)
	rows.addIf(e.LastMove != nil || len(e.Replicas) > 0, "Last moved:", describeMove(e.LastMove))
	rows.addWaits(e.Findings)
	rows.addIf(len(e.Findings) == 0, "Waiting:", "for nothing")
	return [][][]string{rows, placementTable.section(e.Replicas), censusSection("ONE MORE REPLICA", e.Census)}
}

func describeMove(move *model.LastMove) string {
	if move == nil {
		return "not since it was placed"
	}
	what := fmt.Sprint("replica ", move.Replica)
	if move.Promoted {
		what = "the primary's role"
	}
	if move.From != "" {
		what += " from " + move.From
	}
	return fmt.Sprintf("%s to %s at %s, because %s", what, move.To, localTime(move.Time()), move.Why())
}

var placementTable = table[model.Placement]{
	header: []string{"REPLICA", "WORKER", "ROLE", "STATE", "SINCE", "WHY THERE"},
	row: func(p model.Placement) []string {
		a := p.Assignment
		return []string{itoa(a.Replica), a.Worker, string(a.Role), string(a.State), someTime(p.Since), strings.Join(p.Why, "; ")}
	},
}
