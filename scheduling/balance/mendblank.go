package balance

import (
	"iter"
	"slices"
)

// fillBlank gives each worker the least of its share, rounds up on the emptiest, and lays that out at once.
func (m *mender) fillBlank(t *table) (filled bool) {
	v, rows := t.view, t.len()
	zones := t.shares.demands[0].zones
	totals, seats, spare := make([]int32, len(zones)), m.zeroedSeats(), t.wanted()
	var workers []Worker
	defer func() {
		for _, w := range workers {
			seats[w] = 0
		}
	}()
	add := func(w Worker, zone, n int32) {
		if seats[w] == 0 && n > 0 {
			workers = append(workers, w)
		}
		seats[w] += n
		totals[zone] += n
	}
	for _, i := range v.cohorts {
		if least := t.shares.spans[v.binOf[i]].least; least > 0 {
			for _, w := range m.ladder.cohorts[i].members {
				add(w, v.zoneOf[i], m.roomUpTo(least, t.size, w))
			}
		}
	}
	for z, total := range totals {
		if spare -= max(total, zones[z].least*rows); total > zones[z].most*rows || spare < 0 {
			return false
		}
	}
	isOpen := func(zone int32) bool {
		return totals[zone] < zones[zone].least*rows || spare > 0 && totals[zone] < zones[zone].most*rows
	}
	for w, zone := range m.roundings(t, isOpen) {
		if m.roomUpTo(seats[w]+1, t.size, w) > seats[w] {
			spare -= count(totals[zone] >= zones[zone].least*rows)
			add(w, zone, 1)
		}
	}
	lots, placed := make([][]lot, len(zones)), int32(0)
	for _, w := range workers {
		zone := m.zoneOf(t, w)
		lots[zone], placed = append(lots[zone], lot{w, seats[w]}), placed+seats[w]
	}
	if placed < t.wanted() {
		return false
	}
	t.layOut(lots, (*table).scatter)
	for seat, w := range t.holder {
		t.holder[seat] = Nobody
		m.reseat(t, int32(seat), w)
	}
	t.touched.all = true
	return true
}

// roundings yields the workers of open zones whose shares of a blank table can be rounded up, the cheapest first.
func (m *mender) roundings(t *table, isOpen func(zone int32) bool) iter.Seq2[Worker, int32] {
	type queue struct {
		members []Worker
		step    int64
		least   int32
		zone    int32
	}
	var queues []queue
	for _, i := range t.view.cohorts {
		if s, c := t.shares.spans[t.view.binOf[i]], &m.ladder.cohorts[i]; s.least < s.most {
			queues = append(queues, queue{c.members, c.step, s.least, t.view.zoneOf[i]})
		}
	}
	toll := func(q *queue) int64 { return (2*int64(m.load[q.members[0]]+q.least) + 1) * q.step }
	return func(yield func(Worker, int32) bool) {
		for len(queues) > 0 {
			lowest := int64(noToll)
			for i := range queues {
				lowest = min(lowest, toll(&queues[i]))
			}
			for i := range queues {
				if q := &queues[i]; toll(q) == lowest && isOpen(q.zone) {
					if !yield(q.members[0], q.zone) {
						return
					}
					q.members = q.members[1:]
				}
			}
			queues = slices.DeleteFunc(queues, func(q queue) bool { return len(q.members) == 0 || !isOpen(q.zone) })
		}
	}
}

func (m *mender) zeroedSeats() []int32 {
	m.seats = extend(m.seats, m.fleet.ids())
	return m.seats
}
