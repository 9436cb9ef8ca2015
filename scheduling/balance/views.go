package balance

import (
	"slices"
	"sort"
)

// A view is a layout's zoning by cohorts, which takes no look at each worker.
type view struct {
	grouping
	zoneOf, binOf []int32 // by cohort; the bin is -1 if it is not admitted
	cohorts       []int32 // those that are admitted
	heaviest      int64
	bulk          float64

	thin  []thinShares // by want
	thick map[alike]*shares
}

// thinShares are those of any table that has up to so many partitions, each of which wants the same.
type thinShares struct {
	*shares
	partitions int32
}

func (m *mender) newView(l *layout) *view {
	z := &zoning{census: census{workers: l.workers, spreads: l.Zone != nil && m.layer == &m.replicas}}
	v := &view{grouping: grouping{zoning: z}, thick: map[alike]*shares{}, bulk: l.size.bulk(m.supplies)}
	v.zoneOf, v.binOf = make([]int32, len(m.ladder.cohorts)), slices.Repeat([]int32{-1}, len(m.ladder.cohorts))
	var zones [][]int32
	numbers := map[string]int{}
	for i, c := range m.ladder.cohorts {
		w, name := c.members[0], ""
		if !l.admits[w] {
			continue
		} else if z.spreads {
			name = l.zone[w]
		}
		number, seen := numbers[name]
		if !seen {
			number, numbers[name] = len(zones), len(zones)
			zones, z.names, z.sizes = append(zones, nil), append(z.names, name), append(z.sizes, 0)
		}
		zones[number], v.zoneOf[i], v.cohorts = append(zones[number], int32(i)), int32(number), append(v.cohorts, int32(i))
		z.sizes[number] += len(c.members)
		z.weight, v.heaviest = z.weight+c.weight*int64(len(c.members)), max(v.heaviest, c.weight)
	}
	for _, cohorts := range zones {
		first := len(v.bins)
		for _, i := range cohorts {
			c := &m.ladder.cohorts[i]
			key := binKey{weight: c.weight, step: c.step, room: ampleRoom, closed: Nobody}
			at := slices.IndexFunc(v.bins[first:], func(b bin) bool { return b.binKey == key })
			if at < 0 {
				at, v.bins = len(v.bins)-first, append(v.bins, bin{binKey: key})
			}
			v.binOf[i] = int32(first + at)
			v.bins[first+at].workers += int32(len(c.members))
		}
		v.zoneBins = append(v.zoneBins, span{int32(first), int32(len(v.bins))})
	}
	return v
}

// sharesOf gives a table's shares as they would be if every worker had room.
func (v *view) sharesOf(t *table) *shares {
	key, scale := sharesKey{grouping: &v.grouping}, t.layer.fleet.scale
	if len(t.wants) > 1 {
		return newShares(key, t.wants, scale)
	}
	a := t.wants[0]
	if v.thin = extend(v.thin, int(a.want)+1); v.thin[a.want].shares == nil {
		v.thin[a.want] = v.newThinShares(a.want)
	}
	if thin := v.thin[a.want]; a.partitions <= thin.partitions {
		return thin.shares
	}
	if v.thick[a] == nil {
		v.thick[a] = newShares(key, t.wants, scale)
	}
	return v.thick[a]
}

// newThinShares has a worker hold one seat or none, and every zone ask the same. That is right while
// all shares are below one, and the zones have workers enough for the best spread.
func (v *view) newThinShares(want int32) thinShares {
	s := &shares{grouping: &v.grouping, spans: slices.Repeat([]span{{0, 1}}, len(v.bins)), quotas: make([]quota, len(v.sizes)), thin: true}
	s.demands = []demand{s.demand(want)}
	most := sort.Search(v.workers+1, func(n int) bool {
		partitions, room := n+1, 0
		for z, seats := range s.demands[0].zones {
			if room += min(v.sizes[z], partitions*int(seats.most)); v.sizes[z] < partitions*int(seats.least) {
				return true
			}
		}
		seats := partitions * int(want)
		return room < seats || int64(seats)*v.heaviest >= v.weight
	})
	return thinShares{s, int32(most)}
}
