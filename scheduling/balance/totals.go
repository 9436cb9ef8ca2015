package balance

// Where a table's shares leave a choice of rounding, the workers' totals settle it. Workers
// between which tables can shift their rounding form a pool, and have one price for a unit of total.
type pool struct {
	price  cost
	units  int64 // what its workers should hold
	excess int64 // what they pass on to the hub beyond that
	curves curves
	index  map[curve]int
	last   int
}

// A lean says that a worker's total is so far from its pool's that all of its cells round one way.
type lean int8

const (
	leansDown lean = -1
	leansUp   lean = +1
)

// An account is a worker's part in a flow.
type account struct {
	pool            *pool
	fixed           int32 // what it holds in tables outside the flow
	owed            span  // the sum of its cells' spans
	span            span  // the outflows that are best at its price
	inflow, outflow int32 // from its cells, and on to the hub
	lean            lean
	giver           bool // it could reach a surplus for nothing when the solve began
}

// joinPools finds each worker's pool, and what its cells' shares add up to.
func (f *flow) joinPools() (pools []*pool) {
	zones := newDisjointSets(f.zones)
	for _, s := range f.shares {
		first := -1
		for z := range s.quotas {
			if s.flexible(z) && first < 0 {
				first = z
			} else if s.flexible(z) {
				zones.join(s.firstZone+int32(first), s.firstZone+int32(z))
			}
		}
		for i, share := range s.spans {
			s.bins[i].owed.least += share.least * s.tables
			s.bins[i].owed.most += share.most * s.tables
		}
	}
	zoneOf := zeroed(&f.spare.zones, f.fleet.ids()) // one more than a zone that the worker is in
	for _, g := range f.groups {
		for _, w := range g.members {
			a, owed, zone := &f.accounts[w], g.bins[g.binOf[w]].owed, g.firstZone+g.of(w)
			a.owed = span{a.owed.least + owed.least, a.owed.most + owed.most}
			if zoneOf[w] > 0 {
				zones.join(zoneOf[w]-1, zone)
			}
			zoneOf[w] = zone + 1
		}
	}
	f.poolOf = make([]*pool, f.zones)
	for zone := range f.zones {
		root := zones.root(zone)
		if f.poolOf[root] == nil {
			f.poolOf[root] = &pool{}
			pools = append(pools, f.poolOf[root])
		}
		f.poolOf[zone] = f.poolOf[root]
	}
	for _, w := range f.fleet.members {
		if zoneOf[w] > 0 {
			f.accounts[w].pool = f.poolOf[zoneOf[w]-1]
			f.workers = append(f.workers, w)
		}
	}
	return pools
}

// priceTotals finds the price at which each pool holds what it should, and each worker's span there.
func (f *flow) priceTotals(pools []*pool) {
	for _, s := range f.shares {
		rest := s.placed
		for _, q := range s.quotas {
			rest -= q.least
		}
		for z, q := range s.quotas {
			more := min(rest, q.most-q.least)
			f.poolOf[s.firstZone+int32(z)].units += (q.least + more) * int64(s.tables)
			rest -= more
		}
	}
	for _, w := range f.workers {
		a := &f.accounts[w]
		f.overdraft += int64(max(0, a.owed.least-f.room[w]))
		a.owed = span{min(a.owed.least, f.room[w]), min(a.owed.most, f.room[w])}
		a.pool.units += int64(a.fixed)
		a.pool.add(curve{step: f.step(w), least: a.fixed + a.owed.least, most: a.fixed + a.owed.most})
	}
	for _, p := range pools {
		f.crowded = f.crowded || p.curves.room() < p.units
		p.price.total, p.excess = p.curves.level(p.units), -p.units
	}

	var (
		last    curve
		lastAt  *pool
		natural span
	)
	for _, w := range f.workers {
		a := &f.accounts[w]
		if c := (curve{step: f.step(w), most: unlimited}); c != last || a.pool != lastAt {
			last, lastAt, natural = c, a.pool, span{c.upTo(a.pool.price.total - 1), c.upTo(a.pool.price.total)}
		}
		room := span{0, f.room[w]}
		switch a.span = (span{room.clamp(natural.least - a.fixed), room.clamp(natural.most - a.fixed)}); {
		case a.span.most < a.owed.least:
			a.lean, a.span = leansDown, span{a.owed.least, a.owed.least}
		case a.span.least > a.owed.most:
			a.lean, a.span = leansUp, span{a.owed.most, a.owed.most}
		}
		f.leans = f.leans || a.lean != 0
	}
}

func (p *pool) add(c curve) {
	if len(p.curves) > 0 {
		if c.workers = p.curves[p.last].workers; c == p.curves[p.last] {
			p.curves[p.last].workers++
			return
		}
		c.workers = 0
	}
	at, seen := p.index[c]
	if !seen {
		if p.index == nil {
			p.index = map[curve]int{}
		}
		at, p.index[c], p.curves = len(p.curves), len(p.curves), append(p.curves, c)
	}
	p.last = at
	p.curves[at].workers++
}

// openAccounts sets each worker's outflow as near to its inflow as its span allows, and finds the givers.
func (f *flow) openAccounts(pools []*pool) {
	for _, w := range f.workers {
		a := &f.accounts[w]
		a.outflow = a.span.clamp(a.inflow)
		a.pool.excess += int64(a.fixed + a.outflow)
		f.hub += int64(a.outflow)
	}
	for _, p := range pools {
		if p.excess > 0 {
			p.price.move = -moveCost // which puts its givers level with the hub
		}
	}
	for _, w := range f.workers {
		a := &f.accounts[w]
		if a.giver = a.canGive(); a.giver {
			f.givers++
		} else if a.canTake() {
			f.takers = append(f.takers, w)
		}
	}
}

func (a *account) canTake() bool {
	return a.inflow < a.outflow || a.outflow < a.span.most && a.pool.excess < 0
}

func (a *account) canGive() bool {
	return a.inflow > a.outflow || a.outflow > a.span.least && a.pool.excess > 0
}

// totalCost is that of the n-th unit that a worker passes on.
func (f *flow) totalCost(w Worker, n int32) cost {
	return cost{total: (2*int64(f.accounts[w].fixed+n) - 1) * f.step(w)}
}

// workerPrice is a worker's first price.
func (f *flow) workerPrice(w Worker) cost {
	a := &f.accounts[w]
	price := a.pool.price
	switch a.lean {
	case leansDown:
		price = f.totalCost(w, a.span.least)
	case leansUp:
		price = f.totalCost(w, a.span.most+1)
	}
	price.move += moveCost * int64(count(a.giver))
	return price
}

// disjointSets gives each element one that is nearer the root of its set.
type disjointSets []int32

func newDisjointSets(n int32) disjointSets {
	sets := make(disjointSets, n)
	for i := range n {
		sets[i] = i
	}
	return sets
}

func (d disjointSets) root(i int32) int32 {
	for d[i] != i {
		d[i] = d[d[i]]
		i = d[i]
	}
	return i
}

func (d disjointSets) join(x, y int32) { d[d.root(x)] = d.root(y) }
