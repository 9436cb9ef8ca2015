package scheduling_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

func TestPlanOfJobsKeepsRunningTasksAndCountsMoves(t *testing.T) {
	const jobs = `{kind: Job, name: j, user: ana, groups: [{name: g, count: 5, resources: {cpu: 1}}, {name: last, after: [g]}]}`
	before := planOf(t, empty, `{kind: Worker, name: w, count: 3, capacity: {cpu: 2}}`, jobs)
	require.Equal(t, []scheduling.JobPlan{{Name: "j", User: "ana", Queue: model.DefaultQueue, Placed: 5, Later: 1, Tasks: model.Change{Start: 5}}}, before.Jobs)

	after := planOf(t, before, `{kind: Worker, name: w-1, capacity: {cpu: 2}}`, `{kind: Worker, name: w-2, capacity: {cpu: 2}}`, jobs)
	require.Equal(t, 1, after.Moves)
	require.Equal(t, model.Infeasible, after.Jobs[0].Cause)
	require.Equal(t, [2]int{4, 1}, [2]int{after.Jobs[0].Placed, after.Jobs[0].Waiting})
	for _, a := range before.Assignments {
		require.True(t, a.Worker == "w-0" || contains(after.Assignments, a), "%+v has moved", a.Task)
	}
}

func contains(assignments []model.Assignment, want model.Assignment) bool {
	for _, a := range assignments {
		if a.Worker == want.Worker && a.Group == want.Group && a.Index == want.Index {
			return true
		}
	}
	return false
}

func TestExplainFindsWhatHoldsAJobUp(t *testing.T) {
	c := clusterOf(t, 2)
	last := group("last", 1, 1)
	last.After = []string{"flaky"}
	c.submit(job("j", group("flaky", 1, 1), group("huge", 1, 5), last))
	c.settle()
	c.finish("j", "", model.Failed)
	c.rounds(2)
	c.inspect(func(p *scheduling.Planner) {
		explanation, err := p.ExplainJob(c.jobID("j"), c.now)
		require.NoError(t, err)
		var kinds []model.FindingKind
		for _, f := range explanation.Findings {
			kinds = append(kinds, f.Kind)
		}
		require.Equal(t, []model.FindingKind{model.FindingFailing, model.FindingUnplaced, model.FindingWaiting}, kinds)
		require.Contains(t, explanation.Findings[1].Reason, "memory")
		require.Equal(t, c.job("j").TaskCounts, explanation.Status.TaskCounts)
	})
}

func TestPlanLeavesRunningTasksTheirDevices(t *testing.T) {
	running := model.Assignment{Worker: "w", Task: &model.Task{Job: "j", Group: "g", Index: 1, Slot: model.AnySlot, Devices: model.Devices{"gpu": {"a"}}}}
	after := planOf(t, scheduling.Plan{Assignments: []model.Assignment{running}},
		`{kind: Worker, name: w, devices: {gpu: [a, b]}}`, `{kind: Job, name: j, groups: [{name: g, count: 2, resources: {gpu: 1}}]}`)
	require.Equal(t, model.Devices{"gpu": {"b"}}, after.Assignments[0].Devices)
	require.Equal(t, running.Devices, after.Assignments[1].Devices)
}

func TestPlanGivesAReplicaTheRoomOfAGangThatIsReleased(t *testing.T) {
	const pair = `{kind: Job, name: j, gang: true, groups: [{name: g, count: 2, resources: {cpu: 2}}]}`
	before := planOf(t, empty, `{kind: Worker, name: w, count: 2, capacity: {cpu: 2}}`, pair)
	after := planOf(t, before, `{kind: Worker, name: w-0, capacity: {cpu: 2}}`, pair, `{kind: PartitionSet, name: s, partitions: 1, resources: {cpu: 1}}`)
	require.Equal(t, []string{"w-0"}, workersOf(after, "s"))
	require.Equal(t, 2, after.Jobs[0].Waiting)
}
