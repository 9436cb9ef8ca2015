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
					k.use(workers[0], c.size, +1)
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
			if other == c || !tooMany() && !k.isInTheWay(w, other, c) {
				break
			}
			dropped = append(dropped, s)
			k.use(w, other.size, -1)
		}
	}
	enough := fits(c.size, m.capacity, k.used[w]) > 0 && !tooMany()
	for _, s := range dropped {
		if enough {
			s.set.vacate(s.partition, w)
		} else {
			k.use(w, s.set.layout.Resources, +1)
		}
	}
	return enough
}

// isInTheWay reports whether one class uses a resource of which a worker has too little left for another.
func (k *packing) isInTheWay(w Worker, user, wanting *class) bool {
	for name, amount := range wanting.size {
		if user.size[name] > 0 && k.fleet.workers[w].capacity[name]-k.used[w][name] < amount {
			return true
		}
	}
	return false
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
