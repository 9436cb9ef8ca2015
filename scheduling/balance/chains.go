package balance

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

// islands groups the cohorts between which the tables could move anything.
func (m *mender) islands() (islands [][]int32) {
	sets, admitted := newDisjointSets(int32(len(m.ladder.cohorts))), make([]bool, len(m.ladder.cohorts))
	for _, v := range m.views {
		for _, i := range v.cohorts {
			sets.join(i, v.cohorts[0])
			admitted[i] = true
		}
	}
	numbers := map[int32]int{}
	for i := range int32(len(sets)) {
		if !admitted[i] {
			continue
		}
		number, seen := numbers[sets.root(i)]
		if !seen {
			number, numbers[sets.root(i)], islands = len(islands), len(islands), append(islands, nil)
		}
		islands[number] = append(islands[number], i)
	}
	return islands
}

// level goes through an island's workers whose totals are out of line, the worst first, until no two are left between which
// a move is worth making. It has each try once to change its total by one, given the lowest toll that any partner has.
func (m *mender) level(island []int32, usable func(Worker, side) bool, try func(w Worker, s side, lowest int64)) {
	m.wall = m.nextNumber()
	givers, takers := lowestRung(island, giveOne), lowestRung(island, takeOne)
	canGive := func(w Worker) bool { return m.marks[w].search != m.wall && usable(w, giveOne) }
	canTake := func(w Worker) bool { return m.marks[w].search != m.wall && usable(w, takeOne) }
	for m.next(&takers, -givers.toll, canTake) != Nobody && m.next(&givers, -takers.toll, canGive) != Nobody {
		// A search is short if there is much to find. One for primaries can begin at either end.
		r, others := &givers, &takers
		if m.layer == &m.primaries && len(takers.workers) < len(givers.workers) {
			r, others = others, r
		}
		w := r.workers[len(r.workers)-1]
		r.drop()
		try(w, r.side, others.toll)
	}
}
