package balance

import "slices"

// Each cost outweighs any sum of those before it along one path.
const (
	moveCost         = 1
	unevenCellCost   = 1 << 20
	unevenWorkerCost = 1 << 38
)

type nodeKind uint8

const (
	isPartition nodeKind = iota
	isCell
	isWorker
	isHub
)

// A node packs its kind, its table and its partition or worker into a word.
type node uint64

func newNode(kind nodeKind, table, index int32) node {
	return node(kind)<<62 | node(table)<<32 | node(index)
}

func (n node) kind() nodeKind   { return nodeKind(n >> 62) }
func (n node) table() int32     { return int32(n>>32) & (1<<30 - 1) }
func (n node) partition() int32 { return int32(n) }
func (n node) worker() Worker   { return Worker(n) }

func partitionNode(t *flowTable, p int32) node { return newNode(isPartition, t.index, p) }
func cellNode(t *flowTable, w Worker) node     { return newNode(isCell, t.index, int32(w)) }
func workerNode(w Worker) node                 { return newNode(isWorker, 0, int32(w)) }

var hubNode = newNode(isHub, 0, 0)

// excess is a node's surplus, or its shortfall if negative.
func (f *flow) excess(n node) int32 {
	switch n.kind() {
	case isPartition:
		return f.tables[n.table()].missing(n.partition())
	case isCell:
		return f.surplus(f.tables[n.table()], n.worker())
	case isWorker:
		return f.inflow[n.worker()] - f.outflow[n.worker()]
	default:
		return f.hub
	}
}

// onward is the arc from a cell or a worker toward the hub.
func (f *flow) onward(n node) (to node, cost int64, ok bool) {
	switch w := n.worker(); n.kind() {
	case isCell:
		return workerNode(w), unevenCellCost * int64(f.extra(f.tables[n.table()], w)), true
	case isWorker:
		return hubNode, unevenWorkerCost * int64(f.outflow[w]-f.share), true
	default:
		return 0, 0, false
	}
}

// push sends one unit along an arc.
func (s *search) push(from, to node) {
	switch {
	case from.kind() == isPartition:
		s.seat(s.tableWith(to), from.partition(), to.worker())
	case to.kind() == isPartition:
		t := s.tableWith(from)
		t.resumeAt(from.worker(), t.seatOf(to.partition(), from.worker()))
		s.unseat(t, to.partition(), from.worker())
	case from.kind() == isCell:
		s.addExtra(s.tableWith(from), from.worker(), +1)
	case to.kind() == isCell:
		s.addExtra(s.tableWith(to), to.worker(), -1)
	case to.kind() == isHub:
		s.addOutflow(from.worker(), +1)
	default:
		s.addOutflow(to.worker(), -1)
	}
}

// tableWith returns the table of a cell that is about to change, and may be new to its worker.
func (s *search) tableWith(cell node) *flowTable {
	t, w := s.tables[cell.table()], cell.worker()
	if t.cells.sparse != nil && !slices.Contains(s.sparseTables[w], t) {
		s.sparseTables[w] = append(s.sparseTables[w], t)
	}
	return t
}

// indexTables lets the search go from a worker to its cells.
func (s *search) indexTables() {
	s.sparseTables = make([][]*flowTable, s.fleet.ids())
	for _, t := range s.tables {
		if t.cells.sparse == nil {
			s.denseTables = append(s.denseTables, t)
		}
		for w := range t.cells.sparse {
			if s.extra(t, w) > 0 {
				s.sparseTables[w] = append(s.sparseTables[w], t)
			}
		}
	}
}

// A visit is a node whose arcs are to be followed. Of a cell's, it is those from a cursor on.
type visit struct {
	node
	seats cursor
}

func (s *search) visit(n node) visit {
	if n.kind() != isCell {
		return visit{node: n}
	}
	t := s.tables[n.table()]
	c := t.cells.get(n.worker())
	if t.among != nil && t.among.widest == 1 || t.pinned && (c.solve != s.solves || !c.gained) {
		return visit{node: n} // none of its primaries can go anywhere else
	}
	return visit{n, t.ring(n.worker())}
}

// arcs yields where one more unit can go from a node, and at what cost, except onward.
// For a cell it stops after a few seats, and leaves the rest in the visit.
func (s *search) arcs(v *visit, yield func(to node, cost int64) bool) {
	switch n := v.node; n.kind() {
	case isPartition:
		s.partitionArcs(n, yield)
	case isCell:
		s.tables[n.table()].cellArcs(n.worker(), &v.seats, yield)
	case isWorker:
		s.workerArcs(n.worker(), yield)
	default:
		for _, w := range s.fleet.members {
			if !yield(workerNode(w), -unevenWorkerCost*int64(s.outflow[w]-1-s.share)) {
				return
			}
		}
	}
}

func (t *table) seatCost(p int32, w Worker) int64 {
	if slices.Contains(t.origins(p), w) {
		return 0
	}
	return moveCost
}

func (s *search) partitionArcs(n node, yield func(node, int64) bool) {
	t, p := s.tables[n.table()], n.partition()
	known := t.origins(p)
	if t.among != nil {
		known = t.among.holders(p)
	}
	for _, w := range known {
		if w != Nobody && !t.holds(p, w) && !yield(cellNode(t, w), t.seatCost(p, w)) {
			return
		}
	}
	if t.among != nil {
		return
	}

	// A partition can go to any other worker too, which is too many arcs to walk for each. But they
	// are all alike for partitions of one price, so a walk offers each worker to just one of those.
	class := priceClass{t.index, s.price(n)}
	candidates, started := s.unoffered[class]
	if !started {
		candidates = s.fleet.members
	}
	var left []Worker
	for _, w := range candidates {
		if t.holds(p, w) || slices.Contains(known, w) {
			left = append(left, w)
		} else if !yield(cellNode(t, w), moveCost) {
			return
		}
	}
	s.unoffered[class] = left
}

const seatsPerTurn = 32

func (t *flowTable) cellArcs(w Worker, seats *cursor, yield func(node, int64) bool) {
	for range min(seats.left, seatsPerTurn) {
		seat := t.advance(seats)
		p := t.partition[seat]
		cost := t.seatCost(p, w)
		if (cost > 0 || !t.pinned) && !yield(partitionNode(t, p), -cost) {
			return
		}
	}
}

func (s *search) workerArcs(w Worker, yield func(node, int64) bool) {
	for _, tables := range [][]*flowTable{s.denseTables, s.sparseTables[w]} {
		for _, t := range tables {
			extra := s.extra(t, w)
			if t.base+extra > 0 && !yield(cellNode(t, w), -unevenCellCost*int64(extra-1)) {
				return
			}
		}
	}
}
