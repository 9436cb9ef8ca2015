package search

import "slices"

const (
	// maxWeight keeps sums of weights far from overflowing.
	maxWeight = 1 << 20
	// A raise multiplies the weight of a worker's room by roomGrowth, and adds roomStep of what it first was.
	roomGrowth = 1.05
	roomStep   = 0.15
	// remembered is the share of what they have gained that weights keep, each time that they fall back.
	remembered = 0.9
)

func raised(weight int64) int64 {
	return min(maxWeight, weight+baseWeight)
}

// raise adds weight to what is broken on a worker.
func (r *repairer) raise(w int, culprits []int) {
	weights := r.weightsOn(w)
	for k, free := range r.freeOn(w) {
		if free < 0 {
			weights[k] = min(weights[k]*roomGrowth+r.scales[k]*roomStep, r.scales[k]*maxWeight)
		}
	}
	if r.slotsBind && r.slotsLeft[w] < 0 {
		r.slotWeights[w] = raised(r.slotWeights[w])
	}
	for _, id := range r.brokenBy(culprits) {
		r.reweigh(id, raised(r.lawWeights[id]))
	}
	if r.raises++; r.raises >= 2*len(r.usable)+len(r.laws)/5 {
		r.forget()
	}
}

func (r *repairer) brokenBy(tasks []int) (laws []int) {
	for _, t := range tasks {
		g, at := r.groupOf[t], r.at[t]
		r.bind(g, at, -1)
		for _, b := range r.bonds[g] {
			v := r.value(b.scope, at)
			if b.breach(v) == 0 {
				continue
			}
			for _, id := range b.laws {
				if r.involves(&r.laws[id], g, v) {
					laws = append(laws, id)
				}
			}
		}
		r.bind(g, at, 1)
	}
	slices.Sort(laws)
	return slices.Compact(laws)
}

// involves reports whether a law is among those that a group's task breaks in a value, given that its bond is broken.
// It makes a suspect of the worker of another task that has a part in that, since it may be the one to move.
func (r *repairer) involves(l *law, g, v int) bool {
	other := l.groups[0]
	switch {
	case l.kind == feud:
		other = l.rival(g)
	case l.local():
		return true
	case len(l.groups) > 1:
		other = l.groups[r.rng.IntN(len(l.groups))]
	}
	tasks, offset := r.tasksOf(other), 0
	if r.spend(4 + len(tasks)); len(tasks) > 1 {
		offset = r.rng.IntN(len(tasks))
	}
	for i := range tasks {
		if at := tasks[(offset+i)%len(tasks)]; l.kind != feud && l.kind != crowd || r.value(l.scope, at) == v {
			r.suspects.add(at.worker)
			return true
		}
	}
	return l.kind != feud || slices.ContainsFunc(r.Groups[other].Held, func(at Spot) bool { return r.value(l.scope, r.heldSpot(at)) == v })
}

func (r *repairer) reweigh(id int, weight int64) {
	l, change := &r.laws[id], weight-r.lawWeights[id]
	if r.lawWeights[id] = weight; l.kind != feud || change == 0 {
		return
	}
	for _, g := range l.groups {
		if r.groups[l.rival(g)].count == 0 {
			continue
		}
		rivalry := &r.feudBond(l.rival(g), l.scope).tally.(*feudTally).rivalry
		r.spend(8 + 2*r.population(g))
		for _, at := range r.tasksOf(g) {
			rivalry.add(r.value(l.scope, at), change)
		}
		for _, at := range r.Groups[g].Held {
			if v := r.value(l.scope, r.heldSpot(at)); v >= 0 {
				rivalry.add(v, change)
			}
		}
	}
}

// forget lets all weights fall back some way, so that old troubles count for less than new ones.
func (r *repairer) forget() {
	r.raises = 0
	r.spend(len(r.roomWeights) + len(r.lawWeights) + len(r.slotWeights))
	faded := func(weight int64) int64 { return baseWeight + int64(float64(weight-baseWeight)*remembered) }
	for i, weight := range r.roomWeights {
		base := r.scales[i%len(r.scales)]
		r.roomWeights[i] = base + (weight-base)*remembered
	}
	for w, weight := range r.slotWeights {
		r.slotWeights[w] = faded(weight)
	}
	for id, weight := range r.lawWeights {
		if weight > baseWeight {
			r.reweigh(id, faded(weight))
		}
	}
}
