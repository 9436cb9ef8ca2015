package balance

import "slices"

// A giving says why a cell's first price is a move above its zone's. That makes its direct moves free.
type giving uint8

const (
	keeps giving = iota
	givesForWorker
	givesSurplus
)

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
		f.openDenseCells(t)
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

func (f *flow) openDenseCells(t *flowTable) {
	cells := &t.cells
	if cells.puts != f.fleet.puts {
		cells.counts.least, cells.puts = 0, f.fleet.puts
	}
	if !f.leans && !slices.ContainsFunc(t.shares.spans, func(s span) bool { return !s.covers(cells.counts) }) {
		return
	}
	cells.counts = span{unlimited, 0}
	for _, w := range t.shares.members {
		s, held := f.span(t, w), cells.dense[w].count
		if cells.counts.include(held); !s.has(held) {
			f.unsettle(t, w, held-s.clamp(held))
		}
	}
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
