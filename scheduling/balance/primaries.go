package balance

import "slices"

// placePrimaries chooses among the seats that have just been placed.
func (b *Balancer) placePrimaries(varied bool) {
	var tables []*table
	for _, s := range b.sets {
		if s.primaries == nil {
			continue
		}
		if s.followReplicas(); s.keepRoles {
			s.fillRoles()
		} else {
			tables = append(tables, s.primaries)
		}
	}
	if varied {
		b.mendPrimaries(tables)
	} else {
		b.flowPrimaries(tables)
	}
}

// flowPrimaries reports whether it changed any.
func (b *Balancer) flowPrimaries(tables []*table) (anyChanged bool) {
	// A flow's shares know how many seats a worker has, but not in which table.
	cramped := slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return !t.isCramped() })
	groups := slices.Collect(slices.Chunk(cramped, 1))
	if others := slices.DeleteFunc(tables, func(t *table) bool { return slices.Contains(cramped, t) }); len(others) > 0 {
		groups = append(groups, others)
	}
	for turn, idle := 0, 0; idle < len(groups) && turn < maxTurns*len(groups); turn++ {
		changed, best := b.choosePrimaries(groups[turn%len(groups)])
		if idle++; changed {
			idle, anyChanged = int(count(best)), true
		}
	}
	return anyChanged
}

// isCramped reports whether workers lack so many seats for their shares of a table's primaries that the search would be slow.
func (t *table) isCramped() bool {
	t.set.layout.prepare()
	whole, lacking := t.set.layout.whole, int64(0)
	if int64(t.wanted())*int64(len(whole.members)) <= overdraftSteps/8 {
		return false
	}
	for _, w := range whole.members {
		lacking += max(0, int64(t.wanted())*t.layer.fleet.workers[w].weight/whole.weight-int64(t.among.cells.get(w).count))
	}
	return lacking*int64(len(whole.members)) > overdraftSteps/8
}

// choosePrimaries may give up the search, since any choice is valid. It then keeps what it has found
// only if some partition lacked its primary, so that a cluster at rest stays so.
func (b *Balancer) choosePrimaries(tables []*table) (changed, best bool) {
	lacking := slices.ContainsFunc(tables, func(t *table) bool {
		return t.filled < t.wanted() || slices.ContainsFunc(t.open.items, t.isRestless) || t.open.all && len(t.set.biases) > 0
	})
	among := make([]*table, len(tables))
	for i, t := range tables {
		among[i] = t.among
	}
	seats := b.replicas.heldIn(among)
	f := b.primaries.begin(tables, counted, func(w Worker, _ int32) int32 { return seats[w] })
	for _, t := range f.tables {
		for p := range t.pending.each(t.len()) {
			f.choosePrimary(t, p)
		}
	}
	for _, t := range f.tables {
		for _, w := range t.under {
			f.claimPrimaries(t, w, func() bool { return f.surplus(t, w) < 0 })
		}
	}
	f.roundPrimariesUp()
	if best = f.route(true); !best && !lacking {
		f.undo()
		return false, false
	}
	return f.finish(), best
}

// followReplicas takes the primary role from workers that have lost their seats.
func (s *Set) followReplicas() {
	for _, h := range s.handed {
		if s.replicas.holds(h.partition, h.from) {
			s.primaries.install(h.partition, h.from)
		}
	}
	s.handed = nil
	for p := range s.changed.each(s.replicas.len()) {
		if primary := s.primaries.holder[p]; primary != Nobody && !s.replicas.holds(p, primary) {
			s.primaries.install(p, Nobody)
		}
		if s.biases[p] != nil {
			s.primaries.open.add(p)
		}
		s.primaries.setWant(p, count(s.replicas.held(p) > 0))
	}
}

// fillRoles is all that is done for a set whose roles are kept: pins are obeyed, and a partition that
// has no primary gets the holder with the fewest.
func (s *Set) fillRoles() {
	t, workers := s.primaries, s.balancer.fleet.workers
	merit := func(p int32, w Worker) cost {
		c, step := t.seatCost(p, w), workers[w].step
		if c.move == 0 {
			return cost{rule: min(c.rule, 0), cell: -1} // only a pin unseats it
		}
		return cost{rule: c.rule, cell: int64(2*t.cells.get(w).count+1) * step, total: int64(2*t.layer.load[w]+1) * step}
	}
	open := t.open.drain()
	for p := range open.each(t.len()) {
		best := t.holder[p]
		t.known(p, func(w Worker) bool {
			if best == Nobody || merit(p, w).less(merit(p, best)) {
				best = w
			}
			return true
		})
		if best != t.holder[p] {
			t.assign(p, best)
			t.origin[p] = best
			s.changed.add(p)
		}
	}
	t.shares = nil
}

// choosePrimary gives a partition the primary that is cheapest at the first prices.
func (f *flow) choosePrimary(t *flowTable, p int32) {
	was := t.holder[p]
	if was != Nobody && len(t.set.biases) == 0 {
		return
	}
	best := offer{worker: Nobody, cost: endless}
	for _, w := range t.among.holders(p) {
		if w == Nobody {
			continue
		}
		o := offer{w, t.seatCost(p, w).plus(f.cellPrice(t, w)), max(0, -f.surplus(t, w))}
		// A need is the more pressing, the fewer seats there are to meet it from.
		o.need = int32(min(1<<30, float32(o.need)*(1<<24)/float32(t.among.cells.get(w).count)))
		if w == was {
			o.need = unlimited
		} else if o.need > 0 || f.canRoundUp(t, w) {
			o.need++
		}
		if o.beats(best) || o.cost == best.cost && o.need == best.need && f.accounts[w].inflow < f.accounts[best.worker].inflow {
			best = o
		}
	}
	if best.worker != was {
		f.shift(t, p, was, best.worker)
	}
}

// roundPrimariesUp gives primaries to the workers that are short of them over all sets.
func (f *flow) roundPrimariesUp() {
	full := func(w Worker) bool { return !f.accounts[w].canTake() }
	for _, t := range f.tables {
		if f.givers == 0 && len(t.over) == 0 {
			continue
		}
		takers := f.takers
		if t.among.cells.sparse != nil {
			takers = t.among.occupied()
		} else if f.takers = slices.DeleteFunc(f.takers, full); len(f.takers) < len(takers) {
			takers = f.takers
		}
		for _, w := range takers {
			if t.shares.admits[w] {
				f.claimPrimaries(t, w, func() bool { return f.canTake(t, w) })
			}
		}
	}
}

// claimPrimaries promotes a worker's standbys, while it wants more, in place of primaries that can be spared.
func (f *flow) claimPrimaries(t *flowTable, w Worker, wantsMore func() bool) {
	if !wantsMore() || f.givers == 0 && !slices.ContainsFunc(t.over, func(w Worker) bool { return f.gives(t, w) != keeps }) {
		return
	}
	for seat := range t.among.seatsOf(w) {
		p := t.among.partitionOf(seat)
		primary := t.holder[p]
		if primary != w && f.canGive(t, primary) &&
			t.seatCost(p, w).plus(f.cellPrice(t, w)) == t.seatCost(p, primary).plus(f.cellPrice(t, primary)) {
			if f.shift(t, p, primary, w); !wantsMore() {
				return
			}
		}
	}
}
