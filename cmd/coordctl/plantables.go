package main

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
)

// planSummary has the totals, and then a few of each kind of object: those that the files name, that would change, or that would not fit.
func planSummary(p scheduling.Plan, files *manifest.Manifest) [][][]string {
	named := map[model.JobID]bool{}
	for i := range files.Jobs {
		named[files.Jobs[i].ID()] = true
	}
	jobs := mostNotable(p.Jobs, func(j scheduling.JobPlan) [3]int {
		return [...]int{oneIf(named[model.JobID{User: j.User, Name: j.Name}]), j.Tasks.Acts(), j.Waiting}
	})
	sets := mostNotable(p.PartitionSets, func(s scheduling.SetPlan) [3]int {
		return [...]int{s.Wiped, s.Replicas.Acts() + s.Primaries.Acts(), s.Unplaced}
	})
	ranks := map[string]int{}
	for _, id := range p.Changes.AtRisk {
		ranks[id] = 1
	}
	for i := range files.Reservations {
		ranks[files.Reservations[i].ID().String()] = 2
	}
	reservations := mostNotable(p.Reservations, func(v model.Verdict) [3]int { return [3]int{ranks[v.ID().String()]} })
	var queues [][]string
	if len(files.Queues) > 0 {
		queues = plannedQueueTable.firstOf(p.Queues, maxRowsShown)
	}
	return append(planTotals(p.Changes),
		plannedSets.firstOf(sets, maxRowsShown), changedJobs.firstOf(jobs, maxRowsShown), plannedReservations.firstOf(reservations, maxRowsShown), queues)
}

// mostNotable sorts by some numbers, the greatest first, and leaves out the items for which all are zero.
func mostNotable[T any](items []T, notability func(T) [3]int) []T {
	notable := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return notability(item) == [3]int{} })
	slices.SortStableFunc(notable, func(x, y T) int {
		ofX, ofY := notability(x), notability(y)
		return slices.Compare(ofY[:], ofX[:])
	})
	return notable
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func fullPlan(p scheduling.Plan) [][][]string {
	tree, otherPools := plannedQueues(p.Queues)
	return append([][][]string{
		plannedReplicas.section(p.Assignments), plannedTasks.section(p.Assignments), plannedSets.section(p.PartitionSets), plannedJobs.section(p.Jobs),
		plannedReservations.section(p.Reservations), plannedBookings.section(p.Reservations), tree, otherPools,
	}, planTotals(p.Changes)...)
}

func planTotals(c scheduling.Changes) [][][]string {
	var given, warnings summary
	given.addIf(len(c.Without) > 0, "Without:", words.Some(c.Without, maxRowsShown))
	warnings.addIf(c.Replicas.Restart > 0, "Restarted:", words.Count(c.Replicas.Restart, "replica")+", for new params")
	warnings.addIf(c.Preempted > 0, "Preempted:", words.Count(c.Preempted, "task"))
	warnings.addIf(c.Wiped > 0, "Wiped:", words.Count(c.Wiped, "partition")+" would lose every replica at once")
	warnings.addIf(len(c.AtRisk) > 0, "At risk:", fmt.Sprintf("%s would be moved or dropped: %s", words.Count(len(c.AtRisk), "reservation"), words.Some(c.AtRisk, maxRowsShown)))
	return [][][]string{given, {
		{"WHAT", "MOVE", "START", "STOP", "NO PLACE"},
		append([]string{"replicas"}, changeCells(c.Replicas)...),
		append([]string{"primaries"}, changeCells(c.Primaries)...),
		append([]string{"tasks"}, changeCells(c.Tasks)...),
	}, warnings}
}

func changeCells(c model.Change) []string {
	return []string{itoa(c.Move), itoa(c.Start), itoa(c.Stop), itoa(c.Unplaced)}
}

var plannedSets = table[scheduling.SetPlan]{
	header: []string{"SET", "MOVE", "START", "STOP", "NO PLACE", "NEW PRIMARIES", "WIPED", "REASON"},
	row: func(s scheduling.SetPlan) []string {
		return slices.Concat([]string{s.Name}, changeCells(s.Replicas), []string{itoa(s.Primaries.Move + s.Primaries.Start), itoa(s.Wiped), s.Reason})
	},
}

var changedJobs = table[scheduling.JobPlan]{
	header: []string{"JOB", "MOVE", "START", "STOP", "NO PLACE", "PREEMPTED", "REASON"},
	row: func(j scheduling.JobPlan) []string {
		return slices.Concat([]string{j.User + "/" + j.Name}, changeCells(j.Tasks), []string{itoa(j.Preempted), withCause(j.Cause, j.Reason)})
	},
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
