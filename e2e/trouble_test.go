package e2e_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

func TestH6FailingReplicaIsTriedOnAnotherWorker(t *testing.T) {
	f := startFleet(t)
	s := newScript(t, `
		ln -s "$COORD_PARTITION" victim 2>/dev/null
		[ "$(readlink victim)" = "$COORD_PARTITION" ] && { note fail; exit 3; }
		note start; echo ready >&3; idle`)
	f.join("bad", append([]string{"--wait-ready"}, s.command()...)...)
	f.join("good")
	f.Settle(2)
	f.apply("s", "partitions: 6")
	f.awaitText("explain partitionset s", "the command exited with status 3")

	settled := f.Settle(2)
	failures := slices.DeleteFunc(s.notes(), func(note string) bool { return !strings.HasSuffix(note, "fail") })
	require.GreaterOrEqual(t, len(failures), model.PersistentFailures)
	require.Equal(t, "good", primaryOf(strings.Fields(failures[0])[1], settled))
	require.Equal(t, map[string]int{"bad": 2, "good": 4}, held(settled))
	require.Len(t, s.notes(), len(failures)+2, "the worker's other replicas must run on")

	f.changeLeader()
	require.Equal(t, settled, f.Settle(2))
	require.Regexp(t, `failing +- +bad .* kept failing: the command exited with status 3`, f.do("explain partitionset s"))
}

func TestH7MoveIsPlannedAgainWhenItsTargetFails(t *testing.T) {
	t.Parallel()
	for name, fields := range map[string]string{"dies": "", "is never ready": ", moveTimeout: 4s"} {
		t.Run(name, func(t *testing.T) {
			f, s := startFleet(t), newSlowStart(t)
			source := f.join("source")
			f.apply("s", "partitions: 4, warmUp: true, maxMoving: 1"+fields)
			f.Settle(1)
			s.hold("target")
			target := f.join("target", s.args("--ttl", shortTTL)...)

			workers := 2
			if name == "dies" {
				f.awaitCounts(model.Counts{Ready: 4, Starting: 1, Moving: 1})
				target.Kill()
				workers--
			} else {
				f.awaitText("explain partitionset s", "was not ready after 4s")
			}
			require.Equal(t, map[string]int{"source": 4}, held(f.Settle(workers)))
			require.Len(t, source.Events(), 4, "the source must serve on undisturbed")

			f.join("spare") // needs the place within maxMoving that the failed move had
			require.Equal(t, map[string]int{"source": 2, "spare": 2}, held(f.Settle(workers+1)))
		})
	}
}

// With one replica and no warmUp the source has stopped, so the partition is down until the move is called off.
func TestH7ColdMoveComesBackFromATargetThatIsNeverReady(t *testing.T) {
	f, s := startFleet(t), newSlowStart(t)
	f.join("source")
	f.apply("s", "partitions: 4, maxMoving: 1, moveTimeout: 2s")
	f.Settle(1)
	s.hold("target")
	f.join("target", s.args()...)
	require.Equal(t, map[string]int{"source": 4}, held(f.Settle(2)))
	require.Contains(t, f.do("explain partitionset s"), "was not ready after 2s")
}

func TestStuckHandlerIsShownAndItsWorkerEvicted(t *testing.T) {
	const ttl = 4 * time.Second
	f := startFleet(t)
	// A command would be killed, so only a Go handler can be stuck.
	var (
		running    sync.WaitGroup
		assignment = make(chan *worker.Assignment, 1)
		link       = testproxy.Start(t, f.Endpoints[0])
		config     = worker.Config{Client: f.Connect(link.URL), Name: "stuck", TTL: ttl, StopTimeout: 200 * time.Millisecond}
	)
	t.Cleanup(running.Wait)
	running.Go(func() {
		_ = worker.Run(t.Context(), config, func(_ context.Context, a *worker.Assignment) error { // it cannot leave in good order
			a.Ready()
			assignment <- a
			<-t.Context().Done()
			return nil
		})
	})
	f.apply("s", "partitions: 1")
	f.Settle(1)
	old := <-assignment
	next := f.join("next")
	drain := f.startDrain("stuck")
	drain.AwaitLog("is stuck: its handler on worker stuck will not stop; see 'coordctl evict stuck'")
	require.Regexp(t, `(?m)^stuck +0 +stuck `, f.do("explain partitionset s"))
	require.Empty(t, next.Events())
	require.True(t, old.Held())

	link.Freeze() // so that the worker does not hear of its eviction
	defer link.Mend()
	evicted := time.Now()
	f.do("evict stuck")
	f.changeLeader()
	require.Zero(t, drain.Wait())
	harness.Eventually(t, "the partition starts again", func() bool { return len(next.Events()) > 0 })
	assert.False(t, old.Held())
	assert.GreaterOrEqual(t, next.Events()[0].Time.Sub(evicted), ttl)
	assert.Greater(t, next.Events()[0].Token, old.Token())
}

func TestOnlyASetThatKeepsServingRunsOnWithoutEtcd(t *testing.T) {
	f := startFleet(t)
	link := testproxy.Start(t, f.Endpoints[0])
	cutOff := f.join("cut-off", "--endpoints", link.URL, "--ttl", shortTTL)
	f.apply("cache", "partitions: 1, keepServing: true")
	f.apply("ledger", "partitions: 1")
	f.Settle(1)
	f.do("pause") // so that both stay where they are
	f.join("other")
	f.Settle(2)
	stopped := func() (sets []string) {
		for _, e := range harness.History(cutOff.Events()).Only(harness.Stopped) {
			sets = append(sets, e.Set)
		}
		return sets
	}

	link.Cut()
	require.Equal(t, map[string]int{"other": 2}, held(f.Settle(1)))
	require.Equal(t, []string{"ledger"}, stopped())
	link.Mend()
	harness.Eventually(t, "it learns that the cache has gone to another", func() bool { return slices.Contains(stopped(), "cache") })
	f.Settle(2)
	holds := slices.DeleteFunc(f.History(), func(e harness.Event) bool { return e.Set == "cache" }).Holds()
	require.NoError(t, promise.Check(f.HistoryWith(holds)))
}
