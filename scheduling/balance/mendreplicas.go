package balance

import (
	"cmp"
	"slices"
)

// mendReplicas reports false if sets compete for room, which calls for a packing.
func (b *Balancer) mendReplicas() (done bool) {
	b.unfinished, b.tooHardAt = false, 0
	for range maxTurns {
		r := round{Balancer: b}
		if !r.run() {
			r.undo()
			return false
		}
		if changed := r.finish(); !changed || !r.unsure {
			break
		}
	}
	return true
}

// A round deals with every set once. It is kept or undone as a whole.
type round struct {
	*Balancer
	menders []*mender
	flows   []*flow
	// unsure means that one of its changes may have made way for another.
	unsure bool
}

func (r *round) run() (placed bool) {
	var steadies []*table
	others := make([]*table, 0, len(r.sets))
	for _, s := range r.sets {
		if s.moveCost = moveCost; s.layout.Steady {
			steadies = append(steadies, s.replicas)
		} else {
			others = append(others, s.replicas)
		}
	}
	if len(others) == 0 {
		return r.mend(steadies, counted)
	}
	return (len(steadies) == 0 || r.mend(steadies, steady)) && r.mend(others, counted)
}

func (r *round) mend(tables []*table, kind kind) (placed bool) {
	load := func() []int32 {
		if kind == steady {
			return r.replicas.heldIn(tables)
		}
		return r.replicas.load
	}
	m := r.newMender(&r.replicas, load())
	r.menders = append(r.menders, m)
	m.settleAll(tables)
	if len(m.left) > 0 {
		if !r.flow(m.left, kind) {
			return false
		}
		m.ladder = r.newLadder(&r.replicas.spare.ladder, load())
	}
	if slices.ContainsFunc(r.fleet.members, r.isOverfull) && kind != steady {
		return false
	}
	m.levelReplicas()
	r.unsure = r.unsure || m.unsure || len(m.left) > 0 || kind == steady && m.refusals
	return true
}

// flow places the tables that a mender has left. It reports false if one could do with room that the others have.
func (r *round) flow(tables []*table, kind kind) (placed bool) {
	sets := make([]*Set, len(tables))
	for i, t := range tables {
		sets[i] = t.set
	}
	for _, c := range slices.Backward(r.classify(sets)) {
		if c.kind == counted {
			c.kind = kind
		}
		f := r.replicas.begin(c.tables, c.kind, func(w Worker, held int32) int32 { return r.room(w, c.size, held) })
		if r.flows = append(r.flows, f); !f.place(len(c.tables) > 1) || slices.ContainsFunc(f.tables, f.wantsRoom) {
			return false
		}
	}
	return true
}

// wantsRoom reports whether a table that has been placed lacks a replica, a pin or some spread, and a worker of its is full.
func (f *flow) wantsRoom(t *flowTable) bool {
	var seats int32
	for _, a := range t.wants {
		seats += a.partitions * min(a.want, int32(t.shares.workers))
	}
	wants := t.filled < seats || slices.ContainsFunc(t.shares.quotas, func(q quota) bool { return q.price.rule > 0 && !t.shares.starved })
	for _, some := range [...]selection{t.pending, t.touched} {
		for p := range some.each(t.len()) {
			if biases := t.set.biases[p]; len(biases) > 0 && biases[0].kind == pinned {
				wants = wants || !t.holds(p, biases[0].worker) && t.mayEnter(p, biases[0].worker)
			} else {
				wants = wants || !t.inDemand(p)
			}
		}
	}
	return wants && slices.ContainsFunc(t.shares.members, func(w Worker) bool {
		return f.replicas.load[w] >= f.fleet.workers[w].most || t.size.fits(w, 0) == 0
	})
}

func (r *round) finish() (changed bool) {
	for _, f := range r.flows {
		changed = f.finish() || changed
	}
	for _, m := range r.menders {
		changed = m.finish() || changed
	}
	return changed
}

func (r *round) undo() {
	for _, f := range r.flows {
		f.undo()
	}
	for _, m := range r.menders {
		m.undo()
	}
}

func (b *Balancer) isOverfull(w Worker) bool {
	return b.replicas.load[w] > b.fleet.workers[w].most || slices.ContainsFunc(b.fleet.stocked, func(s *stock) bool { return s.free(w) < 0 })
}

// settleAll brings each table within its shares. Those that have least choice go first.
func (m *mender) settleAll(tables []*table) {
	var due []*table
	for _, t := range tables {
		if m.take(t) {
			due = append(due, t)
		}
	}
	for _, w := range m.fleet.members {
		for m.isOverfull(w) {
			t := m.shed(w)
			if t == nil {
				break
			} else if !slices.Contains(due, t) {
				due = append(due, t)
			}
		}
	}
	slices.SortStableFunc(due, func(x, y *table) int {
		return cmp.Or(cmp.Compare(count(x.shares.thin), count(y.shares.thin)), cmp.Compare(x.view.weight, y.view.weight), cmp.Compare(y.wanted(), x.wanted()))
	})
	for _, t := range due {
		if !m.settle(t) {
			m.giveUp(t)
		}
	}
}

// shed empties a seat on a worker that holds too much, and returns its table. It prefers one that the cell can spare.
func (m *mender) shed(w Worker) (chosen *table) {
	for _, t := range m.smallestFirst(w) {
		if (t.size.overdraws(w) || m.replicas.load[w] > m.fleet.workers[w].most) && (chosen == nil || m.can(t, w, giveOne) && !m.can(chosen, w, giveOne)) {
			chosen = t
		}
	}
	if chosen != nil {
		p := chosen.partitionOf(chosen.ring(w).seat)
		m.move(chosen, p, w, Nobody)
		chosen.open.add(p)
	}
	return chosen
}

// smallestFirst lists the mender's tables in which a worker has seats.
func (m *mender) smallestFirst(w Worker) []*table {
	m.listed = m.listed[:0]
	for t := range m.replicas.tablesOn(w) {
		if t.mender == m {
			m.listed = append(m.listed, t)
		}
	}
	slices.SortStableFunc(m.listed, func(x, y *table) int { return cmp.Compare(x.view.bulk, y.view.bulk) })
	return m.listed
}

// settle makes only direct moves. A worker that has no room stays short.
func (m *mender) settle(t *table) (settled bool) {
	open := t.open.drain()
	if t.isBlank() && !t.moved {
		return m.fillBlank(t)
	}
	for p := range open.each(t.len()) {
		if m.trim(t, p); len(t.holders(p)) > int(t.want[p]) {
			t.touched.add(p) // a holder may need a lower number
			m.noteChange(t)
		}
	}
	m.findShort(t)
	for p := range open.each(t.len()) {
		for t.missing(p) > 0 {
			to := m.taker(t, p, Nobody, noToll)
			if to == Nobody {
				return false
			}
			m.move(t, p, Nobody, to)
		}
	}
	for _, w := range m.over(t) {
		// Cells that are short come first, so that no move is made twice.
		m.relieve(t, w, func(p int32) Worker { return m.shortTaker(t, p, w) })
		if m.relieve(t, w, func(p int32) Worker { return m.taker(t, p, w, noToll) }); m.isOver(t, w) {
			return false
		}
	}
	for _, w := range t.short {
		for m.isShort(t, w) && m.hasRoom(t, w) {
			from, p := m.giver(t, w)
			if from == Nobody {
				return false
			}
			m.move(t, p, from, w)
		}
	}
	t.short = nil
	return true
}

func (m *mender) relieve(t *table, w Worker, taker func(p int32) Worker) {
	for seat := range t.seatsOf(w) {
		if !m.isOver(t, w) {
			return
		}
		p := t.partitionOf(seat)
		if to := taker(p); to != Nobody {
			m.move(t, p, w, to)
		}
	}
}

// trim empties the seats that keep a partition from its demand, those that can best be spared first.
func (m *mender) trim(t *table, p int32) {
	for t.want[p] > 0 {
		d, chosen, best := t.shares.demandOf(int32(t.want[p])), Nobody, endless
		tooMany := t.missing(p) < m.lacking(t, p, d)
		for _, w := range t.holders(p) {
			if w == Nobody {
				continue
			}
			zone := m.zoneOf(t, w)
			held, seats := m.inZone(t, p, zone), d.zones[zone]
			if held <= seats.most && (!tooMany || held <= seats.least) {
				continue
			}
			merit := cost{rule: int64(count(held <= seats.most)), cell: int64(m.span(t, w).least - t.cells.get(w).count), total: m.toll(w, giveOne)}
			if !best.less(merit) {
				chosen, best = w, merit
			}
		}
		if chosen == Nobody {
			return
		}
		m.move(t, p, chosen, Nobody)
	}
}

// fillBlank gives each worker the least of its share, rounds up on the emptiest, and lays that out at once.
func (m *mender) fillBlank(t *table) (filled bool) {
	v, rows := t.view, t.len()
	zones := t.shares.demands[0].zones
	totals, seats, spare := make([]int32, len(zones)), m.zeroedSeats(), t.wanted()
	var workers []Worker
	defer func() {
		for _, w := range workers {
			seats[w] = 0
		}
	}()
	add := func(w Worker, zone, n int32) {
		if seats[w] == 0 && n > 0 {
			workers = append(workers, w)
		}
		seats[w] += n
		totals[zone] += n
	}
	for _, i := range v.cohorts {
		if least := t.shares.spans[v.binOf[i]].least; least > 0 {
			for _, w := range m.ladder.cohorts[i].members {
				add(w, v.zoneOf[i], max(0, min(least, m.room(w, t.size, 0))))
			}
		}
	}
	for z, total := range totals {
		if spare -= max(total, zones[z].least*rows); total > zones[z].most*rows || spare < 0 {
			return false
		}
	}
	isOpen := func(zone int32) bool {
		return totals[zone] < zones[zone].least*rows || spare > 0 && totals[zone] < zones[zone].most*rows
	}
	for w, zone := range m.roundings(t, isOpen) {
		if m.room(w, t.size, 0) > seats[w] {
			spare -= count(totals[zone] >= zones[zone].least*rows)
			add(w, zone, 1)
		}
	}
	lots, placed := make([][]lot, len(zones)), int32(0)
	for _, w := range workers {
		zone := m.zoneOf(t, w)
		lots[zone], placed = append(lots[zone], lot{w, seats[w]}), placed+seats[w]
	}
	if placed < t.wanted() {
		return false
	}
	t.layOut(lots, (*table).scatter)
	for seat, w := range t.holder {
		t.holder[seat] = Nobody
		m.reseat(t, int32(seat), w)
	}
	t.touched.all = true
	return true
}

// roundings yields the workers of open zones whose shares of a blank table can be rounded up, the cheapest first.
func (m *mender) roundings(t *table, isOpen func(zone int32) bool) func(yield func(w Worker, zone int32) bool) {
	type queue struct {
		members []Worker
		step    int64
		least   int32
		zone    int32
	}
	var queues []queue
	for _, i := range t.view.cohorts {
		if s, c := t.shares.spans[t.view.binOf[i]], &m.ladder.cohorts[i]; s.least < s.most {
			queues = append(queues, queue{c.members, c.step, s.least, t.view.zoneOf[i]})
		}
	}
	toll := func(q *queue) int64 { return (2*int64(m.load[q.members[0]]+q.least) + 1) * q.step }
	return func(yield func(Worker, int32) bool) {
		for len(queues) > 0 {
			lowest := int64(noToll)
			for i := range queues {
				lowest = min(lowest, toll(&queues[i]))
			}
			for i := range queues {
				if q := &queues[i]; toll(q) == lowest && isOpen(q.zone) {
					if !yield(q.members[0], q.zone) {
						return
					}
					q.members = q.members[1:]
				}
			}
			queues = slices.DeleteFunc(queues, func(q queue) bool { return len(q.members) == 0 || !isOpen(q.zone) })
		}
	}
}

func (m *mender) zeroedSeats() []int32 {
	m.seats = extend(m.seats, m.fleet.ids())
	return m.seats
}
