package balance

import "slices"

// A table seats one set's replicas, or its primaries, on workers.
// Seats are numbered through the whole set: partition p has first[p] up to first[p+1].
type table struct {
	layer *layer
	set   *Set
	// among limits each partition to the workers that hold it in another table.
	among *table
	// pinned keeps every holder that the partition had when the solve began.
	pinned bool

	first, want []int32 // by partition
	wanted      int32   // the sum of want
	widest      int32   // the largest want

	partition  []int32  // by seat
	holder     []Worker // by seat
	origin     []Worker // by seat: the holder when the solve began; any other holder is a move
	next, prev []int32  // by seat: its neighbours in its cell

	cells   cells
	workers int32 // the size of the fleet that total and base are for
	total   int32 // the seats that can be filled
	base    int32 // each worker's share, rounded down
	above   int32 // the cells that hold more than base

	open    partitionList // may have too few or too many holders
	touched partitionList // may have holders that differ from origin
	uneven  bool          // some cell may hold less than base, or more than base+1
}

func newTable(l *layer, s *Set, partitions int, shape func(p int) (want, seats int)) *table {
	t := &table{
		layer: l, set: s, uneven: true,
		first: make([]int32, partitions+1), want: make([]int32, partitions),
		open: newPartitionList(partitions), touched: newPartitionList(partitions),
	}
	for p := range partitions {
		want, seats := shape(p)
		t.want[p], t.first[p+1] = int32(want), t.first[p]+int32(seats)
		t.wanted, t.widest = t.wanted+int32(want), max(t.widest, int32(want))
	}
	seats := int(t.first[partitions])
	t.partition, t.next, t.prev = make([]int32, seats), make([]int32, seats), make([]int32, seats)
	t.holder = slices.Repeat([]Worker{Nobody}, seats)
	t.origin = slices.Clone(t.holder)
	for p := range int32(partitions) {
		for seat := t.first[p]; seat < t.first[p+1]; seat++ {
			t.partition[seat] = p
		}
	}
	t.cells.fit(t.wanted, l.fleet)
	l.dirty = true
	return t
}

func (t *table) holders(p int32) []Worker { return t.holder[t.first[p]:t.first[p+1]] }
func (t *table) origins(p int32) []Worker { return t.origin[t.first[p]:t.first[p+1]] }

func (t *table) holds(p int32, w Worker) bool { return slices.Contains(t.holders(p), w) }

// seatOf finds w's seat, or the first empty one if w is Nobody.
func (t *table) seatOf(p int32, w Worker) int32 {
	return t.first[p] + int32(slices.Index(t.holders(p), w))
}

// missing is how many more holders a partition needs. It is negative if there are too many.
func (t *table) missing(p int32) int32 {
	missing := min(t.want[p], t.workers)
	for _, w := range t.holders(p) {
		if w != Nobody {
			missing--
		}
	}
	return missing
}

// install records, outside a solve of this table, who holds a seat.
func (t *table) install(seat int32, w Worker) {
	if t.holder[seat] == w {
		return
	}
	t.assign(seat, w)
	t.origin[seat] = w
	if w == Nobody {
		t.open.add(t.partition[seat])
	}
	t.uneven, t.layer.dirty = true, true
}

// evict empties all of a worker's seats.
func (t *table) evict(w Worker) {
	for seat := range t.seatsOf(w) {
		t.install(seat, Nobody)
		t.set.changed.add(t.partition[seat])
	}
	t.cells.prune(w)
}

// discard takes the table out of its layer's sums.
func (t *table) discard() {
	for w, c := range t.cells.all() {
		t.layer.load[w] -= c.count
		if c.count > t.base {
			t.layer.above[w]--
		}
	}
	t.layer.dirty = true
}

// resize works out the shares for the fleet as it is now.
func (t *table) resize() {
	workers := t.layer.fleet.size()
	if workers == t.workers {
		return
	}
	if min(workers, t.workers) < t.widest {
		t.total = 0
		for p, want := range t.want {
			t.total += min(want, workers)
			t.open.add(int32(p))
		}
	}
	t.workers = workers
	t.cells.fit(t.wanted, t.layer.fleet)
	base := t.total / max(workers, 1)
	if base == t.base {
		return
	}
	for w, c := range t.cells.all() {
		change := count(c.count > base) - count(c.count > t.base)
		t.above += change
		t.layer.above[w] += change
	}
	t.base = base
}

// commit ends a solve. Holders that stayed keep their numbers, and newcomers inherit the rest.
func (t *table) commit() {
	for _, p := range t.touched.drain() {
		holders, origins := t.holders(p), t.origins(p)
		for number, w := range origins {
			if w != Nobody && holders[number] != w && t.holds(p, w) {
				t.swap(t.first[p]+int32(number), t.seatOf(p, w))
			}
		}
		for seat := t.first[p] + t.want[p]; seat < t.first[p+1]; seat++ {
			if t.holder[seat] != Nobody {
				t.swap(seat, t.seatOf(p, Nobody))
			}
		}
		copy(origins, holders)
		t.set.changed.add(p)
	}
}

func (t *table) swap(x, y int32) {
	atX, atY := t.holder[x], t.holder[y]
	t.assign(x, atY)
	t.assign(y, atX)
}

func count(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}
