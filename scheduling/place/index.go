package place

import (
	"iter"

	"github.com/coordinator/coordinator/internal/treap"
	"github.com/coordinator/coordinator/model"
)

// An index has a view's workers in a policy's order. Each entry knows the most that is free anywhere
// beneath it, so a walk passes over whole runs of workers that are too full. It is brought up to date when it is read.
type index struct {
	view     *view
	policy   policy
	standing standing
	at       stamp
	tree     treap.Tree[entry]
	entries  map[Worker]*entry
}

type entry struct {
	candidate
	treap.Node[entry]
	// These have an amount for each of the view's resources, and then 1 for a free slot.
	free, most []model.Amount
}

// A candidate is a worker, with its rank as it was.
type candidate struct {
	rank
	node *node
}

func newIndex(v *view, p policy, s standing) *index {
	tree := treap.Tree[entry]{Before: (*entry).before, Summarize: (*entry).summarize}
	return &index{view: v, policy: p, standing: s, tree: tree, entries: map[Worker]*entry{}}
}

func (e *entry) before(other *entry) bool {
	order := e.compare(&other.rank)
	return order < 0 || order == 0 && e.node.id < other.node.id
}

func (x *index) catchUp() {
	c := x.view.cluster
	for n := range c.changed.since(x.at) {
		e := x.entries[n.id]
		if n.edition > x.at {
			if e != nil {
				x.tree.Remove(&e.Node)
			}
			e = x.enrol(n)
		}
		if e != nil {
			x.measure(e)
			x.tree.Put(&e.Node, e)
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
	e := &entry{candidate: candidate{node: n}, free: amounts[:width], most: amounts[width:]}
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
	return func(yield func(*candidate) bool) { x.tree.Root().walk(s, slot, yield) }
}

func (e *entry) walk(s size, slot slotNeed, yield func(*candidate) bool) bool {
	for ; e != nil && covers(e.most, s, slot); e = e.Right() {
		if !e.Left().walk(s, slot, yield) || covers(e.free, s, slot) && !yield(&e.candidate) {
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

func (e *entry) summarize() (changed bool) {
	left, right := e.free, e.free
	if child := e.Left(); child != nil {
		left = child.most
	}
	if child := e.Right(); child != nil {
		right = child.most
	}
	for i, free := range e.free {
		if most := max(left[i], free, right[i]); most != e.most[i] {
			e.most[i], changed = most, true
		}
	}
	return changed
}
