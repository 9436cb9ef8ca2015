package balance

import "slices"

// A layer is all the sets' replicas, or all their primaries.
type layer struct {
	fleet   *fleet
	load    []int32 // by worker: the seats that it holds
	above   []int32 // by worker: the tables in which it holds more than the base
	dirty   bool
	resized bool
}

func (l *layer) fleetChanged() {
	l.load, l.above = extend(l.load, l.fleet.ids()), extend(l.above, l.fleet.ids())
	l.dirty, l.resized = true, true
}

// A flow is one solve of a layer, seen as a network:
//
//	partition → cell (a set on a worker) → worker → hub
//
// A seat costs 1 unless its holder had it before. A cell passes on its table's base, or one extra,
// for nothing, and a worker passes on an even share of all the extras; each unit beyond costs more
// than the last, and far more than any number of moves.
//
// The solve starts from the last answer with every arc at a free level. That is as cheap as can be,
// but leaves some nodes with a surplus and others short. Surpluses are then sent to shortfalls along
// cheapest paths, which keeps the flow the cheapest for what it carries, until none is left.
// Nearly all go in one step (replicas.go, primaries.go); search.go finds the rest.
type flow struct {
	*layer
	solves uint32
	tables []*flowTable

	share           int32   // the extras that each worker should have, rounded down
	inflow, outflow []int32 // by worker: extras from its cells, and on to the hub
	hub             int32   // the hub's surplus
	giver           []bool  // by worker: it could reach a surplus for nothing when the solve began
	hubGiver        bool
}

// A flowTable is a table, with what one solve needs to know of it.
type flowTable struct {
	*table
	index       int32
	pending     []int32  // partitions that may have too few or too many holders
	over, under []Worker // cells that may be above or below their quota
	labels      *tableLabels
}

// begin returns nil if there is nothing to solve.
func (l *layer) begin(sets []*Set, tableOf func(*Set) *table) *flow {
	if !l.dirty {
		return nil
	}
	l.fleet.solves++
	f := &flow{layer: l, solves: l.fleet.solves, tables: make([]*flowTable, len(sets))}
	backing := make([]flowTable, len(sets))
	var extras int32
	for i, s := range sets {
		t := &backing[i]
		t.table, t.index = tableOf(s), int32(i)
		t.resize()
		t.pending = t.open.drain()
		if t.uneven || l.resized {
			t.findUneven()
		}
		extras += t.extras()
		f.tables[i] = t
	}
	l.dirty, l.resized = false, false
	if l.fleet.size() == 0 {
		return nil
	}
	f.openWorkers(extras)
	return f
}

// extras is how many workers hold one more than the base when the table is even.
func (t *table) extras() int32 { return t.total - t.base*t.workers }

func (t *flowTable) findUneven() {
	for _, w := range t.candidates() {
		switch held := t.cells.get(w).count; {
		case held > t.base+1:
			t.over = append(t.over, w)
		case held < t.base:
			t.under = append(t.under, w)
		}
	}
	t.uneven = false
}

func (f *flow) openWorkers(extras int32) {
	f.share, f.hub = extras/f.fleet.size(), -extras
	f.inflow = slices.Clone(f.above)
	f.outflow, f.giver = make([]int32, len(f.inflow)), make([]bool, len(f.inflow))
	for _, w := range f.fleet.members {
		f.outflow[w] = min(max(f.inflow[w], f.share), f.share+1)
		f.hub += f.outflow[w]
	}
	f.hubGiver = f.hub > 0
	for _, w := range f.fleet.members {
		f.giver[w] = f.workerCanGive(w)
	}
}

// quota gives a cell's flow to its worker beyond the base, and whether it began the solve with
// something to give. Cells are set up on first change, so that those left alone cost nothing.
func (f *flow) quota(t *flowTable, w Worker, c *cell) (extra int32, giver bool) {
	if c.solve == f.solves {
		return c.extra, c.giver
	}
	return count(c.count > t.base), c.count > t.base+1 || c.count > t.base && f.giver[w]
}

func (f *flow) extra(t *flowTable, w Worker) int32 {
	extra, _ := f.quota(t, w, t.cells.get(w))
	return extra
}

func (f *flow) openCell(t *flowTable, w Worker) *cell {
	c := t.cells.at(w)
	if c.solve != f.solves {
		c.extra, c.giver = f.quota(t, w, c)
		c.solve, c.gained = f.solves, false
	}
	return c
}

// surplus is what a cell holds beyond its quota.
func (f *flow) surplus(t *flowTable, w Worker) int32 {
	c := t.cells.get(w)
	extra, _ := f.quota(t, w, c)
	return c.count - t.base - extra
}

func (f *flow) seat(t *flowTable, p int32, w Worker) {
	f.openCell(t, w).gained = true
	t.assign(t.seatOf(p, Nobody), w)
	t.touched.add(p)
}

func (f *flow) unseat(t *flowTable, p int32, w Worker) {
	f.openCell(t, w)
	t.assign(t.seatOf(p, w), Nobody)
	t.touched.add(p)
}

// addExtra changes the flow from a cell to its worker.
func (f *flow) addExtra(t *flowTable, w Worker, change int32) {
	c := f.openCell(t, w)
	c.extra += change
	f.inflow[w] += change
	t.uneven = t.uneven || c.extra < 0 || c.extra > 1
}

// addOutflow changes the flow from a worker to the hub.
func (f *flow) addOutflow(w Worker, change int32) {
	f.outflow[w] += change
	f.hub += change
}

func (f *flow) workerCanTake(w Worker) bool {
	return f.inflow[w] < f.outflow[w] || f.outflow[w] == f.share && f.hub < 0
}

func (f *flow) workerCanGive(w Worker) bool {
	return f.inflow[w] > f.outflow[w] || f.outflow[w] > f.share && f.hub > 0
}

// canRoundUp reports whether a shortfall at the worker or the hub can pass to this cell for nothing.
func (f *flow) canRoundUp(t *flowTable, w Worker) bool {
	return f.workerCanTake(w) && f.extra(t, w) == 0
}

// canRoundDown reports whether a surplus at the worker or the hub can pass to this cell for nothing.
func (f *flow) canRoundDown(t *flowTable, w Worker) bool {
	return f.workerCanGive(w) && f.extra(t, w) == 1
}

// round raises a cell's quota by one, or lowers it, where canRoundUp or canRoundDown allows.
func (f *flow) round(t *flowTable, w Worker, change int32) {
	if f.inflow[w] == f.outflow[w] {
		f.addOutflow(w, change)
	}
	f.addExtra(t, w, change)
}

func (f *flow) canTake(t *flowTable, w Worker) bool { return f.surplus(t, w) < 0 || f.canRoundUp(t, w) }

func (f *flow) canGive(t *flowTable, w Worker) bool {
	return f.surplus(t, w) > 0 || f.canRoundDown(t, w)
}

// take seats a worker that canTake.
func (f *flow) take(t *flowTable, p int32, w Worker) {
	if f.surplus(t, w) >= 0 {
		f.round(t, w, +1)
	}
	f.seat(t, p, w)
}

// give unseats a worker that canGive.
func (f *flow) give(t *flowTable, p int32, w Worker) {
	if f.surplus(t, w) <= 0 {
		f.round(t, w, -1)
	}
	f.unseat(t, p, w)
}

// fuller orders two workers by how much they hold in a table, then over all tables.
func (f *flow) fuller(t *flowTable, x, y Worker) bool {
	if inX, inY := t.cells.get(x).count, t.cells.get(y).count; inX != inY {
		return inX > inY
	}
	return f.inflow[x] > f.inflow[y]
}

// finish routes every surplus that is left, and makes the result the last answer.
func (f *flow) finish() {
	s := search{flow: f}
	for _, t := range f.tables {
		for _, p := range t.pending {
			s.drain(partitionNode(t, p))
		}
		for _, w := range t.over {
			s.drain(cellNode(t, w))
		}
	}
	for _, w := range f.fleet.members {
		s.drain(workerNode(w))
	}
	s.drain(hubNode)

	for _, t := range f.tables {
		if t.touched.len() > 0 {
			for w := range t.cells.sparse {
				t.cells.prune(w)
			}
			t.commit()
		}
	}
}
