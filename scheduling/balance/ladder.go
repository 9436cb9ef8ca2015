package balance

import (
	"math"
	"slices"
	"sort"
)

// A ladder keeps each cohort's workers in the order of their totals.
type ladder struct {
	cohorts  []cohort // in the order of their first workers' names
	cohortOf []int32  // by worker
	load     []int32  // by worker
	at       []int32  // by worker: its place in its cohort
}

type cohort struct {
	members      []Worker // emptiest first
	weight, step int64
}

// ladderMemory is used by each of a layer's ladders in turn.
type ladderMemory struct {
	cohortOf, load, at []int32
	byName, byLoad     []Worker
}

func (b *Balancer) newLadder(memory *ladderMemory, load []int32) ladder {
	f := &b.fleet
	l := ladder{cohortOf: zeroed(&memory.cohortOf, f.ids()), load: zeroed(&memory.load, f.ids()), at: zeroed(&memory.at, f.ids())}
	copy(l.load, load)
	var (
		places = make([]int32, len(b.cohorts.numbers)+1) // one more than each cohort's
		sizes  []int
		most   int32
	)
	for _, w := range f.members {
		place := &places[b.cohorts.of[w]]
		if *place == 0 {
			l.cohorts, sizes = append(l.cohorts, cohort{weight: f.workers[w].weight, step: f.workers[w].step}), append(sizes, 0)
			*place = int32(len(l.cohorts))
		}
		l.cohortOf[w], most = *place-1, max(most, load[w])
		sizes[*place-1]++
	}
	rest := zeroed(&memory.byName, len(f.members))
	for i, n := range sizes {
		l.cohorts[i].members, rest = rest[:0:n], rest[n:]
	}
	for _, w := range sortByLoad(zeroed(&memory.byLoad, len(f.members)), f.members, load, most) {
		c := &l.cohorts[l.cohortOf[w]]
		l.at[w], c.members = int32(len(c.members)), append(c.members, w)
	}
	return l
}

// sortByLoad is a counting sort, since a comparing one would take longer than the rest of a small change.
func sortByLoad(sorted, workers []Worker, load []int32, most int32) []Worker {
	starts := make([]int32, most+2)
	for _, w := range workers {
		starts[load[w]+1]++
	}
	for n := range most {
		starts[n+1] += starts[n]
	}
	for _, w := range workers {
		sorted[starts[load[w]]] = w
		starts[load[w]]++
	}
	return sorted
}

// A side is the direction in which a worker's total or a cell's count is to change.
type side int32

const (
	giveOne side = -1
	takeOne side = +1
)

// toll is what a change adds to the sum of total² / weight. A move is worth making if its two tolls come to less than 0.
func (l *ladder) toll(w Worker, s side) int64 { return l.tollIn(&l.cohorts[l.cohortOf[w]], w, s) }

func (l *ladder) tollIn(c *cohort, w Worker, s side) int64 {
	return (2*int64(s)*int64(l.load[w]) + 1) * c.step
}

// nth counts from the member whose toll is lowest.
func (c *cohort) nth(n int, s side) Worker {
	if s == giveOne {
		n = len(c.members) - 1 - n
	}
	return c.members[n]
}

// upTo counts the members whose tolls are no more than one.
func (l *ladder) upTo(c *cohort, s side, toll int64) int {
	return sort.Search(len(c.members), func(n int) bool { return l.tollIn(c, c.nth(n, s), s) > toll })
}

// shift changes a worker's total by one, and keeps the order.
func (l *ladder) shift(w Worker, s side) {
	c := &l.cohorts[l.cohortOf[w]]
	last := c.nth(l.upTo(c, s, l.tollIn(c, w, s))-1, s)
	l.at[w], l.at[last] = l.at[last], l.at[w]
	c.members[l.at[w]], c.members[l.at[last]] = w, last
	l.load[w] += int32(s)
}

// A rung is the workers that have one toll on one side, or had.
type rung struct {
	among   []int32 // cohorts
	side    side
	toll    int64
	workers []Worker
}

const noToll = math.MaxInt64 / 2

func lowestRung(among []int32, s side) rung { return rung{among: among, side: s, toll: -noToll} }

// climb goes to the next toll that any worker has, and reports false if that is not below a limit.
func (l *ladder) climb(r *rung, limit int64) bool {
	from := r.toll
	r.toll, r.workers = noToll, r.workers[:0]
	for _, i := range r.among {
		c := &l.cohorts[i]
		if n := l.upTo(c, r.side, from); n < len(c.members) {
			r.toll = min(r.toll, l.tollIn(c, c.nth(n, r.side), r.side))
		}
	}
	if r.toll >= limit {
		return false
	}
	for _, i := range r.among {
		c := &l.cohorts[i]
		first, end := l.upTo(c, r.side, from), l.upTo(c, r.side, r.toll)
		if r.side == giveOne {
			first, end = len(c.members)-end, len(c.members)-first
		}
		r.workers = append(r.workers, c.members[first:end]...)
	}
	return true
}

// next returns a usable worker whose toll is the lowest, or Nobody if that is not below a limit. It stays on the rung.
func (l *ladder) next(r *rung, limit int64, usable func(Worker) bool) Worker {
	for len(r.workers) > 0 || l.climb(r, limit) {
		if w := r.workers[len(r.workers)-1]; l.toll(w, r.side) == r.toll && usable(w) {
			if r.toll >= limit {
				break
			}
			return w
		}
		r.drop()
	}
	return Nobody
}

func (r *rung) drop() { r.workers = slices.Delete(r.workers, len(r.workers)-1, len(r.workers)) }
