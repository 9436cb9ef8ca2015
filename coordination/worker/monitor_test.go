package worker_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

func monitored(c *coordtest.Cluster, config worker.Config, handler worker.Handler) (m *worker.Monitor, stop func()) {
	config.Monitor = new(worker.Monitor)
	return config.Monitor, c.StartWorkerWith(config, handler)
}

// awaitProbe waits until the probe gives some error, or passes if that is empty.
func awaitProbe(t *testing.T, m *worker.Monitor, want string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		if want == "" {
			require.NoError(t, m.Ready())
		} else {
			require.EqualError(t, m.Ready(), want)
		}
	}, time.Minute, time.Millisecond)
}

func readyReplicas(m *worker.Monitor) int {
	replicas := m.Figures().Replicas
	return replicas[worker.RoleState{Role: worker.Primary, State: model.Ready}] + replicas[worker.RoleState{Role: worker.Standby, State: model.Ready}]
}

func TestWorkerIsReadyOnlyWithItsWholeShare(t *testing.T) {
	c := start(t, "{kind: PartitionSet, name: orders, partitions: 24, maxMoving: 1}")
	c.StartWorker("old", serve)
	c.Wait()
	// It is given one at a time, with none in hand between them. The second also waits for the burst of joins to end.
	for i, share := range []int{12, 8} {
		m, _ := monitored(c, worker.Config{Name: fmt.Sprint("new", i)}, serve)
		awaitProbe(t, m, "")
		require.Equal(t, share, readyReplicas(m))
	}
}

func TestWorkerWhoseShareIsNothingIsReady(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	m, stop := monitored(c, worker.Config{Name: "first"}, serve)
	awaitProbe(t, m, "waiting for the leader to grant its share")
	stopLeader := c.StartCoordinator(leader.Config{Name: "c"})
	awaitProbe(t, m, "")

	c.Apply("{kind: PartitionSet, name: orders, partitions: 4}")
	c.Wait()
	cordoned, _ := monitored(c, worker.Config{Name: "cordoned", Cordoned: true}, serve)
	awaitProbe(t, cordoned, "")
	_, err := c.Admin.Pause(t.Context())
	require.NoError(t, err)
	paused, _ := monitored(c, worker.Config{Name: "paused"}, serve)
	awaitProbe(t, paused, "")
	require.Zero(t, readyReplicas(cordoned)+readyReplicas(paused))

	version := func(name string) int64 {
		response, err := c.Client.Get(t.Context(), records.Under("").Welcome(name))
		if require.NoError(t, err); len(response.Kvs) == 0 {
			return 0
		}
		return response.Kvs[0].Version
	}
	stopLeader()
	c.StartCoordinator(leader.Config{Name: "next"})
	stop()
	c.Wait()
	require.EqualError(t, m.Ready(), "not registered")
	require.Zero(t, version("first"))
	require.EqualValues(t, 1, version("paused"), "a new leader leaves it as it is")
}

func TestOnlyTheFirstShareHoldsReadinessBack(t *testing.T) {
	c := start(t, "{kind: PartitionSet, name: orders, partitions: 3}")
	loaded := make(chan struct{})
	m, _ := monitored(c, worker.Config{Name: "w"}, func(ctx context.Context, a *worker.Assignment) error {
		if a.Set == "later" {
			return idle(ctx, a)
		} else if a.Partition == "0" {
			<-loaded
		}
		return serve(ctx, a)
	})
	awaitProbe(t, m, "2 of 3 replicas are ready")
	close(loaded)
	awaitProbe(t, m, "")

	c.Apply("{kind: PartitionSet, name: later, partitions: 2}")
	require.Eventually(t, func() bool { return m.Figures().ReplicaStarts == 5 }, time.Minute, time.Millisecond)
	require.NoError(t, m.Ready())
	err := c.Admin.DeleteSet(t.Context(), "later")
	require.NoError(t, err)
}

func TestWorkerThatIsCutOffIsReadyOnlyIfItKeepsServing(t *testing.T) {
	t.Parallel()
	for _, keepServing := range []bool{false, true} {
		t.Run(fmt.Sprint(keepServing), func(t *testing.T) {
			c := start(t, fmt.Sprintf("{kind: PartitionSet, name: orders, partitions: 2, keepServing: %t}", keepServing))
			link := testproxy.Start(t, c.Endpoints[0])
			m, _ := monitored(c, worker.Config{Name: "w", TTL: 3 * time.Second, Client: c.Connect(link.URL)}, serve)
			awaitProbe(t, m, "")
			require.Positive(t, m.Figures().LeaseLeft)

			link.Cut()
			require.Eventually(t, func() bool { return m.Figures().LeaseDoubts > 0 }, time.Minute, time.Millisecond)
			require.Zero(t, m.Figures().LeaseLeft)
			if keepServing {
				require.NoError(t, m.Ready())
			} else {
				awaitProbe(t, m, "cannot renew its lease")
			}
			link.Mend()
			require.Eventually(t, func() bool { return m.Figures().LeaseLeft > 0 && m.Ready() == nil }, time.Minute, time.Millisecond)
		})
	}
}

func TestFiguresCountWhatHandlersDid(t *testing.T) {
	c := start(t, "{kind: PartitionSet, name: orders, partitions: 2}")
	var failedOnce atomic.Bool
	m, _ := monitored(c, worker.Config{Name: "w"}, func(ctx context.Context, a *worker.Assignment) error {
		switch {
		case a.Job == "bad" || a.Partition == "0" && !failedOnce.Swap(true):
			return errors.New("no")
		case a.Job == "good":
			return nil
		}
		return serve(ctx, a)
	})
	c.Apply(`{kind: Job, name: good, groups: [{name: g, count: 3}]}
---
{kind: Job, name: bad, retries: 0, groups: [{name: g}]}
---
{kind: Job, name: steady, groups: [{name: g, count: 2}]}`)
	c.WaitForJob("good")
	c.WaitForJob("bad")
	c.Wait()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		figures := m.Figures()
		figures.LeaseLeft = 0
		require.Equal(t, worker.Figures{
			Registered: true,
			Replicas:   map[worker.RoleState]int{{Role: worker.Primary, State: model.Ready}: 2},
			Tasks:      map[model.State]int{model.Ready: 2},
			Totals:     worker.Totals{Registrations: 1, ReplicaStarts: 3, ReplicaFailures: 1, TaskStarts: 6, TaskFailures: 1, TaskSuccesses: 3},
		}, figures)
	}, time.Minute, time.Millisecond)

	err := c.Admin.DeleteSet(t.Context(), "orders")
	require.NoError(t, err)
	c.Wait()
	require.Empty(t, m.Figures().Replicas)
	_, err = c.Admin.Cancel(t.Context(), model.JobID{User: "anonymous", Name: "steady"})
	require.NoError(t, err)
}
