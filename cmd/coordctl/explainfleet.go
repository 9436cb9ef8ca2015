package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

func explainWorker(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	e, err := cluster.ExplainWorker(ctx, name)
	return show(c, e, err, func(e admin.WorkerExplanation) [][][]string {
		return [][][]string{
			workerSummary(e), setOnWorkerTable.firstOf(e.Sets, maxRowsShown), jobOnWorkerTable.firstOf(e.Jobs, maxRowsShown),
			withMore(workerFindingTable.section(e.Findings), e.More), latelyTable.section(e.Events),
		}
	})
}

func workerSummary(e admin.WorkerExplanation) (rows summary) {
	w := e.Worker
	rows.add("Worker:", w.Name)
	if rows.add("State:", workerState(w)); w.Gone {
		return rows
	}
	rows.addIf(!w.Deadline.IsZero(), "Tasks stop at:", localTime(w.Deadline))
	rows.add("Pool:", w.PoolName())
	rows.addIf(len(w.Labels) > 0, "Labels:", pairs(w.Labels))
	rows.add("Replicas:", fmt.Sprintf("%s, of which %d primary", outOf(w.Replicas, w.MaxReplicas), w.Primaries))
	rows.add("Tasks:", itoa(w.Tasks))
	rows.addIf(w.Slots != nil, "Slots:", outOf(w.SlotsUsed, w.Slots))
	rows.addIf(len(w.Capacity) > 0, "Capacity:", bound(w.Capacity))
	rows.addIf(len(w.Used) > 0, "Used:", bound(w.Used))
	rows.addIf(!e.Booked.IsNone(), "Booked at most:", bound(e.Booked))
	rows.addIf(w.Accepts.Tasks(), "Takes new tasks:", yesOrNo(w.TakesTasks()))
	rows.addIf(!w.Accepts.Tasks(), "Takes new tasks:", "no; it accepts no jobs")
	return rows
}

var setOnWorkerTable = table[model.SetOnWorker]{
	header: []string{"SET", "REPLICAS", "PRIMARIES", "RULES ALLOW MORE"},
	row: func(s model.SetOnWorker) []string {
		more := "yes"
		if s.Objection.Rule != "" {
			more = "no: " + s.Objection.Reason
		}
		return []string{s.Set, itoa(s.Replicas), itoa(s.Primaries), more}
	},
}

var jobOnWorkerTable = table[model.JobOnWorker]{
	header: []string{"JOB", "TASKS"},
	row:    func(j model.JobOnWorker) []string { return []string{j.String(), itoa(j.Tasks)} },
}

var workerFindingTable = table[model.Finding]{
	header: []string{"FINDING", "OF", "REASON"},
	row: func(f model.Finding) []string {
		of := joinSome(" ", f.Set, f.Partition)
		if f.Index != nil {
			of = fmt.Sprint(f.Job, " ", f.Group, " ", *f.Index)
		}
		return []string{string(f.Kind), of, f.Reason}
	},
}

func explainPool(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	e, err := cluster.ExplainPool(ctx, name)
	return show(c, e, err, func(e admin.PoolExplanation) [][][]string {
		var rows summary
		rows.add("Pool:", e.Name)
		rows.add("Lends:", yesOrNo(e.Lend))
		rows.add("Workers:", itoa(e.Workers))
		rows.add("Replicas:", itoa(e.Replicas))
		rows.add("Tasks:", itoa(e.Tasks))
		rows.add("Capacity:", cmp.Or(bound(e.Capacity), "none"))
		rows.add("Used:", cmp.Or(bound(e.Used), "none"))
		rows.addWaits(e.Findings)
		return [][][]string{
			rows, censusSection("A TASK IN THIS POOL", e.Census), setTable.firstOf(e.Sets, maxRowsShown), waitingJobsSection(e.Waiting),
			latelyTable.section(e.Events),
		}
	})
}
