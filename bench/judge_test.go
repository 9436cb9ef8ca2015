package bench_test

import (
	"fmt"
	"math/bits"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A seat is one replica, as read back from a solver or from etcd.
type seat struct {
	partition, worker int
	primary           bool
}

// A judge follows one side of a row through its changes. The same code judges us and the peers.
type judge struct {
	shape
	tb      testing.TB
	workers []int
	// holders has the workers of each partition in turn, and loads what each worker holds.
	holders []int
	loads   []int
}

func newJudge(tb testing.TB, s shape) *judge { return &judge{shape: s, tb: tb, workers: s.founders()} }

// cold judges the first placement.
func (j *judge) cold(took time.Duration, seats []seat) result {
	j.holders, j.loads = j.arrange(seats)
	r := result{took: took, replicas: j.spanOf(j.loads), shortOfZone: j.shortOfZone()}
	primaries, led := make([]int, len(j.loads)), make([]int, j.partitions)
	for _, s := range seats {
		if s.primary {
			primaries[s.worker]++
			led[s.partition]++
		}
	}
	// A solver may leave roles to its caller, but then for every partition.
	if slices.Max(led) > 0 {
		require.Equal(j.tb, span{1, 1}, span{slices.Min(led), slices.Max(led)}, "primaries of a partition")
		r.primaries = j.spanOf(primaries)
	}
	return r
}

// after judges the placement that follows a change. A move is a replica on a worker that did not have
// the partition before. The minimum is the joiner's fair share, or what the leaver held.
func (j *judge) after(c change, took time.Duration, seats []seat) result {
	before := *j
	j.workers = c.applied(j.workers)
	r := j.cold(took, seats)
	r.moves = before.movesTo(seats)
	if c.joins {
		r.minimum = j.fairShare(c.worker, j.workers)
	} else {
		r.minimum = before.loads[c.worker]
	}
	return r
}

func (j *judge) movesTo(seats []seat) (moves int) {
	for _, s := range seats {
		if !slices.Contains(j.holdersOf(s.partition), s.worker) {
			moves++
		}
	}
	return moves
}

func (j *judge) holdersOf(p int) []int { return j.holders[p*j.replicas:][:j.replicas] }

// arrange requires every partition to have all its replicas, on different workers that are present.
func (j *judge) arrange(seats []seat) (holders, loads []int) {
	require.Equal(j.tb, j.partitions*j.replicas, len(seats), "replicas placed") //nolint:testifylint // Len would print them all
	holders, loads = make([]int, len(seats)), make([]int, slices.Max(j.workers)+1)
	present, filled := make([]bool, len(loads)), make([]int, j.partitions)
	for _, w := range j.workers {
		present[w] = true
	}
	for _, s := range seats {
		others := holders[s.partition*j.replicas:][:filled[s.partition]]
		switch {
		case s.worker < 0 || s.worker >= len(present) || !present[s.worker]:
			j.tb.Fatalf("partition %d is on worker %d, which is not in the cluster", s.partition, s.worker)
		case len(others) == j.replicas || slices.Contains(others, s.worker):
			j.tb.Fatalf("partition %d is on workers %v, and also on %d", s.partition, others, s.worker)
		}
		holders[s.partition*j.replicas+len(others)] = s.worker
		filled[s.partition]++
		loads[s.worker]++
	}
	return holders, loads
}

func (j *judge) shortOfZone() (short int) {
	for p := range j.partitions {
		var zones uint
		for _, w := range j.holdersOf(p) {
			zones |= 1 << j.zoneOf(w)
		}
		if bits.OnesCount(zones) < min(j.zones, j.replicas) {
			short++
		}
	}
	return short
}

// A span is the least and the most that any worker has.
type span struct{ least, most int }

func (s span) String() string {
	if s == (span{}) {
		return "none"
	}
	return fmt.Sprintf("%d-%d", s.least, s.most)
}

func (j *judge) spanOf(counts []int) span {
	s := span{least: counts[j.workers[0]]}
	for _, w := range j.workers {
		s = span{min(s.least, counts[w]), max(s.most, counts[w])}
	}
	return s
}
