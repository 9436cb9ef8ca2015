package reservation

import (
	"maps"

	"github.com/coordinator/coordinator/model"
)

// A floor keeps bookings out of other queues' min. At each instant a queue needs the greater of its min, and of its own
// bookings plus what its children need. The root's need must fit in the pool. So a booking first fills what is spare of the
// guarantees above it, and only the overflow reaches the root.
type floor struct {
	// beneath is what the queue's children need when nothing is booked.
	least, beneath wide
	// used is what bookings add to that. It is counted at the root, and where something is spare.
	used curve
}

func (f *floor) spare() wide { return f.least.beyond(f.beneath) }

func (f *floor) need() wide { return f.least.atLeast(f.beneath) }

func (q *queue) floor(of asset) *floor {
	f := q.floors[of]
	if f == nil {
		if f = (&floor{}); q.floors == nil {
			q.floors = map[asset]*floor{}
		}
		q.floors[of] = f
	}
	return f
}

// setGuarantees ignores the root's min, which is kept from nobody.
func (b *Book) setGuarantees(q *queue, least map[asset]model.Amount) {
	if q.parent == nil || maps.Equal(q.least, least) {
		return
	}
	highest := q
	for above := range q.lineage() {
		if len(above.least) > 0 {
			highest = above
		}
	}
	if _, done := b.uncountedQueues[highest]; !done {
		b.uncount(highest.accountsBeneath)
		b.uncountedQueues.add(highest)
	}
	for of := range q.least {
		q.guarantee(of, 0)
	}
	for of, amount := range least {
		q.guarantee(of, amount)
	}
	q.least, b.strained = least, true
}

func (q *queue) guarantee(of asset, least model.Amount) {
	f := q.floor(of)
	was := f.need()
	f.least = widen(least)
	for above := range q.parent.lineage() {
		more := f.need().minus(was)
		f = above.floor(of)
		was = f.need()
		f.beneath = f.beneath.plus(more)
	}
}

// spareFloor returns nil unless bookings can be within a guarantee here.
func (q *queue) spareFloor(of asset) *floor {
	if f := q.floors[of]; f != nil && f.spare().positive() {
		return f
	}
	return nil
}

// raise adds to what a queue needs, and passes on what overflows its guarantee.
func (q *queue) raise(of asset, over span, amount wide) {
	if q.parent == nil {
		q.floor(of).used.add(over, amount)
		return
	}
	f := q.spareFloor(of)
	if f == nil {
		q.parent.raise(of, over, amount)
		return
	}
	if spare := f.spare(); spare.less(f.used.peak(over).plus(amount.atLeast(wide{}))) {
		for piece, used := range f.used.levels(over) {
			q.parent.raise(of, piece, used.plus(amount).beyond(spare).minus(used.beyond(spare)))
		}
	}
	f.used.add(over, amount)
}

// suspectStrain finds the bookings that may be in the way of a guarantee, now that a pool has shrunk or a min has risen.
func (b *Book) suspectStrain() {
	for of, f := range b.root.floors {
		if !f.beneath.positive() {
			continue
		}
		open := b.pools[of.pool].roomFor(of.resource).beyond(f.beneath)
		for t := f.used.firstAbove(allTime.from(b.now), open); t != never; {
			piece, _ := f.used.levelAt(t)
			for k := range b.agenda.during(piece) {
				b.suspects.add(k.entry())
			}
			t = f.used.firstAbove(allTime.from(piece.end), open)
		}
	}
}
