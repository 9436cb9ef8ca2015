package balance

import (
	"iter"
	"math/rand/v2"
	"slices"
)

// A ranking keeps workers in order of need while their needs are met, in constant time for each.
type ranking struct {
	entries []ranked // greatest need first
	atLeast []int32  // by need: how many entries need that much or more
}

type ranked struct {
	worker Worker
	need   int32
}

func newRanking(workers []Worker, need func(Worker) int32) *ranking {
	r := &ranking{atLeast: make([]int32, 2)}
	for _, w := range workers {
		if n := need(w); n > 0 {
			r.entries = append(r.entries, ranked{w, n})
			r.atLeast = extend(r.atLeast, int(n)+1)
			r.atLeast[n]++
		}
	}
	slices.SortStableFunc(r.entries, func(x, y ranked) int { return int(y.need - x.need) })
	for n := len(r.atLeast) - 1; n > 1; n-- {
		r.atLeast[n-1] += r.atLeast[n]
	}
	return r
}

// neediest yields the positions and workers that still need something, greatest need first.
// It starts at a random one of the neediest. That scatters a worker's partitions over many
// partners, so that they share the load when it fails.
func (r *ranking) neediest(random *rand.PCG) iter.Seq2[int32, Worker] {
	return func(yield func(int32, Worker) bool) {
		if r.atLeast[1] == 0 {
			return
		}
		tied := r.atLeast[r.entries[0].need]
		start := int32((random.Uint64() >> 32) * uint64(tied) >> 32)
		for i := range r.atLeast[1] {
			at := i
			if i < tied {
				if at += start; at >= tied {
					at -= tied
				}
			}
			if !yield(at, r.entries[at].worker) {
				return
			}
		}
	}
}

// meet lowers the need at a position by one. Lower positions stay as they are.
func (r *ranking) meet(at int32) {
	need := r.entries[at].need
	r.atLeast[need]--
	last := r.atLeast[need]
	r.entries[at], r.entries[last] = r.entries[last], r.entries[at]
	r.entries[last].need--
}
