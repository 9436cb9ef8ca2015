package balance

import "math/bits"

// shares are what each worker would hold of a table if its partitions were all alike and had no history.
// They give the solve its first prices. Where they are wrong, the solve is slower, and as right.
type shares struct {
	*grouping
	curves curves // by bin
	spans  []span // by bin: what a worker can hold at its zone's price
	quotas []quota
	// starved means that there is not room for every replica, and so a seat is worth what a vacancy costs.
	starved bool
	placed  int64
	demands []demand // as the table's wants
	tables  int32
	// thin means that they stand for any table in which every share is below one.
	thin bool

	floors   []floor          // by zone
	cheapest cost             // the lowest of the zones' prices
	owed     []Worker         // those that must hold something, once known
	covers   map[*shares]bool // whether every choice that those would make is one of these
}

// A quota is one zone's part of some shares.
type quota struct {
	price       cost
	least, most int64
}

type sharesKey struct {
	grouping *grouping
	only     alike
	private  *table
}

func (f *flow) sharesOf(t *table) *shares {
	z := t.set.layout.zoned
	if t.among != nil {
		z = t.set.layout.whole
	}
	key := sharesKey{grouping: f.group(z, f.surePins(t))}
	if len(t.wants) > 1 || key.grouping.hasClosed && t.cells.sparse == nil {
		key.private = t
	} else if len(t.wants) == 1 {
		key.only = t.wants[0]
	}
	s := f.sharings[key]
	if s == nil {
		s = newShares(key, t.wants, f.fleet.scale)
		f.sharings[key], f.shares = s, append(f.shares, s)
	}
	s.tables++
	return s
}

func newShares(key sharesKey, wants []alike, scale int64) *shares {
	g := key.grouping
	s := &shares{grouping: g, curves: make(curves, len(g.bins)), spans: make([]span, len(g.bins)), quotas: make([]quota, len(g.sizes))}
	var partitions, seats int64
	for _, a := range wants {
		partitions += int64(a.partitions)
		seats += int64(a.partitions) * int64(min(int(a.want), g.workers))
	}
	for i, b := range g.bins {
		s.curves[i] = b.curve(seats, g.weight, scale)
		s.curves[i].most = min(b.room, int32(partitions))
		if b.closed != Nobody && key.private != nil {
			s.curves[i].most = min(s.curves[i].most, key.private.cells.get(b.closed).count)
		}
	}
	room := s.curves.room()
	if s.placed, s.starved = min(seats, room), room < seats; s.starved {
		s.priceVacancies(partitions)
	} else if seats > 0 {
		s.priceZones(partitions, wants)
	} else {
		s.priceNothing()
	}
	for z, bins := range g.zoneBins {
		for i, price := bins.least, s.quotas[z].price; i < bins.most; i++ {
			if c := &s.curves[i]; price.rule > 0 {
				s.spans[i] = span{c.most, c.most}
			} else {
				s.spans[i] = span{c.upTo(price.cell - 1), c.upTo(price.cell)}
			}
		}
	}
	for _, a := range wants {
		s.demands = append(s.demands, s.demand(a.want))
	}
	return s
}

func (b bin) curve(seats, allWeights, scale int64) curve {
	c := curve{workers: b.workers, least: b.pins, step: b.step}
	if share := seats * b.weight; share%allWeights != 0 && b.step > 0 {
		c.roundsUp = int32(share/allWeights) + 1
		high, low := bits.Mul64(uint64(2*seats), uint64(scale))
		even, _ := bits.Div64(high, low, uint64(allWeights))
		// The step may have been rounded, and each unit must still cost more than the last.
		c.even = min(max(int64(even), (2*int64(c.roundsUp)-3)*b.step+1, 0), (2*int64(c.roundsUp)+1)*b.step-1)
	}
	return c
}

func (s *shares) curvesOf(zone int) curves {
	return s.curves[s.zoneBins[zone].least:s.zoneBins[zone].most]
}

func (s *shares) priceNothing() {
	for z := range s.quotas {
		s.quotas[z].price.cell = -1
	}
}

// priceVacancies fills every worker, at the price at which partitions would as soon do without.
func (s *shares) priceVacancies(partitions int64) {
	for z := range s.quotas {
		room := s.curvesOf(z).room()
		q := quota{price: cost{rule: vacancyCost}, least: room, most: room}
		if s.placed < partitions {
			q.price.rule += orphanCost
		}
		if s.spreads {
			q.price.rule -= room / partitions
		}
		s.quotas[z] = q
	}
}

// boundByRounds gives every partition a first replica in each zone, then a second, and so on.
// It returns the last such round, for which there are not enough replicas.
func (s *shares) boundByRounds(rooms []int64, size int64) (round int64) {
	for ; ; round++ {
		var most int64
		for z, room := range rooms {
			s.quotas[z].least, s.quotas[z].most = min(room, round*size), min(room, (round+1)*size)
			most += s.quotas[z].most
		}
		if most >= s.placed {
			return round
		}
	}
}

// boundByWants adds up what each size of partition must and may have in each zone, and reports whether there is room for that.
func (s *shares) boundByWants(rooms []int64, wants []alike) bool {
	clear(s.quotas)
	bounds := make([]quota, len(rooms))
	for _, a := range wants {
		for z, seats := range s.demand(a.want).zones {
			bounds[z].least += int64(seats.least) * int64(a.partitions)
			bounds[z].most += int64(seats.most) * int64(a.partitions)
		}
	}
	var most int64
	for z, room := range rooms {
		if bounds[z].most = min(bounds[z].most, room); room < bounds[z].least {
			return false
		}
		most += bounds[z].most
	}
	copy(s.quotas, bounds)
	return most >= s.placed
}

// priceZones gives what spread leaves free to the emptiest workers.
func (s *shares) priceZones(partitions int64, wants []alike) {
	rooms := make([]int64, len(s.quotas))
	for z := range rooms {
		rooms[z] = s.curvesOf(z).room()
	}
	round, size := int64(0), partitions
	if !s.spreads {
		size = s.placed
	}
	if !s.spreads || len(wants) == 1 || !s.boundByWants(rooms, wants) {
		round = s.boundByRounds(rooms, size)
	}
	level := lowestPrice(s.placed, s.curves.even(), func(price int64) (units int64) {
		for z, q := range s.quotas {
			units += min(max(s.curvesOf(z).upTo(price), q.least), q.most)
		}
		return units
	})
	for z := range s.quotas {
		q, curves := &s.quotas[z], s.curvesOf(z)
		least, most := curves.upTo(level-1), curves.upTo(level)
		switch rounds := rooms[z] / size; {
		case rounds < round && rounds < int64(s.sizes[z]):
			q.price = cost{rule: round - rounds, cell: level} // it is full, though partitions would like more of it
		case most < q.least:
			q.price, q.most = cost{cell: curves.level(q.least)}, q.least
		case least > q.most:
			q.price, q.least = cost{cell: curves.level(q.most)}, q.most
		default:
			*q = quota{cost{cell: level}, max(q.least, least), min(q.most, most)}
		}
	}
}
