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
	kind     kind

	groupings map[*zoning]*grouping
	groups    []*grouping
	zones     int32
	sharings  map[sharesKey]*shares
	shares    []*shares
	poolOf    []*pool // by zone

	workers  []Worker  // those that some table admits
	accounts []account // by worker
	takers   []Worker  // could take one more when the solve began
	leans    bool      // some worker does
	givers   int       // could give one
	hub      int64     // its surplus
	// overdraft is how far the shares go beyond the room that tables have between them.
	overdraft int64
	crowded   bool // some pool has too little room, whatever the shares
}

// A flowTable is a table, with what one solve needs to know of it.
type flowTable struct {
	*table
	index        int32
	pending      selection // partitions that may not hold their cheapest seats
	over, under  []Worker  // cells that began with a surplus, or short
	blank        bool      // it held nothing, and has been filled all at once
	thin         bool      // most workers hold nothing of it
	vacantCursor int
	labels       *tableLabels
}

// begin prices a flow. Given what each worker holds in the tables, room must return the most that it may.
func (l *layer) begin(tables []*table, kind kind, room func(w Worker, held int32) int32) *flow {
	l.fleet.solves++
	f := &flow{
		layer: l, replicas: &tables[0].set.balancer.replicas, solve: l.fleet.solves, kind: kind,
		room: zeroed(&l.spare.room, l.fleet.ids()), accounts: zeroed(&l.spare.accounts, l.fleet.ids()),
		groupings: map[*zoning]*grouping{}, sharings: map[sharesKey]*shares{},
		workers: zeroed(&l.spare.workers, l.fleet.ids())[:0], takers: zeroed(&l.spare.takers, l.fleet.ids())[:0],
	}
	held := l.heldIn(tables)
	for _, w := range l.fleet.members {
		f.accounts[w].fixed, f.accounts[w].inflow = (l.load[w]-held[w])*count(kind != steady), held[w]
		f.room[w] = max(0, min(room(w, held[w]), ampleRoom))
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

// spare is memory that each of a layer's flows uses in turn. Finishing or undoing a flow needs none of it.
type spare struct {
	room, zones     []int32
	accounts        []account
	workers, takers []Worker
	stops           []stop
	ladder          ladderMemory
	marks           []mark
}

func zeroed[T any](memory *[]T, n int) []T {
	if cap(*memory) < n {
		*memory = make([]T, n, n+n/8)
	}
	clear((*memory)[:n])
	return (*memory)[:n]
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
	if f.kind == weighed || f.kind == bare {
		return 0
	}
	return f.fleet.workers[w].step
}

func (f *flow) share(t *flowTable) {
	t.set.layout.prepare()
	t.fit()
	old := t.shares
	t.shares = f.sharesOf(t.table)
	t.open.all = t.open.all || !t.shares.coversOld(old)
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

// holdCost is what it costs a partition to hold a worker, beside all its other holders but one.
func (t *table) holdCost(p int32, w, but Worker) cost {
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
				changed = t.conclude(p, f.kind) || changed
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
		t.touched.all = t.touched.all || t.blank
		touched := t.revert()
		if t.set.loads != nil {
			t.set.loads.changed = true
		}
		t.open.all = t.open.all || t.pending.all || touched.all
		for _, p := range slices.Concat(t.pending.items, touched.items) {
			t.open.add(p)
		}
	}
}

func (t *flowTable) conclude(p int32, kind kind) (changed bool) {
	if changed = t.commit(p); changed {
		if t.set.changed.add(p); t.set.loads != nil && kind == bare {
			t.set.loads.changed = true
		}
	}
	if !t.inDemand(p) || t.isRestless(p) {
		t.open.add(p)
	}
	return changed
}

// place solves a flow of replicas, which is then to be finished or undone. If it gives up, it must be undone.
func (f *flow) place(mayGiveUp bool) (done bool) {
	if mayGiveUp && f.isOverdrawn() {
		return false
	}
	f.deal()
	if done = f.route(mayGiveUp); done && f.kind == weighed {
		f.weighAll()
	}
	return done
}
