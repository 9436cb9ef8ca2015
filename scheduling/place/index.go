package place

import (
	"iter"
	"math/rand/v2"

	"github.com/coordinator/coordinator/model"
)

// An index is a treap of a view's workers in a policy's order. Each entry knows the most that is free anywhere
// beneath it, so a walk passes over whole runs of workers that are too full. It is brought up to date when it is read.
type index struct {
	view     *view
	policy   policy
	standing standing
	at       stamp
	root     *entry
	entries  map[Worker]*entry
	heights  rand.PCG
}

type entry struct {
	candidate
	height      uint64
	left, right *entry
	// These have an amount for each of the view's resources, and then 1 for a free slot.
	free, most []model.Amount
}

// A candidate is a worker, with its rank as it was.
type candidate struct {
	rank
	node *node
}

func (e *entry) before(other *entry) bool {
	order := e.compare(&other.rank)
	return order < 0 || order == 0 && e.node.id < other.node.id
}

func (x *index) catchUp() {
	c := x.view.cluster
	for n := range c.changed.since(x.at) {
		e := x.entries[n.id]
		if e != nil {
			x.root = x.root.remove(e)
		}
		if n.edition > x.at {
			e = x.enrol(n)
		}
		if e != nil {
			x.measure(e)
			x.root = x.root.insert(e)
		}
	}
	x.at = c.clock
}

// enrol returns a new entry for a node, or nil if it does not belong.
func (x *index) enrol(n *node) *entry {
	if x.view.standing(n) != x.standing {
		delete(x.entries, n.id)
		return nil
	}
	width := len(x.view.resources) + 1
	amounts := make([]model.Amount, 2*width)
	e := &entry{candidate: candidate{node: n}, height: x.heights.Uint64(), free: amounts[:width], most: amounts[width:]}
	x.entries[n.id] = e
	return e
}

func (x *index) measure(e *entry) {
	e.rank = x.view.rank(x.policy, e.node)
	clear(e.free)
	for i, resource := range x.view.resources {
		e.free[i] = e.node.free(resource)
	}
	if e.node.hasFreeSlot() {
		e.free[len(e.free)-1] = 1
	}
}

// ascend yields, in order, the workers that had room for a size when the index was last brought up to date.
func (x *index) ascend(s size, slot slotNeed) iter.Seq[*candidate] {
	return func(yield func(*candidate) bool) { x.root.walk(s, slot, yield) }
}

func (e *entry) walk(s size, slot slotNeed, yield func(*candidate) bool) bool {
	for ; e != nil && covers(e.most, s, slot); e = e.right {
		if !e.left.walk(s, slot, yield) || covers(e.free, s, slot) && !yield(&e.candidate) {
			return false
		}
	}
	return true
}

func covers(free []model.Amount, s size, slot slotNeed) bool {
	for i := range s {
		if free[i] < s[i].Amount {
			return false
		}
	}
	return slot == mayHaveSlot || free[len(s)] > 0
}

// summarize works out most from the entry's children.
func (e *entry) summarize() *entry {
	copy(e.most, e.free)
	if e.left != nil {
		e.cover(e.left.most)
	}
	if e.right != nil {
		e.cover(e.right.most)
	}
	return e
}

func (e *entry) cover(amounts []model.Amount) {
	for i, amount := range amounts {
		e.most[i] = max(e.most[i], amount)
	}
}

func (e *entry) insert(added *entry) *entry {
	switch {
	case e == nil || added.height > e.height:
		added.left, added.right = e.split(added)
		return added.summarize()
	case added.before(e):
		e.left = e.left.insert(added)
	default:
		e.right = e.right.insert(added)
	}
	e.cover(added.free)
	return e
}

func (e *entry) remove(gone *entry) *entry {
	switch {
	case e == gone:
		return join(e.left, e.right)
	case gone.before(e):
		e.left = e.left.remove(gone)
	default:
		e.right = e.right.remove(gone)
	}
	return e.summarize()
}

func (e *entry) split(at *entry) (left, right *entry) {
	switch {
	case e == nil:
		return nil, nil
	case e.before(at):
		e.right, right = e.right.split(at)
		return e.summarize(), right
	}
	left, e.left = e.left.split(at)
	return left, e.summarize()
}

func join(left, right *entry) *entry {
	switch {
	case left == nil:
		return right
	case right == nil:
		return left
	case left.height > right.height:
		left.right = join(left.right, right)
		return left.summarize()
	}
	right.left = join(left, right.left)
	return right.summarize()
}
