package balance

import "slices"

func (m *mender) zoneOf(t *table, w Worker) int32 { return t.view.zoneOf[m.cohortOf[w]] }

// inZone counts a partition's holders there.
func (m *mender) inZone(t *table, p, zone int32) (n int32) {
	for _, w := range t.holders(p) {
		n += count(w != Nobody && m.zoneOf(t, w) == zone)
	}
	return n
}

// lacking counts the seats that a partition has yet to have in the zones that its demand insists on.
func (m *mender) lacking(t *table, p int32, d *demand) int32 {
	lacking, holders := d.needed, t.holders(p)
	for i, w := range holders {
		if w == Nobody {
			continue
		}
		zone, before := m.zoneOf(t, w), int32(0)
		for _, other := range holders[:i] {
			before += count(other != Nobody && m.zoneOf(t, other) == zone)
		}
		lacking -= count(before < d.zones[zone].least)
	}
	return lacking
}

// A mover is a seat that is to have another holder, with what it takes to tell which zones it may go to.
type mover struct {
	*mender
	t      *table
	p      int32
	demand *demand
	zone   int32 // that it leaves, or -1
	// bound means that it may not leave its zone, or if it is empty, that it must go to a zone that the partition lacks.
	bound bool
}

func (m *mender) mover(t *table, p int32, from Worker) mover {
	v := mover{mender: m, t: t, p: p, demand: t.shares.demandOf(int32(t.want[p])), zone: -1}
	if from == Nobody {
		v.bound = t.missing(p) <= m.lacking(t, p, v.demand)
	} else {
		v.zone = m.zoneOf(t, from)
		v.bound = m.inZone(t, p, v.zone) <= v.demand.zones[v.zone].least
	}
	return v
}

func (v *mover) mayEnter(zone int32) bool {
	if zone == v.zone || v.bound && v.zone >= 0 {
		return zone == v.zone
	}
	held := v.inZone(v.t, v.p, zone)
	return held < v.demand.zones[zone].least || !v.bound && held < v.demand.zones[zone].most
}

func (v *mover) mayGoTo(w Worker) bool {
	return !v.t.holds(v.p, w) && v.mayEnter(v.zoneOf(v.t, w))
}

// roomUpTo is how many of some replicas a worker can take. It remembers the workers that cannot take all.
func (m *mender) roomUpTo(replicas int32, s size, w Worker) int32 {
	room := max(0, m.room(w, s, 0))
	if room < replicas {
		m.marks[w].refused, m.refusals = true, true
	}
	return min(room, replicas)
}

func (m *mender) hasRoomFor(s size, w Worker) bool { return m.roomUpTo(1, s, w) > 0 }

// hasTaker reports whether any cell could take a seat. Without one, a look through all the seats for a relay is in vain.
func (m *mender) hasTaker(t *table) bool {
	return slices.ContainsFunc(t.view.cohorts, func(i int32) bool {
		return slices.ContainsFunc(m.ladder.cohorts[i].members, func(w Worker) bool { return m.can(t, w, takeOne) && m.hasRoomFor(t.size, w) })
	})
}

// shortTaker finds a cell that is short and can take a seat.
func (m *mender) shortTaker(t *table, p int32, from Worker) Worker {
	if len(t.short) == 0 {
		return Nobody
	}
	v := m.mover(t, p, from)
	for i, w := range slices.Backward(t.short) {
		if last := len(t.short) - 1; !m.isShort(t, w) || !m.hasRoomFor(t.size, w) {
			t.short[i], t.short = t.short[last], t.short[:last]
		} else if v.mayGoTo(w) {
			return w
		}
	}
	return Nobody
}

// taker finds the worker that can take a seat for the lowest toll, if that is below a limit.
// One that is short comes first, and one that had the seat when the solve began wins a tie.
func (m *mender) taker(t *table, p int32, from Worker, limit int64) (best Worker) {
	if best = m.shortTaker(t, p, from); best != Nobody {
		return best
	}
	v := m.mover(t, p, from)
	for _, w := range t.origins(p) {
		if w != Nobody && m.toll(w, takeOne) < limit && v.mayGoTo(w) && m.can(t, w, takeOne) && m.hasRoomFor(t.size, w) {
			best, limit = w, m.toll(w, takeOne)
		}
	}
	// Starting somewhere else each time scatters a worker's partitions over many partners.
	cohorts := t.view.cohorts
	start := (m.moves + int(p)) % len(cohorts)
	for _, some := range [...][]int32{cohorts[start:], cohorts[:start]} {
		for _, i := range some {
			if c := &m.ladder.cohorts[i]; m.tollIn(c, c.members[0], takeOne) < limit && v.mayEnter(t.view.zoneOf[i]) {
				if w := m.takerIn(t, p, i, limit); w != Nobody {
					best, limit = w, m.tollIn(c, w, takeOne)
				}
			}
		}
	}
	return best
}

// A bookmark says how many of a cohort's first members had no room in a table, after so many moves.
type bookmark struct {
	t           *table
	moves, full int
}

func (m *mender) takerIn(t *table, p, number int32, limit int64) Worker {
	c, s := &m.ladder.cohorts[number], t.shares.spans[t.view.binOf[number]]
	if s.least == s.most {
		return Nobody
	}
	m.bookmarks = extend(m.bookmarks, len(m.ladder.cohorts))
	mark := &m.bookmarks[number]
	if mark.t != t || mark.moves != m.moves {
		*mark = bookmark{t: t, moves: m.moves}
	}
	for i := mark.full; i < len(c.members) && m.tollIn(c, c.members[i], takeOne) < limit; i++ {
		if w := c.members[i]; t.cells.get(w).count >= s.most || !m.hasRoomFor(t.size, w) {
			mark.full += int(count(i == mark.full))
		} else if !t.holds(p, w) {
			return w
		}
	}
	return Nobody
}

// giver finds the worker that can give one of a table's seats to another for the lowest toll, and the seat's partition.
func (m *mender) giver(t *table, to Worker) (best Worker, partition int32) {
	best, limit, zone := Nobody, int64(noToll), m.zoneOf(t, to)
	for _, i := range t.view.cohorts {
		c, s, from := &m.ladder.cohorts[i], t.shares.spans[t.view.binOf[i]], t.view.zoneOf[i]
		if s.least == s.most || from != zone && (!t.shares.flexible(int(from)) || !t.shares.flexible(int(zone))) {
			continue
		}
		for n := 0; n < len(c.members) && m.tollIn(c, c.nth(n, giveOne), giveOne) < limit; n++ {
			w := c.nth(n, giveOne)
			if t.cells.get(w).count <= s.least {
				continue
			}
			for seat := range t.seatsOf(w) {
				if v := m.mover(t, t.partitionOf(seat), w); v.mayGoTo(to) {
					best, partition, limit = w, v.p, m.tollIn(c, w, giveOne)
					break
				}
			}
		}
	}
	return best, partition
}
