package balance

import "slices"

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
					adopted = true
				}
			}
		}
	}
	return adopted
}

// makeRoom drops standbys from a worker until a replica of a class fits, unless that would not be enough.
func (k *packing) makeRoom(w Worker, c *class) bool {
	type standby struct {
		set       *Set
		partition int32
	}
	m := &k.fleet.workers[w]
	if m.closed {
		return false
	}
	var dropped []standby
	helps := func(other *class) bool {
		for name, amount := range c.size {
			if other.size[name] > 0 && m.capacity[name]-k.used[w][name] < amount {
				return true
			}
		}
		return k.replicas.load[w]-int32(len(dropped)) >= m.most
	}
	for _, other := range slices.Backward(k.classes) {
		for i := 0; i < len(other.tables) && other != c && helps(other); i++ {
			t := other.tables[i]
			for seat := range t.seatsOf(w) {
				if p := t.partitionOf(seat); t.held(p) > 1 {
					dropped = append(dropped, standby{t.set, p})
					if k.use(w, other.size, -1); !helps(other) {
						break
					}
				}
			}
		}
	}
	enough := fits(c.size, m.capacity, k.used[w]) > 0 && k.replicas.load[w]-int32(len(dropped)) < m.most
	for _, s := range dropped {
		if enough {
			s.set.vacate(s.partition, w)
		} else {
			k.use(w, s.set.layout.Resources, +1)
		}
	}
	return enough
}
