package balance

// A grouping is a zoning as one flow sees it: in each zone, the workers that are alike share a bin.
type grouping struct {
	*zoning
	bins      []bin
	zoneBins  []span  // by zone: its first bin, and the one after its last
	binOf     []int32 // by worker
	hasClosed bool
	firstZone int32 // among the zones of all the flow's groupings

	takers    []deck      // by zone: the workers that could take one more
	cursors   []int       // by zone: where to go on looking for any worker
	unreached []unreached // by zone
	turn      int         // the zone to look at first
}

type bin struct {
	binKey
	workers int32
	owed    span // the sum over the flow's tables of each worker's span
}

type binKey struct {
	weight, step int64
	room         int32
	closed       Worker // such a worker has a bin to itself
	pins         int32
}

// group makes a grouping of its own for a table that has pins.
func (f *flow) group(z *zoning, pins map[Worker]int32) *grouping {
	if g := f.groupings[z]; g != nil && pins == nil {
		return g
	}
	g := &grouping{zoning: z, binOf: make([]int32, f.fleet.ids()), cursors: make([]int, len(z.zones)), firstZone: f.zones}
	if f.groups, f.zones = append(f.groups, g), f.zones+int32(len(z.zones)); pins == nil {
		f.groupings[z] = g
	}
	numbers := map[binKey]int32{}
	for _, members := range z.zones {
		clear(numbers)
		first, number := int32(len(g.bins)), int32(-1)
		for _, w := range members {
			m := &f.fleet.workers[w]
			key := binKey{m.weight, f.step(w), f.room[w], Nobody, pins[w]}
			if m.closed && f.layer == f.replicas {
				key.closed, g.hasClosed = w, true
			}
			if number < 0 || g.bins[number].binKey != key {
				var seen bool
				if number, seen = numbers[key]; !seen {
					number, numbers[key] = int32(len(g.bins)), int32(len(g.bins))
					g.bins = append(g.bins, bin{binKey: key})
				}
			}
			g.binOf[w] = number
			g.bins[number].workers++
		}
		g.zoneBins = append(g.zoneBins, span{first, int32(len(g.bins))})
	}
	return g
}

// surePins counts, for each worker, the pins of a large table that nothing can keep from being obeyed.
func (f *flow) surePins(t *table) (pins map[Worker]int32) {
	if t.cells.sparse != nil {
		return nil
	}
	for p, biases := range t.set.biases {
		w := biases[0].worker
		if biases[0].kind != pinned || t.want[p] == 0 || !t.mayEnter(p, w) || t.among == nil && f.room[w] < ampleRoom {
			continue
		}
		if pins == nil {
			pins = map[Worker]int32{}
		}
		pins[w]++
	}
	return pins
}
