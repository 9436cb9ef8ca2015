package balance

import "slices"

// Small sets have empty cells on nearly every worker, and those of one shape ask the same there.
// So a search keeps, for each shape and zone, a price that no empty cell is below.
type floor struct {
	always ask // prices only rise
	known  bool
	now    ask // among the workers that a walk had not reached
	walk   uint32
}

// unreached is the workers in a zone that a walk had not reached when it last looked.
type unreached struct {
	walk    uint32
	workers []Worker
}

func (s *search) unreachedIn(g *grouping, zone int32) []Worker {
	g.unreached = extend(g.unreached, len(g.zones))
	u := &g.unreached[zone]
	if u.walk != s.walks {
		u.walk, u.workers = s.walks, append(u.workers[:0], g.zones[zone]...)
	}
	u.workers = slices.DeleteFunc(u.workers, func(w Worker) bool { return s.workerLabels[w].walk == s.walks })
	return u.workers
}

// strangers lists the workers in a zone that may be of use to a walk and ask no more than an offer, among others.
// All the rest ask at least the price that it returns.
func (s *search) strangers(t *flowTable, zone int32, offer cost) (workers []Worker, rest cost) {
	g := t.shares.grouping
	if t.cells.sparse == nil {
		return g.zones[zone], endless
	}
	workers = s.listed[:0]
	if rest = s.floorOf(t, zone, offer); !offer.less(rest) {
		workers, rest = append(workers, s.unreachedIn(g, zone)...), endless
	}
	for _, w := range s.enter(t).occupied {
		if g.of(w) == zone {
			workers = append(workers, w)
		}
	}
	s.listed = workers
	return workers, rest
}

// floorOf looks at the workers again only if the floor that it has is not above an offer, or was set by
// a worker that the walk has since reached.
func (s *search) floorOf(t *flowTable, zone int32, offer cost) cost {
	t.shares.floors = extend(t.shares.floors, len(t.shares.zones))
	f, entry := &t.shares.floors[zone], cost{move: t.set.moveCost}
	if f.walk != s.walks {
		if !f.known || !offer.less(f.always.price.plus(entry)) {
			f.known, f.always = true, s.lowest(t, t.shares.zones[zone])
		}
		f.walk, f.now = s.walks, f.always
	}
	if f.now.worker != Nobody && s.seen(workerNode(f.now.worker)) {
		f.now = s.lowest(t, s.unreachedIn(t.shares.grouping, zone))
	}
	return f.now.price.plus(entry)
}

func (s *search) lowest(t *flowTable, workers []Worker) ask {
	low := ask{Nobody, endless}
	for _, w := range workers {
		if curve := t.curve(w); curve.most > 0 && !s.fleet.workers[w].closed {
			if price := s.price(workerNode(w)).plus(cost{cell: curve.cost(1)}); price.less(low.price) {
				low = ask{w, price}
			}
		}
	}
	return low
}
