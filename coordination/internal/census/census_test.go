package census_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/internal/census"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

var keys = records.Under("")

// The census is given a real history in random steps. After each it must be as a new one would, and agree with the planner.
func TestItFollowsAHistory(t *testing.T) {
	kept, known, random := census.New(keys), map[string]mirror.Record{}, rand.New(rand.NewPCG(1, 2))
	var pending []mirror.Record
	compared, moving := 0, 0
	history := makeHistory(t)
	for i, r := range history {
		mirror.Apply(known, r)
		if pending = append(pending, r); i+1 < len(history) && (history[i+1].Modified == r.Modified || random.IntN(3) == 0) {
			continue
		}
		fresh := census.New(keys)
		require.NoError(t, kept.Apply(t.Context(), pending, r.Modified))
		require.NoError(t, fresh.Apply(t.Context(), slices.Collect(maps.Values(known)), r.Modified))
		require.Equal(t, describe(fresh), describe(kept), "at revision %d", r.Modified)
		pending = nil

		assignments, err := kept.Client().Assignments("").Get(t.Context())
		require.NoError(t, err)
		var planned []string
		for _, a := range assignments {
			if a.Task == nil {
				planned = append(planned, fmt.Sprintln(a.Worker, a.Set, a.Partition, a.Role == model.Primary, a.Token, a.State))
			}
			if a.MovingTo != "" {
				moving++
			}
		}
		require.ElementsMatch(t, planned, replicasOf(kept), "at revision %d", r.Modified)
		compared += len(planned)
	}
	require.Greater(t, compared, 500)
	require.Positive(t, moving)
	require.Zero(t, kept.Sets.Len()+kept.Workers.Len()+kept.Jobs.Len(), "nothing outlasts its records")
}

func makeHistory(t *testing.T) (history []mirror.Record) {
	c := coordtest.StartEtcd(t)
	c.Logger = hclog.NewNullLogger()
	c.StartCoordinator(leader.Config{Name: "north"})
	join := func(name string) (stop func()) {
		config := worker.Config{Name: name, Capacity: model.Resources{"cpu": 64 * model.Unit}}
		return c.StartWorkerWith(config, func(ctx context.Context, a *worker.Assignment) error {
			if a.Ready(); a.Job != "brief" {
				<-ctx.Done()
			}
			return nil
		})
	}
	must := func(_ any, err error) {
		require.NoError(t, err)
		c.Wait()
	}
	first, second := join("w1"), join("w2")
	c.Apply(`[{kind: PartitionSet, name: a, partitions: 6, replicas: 2, resources: {cpu: 1}, grace: 1h}, {kind: PartitionSet, name: b, partitions: [x, y]},
		{kind: Job, name: long, user: ana, longRunning: true, groups: [{name: g, count: 4, resources: {cpu: 1}}]}, {kind: Job, name: brief, user: ana, groups: [{name: g}]}]`)
	c.Wait()
	third := join("w10")
	c.Wait()
	must(c.Admin.AddPartition(t.Context(), "b", model.Partition{Name: "z", Replicas: 2}))
	first()
	first = join("w1")
	c.Apply("{kind: PartitionSet, name: a, partitions: 4, replicas: 2, resources: {cpu: 2}}")
	must(c.Admin.Drain(t.Context(), "w2"))
	must(c.Client.Delete(t.Context(), keys.Specs(), clientv3.WithPrefix()))
	first()
	second()
	third()
	c.Wait()

	last, err := c.Client.Put(t.Context(), keys.Of(records.Fence), "{}")
	require.NoError(t, err)
	for response := range c.Client.Watch(t.Context(), keys.Prefix(), clientv3.WithPrefix(), clientv3.WithRev(1)) {
		for _, event := range response.Events {
			if event.Kv.ModRevision == last.Header.Revision {
				return history
			}
			history = append(history, mirror.Records([]*mvccpb.KeyValue{event.Kv})...)
		}
	}
	return nil
}

func replicasOf(c *census.Census) (all []string) {
	for _, w := range c.Workers.All() {
		for _, r := range w.HeldReplicas() {
			if !r.Parked {
				all = append(all, fmt.Sprintln(w.Name, r.Partition.Set.Name, r.Partition.Name, r.Primary, r.Token, r.State))
			}
		}
	}
	return all
}

func describe(c *census.Census) (lines []string) {
	say := func(parts ...any) { lines = append(lines, fmt.Sprintln(parts...)) }
	for _, w := range c.Workers.All() {
		say(w.Name, w.Gone, w.Awaited, w.Draining, w.Replicas, w.Primaries, w.Tasks, w.Used, w.Fullness, len(w.HeldReplicas()))
	}
	for _, s := range c.Sets.All() {
		say(s.Name, s.Deleted, s.Status, s.ByHealth, len(s.Moving()))
		for _, p := range s.InOrder {
			say(p.Name, p.Wanted, p.Health, p.Moves(), len(p.Replicas()))
		}
	}
	for _, j := range c.Jobs.All() {
		say(j.ID(), j.Status.State, j.Status.TaskCounts)
		for _, task := range c.TasksOf(j.ID()) {
			say(task.ID(), task.Worker.Name, task.State)
		}
	}
	return lines
}
