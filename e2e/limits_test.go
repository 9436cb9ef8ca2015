package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

func TestMaxMovingLimitsMovesButNotFailovers(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]struct{ ofSet, ofWorker, reason string }{
		"of a set":    {"1", "100", "a turn within maxMoving (1)"},
		"of a worker": {"100", "1", "a turn within a worker's maxMoving"},
	} {
		t.Run(name, func(t *testing.T) {
			f, s := startFleet(t), newSlowStart(t)
			doomed := f.join("doomed", "--ttl", shortTTL)
			f.join("steady")
			f.Settle(2)
			f.apply("s", "partitions: 6, replicas: 2, maxMoving: "+limit.ofSet)
			f.Settle(2)

			s.hold("slow")
			f.join("slow", s.args("--max-moving", limit.ofWorker)...)
			f.awaitText("status", "3 partitions wait for "+limit.reason)
			f.changeLeader()
			require.Equal(t, model.Counts{Ready: 12, Starting: 1, Moving: 1}, f.counts())

			doomed.Kill()
			f.awaitPrimaries(6, "doomed")
			f.awaitCounts(model.Counts{Ready: 6, Starting: 6})
			s.release("slow")
			require.Equal(t, map[string]int{"steady": 6, "slow": 6}, held(f.Settle(2)))
		})
	}
}

func TestPauseHoldsBackMovesButNotFailoversOrExits(t *testing.T) {
	f := startFleet(t)
	doomed, leaver := f.join("doomed", "--ttl", shortTTL), f.join("leaver")
	f.Settle(2)
	f.apply("s", "partitions: 6, replicas: 2")
	before := f.Settle(2)

	f.do("pause")
	f.join("a")
	f.join("b")
	f.changeLeader()
	require.Equal(t, before, f.Settle(4))
	require.Contains(t, f.do("status"), "partitions wait for 'coordctl resume'")

	doomed.Kill()
	require.Equal(t, map[string]int{"leaver": 6, "a": 3, "b": 3}, held(f.Settle(3)))
	leaver.Stop()
	require.NotContains(t, leaver.Log(), "not handed over")
	f.join("c")
	require.Equal(t, map[string]int{"a": 6, "b": 6}, held(f.Settle(3)))

	f.do("resume")
	require.Equal(t, []int{4, 4, 4}, loads(f.Settle(3)))
	f.RequirePromises()
	require.NoError(t, checkAddBeforeRemoving(f.History(), 2))
}

func TestOutagePromotesAtOnceAndCopiesAFewAtATime(t *testing.T) {
	f, s := startFleet(t), newSlowStart(t)
	var lost []*harness.Worker
	for i := range 2 {
		f.join(fmt.Sprint("a", i), s.args("--label", "zone=a", "--max-moving", "2")...)
		lost = append(lost, f.join(fmt.Sprint("b", i), "--label", "zone=b", "--ttl", shortTTL))
	}
	f.Settle(4)
	f.apply("s", "partitions: 12, replicas: 2, spread: zone")
	f.Settle(4)

	s.hold("a0", "a1")
	for _, w := range lost {
		w.Kill()
	}
	f.awaitPrimaries(12, "b0", "b1")
	f.awaitText("status", "Recovering:")
	f.changeLeader()
	require.Equal(t, model.Counts{Ready: 12, Starting: 4}, f.counts())

	s.release("a0", "a1")
	require.Equal(t, map[string]int{"a0": 12, "a1": 12}, held(f.Settle(2)))
}

func TestWarmUpKeepsALoneReplicaServingThroughAMove(t *testing.T) {
	f, s := startFleet(t), newSlowStart(t)
	f.join("old")
	f.apply("cold", "partitions: 2")
	f.apply("warm", "partitions: 2, warmUp: true")
	f.Settle(1)

	s.hold("new")
	f.join("new", s.args()...)
	f.awaitCounts(model.Counts{Ready: 3, Starting: 2, Moving: 1})
	require.Len(t, on("old", f.assignments("cold")), 1)
	require.Len(t, on("old", f.assignments("warm")), 2)
	require.Equal(t, model.Standby, on("new", f.assignments("warm"))[0].Role)

	s.release("new")
	require.Equal(t, []int{2, 2}, loads(f.Settle(2), model.Primary))
	require.Len(t, s.notes(), 4, "the standby must become primary without a restart")
}

func TestExitingWorkerServesOnWhileItsReplicasWaitTheirTurn(t *testing.T) {
	f := startFleet(t)
	old := f.join("old")
	f.apply("s", "partitions: 4, warmUp: true, maxMoving: 1")
	f.Settle(1)
	f.do("pause")
	f.join("new")
	f.Settle(2)

	old.Stop()
	require.Equal(t, map[string]int{"new": 4}, held(f.Settle(1)))
	require.NoError(t, checkAddBeforeRemoving(f.History(), 1))
}

func TestNewParamsRestartOnlyWhatTheyAffectWithinMaxMoving(t *testing.T) {
	f, s := startFleet(t), newSlowStart(t)
	f.join("a", s.args()...)
	f.join("b", s.args()...)
	f.Settle(2)
	apply := func(ofSet, ofOwn int) {
		f.apply("s", fmt.Sprintf("replicas: 2, maxMoving: 2, params: {v: %d}, partitions: [x, y, z, {name: own, params: {v: %d}}]", ofSet, ofOwn))
	}
	startsSince := func(n int) []string {
		return slices.DeleteFunc(s.notes()[n:], func(note string) bool { return !strings.Contains(note, "start") })
	}
	apply(1, 1)
	before, noted := f.Settle(2), len(s.notes())

	apply(1, 7)
	f.Settle(2)
	require.ElementsMatch(t, []string{"a own start 7", "b own start 7"}, startsSince(noted))

	noted = len(s.notes())
	s.hold("a", "b")
	apply(2, 7)
	f.awaitCounts(model.Counts{Ready: 6, Starting: 2})
	f.changeLeader()
	require.Equal(t, model.Counts{Ready: 6, Starting: 2}, f.counts())
	f.awaitPrimaries(4)

	s.release("a", "b")
	require.ElementsMatch(t, placesOf(before), placesOf(f.Settle(2)))
	require.ElementsMatch(t, []string{"a x start 2", "b x start 2", "a y start 2", "b y start 2", "a z start 2", "b z start 2"}, startsSince(noted))
	require.NoError(t, checkAddBeforeRemoving(s.readiness(), 1))
}

func TestParamsThatFailGoNoFurtherThanMaxMovingAndCanBeTakenBack(t *testing.T) {
	f := startFleet(t)
	s := newScript(t, `[ "$COORD_PARAM_V" = bad ] && exit 7; echo ready >&3; idle`)
	for _, name := range []string{"a", "b", "c"} {
		f.join(name, append([]string{"--wait-ready"}, s.command()...)...)
	}
	f.Settle(3)
	apply := func(v string) { f.apply("s", "partitions: 3, replicas: 2, maxMoving: 1, params: {v: "+v+"}") }
	apply("good")
	before := f.Settle(3)

	apply("bad")
	f.awaitText("explain partitionset s", "kept failing: the command exited with status 7")
	now := f.assignments("s")
	disturbed := slices.DeleteFunc(before, func(a model.Assignment) bool { return slices.Contains(now, a) })
	require.Len(t, disturbed, 1)
	require.Equal(t, model.Standby, disturbed[0].Role)

	apply("good")
	require.Equal(t, []int{2, 2, 2}, loads(f.Settle(3)))
	require.Empty(t, f.explain("s").Findings)
}
