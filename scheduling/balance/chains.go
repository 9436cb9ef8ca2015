package balance

import "slices"

// chains is what a mender needs to search for a chain of moves, breadth first. Each move but the last
// is to a worker that passes a seat on, so only the totals at the two ends change.
type chains struct {
	marks []mark // by worker
	links []link
	// Nodes bear the number of the search that last reached them, or the wall's if that search failed.
	// Nothing leads out of what a failed search has reached, so later ones need not go in.
	search, wall uint32

	gainers   []Worker // have been given a seat
	refusals  bool     // some worker had no room
	unsure    bool     // and one such has since given up a seat
	listed    []*table
	seats     []int32 // by worker; all zero between uses
	bookmarks []bookmark
	unseen    []Worker
	unreached map[*table][][]Worker // by zone
}

type mark struct {
	search          uint32
	gained, refused bool
}

// A link is a cell that a search has reached, or a worker if it has no table.
type link struct {
	t      *table
	worker Worker
	parent int32
	// The seat that moves between the parent's worker and this one, if they differ.
	moved   *table
	p       int32
	isSpent bool // the search has gone on from it already
}

func (c *chains) noteGain(w Worker) {
	if !c.marks[w].gained {
		c.marks[w].gained, c.gainers = true, append(c.gainers, w)
	}
}

// nextNumber also has each cell's seats looked at in order again.
func (m *mender) nextNumber() uint32 {
	m.fleet.solves++
	return m.fleet.solves
}

// stamp is where a node bears its number. A cell of primaries uses that of its replicas, which cannot be empty.
func (m *mender) stamp(t *table, w Worker) *uint32 {
	if t == nil {
		return &m.marks[w].search
	}
	return &t.set.replicas.cells.get(w).searched
}

func (m *mender) isSeen(t *table, w Worker) bool {
	number := *m.stamp(t, w)
	return number == m.search || number == m.wall
}

// reach reports whether the node is new to the search.
func (m *mender) reach(l link) bool {
	stamp := m.stamp(l.t, l.worker)
	if *stamp == m.search || *stamp == m.wall {
		return false
	}
	*stamp, m.links = m.search, append(m.links, l)
	return true
}

func (m *mender) beginSearch(t *table, w Worker) {
	m.search, m.links = m.nextNumber(), m.links[:0]
	m.reach(link{t: t, worker: w, parent: -1})
}

func (m *mender) wallOff() {
	for _, l := range m.links {
		*m.stamp(l.t, l.worker) = m.wall
	}
}

// follow makes the moves of the chain that ends in a link. The search began at a worker that was to give, or to take.
func (m *mender) follow(l link, s side) {
	for ; l.parent >= 0; l = m.links[l.parent] {
		if other := m.links[l.parent].worker; l.moved != nil && s == giveOne {
			m.move(l.moved, l.p, other, l.worker)
		} else if l.moved != nil {
			m.move(l.moved, l.p, l.worker, other)
		}
	}
}

// level goes through the workers whose totals are out of line, the worst first, until no two are left between which a
// move is worth making. It has each try once to change its total by one, with a partner whose toll is below a limit.
func (m *mender) level(usable func(Worker, side) bool, bothWays bool, try func(w Worker, s side, limit int64)) {
	m.wall = m.nextNumber()
	givers, takers := lowestRung(giveOne), lowestRung(takeOne)
	canGive := func(w Worker) bool { return m.marks[w].search != m.wall && usable(w, giveOne) }
	canTake := func(w Worker) bool { return m.marks[w].search != m.wall && usable(w, takeOne) }
	for m.next(&takers, -givers.toll, canTake) != Nobody && m.next(&givers, -takers.toll, canGive) != Nobody {
		// A search is short if there is much to find.
		r := &givers
		if bothWays && len(takers.workers) < len(givers.workers) {
			r = &takers
		}
		w := r.workers[len(r.workers)-1]
		r.drop()
		try(w, r.side, -r.toll)
	}
}

// A reach says which chains a search for replicas may find.
type reach uint8

const (
	freeChains reach = iota // of seats that are moving anyway
	directMoves
	anyChains
)

// levelReplicas evens out the totals, with the chains that add fewest moves first.
func (m *mender) levelReplicas() {
	admitted := make([]bool, len(m.ladder.cohorts))
	for _, v := range m.views {
		for _, i := range v.cohorts {
			admitted[i] = true
		}
	}
	for _, r := range [...]reach{freeChains, directMoves, anyChains} {
		m.level(func(w Worker, s side) bool {
			if s == giveOne {
				return r != freeChains || m.marks[w].gained
			}
			m.marks[w].refused = m.marks[w].refused || m.roomByCount(w, 0) <= 0
			return admitted[m.cohortOf[w]] && m.roomByCount(w, 0) > 0
		}, false, func(w Worker, _ side, limit int64) { m.passReplica(w, limit, r) })
	}
}

// passReplica looks for a chain from a worker to one whose toll is below a limit.
func (m *mender) passReplica(from Worker, limit int64, r reach) {
	m.beginSearch(nil, from)
	m.unreached = nil
	// Going on from a cell reaches thousands of workers, so that waits until no end is in sight from any.
	for tried, spread := 0, 0; spread < len(m.links); {
		if tried < len(m.links) {
			if m.tryEnd(int32(tried), limit, r) {
				return
			}
			tried++
		} else if r == directMoves {
			return
		} else {
			m.spread(int32(spread), r)
			spread++
		}
	}
	m.wallOff()
}

// movable yields the partitions that a search may move from a cell.
func (m *mender) movable(l link, r reach) func(yield func(int32) bool) {
	return func(yield func(int32) bool) {
		for seat := range l.t.seatsOf(l.worker) {
			if p := l.t.partitionOf(seat); (r != freeChains || !slices.Contains(l.t.origins(p), l.worker)) && !yield(p) {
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
				if m.can(l.t, w, takeOne) && m.hasRoom(l.t, w) {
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
