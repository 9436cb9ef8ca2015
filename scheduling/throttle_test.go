package scheduling_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func neverReady(r *modelReplica) { r.State = model.Starting }

func (c *cluster) rounds(n int) {
	for range n {
		c.round()
	}
}

func (c *cluster) requireReady(least int) func() {
	partitions := len(c.readyReplicas())
	return func() {
		ready := c.readyReplicas()
		require.Len(c.t, ready, partitions)
		for id, n := range ready {
			require.GreaterOrEqual(c.t, n, least, id)
		}
	}
}

// holdNewReplicas keeps whatever starts from now on from being ready.
func (c *cluster) holdNewReplicas() (release func()) {
	for _, w := range c.workers {
		old := map[*modelReplica]bool{}
		for _, r := range w.running {
			old[r] = true
		}
		w.behave = func(r *modelReplica) {
			if !old[r] {
				neverReady(r)
			}
		}
	}
	return func() {
		for _, w := range c.workers {
			w.behave = nil
		}
	}
}

func with(spec model.PartitionSet, change func(*model.PartitionSet)) model.PartitionSet {
	change(&spec)
	return spec
}

func TestH1DrainMovesOnlyTheWorkersOwnReplicas(t *testing.T) {
	c := settledCluster(t, 4, true, set("s", 8, 3))
	c.restrict("w0", model.Restriction{Draining: true})
	c.settle(c.requireReady(3))
	require.Equal(t, 6, c.starts)
	require.Empty(t, c.workers["w0"].running)
}

func TestDrainWithNowhereToGoKeepsServing(t *testing.T) {
	c := settledCluster(t, 3, true, set("s", 4, 3))
	c.restrict("w0", model.Restriction{Draining: true})
	c.settle(c.requireReady(3))
	require.Contains(t, c.statuses["s"].Reason, "4 partitions wait on a draining worker")
	c.join("w3")
	c.settle(c.requireReady(3))
	require.Empty(t, c.workers["w0"].running)
}

func TestCordonedWorkerKeepsWhatItHasAndGetsNoMore(t *testing.T) {
	c := settledCluster(t, 3, true, set("s", 9, 1))
	c.restrict("w0", model.Restriction{Cordoned: true})
	c.kill("w1")
	c.settle()
	require.Equal(t, []int{3, 6}, loads(c.running(), anyReplica))
	c.restrict("w0", model.Restriction{})
	c.settle()
	require.Equal(t, []int{4, 5}, loads(c.running(), anyReplica))
}

func TestMovesAreLimitedAndFailoversAreNot(t *testing.T) {
	for _, test := range []struct{ replicas, ofSet, ofWorker, want int }{{3, 0, 0, 12}, {3, 2, 0, 2}, {1, 2, 0, 2}, {3, 0, 5, 5}, {1, 0, 1, 1}} {
		c := settledCluster(t, 4, true, with(set("s", 40, test.replicas), func(s *model.PartitionSet) { s.MaxMoving = test.ofSet }))
		joiner := c.joinAs(model.Worker{Name: "joiner", MaxMoving: test.ofWorker})
		release := c.holdNewReplicas()
		c.rounds(10)
		c.failOver()
		c.rounds(10)
		require.Len(t, joiner.running, test.want, "%+v", test)

		c.kill("w0")
		c.rounds(5)
		for id, n := range countBy(c.running()) {
			require.GreaterOrEqual(t, n, test.replicas, id)
		}
		require.Len(t, countBy(c.running()), 40)
		release()
		c.settle()
		require.Len(t, joiner.running, 10*test.replicas)
	}
}

func countBy(assignments []model.Assignment) map[string]int {
	counts := map[string]int{}
	for _, a := range assignments {
		counts[a.Partition]++
	}
	return counts
}

func TestPauseHoldsMovesButNotFailoversOrExits(t *testing.T) {
	c := settledCluster(t, 4, true, set("s", 20, 2))
	before := c.running()
	c.pause(true)
	c.join("joiner")
	c.settle()
	require.Equal(t, before, c.running())
	require.Contains(t, c.statuses["s"].Reason, "coordctl resume")

	c.kill("w0")
	c.leave("w1")
	c.settle()
	require.Len(t, c.running(), 40)
	require.Empty(t, c.workers["w1"].running)
	c.pause(false)
	c.settle()
	require.Equal(t, []int{13, 13, 14}, loads(c.running(), anyReplica))
}

func TestOutagePromotesAtOnceAndCopiesAFewAtATime(t *testing.T) {
	c := newCluster(t, 0)
	for i, name := range names("w", 6) {
		c.joinAs(model.Worker{Name: name, Labels: map[string]string{"zone": fmt.Sprint(i % 3)}})
	}
	c.apply(with(set("s", 300, 3), func(s *model.PartitionSet) { s.Spread = "zone" }))
	c.settle()
	release := c.holdNewReplicas()
	c.starts = 0
	c.kill("w0")
	c.kill("w3")
	c.rounds(3)
	require.InDeltaSlice(t, []int{75, 75, 75, 75}, loads(c.running(), isPrimary), 2)
	c.failOver()
	c.rounds(200)
	require.Equal(t, 4*16, c.starts)
	release()
	c.settle()
	require.Equal(t, 300, c.starts)
	require.False(t, c.recovering)
}

func TestSwapBetweenFullWorkersWaitsAndCountsAsSettled(t *testing.T) {
	c := newCluster(t, 0)
	c.joinAs(model.Worker{Name: "a", MaxReplicas: new(1)})
	c.joinAs(model.Worker{Name: "b", MaxReplicas: new(1)})
	c.apply(set("s", 2, 1))
	c.settle()
	before := c.running()
	c.pin(model.PartitionID{Set: "s", Partition: before[0].Partition}, "b")
	c.settle()
	require.Equal(t, before, c.running())
	require.Contains(t, c.statuses["s"].Reason, "2 partitions wait for room")
}

func TestWarmUpStartsAStandbyFirst(t *testing.T) {
	c := settledCluster(t, 1, true, with(set("s", 10, 1), func(s *model.PartitionSet) { s.WarmUp = true }))
	c.join("second")
	c.settle(c.requireReady(1))
	require.Equal(t, []int{5, 5}, loads(c.running(), isPrimary))
}

func TestPinnedPartitionLeadsFromItsWorker(t *testing.T) {
	for _, followsRoles := range []bool{true, false} {
		c, id := settledCluster(t, 4, followsRoles, set("s", 8, 2)), model.PartitionID{Set: "s", Partition: "3"}
		for _, name := range names("w", 4) {
			c.pin(id, name)
			c.settle()
			require.Equal(t, model.Primary, c.workers[name].running[id].Role)
		}
		c.kill("w3")
		c.settle()
		require.Len(t, c.running(), 16)
		c.join("w3")
		c.settle()
		require.Equal(t, model.Primary, c.workers["w3"].running[id].Role)
	}
}

func TestNewParamsRestartOnlyTheReplicasAffectedWithinMaxMoving(t *testing.T) {
	version := func(v string) model.Params { return model.NewParams(map[string]string{"v": v}) }
	spec := with(set("s", 10, 3), func(s *model.PartitionSet) { s.MaxMoving, s.Params = 2, version("1") })
	c := settledCluster(t, 4, true, spec)
	c.addPartition("s", model.Partition{Name: "own", Params: version("own")})
	c.settle()
	own := c.grantsOf("own")

	spec.Params = version("2")
	c.apply(spec)
	rounds := 0
	c.settle(c.requireReady(2), func() {
		if rounds++; rounds == 7 {
			c.failOver()
		}
		ready := 0
		for _, n := range c.readyReplicas() {
			ready += n
		}
		require.GreaterOrEqual(t, ready, 33-2)
	})
	require.Equal(t, own, c.grantsOf("own"))
	for _, w := range c.workers {
		for id, r := range w.running {
			require.Equal(t, id.Partition != "own", r.params == version("2"))
		}
	}
}

func (c *cluster) grantsOf(partition string) (grants []model.Grant) {
	for _, id := range sortedPages(c.pages) {
		for _, g := range c.pages[id].Grants {
			if g.Partition == partition {
				grants = append(grants, g)
			}
		}
	}
	return grants
}

func TestOnePartitionComesAndGoesWithOneWriteEach(t *testing.T) {
	c := settledCluster(t, 3, true, set("s", 3000, 1))
	for _, name := range names("tenant-", 5) {
		writes := c.writes
		c.addPartition("s", model.Partition{Name: name})
		c.settle()
		require.Equal(t, writes+1, c.writes)
		require.Equal(t, 3001, c.statuses["s"].Ready)
		c.removePartition(model.PartitionID{Set: "s", Partition: name})
		c.settle()
		require.Equal(t, 3000, c.statuses["s"].Partitions)
	}
	require.Equal(t, 5, c.starts)
}

func TestReportedLoadMovesNothingDuringTheCoolDown(t *testing.T) {
	c, hot := settledCluster(t, 4, true, set("s", 40, 1)), "0"
	for _, w := range c.workers {
		w.behave = func(r *modelReplica) {
			if r.Load = 1; r.Partition == hot {
				r.Load = 100
			}
		}
	}
	alone := func() bool { return len(c.workers[c.holder(hot)].running) == 1 }
	c.rounds(100)
	require.True(t, alone())
	require.Equal(t, 9, c.starts)

	hot = "1"
	c.rounds(190)
	require.Equal(t, 9, c.starts)
	c.rounds(100)
	require.True(t, alone())
	starts := c.starts
	c.failOver()
	c.rounds(400)
	require.Equal(t, starts, c.starts)
}

func (c *cluster) holder(partition string) string {
	for _, a := range c.running() {
		if a.Partition == partition && isPrimary(a) {
			return a.Worker
		}
	}
	return ""
}

func TestFailoverDoesNotWaitForSlowMovesToMakeRoom(t *testing.T) {
	c := newCluster(t, 0)
	for _, name := range names("w", 3) {
		c.joinAs(model.Worker{Name: name, MaxReplicas: new(12)})
	}
	c.apply(with(set("s", 36, 1), func(s *model.PartitionSet) { s.WarmUp, s.MaxMoving = true, 100 }))
	c.settle()
	c.joinAs(model.Worker{Name: "big"}).behave = neverReady
	c.rounds(5)
	c.kill("w0")
	c.rounds(2)
	require.Len(t, countBy(c.running()), 36)
}

func TestOnlyTheMovesThatMakeNeededRoomIgnoreAPause(t *testing.T) {
	c := newCluster(t, 0)
	c.joinAs(model.Worker{Name: "full", MaxReplicas: new(40), Labels: map[string]string{"disk": "ssd"}})
	c.apply(set("s", 40, 1))
	c.settle()
	c.pause(true)
	c.join("empty")
	c.apply(with(set("ssd", 1, 1), func(s *model.PartitionSet) { s.Selector = model.Selector{"disk": {"ssd"}} }))
	c.settle()
	require.Equal(t, []int{1, 40}, loads(c.running(), anyReplica))
}

func TestRecoveryIsNotHeldUpByAnotherSetsSlowReplicas(t *testing.T) {
	c := settledCluster(t, 6, true, set("s", 30, 3))
	for _, w := range c.workers {
		w.behave = func(r *modelReplica) {
			if r.Set == "slow" {
				neverReady(r)
			}
		}
	}
	c.apply(set("slow", 100, 1))
	c.rounds(5)
	c.kill("w0")
	c.kill("w1")
	c.rounds(10)
	require.Equal(t, 90, c.statuses["s"].Ready)
}

func TestSetThatIsCreatedAgainSmallerWaitsForItsOldReplicasRoom(t *testing.T) {
	sized := func(partitions int, memory model.Amount) model.PartitionSet {
		return with(set("s", partitions, 1), func(s *model.PartitionSet) { s.Resources = model.Resources{"memory": memory} })
	}
	c := newCluster(t, 0)
	c.joinAs(model.Worker{Name: "w", Capacity: model.Resources{"memory": 8}})
	c.apply(sized(1, 8))
	c.settle()
	c.deleteSet("s")
	c.apply(sized(8, 1))
	c.cycle(always)
	require.Len(t, c.planner.Assignments(), 1)
	c.settle()
	require.Len(t, c.running(), 8)
}
