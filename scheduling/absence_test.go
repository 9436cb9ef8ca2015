package scheduling_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

func graced(spec model.PartitionSet) model.PartitionSet {
	spec.Grace = model.Duration(30 * time.Second)
	return spec
}

func TestH4RestartWithinGraceCopiesNothing(t *testing.T) {
	for variant := range 8 {
		graceful, newLeader, replicas := variant&1 > 0, variant&2 > 0, 1+variant&4/2
		c := settledCluster(t, 4, true, graced(set("s", 12, replicas)))
		before := c.running()
		for _, name := range names("w", 4) {
			if graceful {
				c.exit(name, true)
				c.rounds(5)
				require.Empty(t, c.workers[name].running)
			}
			if c.kill(name); newLeader {
				c.failOver()
			}
			c.rounds(20)
			require.Len(t, c.running(), 9*replicas)
			require.Len(t, countBy(c.running()), min(12, 9*replicas))
			require.Equal(t, 3*replicas, c.statuses["s"].Parked)
			if replicas > 1 {
				require.Len(t, slices.DeleteFunc(c.running(), func(a model.Assignment) bool { return !isPrimary(a) }), 12)
			}
			if c.join(name); newLeader {
				c.failOver()
			}
			c.settle()
		}
		require.Equal(t, 12*replicas, c.starts)
		require.Equal(t, []int{3, 3, 3, 3}, loads(c.running(), isPrimary))
		for i, a := range c.running() {
			a.Role = before[i].Role
			require.Equal(t, before[i], a)
		}
	}
}

func TestGraceRunsOutOnTimeAcrossLeaders(t *testing.T) {
	c := settledCluster(t, 3, true, graced(set("s", 6, 2)))
	c.apply(set("impatient", 3, 1))
	c.settle()
	c.starts = 0
	c.kill("w0")
	c.rounds(150)
	c.failOver()
	c.rounds(149)
	require.Equal(t, 1, c.starts)
	require.Contains(t, c.statuses["s"].Reason, "waits for worker w0 to come back, until ")
	c.rounds(2)
	require.Equal(t, 5, c.starts)
	c.settle()
	require.NotContains(t, c.known, "w0")
}

func TestLeavingForGoodGetsNoGrace(t *testing.T) {
	c := settledCluster(t, 3, true, graced(set("s", 6, 2)))
	c.leave("w0")
	c.settle(c.requireReady(2))
	require.Equal(t, 4, c.starts)
}

func TestWhatAnEvictedWorkerHeldWaitsForOneTTL(t *testing.T) {
	for _, newLeader := range []bool{false, true} {
		c := settledCluster(t, 2, true, graced(set("s", 4, 2)))
		eviction := model.Eviction{Incarnation: c.workers["w0"].incarnation, TTL: model.Duration(5 * time.Second)}
		c.evict("w0", eviction)
		c.kill("w0")
		if c.join("w0"); newLeader {
			c.failOver()
		}
		c.rounds(49)
		require.Equal(t, []int{2}, loads(c.running(), isPrimary))
		require.Zero(t, c.starts)
		c.settle()
		require.Equal(t, []int{2, 2}, loads(c.running(), isPrimary))
		require.Equal(t, 4, c.starts)
	}
}

func TestPartitionThatRequiresStateWaitsForItOrForAnOperator(t *testing.T) {
	c := settledCluster(t, 3, true, with(set("s", 3, 1), func(s *model.PartitionSet) { s.RequireState = true }))
	first, second := c.workers["w0"].ids()[0], c.workers["w1"].ids()[0]
	c.kill("w0")
	c.kill("w1")
	c.settle()
	c.failOver()
	c.settle()
	require.Zero(t, c.starts)
	require.Contains(t, c.statuses["s"].Reason, "2 partitions wait for a worker that has the state")

	c.joinAs(model.Worker{Name: "back", OnDisk: map[string][]string{"s": {first.Partition}}})
	c.settle()
	require.Equal(t, "back", c.holder(first.Partition))
	require.Empty(t, c.holder(second.Partition))
	c.planner.AllowEmpty(second, true)
	c.settle()
	require.Len(t, c.running(), 3)

	c.addPartition("s", model.Partition{Name: "new"})
	c.settle()
	require.NotEmpty(t, c.holder("new"))
}

func failing(partition string) func(*modelReplica) {
	return func(r *modelReplica) {
		if r.Partition == partition {
			r.State, r.Error, r.Failures = model.Failed, "disk full", model.PersistentFailures
		}
	}
}

func TestH6HandlerThatKeepsFailingIsTriedOnAnotherWorker(t *testing.T) {
	for _, replicas := range []int{1, 2} {
		c := settledCluster(t, 3, true, set("s", 9, replicas))
		bad := c.workers[c.holder("4")]
		bad.behave = failing("4")
		c.round()
		c.settle()
		c.failOver()
		c.settle()
		require.Equal(t, 1, c.starts)
		require.Len(t, bad.running, 3*replicas-1)

		c.inspect(func(p *scheduling.Planner) {
			explanation, err := p.Explain("s", c.now)
			require.NoError(t, err)
			require.Contains(t, explanation.Findings[0].Reason, `partition "4" kept failing: disk full`)
		})
	}
}

func TestPartitionThatFailsEverywhereStopsHopping(t *testing.T) {
	c := settledCluster(t, 20, true, set("s", 40, 1))
	for _, w := range c.workers {
		w.behave = failing("4")
	}
	c.rounds(100)
	require.Equal(t, 2, c.starts)
}

func TestH7MoveWhoseTargetIsNeverReadyIsPlannedAgain(t *testing.T) {
	c := settledCluster(t, 4, true, with(set("s", 12, 2), func(s *model.PartitionSet) {
		s.MaxMoving, s.MoveTimeout = 1, model.Duration(5*time.Second)
	}))
	c.joinAs(model.Worker{Name: "slow"}).behave = neverReady
	c.restrict("w0", model.Restriction{Draining: true})
	c.rounds(20)
	c.failOver()
	require.Equal(t, 1, c.starts)
	c.settle(c.requireReady(2))
	require.Empty(t, c.workers["slow"].running)
	require.Equal(t, []int{8, 8, 8}, loads(c.running(), anyReplica))
}

func TestH7PartitionOfOneReplicaComesBackFromATargetThatIsNeverReady(t *testing.T) {
	c := settledCluster(t, 1, true, with(set("s", 4, 1), func(s *model.PartitionSet) { s.MoveTimeout = model.Duration(2 * time.Second) }))
	c.joinAs(model.Worker{Name: "slow"}).behave = neverReady
	c.settle()
	require.Len(t, c.workers["w0"].running, 4)
}

func TestEvictedWorkerThatRejoinsGetsItsShareBackDirectly(t *testing.T) {
	c := settledCluster(t, 4, true, set("s", 12, 2))
	c.evict("w0", model.Eviction{Incarnation: c.workers["w0"].incarnation, TTL: model.Duration(time.Second)})
	c.round()
	c.kill("w0")
	c.round()
	c.join("w0")
	c.settle()
	require.Equal(t, 6, c.starts)
}

func TestGraceOutranksAnOldCopyOnAnotherDisk(t *testing.T) {
	c := newCluster(t, 0)
	everything := map[string][]string{"s": names("", 6)}
	for _, name := range names("w", 3) {
		c.joinAs(model.Worker{Name: name, OnDisk: everything})
	}
	c.apply(with(graced(set("s", 6, 1)), func(s *model.PartitionSet) { s.RequireState = true }))
	c.settle()
	before := c.running()
	for _, name := range names("w", 3) {
		c.exit(name, true)
		c.rounds(5)
		c.kill(name)
		c.rounds(5)
		c.joinAs(model.Worker{Name: name, OnDisk: everything})
		c.settle()
	}
	require.Equal(t, 12, c.starts)
	require.Equal(t, before, c.running())
}

func TestRollingDeployCopiesNothingOfSetsWithGraceBesideOthers(t *testing.T) {
	c := newCluster(t, 0)
	c.join(names("w", 5)...)
	for i := range 10 {
		c.apply(graced(set(fmt.Sprint("graced", i), 3, 2)))
		c.apply(set(fmt.Sprint("plain", i), 7, 1))
	}
	c.settle()
	places := map[[3]string]bool{}
	for _, name := range names("w", 5) {
		for _, change := range []func(string){func(name string) { c.exit(name, true) }, c.kill, func(name string) { c.join(name) }} {
			change(name)
			c.rounds(40)
			for _, a := range c.running() {
				if strings.HasPrefix(a.Set, "graced") {
					places[[...]string{a.Set, a.Partition, a.Worker}] = true
				}
			}
		}
	}
	require.Len(t, places, 60)
	require.Equal(t, []int{26, 26, 26, 26, 26}, loads(c.running(), anyReplica))
}

func TestOneWorkerThatOutlastsItsGraceIsNoOutage(t *testing.T) {
	c := settledCluster(t, 6, true, with(set("graced", 10, 2), func(s *model.PartitionSet) { s.Grace = model.Duration(time.Second) }))
	c.apply(set("plain", 10, 2))
	c.settle()
	c.kill("w0")
	c.settle(func() { require.False(t, c.recovering) })
}

func TestPartitionsAddedWithoutALeaderNeedNoState(t *testing.T) {
	spec := with(set("s", 4, 2), func(s *model.PartitionSet) { s.RequireState = true })
	c := settledCluster(t, 3, true, spec)
	spec.Partitions.Count = 6
	c.apply(spec)
	c.failOver()
	c.settle()
	require.Len(t, c.running(), 12)
}

func TestLeaderRestsWhileAPrimaryKeepsFailing(t *testing.T) {
	c := settledCluster(t, 2, false, set("s", 2, 2))
	for _, w := range c.workers {
		w.behave = failing("0")
	}
	c.rounds(20)
	c.cycle(always)
	c.cycle(always)
	require.NotEqual(t, c.now, c.result.Wake)
}
