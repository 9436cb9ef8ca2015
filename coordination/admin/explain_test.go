package admin_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

// zones have two workers of 4 cpu in each of a, b and c, named a0 to c1.
type zones struct {
	*coordtest.Cluster
	stopLeader func()
	// kill ends a worker's lease, and keeps it from coming back.
	kill map[string]func()
}

func startZones(t *testing.T, specs string) zones {
	t.Helper()
	c := zones{Cluster: coordtest.StartEtcd(t), kill: map[string]func(){}}
	var stops []func()
	for _, name := range []string{"a0", "a1", "b0", "b1", "c0", "c1"} {
		config := worker.Config{
			Client: c.Connect(c.Endpoints...), Logger: hclog.NewNullLogger(), Name: name, Labels: map[string]string{"zone": name[:1]},
			Capacity: model.Resources{"cpu": 4 * model.Unit}, MaxReplicas: new(20),
		}
		ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
		var running sync.WaitGroup
		running.Go(func() { _ = worker.Run(ctx, config, followRoles) }) // one that is killed ends in an error
		stops = append(stops, func() { cancel(); running.Wait() })
		c.kill[name] = func() {
			registration := must[*clientv3.GetResponse](t)(c.Client.Get(ctx, records.Under("").Named(records.Registration, name)))
			require.NoError(t, config.Client.Close())
			must[*clientv3.LeaseRevokeResponse](t)(c.Client.Revoke(ctx, clientv3.LeaseID(registration.Kvs[0].Lease)))
			cancel()
		}
	}
	require.Eventually(t, func() bool { return len(must[[]admin.Worker](t)(c.Admin.Workers("").Get(t.Context()))) == 6 }, time.Minute, 5*time.Millisecond)
	t.Cleanup(func() { // each takes a moment to see that there is no coordinator
		var leaving sync.WaitGroup
		for _, stop := range stops {
			leaving.Go(stop)
		}
		leaving.Wait()
	})
	c.stopLeader = c.StartCoordinator(leader.Config{Name: "first"})
	c.Apply(specs)
	c.Wait()
	return c
}

func followRoles(ctx context.Context, a *worker.Assignment) error {
	changes := a.RoleChanges()
	for a.Ready(); ; {
		select {
		case change := <-changes:
			change.Ack()
		case <-ctx.Done():
			return nil
		}
	}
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
	c := startZones(t, `
- {kind: PartitionSet, name: plain, partitions: ['a"b', c, d], replicas: 2, spread: zone}
- {kind: PartitionSet, name: full, partitions: 20, replicas: 5}
- {kind: Job, name: etl, groups: [{name: g, count: 4, resources: {cpu: 3}, maxPer: {zone: 1}}]}`)
	ctx, etl := t.Context(), model.JobID{User: manifest.Anonymous, Name: "etl"}
	noLeader := []model.Finding{{Kind: model.FindingWaiting, Reason: "no coordinator is running"}}

	// A leader's word that a set is at rest lets most records go unread, which must not change the answer.
	compare := func(id model.PartitionID) (led model.PartitionExplanation) {
		led = must[model.PartitionExplanation](t)(c.Admin.ExplainPartition(ctx, id))
		set := must[model.Explanation](t)(c.Admin.Explain(ctx, id.Set))
		c.stopLeader()
		want := led
		want.Findings, set.Findings = noLeader, noLeader
		require.Equal(t, want, must[model.PartitionExplanation](t)(c.Admin.ExplainPartition(ctx, id)))
		require.Equal(t, set, must[model.Explanation](t)(c.Admin.Explain(ctx, id.Set)))
		c.stopLeader = c.StartCoordinator(leader.Config{Name: "next"})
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
	c.stopLeader()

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
	c := startZones(t, "{kind: PartitionSet, name: s, partitions: 6, replicas: 2}")
	ctx := t.Context()
	must[admin.Outcome](t)(c.Admin.Pause(ctx))
	must[admin.Restricted](t)(c.Admin.Drain(ctx, "a0"))
	var id model.PartitionID
	for _, a := range c.Wait() {
		if a.Worker == "a0" {
			id = model.PartitionID{Set: "s", Partition: a.Partition}
			e := must[model.PartitionExplanation](t)(c.Admin.ExplainPartition(ctx, id))
			require.Nil(t, e.LastMove)
			require.Equal(t, []string{"it is to leave, since its worker is draining"}, e.Replicas[a.Replica].Why)
			require.Equal(t, "waits for 'coordctl resume'", e.Findings[0].Reason)
		}
	}
	w := must[admin.WorkerExplanation](t)(c.Admin.ExplainWorker(ctx, "a0"))
	require.NotEmpty(t, w.Events)
	require.Equal(t, model.Objection{Rule: model.RuleState, Reason: "draining"}, w.Sets[0].Objection)
	require.Equal(t, 2, w.Sets[0].Replicas)
	require.Contains(t, w.Findings[0].Reason, "its drain waits: set s: ")

	must[admin.Outcome](t)(c.Admin.Resume(ctx))
	c.Wait()
	moved := must[model.PartitionExplanation](t)(c.Admin.ExplainPartition(ctx, id)).LastMove
	require.Equal(t, "a0", moved.From)
	require.Contains(t, moved.Why(), "drain")

	_, err := c.Admin.ExplainWorker(ctx, "nobody")
	require.ErrorIs(t, err, admin.ErrNotFound)
	_, err = c.Admin.ExplainPool(ctx, "none")
	require.ErrorIs(t, err, admin.ErrNotFound)
	_, err = c.Admin.ExplainPartition(ctx, model.PartitionID{Set: "s", Partition: "6"})
	require.ErrorIs(t, err, admin.ErrNotFound)
}
