package balance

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
