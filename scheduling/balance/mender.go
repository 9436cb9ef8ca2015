package balance

import "slices"

// A mender repairs the tables of a large and varied cluster, where a flow would have to look at every cell and
// its first prices would be far out. It keeps each cell within its span and each partition within its demand,
// which makes every table as good as it can be alone. Then it evens out the totals by chains of moves that keep
// that true, until there is no such chain. Tables that it cannot do are left to flows.
//
// It keeps nothing from one solve to the next that could sway the answer.
type mender struct {
	*Balancer
	ladder
	layer    *layer
	supplies map[*stock]float64
	views    map[*layout]*view
	changed  []*table // those that it has moved seats in
	left     []*table // to flows
	shares   []*shares
	moves    int
	chains
}

// mending is what a table's mender knows of it.
type mending struct {
	mender *mender // nil if it has been left to a flow
	view   *view
	moved  bool
	relay  int32    // the last seat that was looked at for one
	short  []Worker // cells that were below their spans
}

// thresholds say how a cluster of some size is solved.
type thresholds struct {
	// mending is the sets × workers from which sets that differ are mended.
	mending int
	// thrift is the cells and seats up to which a mender's moves are cut down to the fewest. That takes a look at each.
	// A larger cluster mostly leaves so much choice that there is little to cut. Where it does not, strainedThrift applies.
	thrift, strainedThrift int
}

var usualThresholds = thresholds{mending: 1 << 11, thrift: 1 << 16, strainedThrift: 1 << 20}

// A mender looks at each cohort for each move.
const maxCohorts = 2048

// isVaried reports whether the sets are for a mender.
func (b *Balancer) isVaried() bool {
	if len(b.sets)*len(b.fleet.members) < b.thresholds.mending || !slices.ContainsFunc(b.sets, func(s *Set) bool {
		return s.layout != b.sets[0].layout || !slices.Equal(s.replicas.wants, b.sets[0].replicas.wants)
	}) {
		return false
	}
	b.cohorts.prepare(&b.fleet, b.layouts)
	seen, cohorts := make([]bool, len(b.cohorts.numbers)+1), int32(0)
	for _, w := range b.fleet.members {
		cohorts += count(!seen[b.cohorts.of[w]])
		seen[b.cohorts.of[w]] = true
	}
	return cohorts <= maxCohorts
}

func (b *Balancer) newMender(l *layer, load []int32) *mender {
	m := &mender{Balancer: b, layer: l, ladder: b.newLadder(&l.spare.ladder, load), views: map[*layout]*view{}}
	m.marks, m.wall = zeroed(&l.spare.marks, b.fleet.ids()), m.nextNumber()
	if l == &b.replicas {
		m.supplies = b.fleet.supplies()
	}
	return m
}

// take gives a table its shares. It reports whether they may call for a change.
func (m *mender) take(t *table) bool {
	s := t.set
	if t.mending = (mending{}); len(t.wants) == 0 && t.filled == 0 {
		t.open = selection{}
		return false
	} else if len(s.biases) > 0 || t.among == nil && (s.loads != nil || len(s.shunned) > 0) || len(t.wants) == 0 || int(t.widest()) > s.layout.workers {
		m.left = append(m.left, t)
		return false
	}
	if t.mender, t.view = m, m.views[s.layout]; t.view == nil {
		t.view = m.newView(s.layout)
		m.views[s.layout] = t.view
	}
	old := t.shares
	if t.shares = t.view.sharesOf(t); t.shares.covers == nil {
		m.shares = append(m.shares, t.shares)
	}
	t.open.all = t.open.all || !t.shares.coversOld(old)
	t.fit()
	return !t.open.empty() || !t.shares.thin || !old.thin
}

// giveUp takes back a table's moves, and leaves it to a flow.
func (m *mender) giveUp(t *table) {
	t.touched = t.touched.drain()
	for p := range t.touched.each(t.len()) {
		for seat, end := t.block(p); seat < end; seat++ {
			m.reseat(t, seat, t.origin[seat])
		}
	}
	t.touched, t.shares, t.mender, t.open.all = selection{}, nil, nil, true
	m.left = append(m.left, t)
}

func (m *mender) span(t *table, w Worker) span { return t.shares.spans[t.view.binOf[m.cohortOf[w]]] }

// can reports whether a cell may give a seat, or take one, and keep within its span.
func (m *mender) can(t *table, w Worker, s side) bool {
	if s == giveOne {
		return t.cells.get(w).count > m.span(t, w).least
	}
	return t.cells.get(w).count < m.span(t, w).most
}

// isOver reports whether a cell is above its span.
func (m *mender) isOver(t *table, w Worker) bool { return t.cells.get(w).count > m.span(t, w).most }

func (m *mender) isShort(t *table, w Worker) bool { return t.cells.get(w).count < m.span(t, w).least }

// over lists the cells that are above their spans.
func (m *mender) over(t *table) (workers []Worker) {
	for w, c := range t.cells.all() {
		if c.count > m.span(t, w).most {
			workers = append(workers, w)
		}
	}
	slices.SortFunc(workers, m.fleet.byRank)
	return workers
}

func (m *mender) findShort(t *table) {
	for _, i := range t.view.cohorts {
		if least := t.shares.spans[t.view.binOf[i]].least; least > 0 {
			for _, w := range m.ladder.cohorts[i].members {
				if t.cells.get(w).count < least {
					t.short = append(t.short, w)
				}
			}
		}
	}
}

// move changes one of a partition's holders. Either may be Nobody.
func (m *mender) move(t *table, p int32, from, to Worker) {
	m.reseat(t, t.seatOf(p, from), to)
	t.touched.add(p)
}

func (m *mender) reseat(t *table, seat int32, to Worker) {
	from := t.holder[seat]
	if from == to {
		return
	}
	if t.assign(seat, to); from != Nobody {
		t.cells.prune(from)
		m.shift(from, giveOne)
		m.unsure = m.unsure || m.marks[from].refused
	}
	if to != Nobody {
		m.shift(to, takeOne)
		m.noteGain(to)
	}
	m.moves++
	m.noteChange(t)
}

func (m *mender) noteChange(t *table) {
	if !t.moved {
		t.moved, m.changed = true, append(m.changed, t)
	}
}

// finish makes the result the last answer, and reports whether that changed.
func (m *mender) finish() (changed bool) {
	for _, t := range m.changed {
		if t.mender != m {
			continue
		}
		touched := t.touched.drain()
		t.set.changed.all = t.set.changed.all || touched.all
		for p := range touched.each(t.len()) {
			if t.commit(p) {
				t.set.changed.add(p)
				changed = true
			}
		}
		t.forgetFilled()
	}
	m.forget()
	return changed
}

// undo puts back the last answer.
func (m *mender) undo() {
	for _, t := range m.changed {
		if t.mender == m {
			t.revert()
			t.open.all = true
		}
	}
	m.forget()
}

// forget lets the older shares go.
func (m *mender) forget() {
	for _, s := range m.shares {
		s.covers = nil
	}
}
