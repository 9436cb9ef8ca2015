package balance

import "slices"

type nodeKind uint8

const (
	isCell nodeKind = iota
	isWorker
	isHub
)

// A node packs its kind, its table and its worker into a word.
type node uint64

func newNode(kind nodeKind, table int32, w Worker) node {
	return node(kind)<<62 | node(table)<<32 | node(w)
}

func (n node) kind() nodeKind { return nodeKind(n >> 62) }
func (n node) table() int32   { return int32(n>>32) & (1<<30 - 1) }
func (n node) worker() Worker { return Worker(n) }

func cellNode(t *flowTable, w Worker) node { return newNode(isCell, t.index, w) }
func workerNode(w Worker) node             { return newNode(isWorker, 0, w) }

var hubNode = newNode(isHub, 0, 0)

// An arc is a way for one unit to leave a node. Between two cells, a partition moves.
// From a cell to the hub it gives up a seat, and the other way it fills one.
type arc struct {
	to   node
	via  passage
	cost cost
}

// A passage is the partition that moves along an arc.
type passage struct{ table, partition int32 }

var direct = passage{-1, -1}

// seatArc is the arc by which a partition takes a seat. An empty cell leads only on to its worker, and
// there may be millions of them, so the arc goes straight through.
func (s *search) seatArc(t *flowTable, p int32, w Worker, c cost) (a arc, ok bool) {
	via := passage{t.index, p}
	if !s.isEmpty(t, w) {
		return arc{cellNode(t, w), via, c}, true
	}
	curve := t.curve(w)
	return arc{workerNode(w), via, c.plus(cost{cell: curve.cost(1)})}, curve.most > 0
}

func (f *flow) isEmpty(t *flowTable, w Worker) bool {
	c := t.cells.get(w)
	return c.count == 0 && (c.solve != f.solve || c.surplus == 0)
}

// excess is a node's surplus, or its shortfall if negative.
func (f *flow) excess(n node) int64 {
	switch n.kind() {
	case isCell:
		return int64(f.surplus(f.tables[n.table()], n.worker()))
	case isWorker:
		return int64(f.accounts[n.worker()].inflow - f.accounts[n.worker()].outflow)
	default:
		return f.hub
	}
}

func (t *flowTable) curve(w Worker) *curve { return &t.shares.curves[t.shares.binOf[w]] }

// onward is the arc from a cell or a worker toward the hub.
func (f *flow) onward(n node) (a arc, ok bool) {
	switch w := n.worker(); n.kind() {
	case isCell:
		t := f.tables[n.table()]
		c, next := t.curve(w), f.passed(t, w)+1
		return arc{workerNode(w), direct, cost{cell: c.cost(next)}}, next <= c.most
	case isWorker:
		next := f.accounts[w].outflow + 1
		return arc{hubNode, direct, f.totalCost(w, next)}, next <= f.room[w]
	default:
		return arc{}, false
	}
}

// push sends one unit along an arc.
func (s *search) push(from, to node, via passage) {
	switch {
	case via != direct:
		s.pushSeat(s.tables[via.table], via.partition, from, to)
	case from.kind() == isCell:
		s.pass(s.tables[from.table()], from.worker(), +1)
	case to.kind() == isCell:
		s.pass(s.tables[to.table()], to.worker(), -1)
	case to == hubNode:
		s.passOn(from.worker(), +1)
	default:
		s.passOn(to.worker(), -1)
	}
}

func (s *search) pushSeat(t *flowTable, p int32, from, to node) {
	giver, taker := Nobody, Nobody
	if from != hubNode {
		giver = from.worker()
		t.resumeAt(giver, t.seatOf(p, giver))
	}
	if to != hubNode {
		taker = to.worker()
	}
	if to.kind() == isWorker {
		s.occupy(t, taker)
		s.pass(t, taker, +1)
	}
	s.move(t, p, giver, taker)
}

// occupy makes a node of an empty cell, at the price that it had by way of its worker.
func (s *search) occupy(t *flowTable, w Worker) {
	price := s.price(workerNode(w)).plus(cost{cell: t.curve(w).cost(1)})
	s.label(cellNode(t, w)).raise = price.minus(s.cellPrice(t, w))
	if t.cells.sparse != nil && !slices.Contains(t.labels.occupied, w) {
		t.labels.occupied = append(t.labels.occupied, w)
	}
	if t.thin && !slices.Contains(s.thinTables[w], t) {
		s.thinTables[w] = append(s.thinTables[w], t)
	}
}

// indexTables lets the search go from a worker to its cells.
func (s *search) indexTables() {
	s.thinTables = make([][]*flowTable, s.fleet.ids())
	for _, t := range s.tables {
		if t.thin = t.cells.sparse != nil || int(t.wanted()) < len(s.workers); !t.thin {
			s.thickTables = append(s.thickTables, t)
			continue
		}
		for _, w := range t.occupied() {
			if !s.isEmpty(t, w) {
				s.thinTables[w] = append(s.thinTables[w], t)
			}
		}
	}
}

// A follower is shown the arcs that leave a node. Each method reports whether to go on.
type follower interface {
	follow(arc) bool
	// followStrangers stands for the arcs by which a partition could go from a worker, or from Nobody, to any
	// stranger. They are too many to list. Each costs the stranger's entry and spread, less what is saved.
	followStrangers(t *flowTable, p int32, from Worker, saved cost) bool
}

// A visit is a node whose arcs are still to be followed: a cell's seats from a cursor on, or a worker's last few tables.
type visit struct {
	node
	seats cursor
}

func (s *search) visit(n node) visit {
	switch w := n.worker(); n.kind() {
	case isCell:
		return visit{n, s.tables[n.table()].ring(w)}
	case isWorker:
		return visit{n, cursor{left: int32(len(s.thickTables) + len(s.thinTables[w]))}}
	default:
		return visit{node: n}
	}
}

const (
	seatsPerTurn  = 32
	tablesPerTurn = 8
)

// arcs shows where one more unit can go from a node, except onward, and reports whether to go on.
// For a cell or worker it stops after a few, and leaves the rest in the visit.
func (s *search) arcs(v *visit, to follower) bool {
	switch w := v.worker(); v.kind() {
	case isCell:
		t := s.tables[v.table()]
		for range min(v.seats.left, seatsPerTurn) {
			if !s.partitionArcs(t, t.partitionOf(t.advance(&v.seats)), w, to) {
				return false
			}
		}
		return true
	case isWorker:
		return s.workerArcs(w, &v.seats.left, to)
	default:
		return s.hubArcs(to)
	}
}

func (s *search) partitionArcs(t *flowTable, p int32, from Worker, to follower) bool {
	var saved cost
	if from == Nobody {
		saved = t.vacancy(p, t.held(p))
	} else {
		saved = t.holdCost(p, from, from)
		if a, ok := t.dropArc(p, from); ok && !to.follow(a) {
			return false
		}
	}
	return t.known(p, func(w Worker) bool {
		if s.seen(cellNode(t, w)) {
			return true
		}
		a, ok := s.seatArc(t, p, w, t.holdCost(p, w, from).minus(saved))
		return !ok || to.follow(a)
	}) && (t.among != nil || to.followStrangers(t, p, from, saved))
}

// dropArc is the arc by which a partition gives up a seat. None does without a primary.
func (t *flowTable) dropArc(p int32, w Worker) (a arc, ok bool) {
	if t.among != nil {
		return a, false
	}
	return arc{hubNode, passage{t.index, p}, t.vacancy(p, t.held(p)-1).minus(t.holdCost(p, w, w))}, true
}

func (s *search) workerArcs(w Worker, left *int32, to follower) bool {
	thick, thin := s.thickTables, s.thinTables[w]
	for range min(*left, tablesPerTurn) {
		*left--
		// Walks start at different tables, since those that earlier ones used are spent.
		var t *flowTable
		if at := (int(*left) + int(s.walks)) % (len(thick) + len(thin)); at < len(thick) {
			t = thick[at]
		} else {
			t = thin[at-len(thick)]
		}
		if last := s.passed(t, w); last > 0 && last > t.curve(w).least && !to.follow(arc{cellNode(t, w), direct, cost{cell: -t.curve(w).cost(last)}}) {
			return false
		}
	}
	return true
}

func (s *search) hubArcs(to follower) bool {
	for range s.workers {
		s.hubCursor = (s.hubCursor + 1) % len(s.workers)
		w := s.workers[s.hubCursor]
		if last := s.accounts[w].outflow; last > 0 && !to.follow(arc{workerNode(w), direct, cost{}.minus(s.totalCost(w, last))}) {
			return false
		}
	}
	for _, t := range s.tables {
		for range t.vacant.items {
			t.vacantCursor = (t.vacantCursor + 1) % len(t.vacant.items)
			if p := t.vacant.items[t.vacantCursor]; t.missing(p) > 0 && !s.partitionArcs(t, p, Nobody, to) {
				return false
			}
		}
	}
	return true
}
