package balance

import (
	"iter"
	"slices"
)

// adoptOrphans gives a first replica to partitions that have none, where dropping other classes' standbys
// makes room. Within a class, the flow has seen to that. It reports whether it placed any.
func (k *packing) adoptOrphans() (adopted bool) {
	for _, c := range k.classes {
		for _, t := range c.tables {
			workers := t.set.layout.whole.members
			for _, p := range t.vacant.items {
				if t.want[p] == 0 || t.held(p) > 0 {
					continue
				}
				for len(workers) > 0 && !k.makeRoom(workers[0], c) {
					workers = workers[1:]
				}
				if len(workers) > 0 {
					t.install(t.seatOf(p, Nobody), workers[0])
					t.set.changed.add(p)
					k.checkpoint.targets, adopted = append(k.checkpoint.targets, workers[0]), true
				}
			}
		}
	}
	return adopted
}

type standby struct {
	set       *Set
	partition int32
}

// makeRoom drops standbys from a worker until a replica of a class fits, unless that would not be enough.
func (k *packing) makeRoom(w Worker, c *class) bool {
	m := &k.fleet.workers[w]
	if m.closed {
		return false
	}
	var dropped []standby
	tooMany := func() bool { return k.replicas.load[w]-int32(len(dropped)) >= m.most }
	for _, other := range slices.Backward(k.classes) {
		for s := range other.standbysOn(w) {
			if other == c || !tooMany() && !other.size.isInTheWay(w, c.size) {
				break
			}
			dropped = append(dropped, s)
			other.size.charge(w, -1)
		}
	}
	enough := c.size.fits(w, 0) > 0 && !tooMany()
	for _, s := range dropped {
		if s.set.layout.size.charge(w, +1); enough {
			s.set.vacate(s.partition, w)
		}
	}
	return enough
}

// isInTheWay reports whether one size takes a resource of which a worker has too little left for another.
func (s size) isInTheWay(w Worker, wanting size) bool {
	return slices.ContainsFunc(wanting, func(n need) bool {
		return n.free(w) < n.amount && slices.ContainsFunc(s, func(taken need) bool { return taken.stock == n.stock })
	})
}

// standbysOn yields the seats on a worker whose partitions have another.
func (c *class) standbysOn(w Worker) iter.Seq[standby] {
	return func(yield func(standby) bool) {
		for _, t := range c.tables {
			for seat := range t.seatsOf(w) {
				if p := t.partitionOf(seat); t.held(p) > 1 && !yield(standby{t.set, p}) {
					return
				}
			}
		}
	}
}
