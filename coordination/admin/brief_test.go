package admin_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

const setsBesideAJob = `
- {kind: PartitionSet, name: sized, partitions: 6, resources: {cpu: 500m}}
- {kind: PartitionSet, name: plain, partitions: 3, replicas: 2, spread: zone}
- {kind: PartitionSet, name: nowhere, partitions: 1, selector: {zone: d}}
- {kind: Job, name: etl, groups: [{name: g, count: 7, resources: {cpu: 3}}]}`

var etlJob = model.JobID{User: manifest.Anonymous, Name: "etl"}

func TestABriefExplanationLeavesOutOnlyTheFleet(t *testing.T) {
	t.Parallel()
	c := startZones(t, setsBesideAJob)
	ctx, brief := t.Context(), c.Admin.Brief()
	require.Same(t, c.Admin, c.Admin.BriefIfLarge(ctx))

	set, briefSet := must[model.Explanation](t)(c.Admin.Explain(ctx, "sized")), must[model.Explanation](t)(brief.Explain(ctx, "sized"))
	set.Census, set.Brief, set.Events = model.Census{}, true, briefSet.Events // the history may be a moment behind
	require.Equal(t, set, briefSet)
	stuck := must[model.Explanation](t)(brief.Explain(ctx, "nowhere"))
	require.Equal(t, 6, stuck.Census.Workers, "a set that waits is explained in full")

	id := model.PartitionID{Set: "sized", Partition: "0"}
	partition := must[model.PartitionExplanation](t)(c.Admin.ExplainPartition(ctx, id))
	partition.Census, partition.Brief = model.Census{}, true
	require.Equal(t, partition, must[model.PartitionExplanation](t)(brief.ExplainPartition(ctx, id)))

	job, briefJob := must[model.JobExplanation](t)(c.Admin.ExplainJob(ctx, etlJob)), must[model.JobExplanation](t)(brief.ExplainJob(ctx, etlJob))
	require.True(t, briefJob.Brief)
	require.Equal(t, job.Standing.Queue, briefJob.Standing.Queue)
	require.Contains(t, briefJob.Status.Reason, job.Findings[0].Reason)

	for index := range 7 {
		id := model.TaskID{GroupID: model.GroupID{JobID: etlJob, Group: "g"}, Index: index}
		task := must[model.TaskExplanation](t)(c.Admin.ExplainTask(ctx, id))
		if task.Placement != nil {
			task.Census, task.Brief = nil, true
		}
		require.Equal(t, task, must[model.TaskExplanation](t)(brief.ExplainTask(ctx, id)))
	}

	worker, briefWorker := must[admin.WorkerExplanation](t)(c.Admin.ExplainWorker(ctx, "a0")), must[admin.WorkerExplanation](t)(brief.ExplainWorker(ctx, "a0"))
	worker.Sets = slices.DeleteFunc(worker.Sets, func(s model.SetOnWorker) bool { return s.Replicas == 0 })
	worker.Brief, worker.Events = true, briefWorker.Events
	require.Equal(t, worker, briefWorker)

	users := make([]model.User, 250)
	for i := range users {
		users[i].Name = fmt.Sprint("u", i)
	}
	must[admin.Applied](t)(c.Admin.Apply(ctx, admin.Specs{Users: users}))
	c.Wait()
	require.True(t, must[model.JobExplanation](t)(c.Admin.BriefIfLarge(ctx).ExplainJob(ctx, etlJob)).Brief)
	c.stopLeader()
	require.False(t, must[model.JobExplanation](t)(brief.ExplainJob(ctx, etlJob)).Brief, "with no leader, the status may be out of date")
}

func TestExcerptsAnswerAsTheWholeClusterDoes(t *testing.T) {
	t.Parallel()
	c := startZones(t, setsBesideAJob)
	ctx := t.Context()
	all := must[[]model.Assignment](t)(c.Admin.Assignments("").Get(ctx))
	for _, name := range []string{"sized", "plain", "etl"} {
		list, exists, err := c.Admin.ResolveAssignments(ctx, name)
		require.NoError(t, err)
		require.True(t, exists)
		want := slices.DeleteFunc(slices.Clone(all), func(a model.Assignment) bool { return a.Task == nil && a.Set != name || a.Task != nil && a.Job != name })
		require.Len(t, want, 6)
		require.Equal(t, want, must[[]model.Assignment](t)(list.Get(ctx)))
	}
	require.Equal(t, must[[]admin.Worker](t)(c.Admin.Workers("").Get(ctx))[:1], must[[]admin.Worker](t)(c.Admin.Workers("a0").Get(ctx)))
	require.Equal(t, must[[]admin.User](t)(c.Admin.Users("").Get(ctx)), must[[]admin.User](t)(c.Admin.Users(etlJob.User).Get(ctx)))

	// With no leader, the balancer says what replicas leave for jobs.
	queues := must[[]admin.Queue](t)(c.Admin.Queues("").Get(ctx))
	c.stopLeader()
	require.Equal(t, queues, must[[]admin.Queue](t)(c.Admin.Queues("").Get(ctx)))
}
