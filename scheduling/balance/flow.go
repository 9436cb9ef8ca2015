package balance

import "slices"

// A flow is one solve of some of a layer's tables, seen as a network:
//
//	partitions → cell (a table on a worker) → worker → hub
//
// Every node has a price: what one more unit there would cost. The answer is best when, at some prices,
// each partition holds the seats that are cheapest for it, and each cell and worker passes on just the
// units that cost no more than the fall in price.
//
// The solve guesses the prices (shares.go, totals.go) and makes all of that true. Some nodes are then left
// with a surplus, and others short. Surpluses go to shortfalls along paths that keep it true, until none
// is left. Nearly all go in one step (blank.go, dealer.go, relieve.go); search.go finds the rest.
type flow struct {
	*layer
	replicas *layer
	solve    uint32
	tables   []*flowTable
	room     []int32 // by worker: the most that it may hold in these tables
	// flat leaves balance out, for tables that are balanced by load.
	flat bool

	groupings map[*zoning]*grouping
	groups    []*grouping
	zones     int32
	sharings  map[sharesKey]*shares
	shares    []*shares
	poolOf    []*pool // by zone

	workers  []Worker  // those that some table admits
	accounts []account // by worker
	takers   []Worker  // could take one more when the solve began
	givers   int       // could give one
	hub      int64     // its surplus
	// overdraft is how far the shares go beyond the room that tables have between them.
	overdraft int64
}

// A flowTable is a table, with what one solve needs to know of it.
type flowTable struct {
	*table
	index        int32
	pending      selection // partitions that may not hold their cheapest seats
	over, under  []Worker  // cells that began with a surplus, or short
	blank        bool      // it held nothing, and has been filled all at once
	vacantCursor int
	labels       *tableLabels
}

// A giving says why a cell's first price is a move above its zone's. That makes its direct moves free.
type giving uint8

const (
	keeps giving = iota
	givesForWorker
	givesSurplus
)

// begin prices a flow. Given what each worker holds in the tables, room must return the most that it may.
func (l *layer) begin(tables []*table, flat bool, room func(w Worker, held int32) int32) *flow {
	l.fleet.solves++
	f := &flow{
		layer: l, replicas: &tables[0].set.balancer.replicas, solve: l.fleet.solves, flat: flat,
		room: make([]int32, l.fleet.ids()), accounts: make([]account, l.fleet.ids()),
		groupings: map[*zoning]*grouping{}, sharings: map[sharesKey]*shares{},
		workers: make([]Worker, 0, len(l.fleet.members)),
	}
	held := l.heldIn(tables)
	for _, w := range l.fleet.members {
		f.accounts[w].fixed, f.accounts[w].inflow = l.load[w]-held[w], held[w]
		f.room[w] = max(0, min(room(w, held[w]), unlimited/2))
	}
	backing := make([]flowTable, len(tables))
	f.tables = make([]*flowTable, len(tables))
	for i, t := range tables {
		backing[i], f.tables[i] = flowTable{table: t, index: int32(i)}, &backing[i]
		f.share(f.tables[i])
		f.hub -= int64(t.filled)
	}
	pools := f.joinPools()
	f.priceTotals(pools)
	for _, t := range f.tables {
		f.openCells(t)
	}
	f.openAccounts(pools)
	for _, s := range f.shares {
		s.cheapest = endless
		for z := range s.quotas {
			f.finishPrice(s, z)
		}
	}
	return f
}

// heldIn counts each worker's seats in some tables. The caller must not change the answer.
func (l *layer) heldIn(tables []*table) []int32 {
	var filled, all int64
	for _, t := range tables {
		filled += int64(t.filled)
	}
	for _, load := range l.load {
		all += int64(load)
	}
	if filled == all {
		return l.load
	}
	held := make([]int32, l.fleet.ids())
	for _, t := range tables {
		for w, c := range t.cells.all() {
			held[w] += c.count
		}
	}
	return held
}

func (f *flow) step(w Worker) int64 {
	if f.flat {
		return 0
	}
	return f.fleet.workers[w].step
}

func (f *flow) share(t *flowTable) {
	t.cells.fit(t.wanted(), f.fleet)
	old := t.shares
	t.shares = f.sharesOf(t.table)
	t.open.all = t.open.all || !t.shares.coversOld(old)
	t.openBiased()
	t.pending = t.open.drain()
}

// finishPrice adds its pool's part to a zone's price.
func (f *flow) finishPrice(s *shares, zone int) {
	price := &s.quotas[zone].price
	if !s.starved {
		*price = price.plus(f.poolOf[s.firstZone+int32(zone)].price)
	}
	s.cheapest = s.cheapest.min(*price)
}

// span is what a cell can pass on at the first prices.
func (f *flow) span(t *flowTable, w Worker) span {
	s := t.shares.spans[t.shares.binOf[w]]
	switch f.accounts[w].lean {
	case leansDown:
		s.most = s.least
	case leansUp:
		s.least = s.most
	}
	return s
}

// openCells finds the cells that hold more or less than they can pass on.
func (f *flow) openCells(t *flowTable) {
	if t.cells.sparse == nil {
		for _, w := range t.shares.members {
			if s, held := f.span(t, w), t.cells.dense[w].count; !s.has(held) {
				f.unsettle(t, w, held-s.clamp(held))
			}
		}
		return
	}
	for _, w := range f.owed(t) {
		t.cells.at(w)
	}
	for w, c := range t.cells.sparse {
		if s := f.span(t, w); !s.has(c.count) {
			f.unsettle(t, w, c.count-s.clamp(c.count))
		}
	}
	slices.SortFunc(t.over, f.fleet.byRank)
	slices.SortFunc(t.under, f.fleet.byRank)
}

func (f *flow) owed(t *flowTable) []Worker {
	if s := t.shares; s.owed == nil {
		s.owed = []Worker{}
		for _, w := range s.members {
			if f.span(t, w).least > 0 {
				s.owed = append(s.owed, w)
			}
		}
	}
	return t.shares.owed
}

func (f *flow) unsettle(t *flowTable, w Worker, surplus int32) {
	c := t.cells.at(w)
	c.solve, c.surplus, c.gives = f.solve, surplus, keeps
	if f.accounts[w].inflow -= surplus; surplus > 0 {
		c.gives, t.over = givesSurplus, append(t.over, w)
	} else {
		t.under = append(t.under, w)
	}
}

// Cells are set up on first change, so that those left alone cost nothing.
func (f *flow) gives(t *flowTable, w Worker) giving {
	c := t.cells.get(w)
	if c.solve == f.solve {
		return c.gives
	} else if f.accounts[w].giver && c.count > f.span(t, w).least {
		return givesForWorker
	}
	return keeps
}

func (f *flow) open(t *flowTable, w Worker) *cell {
	c := t.cells.at(w)
	if c.solve != f.solve {
		c.gives, c.surplus = f.gives(t, w), 0
		c.solve = f.solve
	}
	return c
}

// cellPrice is a cell's first price.
func (f *flow) cellPrice(t *flowTable, w Worker) cost {
	price := t.shares.quotas[t.shares.of(w)].price
	switch gives := f.gives(t, w); {
	case t.shares.starved: // a giver is level with a vacancy
		price.move = -t.set.moveCost * int64(count(gives == keeps))
	case gives == givesSurplus && t.among == nil:
		price.move += t.set.moveCost
	case gives != keeps:
		price.move += moveCost
	}
	return price
}

func (f *flow) surplus(t *flowTable, w Worker) int32 {
	if c := t.cells.get(w); c.solve == f.solve {
		return c.surplus
	}
	return 0
}

// passed is what a cell passes on to its worker.
func (f *flow) passed(t *flowTable, w Worker) int32 { return t.cells.get(w).count - f.surplus(t, w) }

// move changes one of a partition's holders. Either may be Nobody.
func (f *flow) move(t *flowTable, p int32, from, to Worker) {
	if from != Nobody {
		f.open(t, from).surplus--
		f.hub++
	}
	if to != Nobody {
		f.open(t, to).surplus++
		f.hub--
	}
	t.assign(t.seatOf(p, from), to)
	if t.touched.add(p); to == Nobody {
		t.vacant.add(p)
	}
}

// pass changes the flow from a cell to its worker.
func (f *flow) pass(t *flowTable, w Worker, change int32) {
	f.open(t, w).surplus -= change
	f.accounts[w].inflow += change
}

// passOn changes the flow from a worker to the hub.
func (f *flow) passOn(w Worker, change int32) {
	a := &f.accounts[w]
	a.outflow += change
	a.pool.excess += int64(change)
	f.hub += int64(change)
}

// canRoundUp reports whether a shortfall at the worker or the hub can pass to this cell for nothing.
func (f *flow) canRoundUp(t *flowTable, w Worker) bool {
	return f.accounts[w].canTake() && f.passed(t, w) < f.span(t, w).most && f.gives(t, w) == keeps
}

// canRoundDown reports whether a surplus at the worker or the hub can pass to this cell for nothing.
func (f *flow) canRoundDown(t *flowTable, w Worker) bool {
	a := &f.accounts[w]
	return a.giver && a.canGive() && f.passed(t, w) > f.span(t, w).least &&
		f.cellPrice(t, w).move == a.pool.price.move+moveCost
}

// round has a cell pass on one more, or one fewer, where canRoundUp or canRoundDown allows.
func (f *flow) round(t *flowTable, w Worker, change int32) {
	if a := &f.accounts[w]; a.inflow == a.outflow {
		f.passOn(w, change)
	}
	f.pass(t, w, change)
}

func (f *flow) canTake(t *flowTable, w Worker) bool { return f.surplus(t, w) < 0 || f.canRoundUp(t, w) }

func (f *flow) canGive(t *flowTable, w Worker) bool {
	return f.surplus(t, w) > 0 || f.canRoundDown(t, w)
}

// shift is move, with whatever rounding leaves the two cells even.
func (f *flow) shift(t *flowTable, p int32, from, to Worker) {
	if from != Nobody && f.surplus(t, from) <= 0 && f.canRoundDown(t, from) {
		f.round(t, from, -1)
	}
	if to != Nobody && f.surplus(t, to) >= 0 && f.canRoundUp(t, to) {
		f.round(t, to, +1)
	}
	if f.move(t, p, from, to); to != Nobody && f.surplus(t, to) == 1 {
		t.over = append(t.over, to)
	}
}

// holdCost is what it costs a partition to hold a worker, beside all its other holders but one.
func (t *flowTable) holdCost(p int32, w, but Worker) cost {
	c := t.seatCost(p, w)
	c.rule += int64(t.shares.sharing(t.holders(p), t.shares.of(w), but))
	return c
}

// finish makes the result the last answer, and reports whether that changed.
func (f *flow) finish() (changed bool) {
	for _, t := range f.tables {
		if t.blank {
			copy(t.origin, t.holder)
			changed = true
		}
		touched := t.touched.drain()
		for _, some := range [...]selection{t.pending, touched} {
			for p := range some.each(t.len()) {
				changed = t.conclude(p) || changed
			}
		}
		if !touched.empty() {
			t.forgetFilled()
		}
		for w := range t.cells.sparse {
			t.cells.prune(w)
		}
		t.shares.covers = nil
	}
	return changed
}

// undo puts back the last answer.
func (f *flow) undo() {
	for _, t := range f.tables {
		touched := t.touched.drain()
		touched.all = touched.all || t.blank
		for p := range touched.each(t.len()) {
			for seat, end := t.block(p); seat < end; seat++ {
				t.assign(seat, t.origin[seat])
			}
		}
		t.open.all = t.open.all || t.pending.all || touched.all
		for _, p := range slices.Concat(t.pending.items, touched.items) {
			t.open.add(p)
		}
	}
}

// The search takes each unit of overdraft past every worker. It is left to do so up to this many steps.
const overdraftSteps = 2_000_000

func (f *flow) isOverdrawn() bool { return f.overdraft*int64(len(f.workers)) > overdraftSteps }

// split divides tables that are too much for one flow. Each large one goes alone, since its shares then allow for the room.
func split(tables []*table) (groups [][]*table) {
	var small []*table
	for _, t := range tables {
		if t.cells.sparse == nil && t.wanted() >= int32(len(t.set.layout.whole.members)) {
			groups = append(groups, []*table{t})
		} else {
			small = append(small, t)
		}
	}
	if len(small) > 0 {
		groups = append(groups, small)
	}
	return groups
}

func (t *flowTable) conclude(p int32) (changed bool) {
	if changed = t.commit(p); changed {
		t.set.changed.add(p)
	}
	if !t.inDemand(p) {
		t.open.add(p)
	}
	return changed
}
