package balance

import (
	"iter"
	"math/rand/v2"
	"slices"
)

// mendPrimaries takes turns with the flows of the tables that a mender leaves.
func (b *Balancer) mendPrimaries(tables []*table) {
	for range maxTurns {
		m := b.newMender(&b.primaries, b.primaries.load)
		var due []*table
		for _, t := range tables {
			if m.take(t) {
				due = append(due, t)
			}
		}
		slices.SortStableFunc(due, func(x, y *table) int { return int(count(x.shares.thin) - count(y.shares.thin)) })
		for _, t := range due {
			if !m.settlePrimaries(t) {
				m.giveUp(t)
			}
		}
		flowed := b.flowPrimaries(slices.Clone(m.left))
		if flowed {
			m.ladder = b.newLadder(&b.primaries.spare.ladder, b.primaries.load)
		}
		for _, island := range m.islands() {
			m.level(island, func(w Worker, _ side) bool { return b.replicas.load[w] > 0 }, func(w Worker, s side, _ int64) {
				if !m.passPrimary(nil, w, s, -m.toll(w, s)) {
					m.wallOff()
				}
			})
		}
		if changed := m.finish(); !changed && !flowed || len(m.left) == 0 {
			return
		}
	}
}

// settlePrimaries gives every partition one, and brings each cell within its span.
func (m *mender) settlePrimaries(t *table) (settled bool) {
	open := t.open.drain()
	var lacking []int32
	for p := range open.each(t.len()) {
		if t.missing(p) > 0 {
			lacking = append(lacking, p)
		}
	}
	// Neighbours have their holders in the same zones, and in order the first zones would fill up too soon.
	random := rand.NewPCG(t.set.seed, 0)
	for i := range lacking {
		j := below(random, i+1)
		lacking[i], lacking[j] = lacking[j], lacking[i]
	}
	for _, p := range lacking {
		m.move(t, p, Nobody, m.neediest(t, p))
	}
	for _, w := range m.over(t) {
		for m.isOver(t, w) {
			if !m.passPrimary(t, w, giveOne, noToll) {
				return false
			}
		}
	}
	m.findShort(t)
	for _, w := range t.short {
		for m.isShort(t, w) {
			if t.among.cells.get(w).count == 0 || !m.passPrimary(t, w, takeOne, noToll) {
				return false
			}
		}
	}
	t.short = nil
	return true
}

// neediest chooses among a partition's holders. A need is the more pressing, the fewer seats there are to meet it from.
func (m *mender) neediest(t *table, p int32) Worker {
	chosen, best := Nobody, endless
	for _, w := range t.among.holders(p) {
		if w == Nobody {
			continue
		}
		s, held := m.span(t, w), t.cells.get(w).count
		merit := cost{rule: int64(max(0, held+1-s.most)), total: m.toll(w, takeOne)}
		if held < s.least {
			merit.cell = int64(held-s.least) << 24 / int64(t.among.cells.get(w).count)
		}
		if merit.less(best) {
			chosen, best = w, merit
		}
	}
	return chosen
}

// passPrimary looks for a chain by which a worker gives up a primary, or takes one, and whose other end has a toll
// below a limit. Given a table, it starts from that cell and keeps to the table.
func (m *mender) passPrimary(within *table, start Worker, s side, limit int64) (passed bool) {
	m.beginSearch(within, start)
	goOn := func(t *table, at int32) (ended bool) {
		for p, w := range t.partners(m.links[at].worker, s) {
			next := link{worker: w, parent: at, moved: t, p: p}
			can := m.can(t, w, -s)
			if can && m.toll(w, -s) < limit {
				m.follow(next, s)
				return true
			}
			if m.reach(link{t: t, worker: w, parent: at, moved: t, p: p}); can && within == nil {
				m.reach(next)
			}
		}
		return false
	}
	for at := int32(0); int(at) < len(m.links); at++ {
		l := m.links[at]
		if l.t != nil {
			if !l.isSpent && goOn(l.t, at) {
				return true
			}
			continue
		}
		for t := range m.replicas.tablesOn(l.worker) {
			if t = t.set.primaries; t != nil && t.mender == m && m.can(t, l.worker, s) && m.reach(link{t: t, worker: l.worker, parent: at, isSpent: true}) && goOn(t, at) {
				return true
			}
		}
	}
	return false
}

// partners yields the workers that could take one of a worker's primaries, or give it one, each with the partition.
func (t *table) partners(w Worker, s side) iter.Seq2[int32, Worker] {
	return func(yield func(int32, Worker) bool) {
		for seat := range t.among.seatsOf(w) {
			p := t.among.partitionOf(seat)
			switch primary := t.holder[p]; {
			case s == takeOne && primary != w && !yield(p, primary):
				return
			case s == giveOne && primary == w:
				for _, standby := range t.among.holders(p) {
					if standby != Nobody && standby != w && !yield(p, standby) {
						return
					}
				}
			}
		}
	}
}
