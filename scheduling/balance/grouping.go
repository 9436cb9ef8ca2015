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
}

func (f *flow) group(z *zoning) *grouping {
	if g := f.groupings[z]; g != nil {
		return g
	}
	g := &grouping{zoning: z, binOf: make([]int32, f.fleet.ids()), cursors: make([]int, len(z.zones)), firstZone: f.zones}
	f.groupings[z], f.groups, f.zones = g, append(f.groups, g), f.zones+int32(len(z.zones))
	numbers := map[binKey]int32{}
	for _, members := range z.zones {
		clear(numbers)
		first, number := int32(len(g.bins)), int32(-1)
		for _, w := range members {
			m := &f.fleet.workers[w]
			key := binKey{m.weight, f.step(w), f.room[w], Nobody}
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
