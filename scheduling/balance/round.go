package balance

import (
	"slices"
)

// mendReplicas reports false if sets compete for room, which calls for a packing.
func (b *Balancer) mendReplicas() (done bool) {
	b.unfinished, b.tooHardAt = false, 0
	for range maxTurns {
		r := round{Balancer: b}
		if !r.run() {
			r.undo()
			return false
		}
		if changed := r.finish(); !changed || !r.unsure {
			break
		}
	}
	return true
}

// A round deals with every set once. It is kept or undone as a whole.
type round struct {
	*Balancer
	menders []*mender
	flows   []*flow
	// unsure means that one of its changes may have made way for another.
	unsure bool
}

func (r *round) run() (placed bool) {
	var steadies []*table
	others := make([]*table, 0, len(r.sets))
	for _, s := range r.sets {
		if s.moveCost = moveCost; s.layout.Steady {
			steadies = append(steadies, s.replicas)
		} else {
			others = append(others, s.replicas)
		}
	}
	if len(others) == 0 {
		return r.mend(steadies, counted)
	}
	return (len(steadies) == 0 || r.mend(steadies, steady)) && r.mend(others, counted)
}

func (r *round) mend(tables []*table, kind kind) (placed bool) {
	load := func() []int32 {
		if kind == steady {
			return r.replicas.heldIn(tables)
		}
		return r.replicas.load
	}
	m := r.newMender(&r.replicas, load())
	r.menders = append(r.menders, m)
	m.settleAll(tables)
	if len(m.left) > 0 {
		if !r.flow(m.left, kind) {
			return false
		}
		m.ladder = r.newLadder(&r.replicas.spare.ladder, load())
	}
	if slices.ContainsFunc(r.fleet.members, r.isOverfull) && kind != steady {
		return false
	}
	m.takeBackMoves(tables, m.levelReplicas())
	r.unsure = r.unsure || m.unsure || len(m.left) > 0 || kind == steady && m.refusals
	return true
}

// flow places the tables that a mender has left. It reports false if one could do with room that the others have.
func (r *round) flow(tables []*table, kind kind) (placed bool) {
	sets := make([]*Set, len(tables))
	for i, t := range tables {
		sets[i] = t.set
	}
	for _, c := range slices.Backward(r.classify(sets)) {
		if c.kind == counted {
			c.kind = kind
		}
		f := r.replicas.begin(c.tables, c.kind, func(w Worker, held int32) int32 { return r.room(w, c.size, held) })
		if r.flows = append(r.flows, f); !f.place(len(c.tables) > 1) || slices.ContainsFunc(f.tables, f.wantsRoom) {
			return false
		}
	}
	return true
}

// wantsRoom reports whether a table that has been placed lacks a replica, a pin or some spread, and a worker of its is full.
func (f *flow) wantsRoom(t *flowTable) bool {
	var seats int32
	for _, a := range t.wants {
		seats += a.partitions * min(a.want, int32(t.shares.workers))
	}
	wants := t.filled < seats || slices.ContainsFunc(t.shares.quotas, func(q quota) bool { return q.price.rule > 0 && !t.shares.starved })
	for _, some := range [...]selection{t.pending, t.touched} {
		for p := range some.each(t.len()) {
			if biases := t.set.biases[p]; len(biases) > 0 && biases[0].kind == pinned {
				wants = wants || !t.holds(p, biases[0].worker) && t.mayEnter(p, biases[0].worker)
			} else {
				wants = wants || !t.inDemand(p)
			}
		}
	}
	return wants && slices.ContainsFunc(t.shares.members, func(w Worker) bool {
		return f.replicas.load[w] >= f.fleet.workers[w].most || t.size.fits(w, 0) == 0
	})
}

func (r *round) finish() (changed bool) {
	for _, f := range r.flows {
		changed = f.finish() || changed
	}
	for _, m := range r.menders {
		changed = m.finish() || changed
	}
	return changed
}

func (r *round) undo() {
	for _, f := range r.flows {
		f.undo()
	}
	for _, m := range r.menders {
		m.undo()
	}
}

func (b *Balancer) isOverfull(w Worker) bool {
	return b.replicas.load[w] > b.fleet.workers[w].most || slices.ContainsFunc(b.fleet.stocked, func(s *stock) bool { return s.free(w) < 0 })
}
