package scheduling_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// decided settles the cluster, and sums up what was decided on the way.
func (c *cluster) decided() map[string]int {
	counts := map[string]int{}
	c.settle(func() {
		for _, d := range slices.Concat(c.result.Decisions, c.result.Jobs.Decisions) {
			counts[fmt.Sprint(d.Action, " ", d.Cause, " ", d.By.Name)] += d.Count
		}
	})
	return counts
}

// lastMoves counts a set's partitions by why they last moved, as a reader of the stored grants would.
func (c *cluster) lastMoves(spec model.PartitionSet) map[string]int {
	counts := map[string]int{}
	c.inspect(func(p *scheduling.Planner) {
		for i := range spec.Partitions.Len() {
			id := model.PartitionID{Set: spec.Name, Partition: spec.Partitions.At(i).Name}
			if move, moved := p.LastMove(id); moved {
				require.Contains(c.t, c.workers[move.To].running, id)
				require.NotContains(c.t, []string{"", move.To}, move.From)
				require.WithinRange(c.t, move.Time(), time.Unix(1e9, 0), c.now)
				counts[move.Why()]++
			}
		}
	})
	return counts
}

func TestEachMoveHasItsCause(t *testing.T) {
	t.Parallel()
	type counts = map[string]int
	for name, test := range map[string]struct {
		replicas int
		change   func(*cluster)
		decided  counts
		why      string
	}{
		"join":  {1, func(c *cluster) { c.join("new") }, counts{"replicasMoved workerJoined new": 12}, "worker new joined"},
		"joins": {1, func(c *cluster) { c.join("x", "y") }, counts{"replicasMoved workerJoined ": 20}, "workers joined"},
		"drain": {
			1, func(c *cluster) { c.restrict("w0", model.Restriction{Draining: true}) },
			counts{"replicasMoved workerDraining w0": 15},
			"worker w0 was told to drain",
		},
		"exit":  {1, func(c *cluster) { c.leave("w0") }, counts{"replicasMoved workerLeft w0": 15}, "worker w0 shut down"},
		"death": {1, func(c *cluster) { c.kill("w0") }, counts{"replicasMoved workerLost w0": 15}, "worker w0 was lost"},
		"death of a primary": {
			2, func(c *cluster) { c.kill("w0") },
			counts{"replicasMoved workerLost w0": 30, "primariesMoved workerLost w0": 15},
			"worker w0 was lost",
		},
		"death with no leader": {
			2, func(c *cluster) { c.kill("w0"); c.takeOver() },
			counts{"replicasMoved workerLost w0": 30, "primariesMoved workerLost w0": 15},
			"worker w0 was lost",
		},
		"restart":       {1, func(c *cluster) { c.kill("w0"); c.join("w0") }, counts{"replicasPlaced workerReturned w0": 15}, ""},
		"more replicas": {1, func(c *cluster) { c.apply(set("s", 60, 2)) }, counts{"replicasPlaced spec ": 60}, ""},
		"deletion":      {1, func(c *cluster) { c.deleteSet("s") }, counts{"replicasStopped unwanted ": 60}, ""},
		"failover":      {2, func(c *cluster) { c.takeOver() }, counts{}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, spec := newCluster(t, 1), set("s", 60, test.replicas)
			c.join(names("w", 4)...)
			c.apply(spec)
			require.Equal(t, counts{"replicasPlaced spec ": 60 * test.replicas}, c.decided())
			require.Empty(t, c.lastMoves(spec))

			test.change(c)
			decided := c.decided()
			require.ElementsMatch(t, slices.Collect(maps.Keys(test.decided)), slices.Collect(maps.Keys(decided)), "%v", decided)
			for what, least := range test.decided {
				// Primaries may be evened out afterwards.
				require.True(t, decided[what] == least || decided[what] > least && what[0] == 'p', "%v", decided)
			}
			if moves := slices.Collect(maps.Keys(c.lastMoves(spec))); test.why == "" {
				require.Empty(t, moves)
			} else {
				require.Equal(t, []string{test.why}, moves)
			}
		})
	}
}

func TestGraceIsToldOnceWhoeverLeads(t *testing.T) {
	t.Parallel()
	c, brief, long := newCluster(t, 1), set("brief", 4, 1), set("long", 4, 1)
	brief.Grace, long.Grace = model.Duration(time.Minute), model.Duration(time.Hour)
	c.join(names("w", 4)...)
	c.apply(brief)
	c.apply(long)
	c.settle()
	c.kill("w0")

	var told []string
	for range 4 {
		for range 10 {
			c.round()
			for _, d := range c.result.Decisions {
				told = append(told, fmt.Sprint(d.Subject.Name, " ", d.Action, " ", d.Cause, d.Detail))
			}
		}
		c.now = c.now.Add(time.Minute)
		c.takeOver()
	}
	require.Equal(t, []string{
		"w0 awaited 2 replicas keep their places for up to 1h0m0s",
		"w0 givenUp a grace of 1m0s has run out for 1 replica",
		"brief replicasMoved workerLost",
	}, told)
}

func TestReplicaThatASpecAddsTakesNoPlaceThatWasGivenUp(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.join("a", "b")
	c.apply(set("s", 8, 2))
	c.settle()
	c.kill("b")
	c.settle()
	c.apply(set("s", 8, 1))
	c.join("c")
	c.settle()

	c.apply(set("s", 8, 2))
	require.Equal(t, map[string]int{"replicasPlaced spec ": 8}, c.decided())
}

func TestEachRetryHasItsCause(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change func(*cluster)
		cause  model.EventCause
	}{
		"exit":                 {func(c *cluster) { c.leave("w0") }, model.CauseWorkerLeft},
		"death":                {func(c *cluster) { c.kill("w0") }, model.CauseWorkerLost},
		"death with no leader": {func(c *cluster) { c.kill("w0"); c.takeOver() }, model.CauseWorkerLost},
		"eviction": {func(c *cluster) {
			c.evict("w0", model.Eviction{Incarnation: c.workers["w0"].incarnation, TTL: model.Duration(time.Second)})
			c.kill("w0")
			c.round()
			c.now = c.now.Add(time.Minute)
		}, model.CauseWorkerEvicted},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := clusterOf(t, 1, 1)
			c.submit(job("j", group("g", 2, 1)))
			c.settle()
			test.change(c)
			decided := c.decided()
			require.Equal(t, 1, decided[fmt.Sprint("tasksRetried ", test.cause, " w0")], "%v", decided)
		})
	}
}

func TestAPlaceFarFromItsShareSaysWhatComesFirst(t *testing.T) {
	t.Parallel()
	c, spec := newCluster(t, 1), set("s", 6, 2)
	for _, name := range []string{"a1", "a2", "b1"} {
		c.joinAs(model.Worker{Name: name, Labels: map[string]string{"zone": name[:1]}})
	}
	spec.Spread = "zone"
	c.apply(spec)
	c.settle()
	c.inspect(func(p *scheduling.Planner) {
		e, _ := p.ExplainPartition(model.PartitionID{Set: "s", Partition: "0"}, c.now)
		at := slices.IndexFunc(e.Replicas, func(r model.Placement) bool { return r.Assignment.Worker == "b1" })
		require.Contains(t, e.Replicas[at].Why,
			"the worker has 6 of the set's 12 replicas, and its share among 3 eligible workers is 4.0 by weight alone, which comes after spread, pins and limits")
	})
}
