package balance

import "math/rand/v2"

// isBlank reports whether a table holds nothing, and its partitions are all alike.
func (t *table) isBlank() bool {
	return t.filled == 0 && t.blocks == nil && t.wanted() == t.len()*t.stride && len(t.set.biases) == 0 && len(t.set.shunned) == 0
}

// A lot is how many seats a worker is still to be given.
type lot struct {
	worker Worker
	seats  int32
}

// fillBlank seats a whole table at once.
func (f *flow) fillBlank(t *flowTable) {
	lots := f.lots(t)
	if lots == nil {
		return
	}
	t.layOut(lots, (*table).mix)
	for seat, w := range t.holder {
		if w != Nobody {
			t.link(&t.cells.dense[w], int32(seat))
		} else {
			t.vacant.add(t.partitionOf(int32(seat)))
		}
	}
	t.pending, t.under, t.set.changed.all = selection{}, nil, true
	t.cells.counts = span{unlimited, 0}
	for _, w := range t.shares.members {
		c := &t.cells.dense[w]
		if t.cells.counts.include(c.count); c.count > 0 {
			t.tally(w, c.count)
			if c.surplus, f.hub = c.surplus+c.count, f.hub-int64(c.count); c.surplus > 0 {
				t.over = append(t.over, w)
			}
		}
	}
	t.blank = true
}

// layOut writes the holders, and nothing else. Take the partitions as rows and the replica numbers as columns,
// and fill one column after another, a zone at a time and a worker at a time. No worker's run is longer
// than a column, so none meets itself in a row, and each zone's run is as even over the rows as can be.
func (t *table) layOut(lots [][]lot, mix func(t *table, lots []lot, at int32, random *rand.PCG)) {
	random, rows := rand.NewPCG(t.set.seed, 0), t.len()
	var at int32
	for _, zone := range lots {
		for len(zone) > 0 {
			// Workers whose runs are in one column can mix.
			n, seats := 1, zone[0].seats
			for ; n < len(zone) && at%rows+seats+zone[n].seats <= rows; n++ {
				seats += zone[n].seats
			}
			mix(t, zone[:n], at, random)
			zone, at = zone[n:], at+seats
		}
	}
}

// mix deals a run of seats round some workers, starting each round somewhere else. Workers that are to have
// many lone replicas get a few neighbours at a time, which are then near each other in memory too.
func (t *table) mix(lots []lot, at int32, random *rand.PCG) {
	rows := t.len()
	row, column := at%rows, at/rows
	hand := int32(1)
	if t.stride == 1 {
		hand = min(max(lots[0].seats/8, 1), 16)
	}
	for len(lots) > 0 {
		start := 0
		if t.stride > 1 {
			start = below(random, len(lots))
		}
		emptied := false
		for _, some := range [...][]lot{lots[start:], lots[:start]} {
			for i := range some {
				l := &some[i]
				for end := max(0, l.seats-hand); l.seats > end; l.seats-- {
					t.holder[row*t.stride+column] = l.worker
					if row++; row == rows {
						row, column = 0, column+1
					}
				}
				emptied = emptied || l.seats == 0
			}
		}
		if emptied {
			lots = withSeats(lots)
		}
	}
}

// scatter is mix for lots of many sizes, where that would leave the largest with only each other for partners.
func (t *table) scatter(lots []lot, at int32, random *rand.PCG) {
	rows, end := t.len(), at
	seat := func(n int32) *Worker { return &t.holder[n%rows*t.stride+n/rows] }
	for _, l := range lots {
		for range l.seats {
			other := seat(at + int32(below(random, int(end-at)+1)))
			*seat(end) = *other
			*other, end = l.worker, end+1
		}
	}
}

// below draws a number from 0 to n-1.
func below(random *rand.PCG, n int) int { return int((random.Uint64() >> 32) * uint64(n) >> 32) }

func withSeats(lots []lot) []lot {
	kept := lots[:0]
	for _, l := range lots {
		if l.seats > 0 {
			kept = append(kept, l)
		}
	}
	return kept
}

// lots rounds a blank table's shares, zone by zone. It returns nil if the workers' leans leave no way to.
func (f *flow) lots(t *flowTable) [][]lot {
	s := t.shares
	lots, totals, rest := make([][]lot, len(s.zones)), make([]int64, len(s.zones)), s.placed
	for z, members := range s.zones {
		lots[z] = make([]lot, len(members))
		for i, w := range members {
			lots[z][i] = lot{w, -f.open(t, w).surplus}
			totals[z] += int64(lots[z][i].seats)
		}
		if rest -= max(totals[z], s.quotas[z].least); totals[z] > s.quotas[z].most || rest < 0 {
			return nil
		}
	}
	for z, q := range s.quotas {
		for _, forced := range [...]bool{false, true} {
			totals[z] += f.roundUp(t, lots[z], z, q.least-totals[z], forced)
		}
	}
	for _, forced := range [...]bool{false, true} {
		for z, q := range s.quotas {
			more := f.roundUp(t, lots[z], z, min(rest, q.most-totals[z]), forced)
			totals[z], rest = totals[z]+more, rest-more
		}
	}
	for z := range lots {
		lots[z] = withSeats(lots[z])
	}
	return lots
}

// roundUp adds up to n seats to a zone's lots, going round its workers from where the last table left off.
// Unless it is forced, it adds only those that can be passed on. It returns how many it added.
func (f *flow) roundUp(t *flowTable, lots []lot, zone int, n int64, forced bool) (added int64) {
	cursor := &t.shares.cursors[zone]
	for idle := 0; added < n && idle < len(lots); idle++ {
		if *cursor++; *cursor >= len(lots) {
			*cursor = 0
		}
		l := &lots[*cursor]
		if forced && l.seats < t.shares.spans[t.shares.binOf[l.worker]].most || !forced && f.canRoundUp(t, l.worker) {
			if l.seats, added, idle = l.seats+1, added+1, -1; !forced {
				f.round(t, l.worker, +1)
			}
		}
	}
	return added
}
