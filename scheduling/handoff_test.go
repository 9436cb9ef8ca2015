package scheduling_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func settledCluster(t *testing.T, workers int, followsRoles bool, spec model.PartitionSet) *cluster {
	t.Helper()
	c := newCluster(t, 0)
	c.followsRoles = func() bool { return followsRoles }
	c.join(names("w", workers)...)
	c.apply(spec)
	c.settle()
	c.starts = 0
	return c
}

func TestLeavingWorkerMovesOnlyItsOwnReplicas(t *testing.T) {
	c := settledCluster(t, 4, true, set("s", 8, 3))
	c.leave("w0")
	c.settle(func() {
		for _, ready := range c.readyReplicas() {
			require.GreaterOrEqual(t, ready, 3)
		}
	})
	require.Equal(t, 6, c.starts)
	require.Empty(t, c.workers["w0"].running)
}

func TestLastWorkerIsReleasedWhenItLeaves(t *testing.T) {
	for _, replicas := range []int{1, 3} {
		c := settledCluster(t, 1, true, set("s", 4, replicas))
		c.leave("w0")
		c.settle()
		require.Empty(t, c.running())
	}
}

func TestReadyStandbysArePromotedBeforeBalancing(t *testing.T) {
	for _, followsRoles := range []bool{true, false} {
		c := settledCluster(t, 4, followsRoles, set("s", 120, 3))
		c.kill("w0")
		promotions, _, err := c.planner.Failover(c.now)
		require.NoError(t, err)
		c.store(promotions, always)

		primaries := map[string]int{}
		for _, page := range c.pages {
			for _, g := range page.Grants {
				require.NotNil(t, c.workers[page.Worker].running[g.ID()], "a replica was started")
				if g.Role == model.Primary {
					primaries[page.Worker]++
				}
			}
		}
		require.Equal(t, 120, primaries["w1"]+primaries["w2"]+primaries["w3"])
		for _, n := range primaries {
			require.InDelta(t, 40, n, 1)
		}
	}
}

func TestFailedPrimaryGivesWayToAReadyStandby(t *testing.T) {
	c := settledCluster(t, 2, false, set("s", 1, 2))
	id := model.PartitionID{Set: "s", Partition: "0"}
	failing, standby := c.workers["w0"], c.workers["w1"]
	if standby.running[id].Role == model.Primary {
		failing, standby = standby, failing
	}
	failing.running[id].State, failing.running[id].Error = model.Failed, "disk full"
	c.report(failing)
	c.cycle(always)
	require.Contains(t, c.result.Statuses["s"].Reason, "is failing on worker "+failing.spec.Name+": disk full")
	c.settle()
	require.Equal(t, model.Primary, standby.running[id].Role)
}

func TestSourceKeepsItsReplicasWhenTheTargetDies(t *testing.T) {
	c := settledCluster(t, 3, true, set("s", 12, 2))
	before := c.running()
	c.join("doomed")
	c.cycle(always)
	c.kill("doomed")
	c.settle()
	require.Zero(t, c.starts)
	require.Equal(t, before, c.running())
}

func TestSourceOutlastsATargetThatKeepsFailing(t *testing.T) {
	c := settledCluster(t, 2, true, set("s", 6, 2))
	c.join("flapping")
	c.cycle(always)
	flapping := c.workers["flapping"]
	c.work(flapping, always)
	for _, r := range flapping.running {
		r.State, r.Error = model.Ready, "exit status 3"
	}
	c.report(flapping)
	c.cycle(always)
	require.Zero(t, c.written)
	require.False(t, c.result.Settled)
}

func TestLeavingPrimaryThatIsNotReadyIsStillReplaced(t *testing.T) {
	for _, workers := range []int{2, 3} {
		c := settledCluster(t, workers, false, set("s", 1, 2))
		running := c.running()
		primary := c.workers[running[slices.IndexFunc(running, isPrimary)].Worker]
		lag := func() {
			for _, r := range primary.running {
				r.State = model.Starting
			}
			c.report(primary)
		}
		lag()
		c.leave(primary.spec.Name)
		c.settle(lag)
		require.Empty(t, primary.running)
	}
}

func TestHandlersThatMustRestartAreNotRestartedToEvenOutPrimaries(t *testing.T) {
	for followsRoles, want := range map[bool][]int{true: {3, 3}, false: {6}} {
		c := settledCluster(t, 1, followsRoles, set("s", 6, 2))
		c.join("second")
		c.settle()
		require.Equal(t, want, loads(c.running(), isPrimary))
	}
}

func TestJoinerGetsItsShareOfPrimariesWithTheReplicasThatMove(t *testing.T) {
	c := settledCluster(t, 3, false, set("s", 12, 3))
	c.join("fourth")
	c.settle()
	require.Equal(t, 9, c.starts)
	require.Equal(t, []int{3, 3, 3, 3}, loads(c.running(), isPrimary))
}

func TestH8NewLeaderFinishesARebalanceWithTheSameMoves(t *testing.T) {
	for _, replicas := range []int{1, 3} {
		for rounds := range 6 {
			c := settledCluster(t, 4, true, set("s", 30, replicas))
			c.join("fifth")
			for range rounds {
				c.round()
			}
			c.cycle(func() bool { return c.random.IntN(2) == 0 })
			c.failOver()
			c.settle()
			require.Equal(t, 30*replicas/5, c.starts, "%d replicas, after %d rounds", replicas, rounds)
		}
	}
}

func TestH12BurstOfJoinsPassesNothingAlong(t *testing.T) {
	c := newCluster(t, 0)
	c.apply(set("s", 200, 1))
	for i, name := range names("w", 50) {
		c.join(name)
		c.round()
		require.Equal(t, 200, c.starts, "the first is served at once, and the rest wait")
		require.Equal(t, i > 0, !c.result.Wake.IsZero())
	}
	c.settle()
	require.Equal(t, 200+196, c.starts)
}

func TestEndlessJoinsAreStillLetIn(t *testing.T) {
	c := settledCluster(t, 1, true, set("s", 100, 1))
	for _, name := range names("joiner", 30) {
		c.now = c.now.Add(400 * time.Millisecond)
		c.join(name)
		c.round()
	}
	require.NotEmpty(t, c.workers["joiner10"].running)
	require.Empty(t, c.workers["joiner29"].running)
}

func TestFailureDuringABurstIsNotDelayed(t *testing.T) {
	c := settledCluster(t, 2, true, set("s", 8, 1))
	c.join("a")
	c.round()
	c.join("b")
	c.round()
	c.kill("w0")
	c.round()
	require.NotEmpty(t, c.workers["b"].running)
}

func TestOneMoveWritesOnlyItsOwnPages(t *testing.T) {
	c := settledCluster(t, 2, true, set("s", 3000, 1))
	require.Greater(t, len(c.pages), 10)
	writes := c.writes
	c.apply(set("s", 3001, 1))
	c.settle()
	require.Equal(t, writes+1, c.writes)
}

func TestWithdrawnGrantStaysUntilItsWorkerHasSeenTheWithdrawal(t *testing.T) {
	c := newCluster(t, 0)
	c.join("slow")
	c.apply(set("s", 1, 1))
	c.cycle(always)
	granted := c.pages[model.PageID{Worker: "slow"}]
	c.leave("slow")
	c.join("next")
	c.cycle(always)

	c.planner.Observe(model.Report{PageID: granted.PageID, Incarnation: granted.Incarnation, Seen: granted.Token})
	c.cycle(always)
	require.NotContains(t, c.pages, model.PageID{Worker: "next"})
	c.settle()
	require.Len(t, c.workers["next"].running, 1)
}
