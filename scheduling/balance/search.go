package balance

import "math"

// A search routes surpluses by the Hungarian method. Every node has a price, such that no arc costs
// less than the rise in price along it. A path of tight arcs, which cost exactly that, is therefore
// a cheapest one. Where there is none, the prices of all that was reached drop until there is.
type search struct {
	*flow
	workerLabels []label
	hubLabel     label
	denseTables  []*flowTable
	sparseTables [][]*flowTable // by worker

	// One walk from a surplus.
	walks     uint32
	queue     []visit
	reached   []node
	unoffered map[priceClass][]Worker
}

type priceClass struct {
	table int32
	price int64
}

// price starts at 0 for partitions and givers and at one move for the rest. That makes the direct
// moves, which are made before any search, tight.
func (s *search) price(n node) int64 {
	giver := true
	switch n.kind() {
	case isCell:
		t := s.tables[n.table()]
		_, giver = s.quota(t, n.worker(), t.cells.get(n.worker()))
	case isWorker:
		giver = s.giver[n.worker()]
	case isHub:
		giver = s.hubGiver
	case isPartition:
	}
	return moveCost*int64(count(!giver)) - s.peek(n).discount
}

// drain sends a node's whole surplus to shortfalls.
func (s *search) drain(source node) {
	for s.excess(source) > 0 {
		if s.walks == 0 {
			s.workerLabels = make([]label, s.fleet.ids())
			s.indexTables()
		}
		if !s.walk(source) {
			s.reprice()
			continue
		}
		var path []node
		for n := s.reached[len(s.reached)-1]; n != source; n = s.label(n).parent {
			path = append(path, n)
		}
		// From the source on, so that each partition gives up a seat before it fills one.
		for from, i := source, len(path)-1; i >= 0; from, i = path[i], i-1 {
			s.push(from, path[i])
		}
	}
}

// walk follows tight arcs, breadth first. If it finds a shortfall, that is the last node reached.
// Cells take turns, so that a large one which leads nowhere is not searched to its end every time.
func (s *search) walk(source node) (found bool) {
	s.walks++
	s.reached, s.queue, s.unoffered = s.reached[:0], s.queue[:0], map[priceClass][]Worker{}
	found = s.reach(source, source)
	for i := 0; i < len(s.queue) && !found; i++ {
		v := s.queue[i]
		if found = s.expand(&v); v.seats.left > 0 {
			s.queue = append(s.queue, v)
		}
	}
	return found
}

func (s *search) expand(v *visit) (found bool) {
	from, price := v.node, s.price(v.node)
	s.arcs(v, func(to node, cost int64) bool {
		found = !s.seen(to) && cost+price == s.price(to) && s.reach(from, to)
		return !found
	})
	return found
}

// reach adds a node to the walk. It looks through partitions and on toward the hub at once,
// so that a walk which ends soon need not list all of a large cell first.
func (s *search) reach(from, n node) (found bool) {
	label := s.label(n)
	label.walk, label.parent = s.walks, from
	s.reached = append(s.reached, n)
	switch {
	case s.excess(n) < 0:
		return true
	case n.kind() == isPartition:
		return s.expand(&visit{node: n})
	}
	s.queue = append(s.queue, s.visit(n))
	to, cost, ok := s.onward(n)
	return ok && !s.seen(to) && cost+s.price(n) == s.price(to) && s.reach(n, to)
}

func (s *search) seen(n node) bool { return s.peek(n).walk == s.walks }

// reprice lowers the prices of all that a failed walk reached, until an arc that leaves it is tight.
func (s *search) reprice() {
	clear(s.unoffered)
	var price int64
	least := int64(math.MaxInt64)
	consider := func(to node, cost int64) bool {
		if !s.seen(to) {
			least = min(least, cost+price-s.price(to))
		}
		return least > moveCost
	}
	for _, from := range s.reached {
		price = s.price(from)
		v := s.visit(from)
		for s.arcs(&v, consider); v.seats.left > 0 && least > moveCost; {
			s.arcs(&v, consider)
		}
		if to, cost, ok := s.onward(from); ok {
			consider(to, cost)
		}
		if least <= moveCost {
			break // no slack is smaller
		}
	}
	if least <= 0 || least == math.MaxInt64 {
		panic("balance: a surplus has no cheapest way out")
	}
	for _, n := range s.reached {
		s.label(n).discount += least
	}
}
