package e2e_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

func (f fleet) startDrain(worker string) *harness.Process {
	return harness.Start(f.t, "drain", "coordctl", "--endpoints", f.Endpoints[0], "drain", worker)
}

func TestH1DrainMovesOnlyItsReplicasAndKeepsAllReady(t *testing.T) {
	f, s := startFleet(t), newSlowStart(t)
	for _, name := range []string{"a", "b", "c", "d"} {
		f.join(name, s.args()...)
	}
	f.Settle(4)
	f.apply("s", "partitions: 8, replicas: 3")
	f.Settle(4)

	s.hold("b", "c", "d")
	drain := f.startDrain("a")
	drain.AwaitLog("draining a: 6 replicas left\n")
	f.awaitCounts(model.Counts{Ready: 24, Starting: 3, Moving: 3}) // a tenth of the set, rounded up
	f.changeLeader()
	require.Empty(t, drain.Output())

	s.release("b", "c", "d")
	require.Zero(t, drain.Wait())
	require.Len(t, s.readiness().Only(harness.Stopped), 6, "drain returned before the worker was empty")
	require.Equal(t, "worker a drained\n", drain.Output())
	require.Equal(t, map[string]int{"b": 8, "c": 8, "d": 8}, held(f.Settle(4)))
	require.Len(t, s.readiness().Only(harness.Started), 24+6)
	require.NoError(t, checkAddBeforeRemoving(s.readiness(), 3))
}

func TestDrainWithNowhereToGoKeepsServingUntilAWorkerJoins(t *testing.T) {
	f := startFleet(t)
	f.join("old")
	f.apply("s", "partitions: 4")
	before := f.Settle(1)

	drain := f.startDrain("old")
	drain.AwaitLog("no other can take the replica")
	require.Equal(t, before, f.Settle(1))
	f.join("new")
	require.Zero(t, drain.Wait())
	require.Equal(t, map[string]int{"new": 4}, held(f.Settle(2)))

	f.do("undrain old")
	require.Equal(t, map[string]int{"old": 2, "new": 2}, held(f.Settle(2)))
	f.RequirePromises()
}

func TestCordonedWorkerKeepsWhatItHasAndGetsNoMore(t *testing.T) {
	f := startFleet(t)
	a := f.join("a")
	f.join("b")
	f.Settle(2)
	f.apply("s", "partitions: 4, grace: 1h")
	before := f.Settle(2)

	f.do("cordon a")
	f.apply("s", "partitions: 8, grace: 1h")
	grown := f.Settle(2)
	require.Equal(t, on("a", before), on("a", grown))
	require.Len(t, on("b", grown), 6)

	a.Stop()
	f.join("a")
	require.ElementsMatch(t, placesOf(grown), placesOf(f.Settle(2)), "a cordon outlasts a restart, and so do the worker's places")

	f.do("uncordon a")
	require.Equal(t, map[string]int{"a": 4, "b": 4}, held(f.Settle(2)))
	f.RequirePromises()
}

func TestPinnedPrimaryGoesToItsWorkerWheneverThatIsThere(t *testing.T) {
	f := startFleet(t)
	workers := map[string]*harness.Worker{"a": f.join("a"), "b": f.join("b"), "c": f.join("c")}
	f.Settle(3)
	f.apply("s", "partitions: 6, replicas: 2")
	for _, a := range f.Settle(3) {
		if a.Partition == "0" {
			delete(workers, a.Worker)
		}
	}
	require.Len(t, workers, 1)
	var stranger *harness.Worker
	for _, stranger = range workers {
		f.do("pin s 0 " + stranger.Name)
	}
	pinned := f.Settle(3)
	require.Equal(t, stranger.Name, primaryOf("0", pinned))
	require.Equal(t, []int{4, 4, 4}, loads(pinned))
	require.Equal(t, []int{2, 2, 2}, loads(pinned, model.Primary))

	stranger.Stop()
	require.NotEmpty(t, primaryOf("0", f.Settle(2)))
	require.Contains(t, f.do("explain partitionset s"), "is pinned to a worker that cannot take it")
	f.changeLeader()
	f.join(stranger.Name)
	require.Equal(t, stranger.Name, primaryOf("0", f.Settle(3)))

	unpinned := time.Now()
	f.do("unpin s 0")
	f.Settle(3)
	require.Empty(t, f.History().Since(unpinned), "the set was balanced, so nothing need move")
	f.do("drain " + stranger.Name)
	f.Settle(3)
	require.Empty(t, f.explain("s").Findings)
	f.RequirePromises()
}
