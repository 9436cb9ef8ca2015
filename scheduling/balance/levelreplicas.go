package balance

import (
	"iter"
	"slices"
)

// A reach says which chains a search for replicas may find.
type reach uint8

const (
	freeChains reach = iota // of seats that are moving anyway
	bestMoves               // single ones, to a worker that has the lowest toll, and so will not have to pass one on
	anyChains
)

// levelReplicas evens out the totals, with the chains that add fewest moves first.
// It reports whether it had to look for the last kind, which shows that there was little choice.
func (m *mender) levelReplicas() (strained bool) {
	for _, island := range m.islands() {
		for _, r := range [...]reach{freeChains, bestMoves, anyChains} {
			m.level(island, func(w Worker, s side) bool {
				if s == giveOne {
					return r != freeChains || m.marks[w].gained
				}
				return m.hasRoomFor(nil, w)
			}, func(w Worker, _ side, lowest int64) {
				limit := -m.toll(w, giveOne)
				if strained = strained || r == anyChains; r == bestMoves {
					limit = lowest + 1
				}
				m.passReplica(w, limit, r)
			})
		}
	}
	return strained
}

// passReplica looks for a chain from a worker to one whose toll is below a limit.
func (m *mender) passReplica(from Worker, limit int64, r reach) {
	m.beginSearch(nil, from)
	m.unreached = nil
	// Going on from a cell reaches thousands of workers, so that waits until no end is in sight from any.
	for tried, spread := 0, 0; spread < len(m.links); {
		switch {
		case tried < len(m.links):
			if m.tryEnd(int32(tried), limit, r) {
				return
			}
			tried++
		case r == bestMoves:
			return
		default:
			m.spread(int32(spread), r)
			spread++
		}
	}
	m.wallOff()
}

// movable yields the partitions that a search may move from a cell.
func (m *mender) movable(l link, r reach) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for seat := range l.t.seatsOf(l.worker) {
			if p := l.t.partitionOf(seat); (r != freeChains || l.t.isFresh(p, l.worker)) && !yield(p) {
				return
			}
		}
	}
}

// tryEnd goes on from a worker to its cells, and from a cell to the end of a chain if it can.
func (m *mender) tryEnd(at int32, limit int64, r reach) (ended bool) {
	l := m.links[at]
	if l.t == nil {
		for _, t := range m.smallestFirst(l.worker) {
			if (r != freeChains || t.moved) && m.can(t, l.worker, giveOne) {
				m.reach(link{t: t, worker: l.worker, parent: at})
			}
		}
		return false
	}
	for p := range m.movable(l, r) {
		if to := m.taker(l.t, p, l.worker, limit); to != Nobody {
			m.follow(link{worker: to, parent: at, moved: l.t, p: p}, giveOne)
			return true
		}
	}
	return false
}

// spread reaches all that a cell's seats could move to.
func (m *mender) spread(at int32, r reach) {
	l := m.links[at]
	if l.t == nil {
		return
	}
	for p := range m.movable(l, r) {
		v, zones := m.mover(l.t, p, l.worker), m.unreachedIn(l.t, r)
		for zone, workers := range zones {
			if len(workers) == 0 || !v.mayEnter(int32(zone)) {
				continue
			}
			zones[zone] = slices.DeleteFunc(workers, func(w Worker) bool {
				if l.t.holds(p, w) {
					return false
				}
				next := link{worker: w, parent: at, moved: l.t, p: p}
				if m.can(l.t, w, takeOne) && m.hasRoomFor(l.t.size, w) {
					m.reach(next)
				}
				if next.t = l.t; l.t.cells.get(w).count > 0 {
					m.reach(next)
				}
				return true
			})
		}
	}
}

// unreachedIn lists, by zone, the workers that a search has yet to offer one of a table's seats to.
func (m *mender) unreachedIn(t *table, r reach) [][]Worker {
	if zones := m.unreached[t]; zones != nil {
		return zones
	}
	if m.unreached == nil {
		m.unreached, m.unseen = map[*table][][]Worker{}, m.unseen[:0]
		if r == freeChains {
			m.unseen = append(m.unseen, m.gainers...)
		} else {
			m.unseen = append(m.unseen, m.fleet.members...)
		}
	}
	m.unseen = slices.DeleteFunc(m.unseen, func(w Worker) bool { return m.isSeen(nil, w) })
	zones := make([][]Worker, len(t.view.sizes))
	add := func(w Worker) {
		if t.set.Admits(w) && !m.fleet.workers[w].closed {
			zones[m.zoneOf(t, w)] = append(zones[m.zoneOf(t, w)], w)
		}
	}
	for _, w := range m.unseen {
		add(w)
	}
	// A worker that has been reached may still have a cell that has not.
	var occupied []Worker
	for w := range t.cells.all() {
		if m.isSeen(nil, w) && !m.isSeen(t, w) && (r != freeChains || m.marks[w].gained) {
			occupied = append(occupied, w)
		}
	}
	slices.SortFunc(occupied, m.fleet.byRank)
	for _, w := range occupied {
		add(w)
	}
	m.unreached[t] = zones
	return zones
}
