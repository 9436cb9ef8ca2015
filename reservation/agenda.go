package reservation

import (
	"iter"

	"github.com/coordinator/coordinator/internal/treap"
)

// An agenda finds bookings by their time. They are in the order of their starts.
type agenda struct{ tree treap.Tree[Booking] }

// A listing is a booking's place in the agenda. Its ends are over its subtree.
type listing struct {
	node              treap.Node[Booking]
	firstEnd, lastEnd instant
}

func newAgenda() agenda {
	return agenda{treap.Tree[Booking]{Before: (*Booking).listedBefore, Summarize: (*Booking).summarize}}
}

func (k *Booking) listedBefore(other *Booking) bool {
	return k.span.start < other.span.start || k.span.start == other.span.start && k.serial < other.serial
}

func (k *Booking) summarize() (changed bool) {
	first, last := k.span.end, k.span.end
	for _, child := range [...]*Booking{k.node.Left(), k.node.Right()} {
		if child != nil {
			first, last = min(first, child.firstEnd), max(last, child.lastEnd)
		}
	}
	changed, k.firstEnd, k.lastEnd = first != k.firstEnd || last != k.lastEnd, first, last
	return changed
}

func (a *agenda) insert(k *Booking) { a.tree.Put(&k.node, k) }

func (a *agenda) remove(k *Booking) { a.tree.Remove(&k.node) }

func (a *agenda) nextEnd() instant {
	if root := a.tree.Root(); root != nil {
		return root.firstEnd
	}
	return never
}

func (a *agenda) lastEnd() instant {
	if root := a.tree.Root(); root != nil {
		return root.lastEnd
	}
	return 0
}

// firstToEnd must not be called when it is empty.
func (a *agenda) firstToEnd() *Booking {
	k := a.tree.Root()
	for k.span.end != k.firstEnd {
		if before := k.node.Left(); before != nil && before.firstEnd == k.firstEnd {
			k = before
		} else {
			k = k.node.Right()
		}
	}
	return k
}

// endAfter is the first end that is later than some time, both in the time of a heading, or never.
func (a *agenda) endAfter(h heading, t instant) instant {
	if h == forward {
		return endUnder(a.tree.Root(), t, never)
	}
	next := never
	for k := a.tree.Root(); k != nil; {
		if -k.span.start > t {
			next, k = -k.span.start, k.node.Right()
		} else {
			k = k.node.Left()
		}
	}
	return next
}

func endUnder(k *Booking, t, best instant) instant {
	for ; k != nil && k.lastEnd > t && k.firstEnd < best; k = k.node.Right() {
		if k.firstEnd > t {
			return k.firstEnd
		} else if best = endUnder(k.node.Left(), t, best); k.span.end > t {
			best = min(best, k.span.end)
		}
	}
	return best
}

// during yields those that meet a span, by start. The agenda must not be changed meanwhile.
func (a *agenda) during(over span) iter.Seq[*Booking] {
	return func(yield func(*Booking) bool) { duringUnder(a.tree.Root(), over, yield) }
}

func duringUnder(k *Booking, over span, yield func(*Booking) bool) bool {
	for ; k != nil && k.lastEnd > over.start; k = k.node.Right() {
		if !duringUnder(k.node.Left(), over, yield) || k.span.start >= over.end || k.span.end > over.start && !yield(k) {
			return false
		}
	}
	return true
}
