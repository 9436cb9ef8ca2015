package search

import (
	"iter"
	"math/bits"
)

// A bitset is a set of small numbers.
type bitset []uint64

func newBitset(n int) bitset { return make(bitset, (n+63)/64) }

func (b bitset) has(i int) bool { return b[i>>6]&(1<<(i&63)) != 0 }
func (b bitset) add(i int)      { b[i>>6] |= 1 << (i & 63) }

func (b bitset) keep(other bitset) {
	for i := range b {
		b[i] &= other[i]
	}
}

func (b bitset) common(other bitset) (n int) {
	for i, word := range b {
		n += bits.OnesCount64(word & other[i])
	}
	return n
}

func (b bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// A bag is a set of small numbers that can be drawn from.
type bag struct {
	items []int
	// places are one more than the items' positions, and zero for the numbers that are not in the bag.
	places []int32
}

func newBag(n int) bag { return bag{places: make([]int32, n)} }

func (b *bag) add(i int) {
	if b.places[i] == 0 {
		b.items = append(b.items, i)
		b.places[i] = int32(len(b.items))
	}
}

func (b *bag) remove(i int) {
	if place := b.places[i]; place != 0 {
		last := b.items[len(b.items)-1]
		b.items[place-1], b.places[last] = last, place
		b.items, b.places[i] = b.items[:len(b.items)-1], 0
	}
}

// A row is a number for each value of a scope. It starts sparse where there are too many rows to afford otherwise.
type row struct {
	dense  []int64
	sparse map[int]int64
	values int
}

func (r *row) get(v int) int64 {
	if r.dense != nil {
		return r.dense[v]
	}
	return r.sparse[v]
}

func (r *row) add(v int, n int64) {
	if r.dense != nil {
		r.dense[v] += n
	} else {
		r.addSparse(v, n)
	}
}

func (r *row) addSparse(v int, n int64) {
	if r.sparse == nil {
		r.sparse = map[int]int64{}
	}
	if r.sparse[v] += n; r.sparse[v] == 0 {
		delete(r.sparse, v)
	} else if len(r.sparse)*6 > r.values {
		r.dense = make([]int64, r.values)
		for v, n := range r.sparse {
			r.dense[v] = n
		}
		r.sparse = nil
	}
}

// marks are a set of small numbers that can be emptied at once.
type marks struct {
	rounds []int64
	round  int64
}

func newMarks(n int) marks { return marks{rounds: make([]int64, n), round: 1} }

func (m *marks) reset() { m.round++ }

// first marks a number, and reports whether it was not marked before.
func (m *marks) first(i int) bool {
	was := m.rounds[i]
	m.rounds[i] = m.round
	return was != m.round
}
