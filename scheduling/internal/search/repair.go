package search

import (
	"math"
	"slices"
)

const (
	// tollShare is a toll, as a share of the mean task.
	tollShare = 0.2
	// mostCulprits is how many tasks one step tries to move.
	mostCulprits = 8
)

// A repairer is a local search. Every task has a spot, and what that breaks has a weighted cost. It takes a worker
// where something is broken and makes the best exchange of tasks with another. When none helps, what is broken
// there gains weight, until some exchange does.
type repairer struct {
	*roster
	// suspects are workers. The tasks on all the others break nothing between them.
	suspects bag
	// roomWeights has a run for each worker: the cost of each unit by which it is overfull. They start as scales.
	roomWeights, scales []float64
	// tolls are added to an excess, so that a small one is worth removing.
	tolls  []int64
	raises int
	seen   marks
	// parties are by group, and peers by label and value.
	parties []*party
	peers   map[Scope][][]int
	exchanger
}

func (in *instance) repair(m *meter) finding {
	r := newRepairer(newState(in.coarse(), m))
	r.start()
	r.mend(math.MaxInt64)
	return finding{placed: r.state}
}

// mend reports whether nothing is broken by the time that the meter reads until.
func (r *repairer) mend(until int64) bool {
	for len(r.suspects.items) > 0 && r.used() < until {
		r.step(r.suspects.items[r.rng.IntN(len(r.suspects.items))])
	}
	return len(r.suspects.items) == 0
}

// coarse rounds sizes up and rooms down where an overfull worker's load could overflow.
func (in *instance) coarse() *instance {
	rounded := *in
	rounded.resources, rounded.sizes, rounded.rooms = slices.Clone(in.resources), slices.Clone(in.sizes), slices.Clone(in.rooms)
	for r, res := range in.resources {
		_, bits := math.Frexp(res.demand)
		shift := max(0, bits-60)
		rounded.resources[r].demand = math.Ldexp(res.demand, -shift)
		for i := r; i < len(in.sizes); i += len(in.resources) {
			rounded.sizes[i] = -(-in.sizes[i] >> shift)
		}
		for i := r; i < len(in.rooms); i += len(in.resources) {
			rounded.rooms[i] = min(in.rooms[i]>>shift, 1<<61)
		}
	}
	return &rounded
}

func newRepairer(s *state) *repairer {
	r := &repairer{
		roster:   newRoster(s),
		suspects: newBag(len(s.Workers)), seen: newMarks(len(s.groups)),
	}
	for _, res := range s.resources {
		mean := res.demand / float64(len(s.at))
		r.scales, r.tolls = append(r.scales, baseWeight/mean), append(r.tolls, int64(mean*tollShare))
	}
	r.roomWeights = slices.Repeat(r.scales, len(s.Workers))
	r.exchanger = newExchanger(len(s.groups), len(s.resources))
	r.findParties()
	return r
}

func (r *repairer) weightsOn(w int) []float64 {
	n := len(r.resources)
	return r.roomWeights[w*n : w*n+n]
}

func penalty(excess, toll int64) float64 { return float64((excess + toll) & (-excess >> 63)) }

// overload is the cost of a worker's being overfull.
func (r *repairer) overload(w int) (cost float64) {
	weights := r.weightsOn(w)
	for k, free := range r.freeOn(w) {
		cost += weights[k] * penalty(-free, r.tolls[k])
	}
	return cost
}

// crowding is what one more task of a group would add to that.
func (r *repairer) crowding(g, w int) (cost float64) {
	weights, size := r.weightsOn(w), r.size(g)
	for k, free := range r.freeOn(w) {
		cost += weights[k] * (penalty(size[k]-free, r.tolls[k]) - penalty(-free, r.tolls[k]))
	}
	return cost
}

func (r *repairer) put(t int, at spot) {
	g, w := r.groupOf[t], at.worker
	if !r.allows(g, at) {
		r.suspects.add(w)
	}
	r.place(t, at)
}

// guilt is what a task's breaches cost, room aside.
func (r *repairer) guilt(t int) int64 {
	g, at := r.groupOf[t], r.at[t]
	if len(r.bonds[g]) == 1 && !r.slotsBind {
		// A task is not its own rival, so feuds can be read without the long work of counting it out.
		if f, feuds := r.bonds[g][0].tally.(*feudTally); feuds {
			r.spend(2)
			return f.breach(r.value(r.bonds[g][0].scope, at))
		}
	}
	r.bind(g, at, -1)
	cost := r.breach(g, at)
	r.bind(g, at, 1)
	return cost
}

// culprits fills a buffer with some tasks on a worker whose leaving would mend something, one of each group.
func (r *repairer) culprits(w int, buffer []int) []int {
	all, free := r.residents[w], r.freeOn(w)
	r.seen.reset()
	offset := r.rng.IntN(len(all) + 1)
	for i := 0; i < len(all) && len(buffer) < cap(buffer); i++ {
		r.spend(3)
		t, g := int(all[(offset+i)%len(all)].task), int(all[(offset+i)%len(all)].group)
		if !r.slotsBind && !r.seen.first(g) {
			continue
		}
		overfills := false
		for k, need := range r.size(g) {
			overfills = overfills || need > 0 && free[k] < 0
		}
		if (overfills || r.guilt(t) > 0) && (!r.slotsBind || r.seen.first(g)) {
			buffer = append(buffer, t)
		}
	}
	return buffer
}

func (r *repairer) step(w int) {
	var buffer [mostCulprits]int
	culprits := r.culprits(w, buffer[:0])
	if len(culprits) == 0 {
		r.suspects.remove(w)
		return
	}
	best := r.bestExchange(w, culprits)
	if best.change > -negligible {
		r.raise(w, culprits)
	}
	if best.change < negligible {
		r.backtracks++
		r.apply(w, best)
	}
	if p := r.parties[r.groupOf[culprits[0]]]; p != nil && best.change > -negligible && r.rng.IntN(len(p.tasks)) < 2 {
		r.regroup(p)
	}
}
