package e2e_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

// startWithGrace returns a settled fleet of three, in which worker a has 4 of 12 replicas.
func startWithGrace(t *testing.T, grace string, argsOfA ...string) (f fleet, a *harness.Worker, settled []model.Assignment) {
	t.Helper()
	f = startFleet(t)
	a = f.join("a", argsOfA...)
	f.join("b")
	f.join("c")
	f.Settle(3)
	f.apply("s", "partitions: 6, replicas: 2, grace: "+grace)
	return f, a, f.Settle(3)
}

func TestH4ReplicasWaitForAWorkerThatRestarts(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*harness.Worker){"stopped": (*harness.Worker).Stop, "killed": (*harness.Worker).Kill} {
		t.Run(name, func(t *testing.T) {
			f, a, before := startWithGrace(t, "1h", "--ttl", shortTTL)
			began := time.Now()
			restart := func(meanwhile func()) {
				end(a)
				f.awaitPrimaries(6, "a")
				f.awaitCounts(model.Counts{Ready: 8, Parked: 4})
				meanwhile()
				a = f.join("a", "--ttl", shortTTL)
				after := f.Settle(3)
				require.ElementsMatch(t, placesOf(before), placesOf(after))
				require.Equal(t, []int{2, 2, 2}, loads(after, model.Primary))
			}
			restart(func() {})
			restart(func() {
				f.awaitText("status", "waits for worker a to come back, until ")
				waiting := f.explain("s").Findings
				f.changeLeader()
				require.Equal(t, waiting, f.explain("s").Findings, "the new leader must keep the places, until the same time")
			})

			for _, e := range f.History().Since(began).Only(harness.Started) {
				require.Equal(t, "a", e.Worker, "partition %s was copied", e.Partition)
			}
			f.RequirePromises()
		})
	}
}

func TestH4WorkerRestartsWhileNobodyLeads(t *testing.T) {
	f, a, before := startWithGrace(t, "1h")
	f.Coordinators[0].Stop()
	a.Stop()
	f.join("a")
	f.Coordinators[0] = f.Coordinators[0].Restart()
	require.ElementsMatch(t, placesOf(before), placesOf(f.Settle(3)))
	require.Len(t, f.History().Only(harness.Started), 12+4)
	f.RequirePromises()
}

func TestH4ReplicasAreCopiedWhenTheGraceRunsOut(t *testing.T) {
	const grace = 3 * time.Second
	f, a, _ := startWithGrace(t, grace.String())
	stopped := time.Now()
	a.Stop()
	f.changeLeader()
	require.Equal(t, map[string]int{"b": 6, "c": 6}, held(f.Settle(2)))
	copies := f.History().Since(stopped).Only(harness.Started)
	require.Len(t, copies, 4)
	require.GreaterOrEqual(t, copies[0].Time.Sub(stopped), grace)
	f.RequirePromises()
}

func TestGraceDoesNotWaitForAWorkerThatLeaves(t *testing.T) {
	f, a, _ := startWithGrace(t, "1h", "--on-exit", "leave")
	a.Stop()
	require.Equal(t, map[string]int{"b": 6, "c": 6}, held(f.Settle(2)))
	require.NoError(t, checkAddBeforeRemoving(f.History(), 2))
}

func TestDrainEndsTheGraceOfAWorkerThatHasGone(t *testing.T) {
	f, a, _ := startWithGrace(t, "1h")
	a.Stop()
	f.awaitCounts(model.Counts{Ready: 8, Parked: 4})
	require.Regexp(t, `(?m)^a +gone,awaited `, f.do("get workers"))
	require.Equal(t, "worker a drained\n", f.do("drain a"))
	require.Equal(t, map[string]int{"b": 6, "c": 6}, held(f.Settle(2)))
	require.Regexp(t, `(?m)^a +gone,draining `, f.do("get workers"))
}
