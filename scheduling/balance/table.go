package balance

import (
	"cmp"
	"slices"
)

// A table seats one set's replicas, or its primaries, on workers. Seats are numbered through the whole set.
type table struct {
	layer *layer
	set   *Set
	// among limits each partition to the workers that hold it in another table.
	among *table
	size  size // of each seat

	want  []int16 // by partition
	wants []alike
	// Each partition has stride seats, until one needs more. From then on, its block says which it has.
	stride    int32
	blocks    []span
	partition []int32 // by seat, if there are blocks

	holder     []Worker // by seat
	origin     []Worker // by seat: the holder when the solve began; any other holder is a move
	began      []Worker // by seat: the holder before all the flows of a Solve, while sizes take turns
	next, prev []int32  // by seat: its neighbours in its cell
	cells      cells
	filled     int32

	// Every partition that is not open has seats that these shares would choose.
	shares  *shares
	open    selection
	vacant  selection // holds all those that have an empty seat
	touched selection // may have holders that differ from origin
	mending
}

// alike counts the partitions that want one number of holders.
type alike struct{ want, partitions int32 }

func newTable(l *layer, s *Set, among *table, partitions, want int) *table {
	t := &table{layer: l, set: s, among: among, stride: int32(want), want: slices.Repeat([]int16{int16(want)}, partitions)}
	t.countWant(int32(want), int32(partitions))
	t.addSeats(partitions * want)
	t.open.all, l.dirty = true, true
	if t.fit(); among == nil {
		t.size = s.layout.size
	}
	return t
}

func (t *table) addSeats(n int) {
	empty := slices.Repeat([]Worker{Nobody}, n)
	if t.origin = append(t.origin, empty...); t.holder == nil {
		t.holder, t.next, t.prev = empty, make([]int32, n), make([]int32, n)
		return
	}
	t.holder = append(t.holder, empty...)
	t.next, t.prev = extend(t.next, len(t.holder)), extend(t.prev, len(t.holder))
}

func (t *table) len() int32 { return int32(len(t.want)) }

// block gives a partition's first seat, and the one after its last.
func (t *table) block(p int32) (first, end int32) {
	if t.blocks == nil {
		return p * t.stride, (p + 1) * t.stride
	}
	return t.blocks[p].least, t.blocks[p].most
}

func (t *table) partitionOf(seat int32) int32 {
	if t.blocks == nil {
		return int32(uint32(seat) / uint32(t.stride))
	}
	return t.partition[seat]
}

func (t *table) holders(p int32) []Worker {
	first, end := t.block(p)
	return t.holder[first:end]
}

func (t *table) origins(p int32) []Worker {
	first, end := t.block(p)
	return t.origin[first:end]
}

func (t *table) holds(p int32, w Worker) bool { return slices.Contains(t.holders(p), w) }

// seatOf finds w's seat, or the first empty one if w is Nobody.
func (t *table) seatOf(p int32, w Worker) int32 {
	first, end := t.block(p)
	return first + int32(slices.Index(t.holder[first:end], w))
}

func (t *table) held(p int32) (n int32) {
	for _, w := range t.holders(p) {
		n += count(w != Nobody)
	}
	return n
}

// missing is how many more holders a partition wants. It is negative if there are too many.
func (t *table) missing(p int32) int32 { return int32(t.want[p]) - t.held(p) }

func (t *table) wanted() (seats int32) {
	for _, a := range t.wants {
		seats += a.want * a.partitions
	}
	return seats
}

func (t *table) widest() int32 {
	if len(t.wants) == 0 {
		return 0
	}
	return t.wants[len(t.wants)-1].want
}

func (t *table) countWant(want, change int32) {
	if want == 0 || change == 0 {
		return
	}
	at, found := slices.BinarySearchFunc(t.wants, want, func(a alike, want int32) int { return cmp.Compare(a.want, want) })
	if !found {
		t.wants = slices.Insert(t.wants, at, alike{want: want})
	}
	if t.wants[at].partitions += change; t.wants[at].partitions == 0 {
		t.wants = slices.Delete(t.wants, at, at+1)
	}
}

func (t *table) setWant(p, want int32) {
	if was := int32(t.want[p]); was != want {
		t.countWant(was, -1)
		t.countWant(want, +1)
		t.want[p], t.layer.dirty = int16(want), true
		t.open.add(p)
	}
}

// restate gives a partition, which may be the next new one, a want and holders.
func (t *table) restate(p, want int32, holders []Worker) {
	if p == t.len() {
		t.want = append(t.want, 0)
		if t.blocks == nil {
			t.addSeats(int(t.stride))
		} else {
			t.blocks = append(t.blocks, span{})
		}
	}
	t.setWant(p, want)
	first, end := t.block(p)
	if seats := max(want, int32(len(holders))); seats > end-first {
		for seat := first; seat < end; seat++ {
			t.install(seat, Nobody)
		}
		first, end = t.widen(p, seats)
	}
	for seat := first; seat < end; seat++ {
		if number := int(seat - first); number < len(holders) {
			t.install(seat, holders[number])
		} else {
			t.install(seat, Nobody)
		}
	}
}

// widen gives a partition whose seats are empty a larger block, at the end of the table.
func (t *table) widen(p, seats int32) (first, end int32) {
	if t.blocks == nil {
		blocks := make([]span, t.len())
		for p := range t.len() {
			blocks[p].least, blocks[p].most = t.block(p)
		}
		t.partition = make([]int32, len(t.holder))
		for seat := range t.partition {
			t.partition[seat] = t.partitionOf(int32(seat))
		}
		t.blocks = blocks
	}
	first = int32(len(t.holder))
	t.addSeats(int(seats))
	t.partition = append(t.partition, slices.Repeat([]int32{p}, int(seats))...)
	t.blocks[p] = span{first, first + seats}
	return t.block(p)
}

// install records, outside a solve of this table, who holds a seat.
func (t *table) install(seat int32, w Worker) {
	old := t.holder[seat]
	if old == w {
		return
	}
	t.assign(seat, w)
	t.cells.prune(old)
	t.origin[seat], t.layer.dirty = w, true
	t.open.add(t.partitionOf(seat))
}

// discard takes the table out of its layer's sums.
func (t *table) discard() {
	for w, c := range t.cells.all() {
		t.tally(w, -c.count)
	}
	t.layer.unlist(t)
	t.layer.dirty = true
}

// revert puts back the holders from when the solve began, and returns the partitions that may have had others.
func (t *table) revert() (touched selection) {
	touched = t.touched.drain()
	for p := range touched.each(t.len()) {
		for seat, end := t.block(p); seat < end; seat++ {
			t.assign(seat, t.origin[seat])
		}
	}
	return touched
}

// commit ends a partition's part in a solve. Holders that stayed keep their numbers, and newcomers
// inherit the rest. It reports whether anything changed.
func (t *table) commit(p int32) bool {
	first, end := t.block(p)
	holders, origins := t.holder[first:end], t.origin[first:end]
	for number, w := range origins {
		if w != Nobody && holders[number] != w && t.holds(p, w) {
			t.swap(first+int32(number), t.seatOf(p, w))
		}
	}
	for seat := first + int32(t.want[p]); seat < end; seat++ {
		if t.holder[seat] != Nobody {
			t.swap(seat, t.seatOf(p, Nobody))
		}
	}
	changed := !slices.Equal(origins, holders)
	copy(origins, holders)
	return changed
}

func (t *table) swap(x, y int32) {
	atX, atY := t.holder[x], t.holder[y]
	t.assign(x, atY)
	t.assign(y, atX)
}

func (t *table) forgetFilled() { t.vacant.keep(func(p int32) bool { return t.missing(p) > 0 }) }
