package balance

import (
	"cmp"
	"iter"
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
)

// settleAll brings each table within its shares. Those that have least choice go first.
func (m *mender) settleAll(tables []*table) {
	var due []*table
	for _, t := range tables {
		if m.take(t) {
			due = append(due, t)
		}
	}
	for _, w := range m.fleet.members {
		for m.isOverfull(w) {
			t := m.shed(w)
			if t == nil {
				break
			} else if !slices.Contains(due, t) {
				due = append(due, t)
			}
		}
	}
	choice := make(map[*table]int32, len(due))
	for _, t := range due {
		choice[t] = t.shares.choice()
	}
	slices.SortStableFunc(due, func(x, y *table) int {
		return cmp.Or(cmp.Compare(count(x.shares.thin), count(y.shares.thin)), cmp.Compare(choice[x], choice[y]), cmp.Compare(y.wanted(), x.wanted()))
	})
	for _, t := range due {
		if !m.settle(t) {
			m.giveUp(t)
		}
	}
}

// choice counts the workers whose shares can be rounded either way.
func (s *shares) choice() (workers int32) {
	for i, span := range s.spans {
		workers += s.bins[i].workers * (span.most - span.least)
	}
	return workers
}

// shed empties a seat on a worker that holds too much, and returns its table. It prefers one that the cell can spare.
func (m *mender) shed(w Worker) (chosen *table) {
	for _, t := range m.smallestFirst(w) {
		if (t.size.overdraws(w) || m.replicas.load[w] > m.fleet.workers[w].most) && (chosen == nil || m.can(t, w, giveOne) && !m.can(chosen, w, giveOne)) {
			chosen = t
		}
	}
	if chosen != nil {
		p := chosen.partitionOf(chosen.ring(w).seat)
		m.move(chosen, p, w, Nobody)
		chosen.open.add(p)
	}
	return chosen
}

// smallestFirst lists the mender's tables in which a worker has seats.
func (m *mender) smallestFirst(w Worker) []*table {
	m.listed = m.listed[:0]
	for t := range m.replicas.tablesOn(w) {
		if t.mender == m {
			m.listed = append(m.listed, t)
		}
	}
	slices.SortStableFunc(m.listed, func(x, y *table) int { return cmp.Compare(x.view.bulk, y.view.bulk) })
	return m.listed
}

// settle makes direct moves, or relays of two. A worker that has no room stays short.
func (m *mender) settle(t *table) (settled bool) {
	open := t.open.drain()
	if t.isBlank() && !t.moved {
		return m.fillBlank(t)
	}
	for p := range open.each(t.len()) {
		if m.trim(t, p); slices.ContainsFunc(t.holders(p)[t.want[p]:], func(w Worker) bool { return w != Nobody }) {
			t.touched.add(p) // a holder may need a lower number
			m.noteChange(t)
		}
	}
	m.findShort(t)
	for p := range open.each(t.len()) {
		for t.missing(p) > 0 {
			if to := m.taker(t, p, Nobody, noToll); to != Nobody {
				m.move(t, p, Nobody, to)
			} else if !m.relayAway(t, p, Nobody) {
				return false
			}
		}
	}
	for _, w := range m.over(t) {
		// Cells that are short come first, so that no move is made twice.
		m.relieve(t, w, func(p int32) { m.moveIfAny(t, p, w, m.shortTaker(t, p, w)) })
		m.relieve(t, w, func(p int32) { m.moveIfAny(t, p, w, m.taker(t, p, w, noToll)) })
		if m.relieve(t, w, func(p int32) { m.relayAway(t, p, w) }); m.isOver(t, w) {
			return false
		}
	}
	for _, w := range lists.Take(&t.short) {
		direct := true
		for m.isShort(t, w) && m.hasRoomFor(t.size, w) {
			if direct = direct && m.draw(t, w); !direct && !m.relayTo(t, w) {
				return false
			}
		}
	}
	return true
}

// relieve tries each of a cell's seats while it is above its span.
func (m *mender) relieve(t *table, w Worker, try func(p int32)) {
	for seat := range t.seatsOf(w) {
		if !m.isOver(t, w) {
			return
		}
		try(t.partitionOf(seat))
	}
}

func (m *mender) moveIfAny(t *table, p int32, from, to Worker) {
	if to != Nobody {
		m.move(t, p, from, to)
	}
}

// draw moves a seat to a worker from one that can spare it.
func (m *mender) draw(t *table, to Worker) bool {
	from, p := m.giver(t, to)
	if from != Nobody {
		m.move(t, p, from, to)
	}
	return from != Nobody
}

// relayAway gives a seat to a cell that is full, which passes on one that can go where the first cannot.
func (m *mender) relayAway(t *table, p int32, from Worker) bool {
	if !m.hasTaker(t) {
		return false
	}
	v := m.mover(t, p, from)
	for q, w := range t.relays() {
		if q == p || !v.mayGoTo(w) || m.fleet.workers[w].closed {
			continue
		}
		if to := m.taker(t, q, w, noToll); to != Nobody {
			m.move(t, q, w, to)
			m.move(t, p, from, w)
			return true
		}
	}
	return false
}

// relayTo takes a seat from a cell that cannot spare it, which draws another from one that can.
func (m *mender) relayTo(t *table, to Worker) bool {
	barren := map[int32]bool{m.zoneOf(t, to): true} // zones that could draw nothing
	for q, w := range t.relays() {
		if zone := m.zoneOf(t, w); barren[zone] || m.fleet.workers[w].closed {
			continue
		} else if v := m.mover(t, q, w); !v.mayGoTo(to) {
			continue
		} else if m.move(t, q, w, to); m.draw(t, w) {
			return true
		}
		m.move(t, q, to, w)
		barren[m.zoneOf(t, w)] = true
	}
	return false
}

// relays yields the seats that are moving anyway, and then all, going on from where the last look ended.
func (t *table) relays() iter.Seq2[int32, Worker] {
	return func(yield func(int32, Worker) bool) {
		for _, p := range t.touched.items {
			for _, w := range t.holders(p) {
				if t.isFresh(p, w) && !yield(p, w) {
					return
				}
			}
		}
		for range t.holder {
			t.relay = (t.relay + 1) % int32(len(t.holder))
			if w := t.holder[t.relay]; w != Nobody && !yield(t.partitionOf(t.relay), w) {
				return
			}
		}
	}
}

// isFresh reports whether a partition has been given to a worker in this solve.
func (t *table) isFresh(p int32, w Worker) bool {
	return w != Nobody && !slices.Contains(t.origins(p), w)
}

// trim empties the seats that keep a partition from its demand, those that can best be spared first.
func (m *mender) trim(t *table, p int32) {
	for t.want[p] > 0 {
		d, chosen, best := t.shares.demandOf(int32(t.want[p])), Nobody, endless
		tooMany := t.missing(p) < m.lacking(t, p, d)
		for _, w := range t.holders(p) {
			if w == Nobody {
				continue
			}
			zone := m.zoneOf(t, w)
			held, seats := m.inZone(t, p, zone), d.zones[zone]
			if held <= seats.most && (!tooMany || held <= seats.least) {
				continue
			}
			merit := cost{rule: int64(count(held <= seats.most)), cell: int64(m.span(t, w).least - t.cells.get(w).count), total: m.toll(w, giveOne)}
			if !best.less(merit) {
				chosen, best = w, merit
			}
		}
		if chosen == Nobody {
			return
		}
		m.move(t, p, chosen, Nobody)
	}
}
