package balance

import (
	"cmp"
	"math"
	"slices"
)

// loads are what a set's partitions weigh.
type loads struct {
	of        []float64 // by partition
	tolerance float64
	changed   bool
	// The fleet's version, and the workers that had no room, when the set was last weighed.
	version uint32
	full    []Worker
}

// Weigh has the set balanced by load, where otherwise it is by count. Each replica of a partition weighs
// the same. Nothing moves for balance while every worker is within the tolerance, a fraction, of its share.
// Nil goes back to counts. The set keeps the slice, so call again after changing it.
func (s *Set) Weigh(byPartition []float64, tolerance float64) {
	if byPartition == nil && s.loads == nil {
		return
	}
	if s.loads, s.replicas.layer.dirty = nil, true; byPartition != nil {
		s.loads = &loads{of: byPartition, tolerance: tolerance, changed: true}
	}
}

// A scale evens out a table's load over some workers. The flow has seen to every rule before balance,
// and no move made here gives any of that up.
type scale struct {
	*flow
	t       *flowTable
	weighs  []float64
	carried []float64 // by worker
	order   []Worker  // by load for their weight, idlest first
	seats   [][]int32 // by worker: its partitions, heaviest first, once needed
	level   float64   // what a unit of weight should carry
	band    float64   // how far from that a worker may be, as a fraction
}

// weighAll goes round the tables again for as long as one changes the room that the others have.
func (f *flow) weighAll() {
	for _, t := range f.tables {
		l := t.set.loads
		l.changed = l.changed || l.version != f.fleet.version || t.blank || !t.touched.empty() || !t.pending.empty()
	}
	full := f.fullWorkers()
	for turn, again := 0, true; again && turn < maxTurns; turn++ {
		again = false
		for _, t := range f.tables {
			if l := t.set.loads; l.changed || !slices.Equal(l.full, full) {
				f.weigh(t)
				full, again = f.fullWorkers(), true
				l.changed, l.version, l.full = false, f.fleet.version, full
			}
		}
	}
}

func (f *flow) fullWorkers() (full []Worker) {
	for _, w := range f.workers {
		if f.accounts[w].inflow >= f.room[w] {
			full = append(full, w)
		}
	}
	return full
}

func (f *flow) weigh(t *flowTable) {
	l := t.set.loads
	s := scale{flow: f, t: t, weighs: l.of, carried: make([]float64, f.fleet.ids()), seats: make([][]int32, f.fleet.ids())}
	var flexible []Worker
	for zone, members := range t.shares.zones {
		if t.shares.flexible(zone) {
			flexible = append(flexible, members...)
		} else {
			s.even(members, l.tolerance)
		}
	}
	s.even(flexible, l.tolerance)
}

func (s *scale) even(workers []Worker, tolerance float64) {
	if len(workers) < 2 {
		return
	}
	// Sets start at different workers, so that their heaviest partitions do not all meet.
	start := int(s.t.set.seed % uint64(len(workers)))
	s.order = slices.Concat(workers[start:], workers[:start])
	s.placeNewSeats()
	// Once anything has to move, the set is brought well within the tolerance, so that it stays there.
	for band := tolerance; ; {
		if s.findLevel(); s.pass(band) {
			band = tolerance / 2
		} else if band == tolerance {
			return
		} else {
			band = tolerance
		}
	}
}

func (s *scale) weight(w Worker) float64 { return float64(s.fleet.workers[w].weight) }

// height is what a worker would carry for each unit of its weight, with some more load.
func (s *scale) height(w Worker, more float64) float64 { return (s.carried[w] + more) / s.weight(w) }

func (s *scale) heavierFirst(p, q int32) int {
	return cmp.Or(cmp.Compare(s.weighs[q], s.weighs[p]), cmp.Compare(p, q))
}

// placeNewSeats deals the seats that are moves anyway, heaviest first, each to the worker that it leaves lowest.
func (s *scale) placeNewSeats() {
	type seat struct {
		partition int32
		worker    Worker
	}
	var fresh []seat
	for _, w := range s.order {
		for at := range s.t.seatsOf(w) {
			p := s.t.partitionOf(at)
			if slices.Contains(s.t.origins(p), w) || s.t.set.biased(p, hinted, w) {
				s.carried[w] += s.weighs[p]
			} else {
				fresh = append(fresh, seat{p, w})
			}
		}
	}
	slices.SortStableFunc(s.order, func(x, y Worker) int { return cmp.Compare(s.height(x, 0), s.height(y, 0)) })
	slices.SortFunc(fresh, func(x, y seat) int {
		return cmp.Or(s.heavierFirst(x.partition, y.partition), s.fleet.byRank(x.worker, y.worker))
	})
	heaviest := slices.MaxFunc(s.order, func(x, y Worker) int { return cmp.Compare(s.weight(x), s.weight(y)) })
	for _, f := range fresh {
		best, load := Nobody, s.weighs[f.partition]
		for i, w := range s.order {
			if best != Nobody && (s.height(w, 0)+load/s.weight(heaviest) >= s.height(best, load) || i > partners) {
				break
			}
			if (best == Nobody || s.height(w, load) < s.height(best, load)) && (w == f.worker || s.hasRoom(w) && s.allows(f.partition, f.worker, w)) {
				best = w
			}
		}
		if best != f.worker {
			s.reseat(f.partition, f.worker, best)
		}
		s.carry(best, load)
	}
}

func (s *scale) hasRoom(w Worker) bool { return s.accounts[w].inflow < s.room[w] }

// allows reports whether a partition could move without breaking a rule or losing spread.
func (s *scale) allows(p int32, from, to Worker) bool {
	t := s.t
	return !t.holds(p, to) && t.mayEnter(p, to) && t.holdCost(p, to, from).rule <= t.holdCost(p, from, from).rule
}

func (s *scale) reseat(p int32, from, to Worker) {
	s.t.assign(s.t.seatOf(p, from), to)
	s.t.touched.add(p)
	s.accounts[from].inflow--
	s.accounts[to].inflow++
}

// carry changes a worker's load, and keeps the order.
func (s *scale) carry(w Worker, change float64) {
	search := func(height float64) int {
		at, _ := slices.BinarySearchFunc(s.order, height, func(other Worker, height float64) int { return cmp.Compare(s.height(other, 0), height) })
		return at
	}
	at := search(s.height(w, 0))
	at += slices.Index(s.order[at:], w)
	s.order = slices.Delete(s.order, at, at+1)
	s.carried[w] += change
	s.order = slices.Insert(s.order, search(math.Nextafter(s.height(w, 0), math.Inf(1))), w)
}

// findLevel leaves out each worker that is above the level with a single partition, and that partition.
func (s *scale) findLevel() {
	var load, weight float64
	for _, w := range s.order {
		load, weight = load+s.carried[w], weight+s.weight(w)
	}
	for _, w := range slices.Backward(s.order) {
		if s.height(w, 0) <= load/weight || weight <= s.weight(w) {
			break
		}
		var heaviest float64
		for at := range s.t.seatsOf(w) {
			heaviest = max(heaviest, s.weighs[s.t.partitionOf(at)])
		}
		if heaviest/s.weight(w) > load/weight {
			load, weight = load-heaviest, weight-s.weight(w)
		}
	}
	s.level = load / weight
}
