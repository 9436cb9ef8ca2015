package balance

import "math"

// A search routes surpluses by the Hungarian method. No arc costs less than the fall in price along it,
// so a path of tight arcs, which cost exactly that, is a cheapest one. Where there is none, the prices
// of all that was reached rise until there is.
type search struct {
	*flow
	workerLabels []label
	hubLabel     label
	hubCursor    int
	thickTables  []*flowTable
	thinTables   [][]*flowTable // by worker
	stepsLeft    int64
	grain        cost // no slack is smaller

	// One walk from a surplus.
	walks   uint32
	queue   []visit
	reached []node
	listed  []Worker
	from    node // whose arcs are being followed
	budget  cost // its price
}

// route sends every surplus that is left to a shortfall. If it may give up, it does so after about
// a second's work on a large fleet, and reports false.
func (f *flow) route(mayGiveUp bool) (done bool) {
	s := search{flow: f, stepsLeft: math.MaxInt64}
	if mayGiveUp {
		s.stepsLeft = searchSteps
		for _, t := range f.tables {
			s.stepsLeft += searchStepsPerSeat * int64(t.wanted())
		}
	}
	for _, t := range f.tables {
		for _, w := range t.over {
			s.drain(cellNode(t, w))
		}
	}
	for _, w := range f.workers {
		s.drain(workerNode(w))
	}
	s.drain(hubNode)
	return s.stepsLeft > 0
}

const (
	searchSteps        = 10_000_000
	searchStepsPerSeat = 16
)

func (s *search) prepare() {
	s.workerLabels, s.grain = make([]label, s.fleet.ids()), cost{move: moveCost}
	s.indexTables()
	for _, t := range s.tables {
		if t.among == nil && (t.set.moveCost != moveCost || len(t.set.hinted) > 0) {
			s.grain.move = 1
		}
	}
}

func (s *search) price(n node) cost {
	switch raise := s.peek(n).raise; n.kind() {
	case isCell:
		return raise.plus(s.cellPrice(s.tables[n.table()], n.worker()))
	case isWorker:
		return raise.plus(s.workerPrice(n.worker()))
	default:
		return raise
	}
}

// drain sends a node's whole surplus to shortfalls.
func (s *search) drain(source node) {
	var path []node
	for s.excess(source) > 0 && s.stepsLeft > 0 {
		if s.walks == 0 {
			s.prepare()
		}
		if !s.walk(source) {
			s.reprice()
			continue
		}
		path = path[:0]
		for n := s.reached[len(s.reached)-1]; n != source; n = s.peek(n).parent {
			path = append(path, n)
		}
		for from, i := source, len(path)-1; i >= 0; from, i = path[i], i-1 {
			s.push(from, path[i], s.peek(path[i]).via)
		}
	}
}

// walk follows tight arcs, breadth first. If it finds a shortfall, that is the last node reached.
// Cells take turns, so that a large one which leads nowhere is not searched to its end every time.
// A partition may move twice along the path: had the two moves clashed, there would be a shorter one.
func (s *search) walk(source node) (found bool) {
	s.walks++
	s.reached, s.queue = s.reached[:0], s.queue[:0]
	found = s.reach(source, source, direct)
	for i := 0; i < len(s.queue) && !found; i++ {
		v := s.queue[i]
		s.from, s.budget = v.node, s.price(v.node)
		if found = !s.arcs(&v, s); v.seats.left > 0 {
			s.queue = append(s.queue, v)
		}
	}
	return found
}

func (s *search) follow(a arc) bool {
	return s.seen(a.to) || a.cost.plus(s.price(a.to)) != s.budget || !s.reach(s.from, a.to, a.via)
}

// reach adds a node to the walk. It looks on toward the hub at once,
// so that a walk which ends soon need not list all of a large cell first.
func (s *search) reach(from, n node, via passage) (found bool) {
	label := s.label(n)
	label.walk, label.parent, label.via = s.walks, from, via
	s.reached = append(s.reached, n)
	if s.excess(n) < 0 {
		return true
	}
	v := s.visit(n)
	s.queue = append(s.queue, v)
	leadsOn := func(a arc, ok bool) bool {
		return ok && !s.seen(a.to) && a.cost.plus(s.price(a.to)) == s.price(n) && s.reach(n, a.to, a.via)
	}
	if n.kind() == isCell && v.seats.left > 0 && s.hub < 0 && s.layer == s.replicas {
		t := s.tables[n.table()]
		if leadsOn(t.dropArc(t.partitionOf(v.seats.seat), n.worker())) {
			return true
		}
	}
	return leadsOn(s.onward(n))
}

func (s *search) seen(n node) bool {
	s.stepsLeft--
	return s.peek(n).walk == s.walks
}

// A repricing looks for the least slack on any arc that leaves a failed walk.
type repricing struct {
	*search
	least cost
}

func (r *repricing) follow(a arc) bool {
	if !r.seen(a.to) {
		r.consider(a.cost.plus(r.price(a.to)).minus(r.budget))
	}
	return r.grain.less(r.least)
}

func (r *repricing) consider(slack cost) { r.least = r.least.min(slack) }

// reprice raises the prices of all that a failed walk reached, until an arc that leaves it is tight.
func (s *search) reprice() {
	r := repricing{s, endless}
	for i, more := 0, true; i < len(s.reached) && more; i++ {
		v := s.visit(s.reached[i])
		s.budget = s.price(v.node)
		if a, ok := s.onward(v.node); ok {
			more = r.follow(a)
		}
		for first := true; more && (first || v.seats.left > 0); first = false {
			more = s.arcs(&v, &r)
		}
	}
	if !(cost{}).less(r.least) || r.least == endless {
		panic("balance: a surplus has no cheapest way out")
	}
	for _, n := range s.reached {
		label := s.label(n)
		label.raise = label.raise.plus(r.least)
	}
}
