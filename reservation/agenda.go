package reservation

import "iter"

// An agenda finds bookings by their time. It is a treap, ordered by start, whose nodes are the bookings themselves.
type agenda struct{ root *Booking }

type agendaLinks struct {
	child [2]*Booking
	// firstEnd and lastEnd are over the subtree.
	firstEnd, lastEnd instant
}

func (k *Booking) sideFor(other *Booking) int {
	if other.span.start > k.span.start || other.span.start == k.span.start && other.serial > k.serial {
		return later
	}
	return earlier
}

func (k *Booking) outranks(other *Booking) bool { return priority(k.serial) > priority(other.serial) }

func (k *Booking) link(side int, below *Booking) *Booking {
	k.child[side], k.firstEnd, k.lastEnd = below, k.span.end, k.span.end
	for _, c := range k.child {
		if c != nil {
			k.firstEnd, k.lastEnd = min(k.firstEnd, c.firstEnd), max(k.lastEnd, c.lastEnd)
		}
	}
	return k
}

func (a *agenda) insert(k *Booking) { a.root = insertUnder(a.root, k) }

func insertUnder(top, k *Booking) *Booking {
	if top == nil {
		return k.link(earlier, nil)
	}
	side := top.sideFor(k)
	below := insertUnder(top.child[side], k)
	if below == k && k.outranks(top) {
		return k.link(1-side, top.link(side, k.child[1-side]))
	}
	return top.link(side, below)
}

func (a *agenda) remove(k *Booking) {
	a.root = removeUnder(a.root, k)
	k.agendaLinks = agendaLinks{}
}

func removeUnder(top, k *Booking) *Booking {
	if top == k {
		return joinBookings(k.child[earlier], k.child[later])
	}
	side := top.sideFor(k)
	return top.link(side, removeUnder(top.child[side], k))
}

func joinBookings(first, second *Booking) *Booking {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	case first.outranks(second):
		return first.link(later, joinBookings(first.child[later], second))
	}
	return second.link(earlier, joinBookings(first, second.child[earlier]))
}

func (a *agenda) nextEnd() instant {
	if a.root == nil {
		return never
	}
	return a.root.firstEnd
}

func (a *agenda) lastEnd() instant {
	if a.root == nil {
		return 0
	}
	return a.root.lastEnd
}

// firstToEnd must not be called when it is empty.
func (a *agenda) firstToEnd() *Booking {
	k := a.root
	for k.span.end != k.firstEnd {
		if before := k.child[earlier]; before != nil && before.firstEnd == k.firstEnd {
			k = before
		} else {
			k = k.child[later]
		}
	}
	return k
}

// endAfter is the first end that is later than some time, both in the time of a heading, or never.
func (a *agenda) endAfter(h heading, t instant) instant {
	if h == forward {
		return endUnder(a.root, t, never)
	}
	next := never
	for k := a.root; k != nil; {
		if -k.span.start > t {
			next, k = -k.span.start, k.child[later]
		} else {
			k = k.child[earlier]
		}
	}
	return next
}

func endUnder(k *Booking, t, best instant) instant {
	for ; k != nil && k.lastEnd > t && k.firstEnd < best; k = k.child[later] {
		if k.firstEnd > t {
			return k.firstEnd
		} else if best = endUnder(k.child[earlier], t, best); k.span.end > t {
			best = min(best, k.span.end)
		}
	}
	return best
}

// during yields those that meet a span, by start. The agenda must not be changed meanwhile.
func (a *agenda) during(over span) iter.Seq[*Booking] {
	return func(yield func(*Booking) bool) { duringUnder(a.root, over, yield) }
}

func duringUnder(k *Booking, over span, yield func(*Booking) bool) bool {
	for ; k != nil && k.lastEnd > over.start; k = k.child[later] {
		if !duringUnder(k.child[earlier], over, yield) || k.span.start >= over.end || k.span.end > over.start && !yield(k) {
			return false
		}
	}
	return true
}
