package admin_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

// startZones has two workers of 4 cpu in each of the zones a, b and c, named a0 to c1.
func startZones(t *testing.T, specs string) (c *coordtest.Cluster, stopLeader func()) {
	t.Helper()
	c = coordtest.StartEtcd(t)
	var stops []func()
	for _, zone := range []string{"a", "b", "c"} {
		for i := range 2 {
			stops = append(stops, c.StartWorkerWith(worker.Config{
				Name: fmt.Sprint(zone, i), Labels: map[string]string{"zone": zone}, Capacity: model.Resources{"cpu": 4 * model.Unit}, MaxReplicas: new(20),
			}, readyUnlessSlow))
		}
	}
	t.Cleanup(func() { // each takes a moment to see that there is no coordinator
		var leaving sync.WaitGroup
		for _, stop := range stops {
			leaving.Go(stop)
		}
		leaving.Wait()
	})
	stopLeader = c.StartCoordinator(leader.Config{Name: "first"})
	c.Apply(specs)
	c.Wait()
	return c, stopLeader
}

func must[T any](t *testing.T) func(T, error) T {
	t.Helper()
	return func(value T, err error) T {
		require.NoError(t, err)
		return value
	}
}

func TestExplanationsAreTheSameWithoutALeader(t *testing.T) {
	t.Parallel()
	c, stopLeader := startZones(t, `
- {kind: PartitionSet, name: plain, partitions: ['a"b', c, d], replicas: 2, spread: zone}
- {kind: PartitionSet, name: full, partitions: 20, replicas: 5}
- {kind: Job, name: etl, groups: [{name: g, count: 4, resources: {cpu: 3}, maxPer: {zone: 1}}]}`)
	ctx, etl := t.Context(), model.JobID{User: manifest.Anonymous, Name: "etl"}
	noLeader := []model.Finding{{Kind: model.FindingWaiting, Reason: "no coordinator is running"}}

	// A leader's word that a set is at rest lets most records go unread, which must not change the answer.
	compare := func(id model.PartitionID) (led model.PartitionExplanation) {
		led = must[model.PartitionExplanation](t)(c.Admin.ExplainPartition(ctx, id))
		set := must[model.Explanation](t)(c.Admin.Explain(ctx, id.Set))
		stopLeader()
		want := led
		want.Findings, set.Findings = noLeader, noLeader
		require.Equal(t, want, must[model.PartitionExplanation](t)(c.Admin.ExplainPartition(ctx, id)))
		require.Equal(t, set, must[model.Explanation](t)(c.Admin.Explain(ctx, id.Set)))
		stopLeader = c.StartCoordinator(leader.Config{Name: "next"})
		return led
	}
	e := compare(model.PartitionID{Set: "plain", Partition: `a"b`})
	require.Empty(t, e.Findings)
	require.Len(t, e.Replicas, 2)
	require.Equal(t, model.Ready, e.Replicas[0].Assignment.State)
	require.Equal(t, "it is the only replica in zone="+e.Replicas[0].Assignment.Worker[:1], e.Replicas[0].Why[0])
	require.Equal(t, 2, e.Census.Fit)

	c.Apply("{kind: PartitionSet, name: sized, partitions: 6, resources: {cpu: 1}}")
	c.Wait()
	e = compare(model.PartitionID{Set: "sized", Partition: "0"})
	require.Equal(t, 6, e.Census.Workers)
	require.Contains(t, fmt.Sprint(e.Census.TurnedAway), "with less than 1 cpu free")
	stopLeader()

	w := must[admin.WorkerExplanation](t)(c.Admin.ExplainWorker(ctx, e.Replicas[0].Assignment.Worker))
	require.Equal(t, w.Worker.Replicas, w.Sets[0].Replicas+w.Sets[1].Replicas+w.Sets[2].Replicas)
	require.Equal(t, noLeader, w.Findings)

	task := func(index int) (model.TaskExplanation, error) {
		return c.Admin.ExplainTask(ctx, model.TaskID{GroupID: model.GroupID{JobID: etl, Group: "g"}, Index: index})
	}
	running := must[model.TaskExplanation](t)(task(0))
	w = must[admin.WorkerExplanation](t)(c.Admin.ExplainWorker(ctx, running.Placement.Assignment.Worker))
	require.Equal(t, []model.JobOnWorker{{JobID: etl, Tasks: 1}}, w.Jobs)
	require.Contains(t, must[model.TaskExplanation](t)(task(3)).Findings[1].Reason, "0 of 6 workers fit")
	_, err := task(4)
	require.ErrorIs(t, err, admin.ErrNotFound)

	user := must[admin.UserExplanation](t)(c.Admin.ExplainUser(ctx, etl.User))
	require.Equal(t, "9", user.Status.Used[model.DefaultPool]["cpu"].String())
	pool := must[admin.PoolExplanation](t)(c.Admin.ExplainPool(ctx, model.DefaultPool))
	require.Equal(t, []int{6, 112, 3}, []int{pool.Workers, pool.Replicas, pool.Tasks})
	require.Equal(t, model.Resources{"cpu": 15 * model.Unit}, pool.Used)
	queue := must[admin.QueueExplanation](t)(c.Admin.ExplainQueue(ctx, model.RootQueue))
	for _, waiting := range []admin.WaitingJobs{user.Waiting, pool.Waiting, queue.Waiting} {
		require.Len(t, waiting.Oldest, 1)
		require.Equal(t, model.Infeasible, waiting.Oldest[0].Cause)
	}
}

func TestExplainSaysWhatHoldsUpADrain(t *testing.T) {
	t.Parallel()
	c, _ := startZones(t, "{kind: PartitionSet, name: s, partitions: 6, replicas: 2}")
	ctx := t.Context()
	must[admin.Outcome](t)(c.Admin.Pause(ctx))
	must[admin.Restricted](t)(c.Admin.Drain(ctx, "a0"))
	for _, a := range c.Wait() {
		if a.Worker == "a0" {
			e := must[model.PartitionExplanation](t)(c.Admin.ExplainPartition(ctx, model.PartitionID{Set: "s", Partition: a.Partition}))
			require.Equal(t, []string{"it is to leave, since its worker is draining"}, e.Replicas[a.Replica].Why)
			require.Equal(t, "waits for 'coordctl resume'", e.Findings[0].Reason)
		}
	}
	w := must[admin.WorkerExplanation](t)(c.Admin.ExplainWorker(ctx, "a0"))
	require.Equal(t, model.Objection{Rule: model.RuleState, Reason: "draining"}, w.Sets[0].Objection)
	require.Equal(t, 2, w.Sets[0].Replicas)
	require.Contains(t, w.Findings[0].Reason, "its drain waits: set s: ")

	_, err := c.Admin.ExplainWorker(ctx, "nobody")
	require.ErrorIs(t, err, admin.ErrNotFound)
	_, err = c.Admin.ExplainPool(ctx, "none")
	require.ErrorIs(t, err, admin.ErrNotFound)
	_, err = c.Admin.ExplainPartition(ctx, model.PartitionID{Set: "s", Partition: "6"})
	require.ErrorIs(t, err, admin.ErrNotFound)
}
