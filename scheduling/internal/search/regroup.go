package search

import (
	"math"
	"slices"
)

const (
	// regroupTrials is how many places are tried for a party, and regroupSample how many workers there for each task.
	regroupTrials = 12
	regroupSample = 24
)

// A party is tasks that together rules link. They cannot change value one at a time, so they are moved as one.
type party struct {
	tasks  []int
	labels []Scope
}

// findParties gives each group its party, if it has one. Rules that held tasks have bound leave nothing to choose.
func (r *repairer) findParties() {
	r.parties, r.peers = make([]*party, len(r.groups)), map[Scope][][]int{}
	followed := newBitset(len(r.laws))
	var enlist func(p *party, g int)
	enlist = func(p *party, g int) {
		r.parties[g] = p
		for t := range r.groups[g].count {
			p.tasks = append(p.tasks, r.groups[g].firstTask+t)
		}
		for _, b := range r.bonds[g] {
			if !b.gathers() || followed.has(b.laws[0]) {
				continue
			}
			if followed.add(b.laws[0]); b.scope >= 0 && !slices.Contains(p.labels, b.scope) {
				p.labels = append(p.labels, b.scope)
			}
			for _, h := range r.laws[b.laws[0]].groups {
				if r.spend(2); r.parties[h] == nil && r.groups[h].count > 0 {
					enlist(p, h)
				}
			}
		}
	}
	for _, g := range r.active {
		if r.parties[g] == nil && slices.ContainsFunc(r.bonds[g], bond.gathers) {
			enlist(&party{}, g)
		}
	}
}

func (b bond) gathers() bool {
	h, huddles := b.tally.(*huddleTally)
	return huddles && !h.bound
}

// peersOf lists the usable workers that share a label's value with one.
func (r *repairer) peersOf(w int, label Scope) []int {
	if r.peers[label] == nil {
		r.peers[label] = r.byValue(label)
	}
	return r.peers[label][r.Labels[label].Values[w]]
}

// byValue sorts the usable workers by their value of a scope other than slots.
func (s *state) byValue(scope Scope) [][]int {
	s.spend(8 * len(s.Workers))
	members := make([][]int, len(s.Workers))
	for _, w := range s.usable {
		if v := s.value(scope, spot{worker: w}); v >= 0 {
			members[v] = append(members[v], w)
		}
	}
	return members
}

// regroup moves a party if a cheaper place can be found for it.
func (r *repairer) regroup(p *party) {
	best, least := r.disband(p)
	r.gather(p, best, least)
}

// disband lifts a party's tasks, and returns where they were and what they cost.
func (r *repairer) disband(p *party) (spots []spot, cost float64) {
	for _, t := range p.tasks {
		g, at := r.groupOf[t], r.at[t]
		r.lift(t)
		spots, cost = append(spots, at), cost+r.crowding(g, at.worker)+float64(r.breach(g, at))
	}
	return spots, cost
}

// gather places a party that is nowhere, at the best spots unless it finds some that cost less than the least.
func (r *repairer) gather(p *party, best []spot, least float64) {
	for trial := 0; trial < regroupTrials && least > 0; trial++ {
		first := r.groupOf[p.tasks[0]]
		workers := r.groups[first].domain.workers
		anchor := workers[r.rng.IntN(len(workers))]
		if trial%2 == 0 {
			anchor = r.roomiest(first, startSample).worker
		}
		last := anchor
		for _, t := range p.tasks {
			r.place(t, r.spotNear(r.groupOf[t], p, anchor, last))
			last = r.at[t].worker
		}
		if spots, cost := r.disband(p); cost < least {
			best, least = spots, cost
		}
	}
	for i, t := range p.tasks {
		r.put(t, best[i])
	}
}

// spotNear returns the cheapest spot on the last worker that the party used, or on some peers of the first.
func (r *repairer) spotNear(g int, p *party, anchor, last int) spot {
	best, least := spot{}, math.Inf(1)
	try := func(w int) {
		if r.spend(4); least > 0 && r.groups[g].domain.has(w) {
			at, breach := r.bestSpot(g, w)
			if cost := r.crowding(g, w) + float64(breach); cost < least {
				best, least = at, cost
			}
		}
	}
	try(last)
	for _, label := range p.labels {
		if r.Labels[label].Values[anchor] != Missing {
			peers := r.peersOf(anchor, label)
			for i, offset := 0, r.rng.IntN(len(peers)); i < min(len(peers), regroupSample); i++ {
				try(peers[(offset+i)%len(peers)])
			}
		}
	}
	if math.IsInf(least, 1) {
		return r.roomiest(g, startSample)
	}
	return best
}
