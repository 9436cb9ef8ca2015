package balance

import (
	"iter"
	"maps"
	"slices"
)

// A cell is the seats that one worker holds in one table, as a linked ring.
type cell struct {
	head, count int32
	sorted      uint32 // the solve that last put the ring in order
	searched    uint32 // see chains

	// These are valid only during the solve that opened the cell.
	solve   uint32
	surplus int32 // what it holds, less what it passes on to its worker
	gives   giving

	shuffled bool // the ring is not in descending order
}

// cells is indexed by worker. Thousands of small sets on thousands of workers would not fit
// in memory as arrays, so a set much smaller than the fleet uses a map.
type cells struct {
	dense  []cell
	sparse map[Worker]*cell
	// counts covers what each worker held that had been put by the fleet's puts-th put. Often that spares a look at each.
	counts span
	puts   uint32
}

const sparseBelow = 8 // workers per seat

// fit gives the cells the form that suits the table's size and the fleet's.
func (t *table) fit() {
	c, f := &t.cells, t.layer.fleet
	sparse := int(t.wanted())*sparseBelow < len(f.members)+len(f.joined)
	if sparse && c.sparse != nil {
		return
	} else if !sparse && c.dense != nil {
		c.dense = extend(c.dense, f.ids())
		return
	}
	t.layer.unlist(t)
	defer t.layer.list(t)
	old := *c
	*c = cells{counts: span{0, old.counts.most}}
	if sparse {
		c.sparse = map[Worker]*cell{}
	} else {
		c.dense = make([]cell, f.ids(), f.ids()+f.ids()/16) // or the next worker to join would have every table copied
	}
	for w, held := range old.all() {
		*c.at(w) = *held
	}
}

var emptyCell cell

// get is for reading a cell.
func (c *cells) get(w Worker) *cell {
	if int(w) < len(c.dense) {
		return &c.dense[w]
	}
	if found := c.sparse[w]; found != nil {
		return found
	}
	return &emptyCell
}

// at is for changing a cell. The pointer is good until the next call.
func (c *cells) at(w Worker) *cell {
	if int(w) < len(c.dense) {
		return &c.dense[w]
	}
	if c.sparse == nil {
		c.dense = extend(c.dense, int(w)+1)
		return &c.dense[w]
	}
	found := c.sparse[w]
	if found == nil {
		found = &cell{}
		c.sparse[w] = found
	}
	return found
}

func (c *cells) prune(w Worker) {
	if found := c.sparse[w]; found != nil && found.count == 0 {
		delete(c.sparse, w)
	}
}

// all yields the cells that hold something, in no fixed order.
func (c *cells) all() iter.Seq2[Worker, *cell] {
	return func(yield func(Worker, *cell) bool) {
		for w := range c.dense {
			if c.dense[w].count > 0 && !yield(Worker(w), &c.dense[w]) {
				return
			}
		}
		for w, held := range c.sparse {
			if held.count > 0 && !yield(w, held) {
				return
			}
		}
	}
}

// occupied lists, in name order, the workers whose cells may hold something.
func (t *table) occupied() []Worker {
	if t.cells.sparse == nil {
		return t.set.layout.whole.members
	}
	return slices.SortedFunc(maps.Keys(t.cells.sparse), t.layer.fleet.byRank)
}

// assign changes a seat's holder, and keeps the cells and sums in step.
func (t *table) assign(seat int32, w Worker) {
	if old := t.holder[seat]; old != Nobody {
		c := t.cells.at(old)
		if t.unlink(c, seat); t.set.Admits(old) {
			t.cells.counts.least = min(t.cells.counts.least, c.count)
		}
		if t.tally(old, -1); c.count == 0 {
			t.layer.unlistOn(old, t)
		}
	}
	t.holder[seat] = w
	if w != Nobody {
		c := t.cells.at(w)
		t.link(c, seat)
		t.cells.counts.most = max(t.cells.counts.most, c.count)
		if t.tally(w, +1); c.count == 1 {
			t.layer.listOn(w, t)
		}
	}
}

func (t *table) tally(w Worker, change int32) {
	t.filled += change
	t.layer.load[w] += change
	if t.set.primaries == nil {
		t.set.balancer.primaries.load[w] += change
	}
	if t.among == nil {
		t.layer.fleet.charge(w, t.size, change)
	}
}

func (t *table) link(c *cell, seat int32) {
	if c.count == 0 {
		t.next[seat], t.prev[seat] = seat, seat
	} else {
		last := t.prev[c.head]
		t.next[seat], t.prev[seat] = c.head, last
		t.next[last], t.prev[c.head] = seat, seat
	}
	c.shuffled = c.count > 0 && (c.shuffled || seat < c.head)
	c.head = seat
	c.count++
}

func (t *table) unlink(c *cell, seat int32) {
	next, prev := t.next[seat], t.prev[seat]
	t.next[prev], t.prev[next] = next, prev
	if c.head == seat {
		c.head = next
	}
	c.count--
}

// resumeAt turns a cell's ring, so that the next look through it goes on where the last one ended.
func (t *table) resumeAt(w Worker, seat int32) {
	c := t.cells.at(w)
	c.shuffled = c.shuffled || c.head != seat
	c.head = seat
}

// A cursor is a place in a cell's ring, and how many seats are left from there.
type cursor struct{ seat, left int32 }

// ring returns the start of a worker's seats. Each solve first sees them highest first, whatever order they came in.
func (t *table) ring(w Worker) cursor {
	if t.cells.get(w).count == 0 {
		return cursor{}
	}
	c := t.cells.at(w)
	if c.shuffled && c.sorted != t.layer.fleet.solves {
		t.sortCell(c)
	}
	c.sorted = t.layer.fleet.solves
	return cursor{c.head, c.count}
}

// advance returns the seat at a cursor, and moves past it.
func (t *table) advance(c *cursor) (seat int32) {
	seat, c.seat, c.left = c.seat, t.next[c.seat], c.left-1
	return seat
}

// seatsOf yields a worker's seats. The caller may empty the seat that it is given.
func (t *table) seatsOf(w Worker) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for c := t.ring(w); c.left > 0; {
			if !yield(t.advance(&c)) {
				return
			}
		}
	}
}

func (t *table) sortCell(c *cell) {
	seats := make([]int32, c.count)
	for i, seat := 0, c.head; i < len(seats); i, seat = i+1, t.next[seat] {
		seats[i] = seat
	}
	slices.Sort(seats)
	c.count = 0
	for _, seat := range seats {
		t.link(c, seat)
	}
}
