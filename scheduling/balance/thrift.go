package balance

import "slices"

// A thrift takes back a mender's needless moves. It looks, by the Bellman-Ford method, for cycles of moves that leave
// the balance as good as it is, and that undo more than they add. When there is none, the moves are the fewest.
//
// Its stops are the cells, a table at a time, then the workers, and then one for each toll at which
// one worker can take a seat more and another can give one up.
type thrift struct {
	*mender
	tables []*table
	ids    int32
	costs  []int64 // by table: of a move
	stops  []stop
	queue  []int32
	tolls  map[int64]int32
	// givers are by toll's stop, and highest by table and zone: a distance that no cell there is above.
	givers  [][]Worker
	highest [][]int64
	cycle   []hop
	steps   int
}

// thriftSteps is its budget, of about a tenth of a second. What it has taken back by then stays so.
const thriftSteps = 4_000_000

type stop struct {
	distance int64
	by       hop
	isQueued bool
}

// A hop leads from one stop to another. Between two cells, it moves a partition.
type hop struct{ from, to, p int32 }

func (m *mender) takeBackMoves(tables []*table, strained bool) {
	work := len(tables) * len(m.fleet.members)
	for _, w := range m.fleet.members {
		work += int(m.load[w])
	}
	if work > m.thresholds.thrift && (!strained || work > m.thresholds.strainedThrift) || m.moves == 0 {
		return
	}
	h := thrift{mender: m, ids: int32(m.fleet.ids())}
	var bulks []float64
	for _, t := range tables {
		if t.mender == m {
			h.tables, bulks = append(h.tables, t), append(bulks, t.view.bulk)
		}
	}
	sizes := slices.Compact(slices.Sorted(slices.Values(bulks)))
	for _, bulk := range bulks {
		h.costs = append(h.costs, moveCost+sizeCost*int64(slices.Index(sizes, bulk)))
	}
	for h.findCycle() {
		h.cancel(h.cycle)
	}
}

func (h *thrift) cellStop(table int, w Worker) int32 { return int32(table)*h.ids + int32(w) }
func (h *thrift) workerStop(w Worker) int32          { return h.cellStop(len(h.tables), w) }
func (h *thrift) tollStop(n int) int32               { return h.workerStop(0) + h.ids + int32(n) }

func (h *thrift) cellAt(stop int32) (table int, w Worker) {
	return int(stop / h.ids), Worker(stop % h.ids)
}

// findCycle starts from the cells that have a move to undo, since every other hop costs something or nothing.
func (h *thrift) findCycle() bool {
	h.reset()
	for i, t := range h.tables {
		t.touched = t.touched.drain()
		for _, p := range t.touched.items {
			for _, w := range t.holders(p) {
				if t.isFresh(p, w) && slices.ContainsFunc(t.origins(p), func(was Worker) bool { return was != Nobody && !t.holds(p, was) }) {
					h.enqueue(h.cellStop(i, w))
				}
			}
		}
	}
	for i := 0; i < len(h.queue) && h.cycle == nil && h.steps < thriftSteps; i++ {
		h.stops[h.queue[i]].isQueued = false
		h.leave(h.queue[i])
	}
	return h.cycle != nil
}

func (h *thrift) reset() {
	h.nextNumber()
	h.steps += len(h.stops) / 32
	h.queue, h.cycle, h.givers, h.tolls, h.highest = h.queue[:0], nil, nil, map[int64]int32{}, make([][]int64, len(h.tables))
	for _, w := range h.fleet.members {
		toll := -h.toll(w, giveOne)
		if _, known := h.tolls[toll]; !known {
			h.tolls[toll], h.givers = h.tollStop(len(h.givers)), append(h.givers, nil)
		}
		n := h.tolls[toll] - h.tollStop(0)
		h.givers[n] = append(h.givers[n], w)
	}
	h.stops = zeroed(&h.layer.spare.stops, int(h.tollStop(len(h.givers))))
}

func (h *thrift) enqueue(at int32) {
	if !h.stops[at].isQueued {
		h.stops[at].isQueued, h.queue = true, append(h.queue, at)
	}
}

// leave follows each hop from a stop.
func (h *thrift) leave(at int32) {
	switch i, w := h.cellAt(at); {
	case i < len(h.tables):
		t := h.tables[i]
		if h.stops[at].distance < 0 && h.can(t, w, takeOne) && h.hasRoomFor(t.size, w) {
			h.relax(hop{from: at, to: h.workerStop(w)}, 0)
		}
		for seat := range t.seatsOf(w) {
			h.offer(i, t.partitionOf(seat), w)
		}
	case i == len(h.tables):
		for i, t := range h.tables {
			if t.set.Admits(w) && h.can(t, w, giveOne) {
				h.relax(hop{from: at, to: h.cellStop(i, w)}, 0)
			}
		}
		if to, some := h.tolls[h.toll(w, takeOne)]; some {
			h.relax(hop{from: at, to: to}, 0)
		}
	default:
		for _, w := range h.givers[at-h.tollStop(0)] {
			h.relax(hop{from: at, to: h.workerStop(w)}, 0)
		}
	}
}

// offer follows the hops by which a partition leaves a cell.
func (h *thrift) offer(table int, p int32, from Worker) {
	h.steps++
	t, at := h.tables[table], h.cellStop(table, from)
	try := func(v *mover, w Worker) {
		if w != Nobody && !h.fleet.workers[w].closed && v.mayGoTo(w) {
			next := hop{at, h.cellStop(table, w), p}
			h.relax(next, h.cost(next))
		}
	}
	strangers := h.stops[at].distance + h.costs[table]*int64(count(!t.isFresh(p, from)))
	if strangers >= 0 && slices.Equal(t.origins(p), t.holders(p)) {
		return
	}
	v := h.mover(t, p, from)
	for _, w := range t.origins(p) {
		try(&v, w)
	}
	h.highest[table] = extend(h.highest[table], len(t.view.sizes))
	for zone, highest := range h.highest[table] {
		if strangers >= highest || !v.mayEnter(int32(zone)) {
			continue
		}
		highest = strangers
		for _, i := range t.view.cohorts {
			if t.view.zoneOf[i] != int32(zone) {
				continue
			}
			for _, w := range h.ladder.cohorts[i].members {
				if to := &h.stops[h.cellStop(table, w)]; to.distance > strangers && !h.fleet.workers[w].closed {
					try(&v, w)
					highest = max(highest, to.distance)
				}
			}
		}
		h.highest[table][zone] = highest
	}
}

func (h *thrift) movesSeat(o hop) bool { return o.from < h.workerStop(0) && o.to < h.workerStop(0) }

func (h *thrift) cost(o hop) int64 {
	if !h.movesSeat(o) {
		return 0
	}
	i, from := h.cellAt(o.from)
	_, to := h.cellAt(o.to)
	return h.costs[i] * int64(count(h.tables[i].isFresh(o.p, to))-count(h.tables[i].isFresh(o.p, from)))
}

// relax takes a hop if it is a shorter way to its stop. If the way to the hop came by that stop, it has closed a cycle.
func (h *thrift) relax(o hop, cost int64) {
	h.steps++
	distance := h.stops[o.from].distance + cost
	if distance >= h.stops[o.to].distance || h.cycle != nil {
		return
	}
	at := o.from
	for at != o.to && h.stops[at].distance < 0 {
		at = h.stops[at].by.from
	}
	if at != o.to {
		h.stops[o.to].distance, h.stops[o.to].by = distance, o
		h.enqueue(o.to)
		return
	}
	for h.cycle = []hop{o}; o.from != h.cycle[0].to; h.cycle = append(h.cycle, o) {
		o = h.stops[o.from].by
	}
	slices.Reverse(h.cycle)
}

// cancel makes a cycle's moves. Two of one partition might together spoil its spread, but then each could
// go where the other does. That makes two cycles, of which one is still a saving.
func (h *thrift) cancel(cycle []hop) {
	for i, x := range cycle {
		for j := i + 1; j < len(cycle) && h.movesSeat(x); j++ {
			y := cycle[j]
			outer, inner := hop{x.from, y.to, x.p}, hop{y.from, x.to, x.p}
			if !h.movesSeat(y) || x.p != y.p || x.from/h.ids != y.from/h.ids || !h.allows(outer) || !h.allows(inner) {
				continue
			}
			part, cost := append(slices.Clone(cycle[i+1:j]), inner), int64(0)
			for _, o := range part {
				cost += h.cost(o)
			}
			if cost >= 0 {
				part = slices.Concat(cycle[:i], []hop{outer}, cycle[j+1:])
			}
			h.cancel(part)
			return
		}
	}
	for _, o := range cycle {
		if i, from := h.cellAt(o.from); h.movesSeat(o) {
			h.move(h.tables[i], o.p, from, Worker(o.to%h.ids))
		}
	}
}

func (h *thrift) allows(o hop) bool {
	i, from := h.cellAt(o.from)
	v := h.mover(h.tables[i], o.p, from)
	return v.mayGoTo(Worker(o.to % h.ids))
}
