package reservation

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// notice is how long before its start a booking that is short is moved, if it can be, without waiting out the grace.
const notice = instant(time.Second)

// A review is of the reservations that may have lost capacity. It can go on over several calls of Advance.
type review struct {
	entries []*entry
	// flawed have not yet been tried on other workers.
	flawed []*Booking
	// patience is the steps that are left for moving others about in a pool that seems full.
	patience int
}

func (b *Book) suspect(a *account) {
	for r := range a.reservations {
		b.suspects.add(r.entry)
		b.timers.set(&r.entry.timer, 0) // since how long its past is kept may have changed too
	}
}

// mend seats bookings elsewhere if they have lost their workers, puts the rest at risk, and replans those whose grace is over.
// It reports whether it got through.
func (b *Book) mend() bool {
	if len(b.postponed) > 0 {
		postponed := slices.SortedFunc(maps.Keys(b.postponed), compareAges)
		b.postponed = set[*entry]{}
		return b.replan(postponed)
	} else if len(b.review.entries) == 0 && !b.openReview() {
		return true
	}
	for ; len(b.review.flawed) > 0; b.review.flawed = b.review.flawed[1:] {
		if b.busy() {
			b.commit()
			return false
		}
		b.mendSeats(b.review.flawed[0])
	}
	entries := slices.DeleteFunc(b.review.entries, func(e *entry) bool { return e.inForce == nil })
	b.review = review{}
	b.assignBlame(entries)
	var overdue []*entry
	for _, e := range entries {
		if b.assess(e); b.overdue(e) {
			overdue = append(overdue, e)
		} else if e.shortSince != 0 {
			b.hurry(e)
		}
	}
	b.commit()
	return b.replan(overdue)
}

func (b *Book) openReview() bool {
	if b.strained {
		b.strained = false
		b.suspectStrain()
	}
	if len(b.suspects) == 0 {
		return false
	}
	// Those that are at risk still count against capacity, so nobody else can be judged without them.
	maps.Copy(b.suspects, b.atRisk)
	b.review.entries = slices.DeleteFunc(slices.Collect(maps.Keys(b.suspects)), func(e *entry) bool { return e.inForce == nil })
	b.suspects, b.review.patience = set[*entry]{}, verdictSteps
	slices.SortFunc(b.review.entries, compareAges)
	for _, e := range b.review.entries {
		for k := range e.inForce.liveBookings {
			// One that is overdue is about to be tried in every way.
			if k.short = b.flaw(k) != nil; k.short && !b.overdue(e) {
				b.review.flawed = append(b.review.flawed, k)
			}
		}
		b.forgetGauges()
	}
	// Where a worker has shrunk, those that have not begun there are the ones to go.
	slices.SortStableFunc(b.review.flawed, func(x, y *Booking) int { return cmp.Compare(x.reluctance(), y.reluctance()) })
	return true
}

func (k *Booking) reluctance() int {
	if k.anchored() {
		return 1
	}
	return 0
}

func (b *Book) mendSeats(k *Booking) {
	k.short = k.live && b.flaw(k) != nil && !b.try(func() bool {
		b.lift(k)
		return b.queueAdmits(k) && b.seatPatiently(k)
	})
}

// seatPatiently also tries a pool that seems full, since others' seats on missing workers are in its total. But that seldom works.
func (b *Book) seatPatiently(k *Booking) bool {
	if b.allow(sketchSteps); !b.poolIsFull(k) {
		return b.seat(k, k.seating)
	}
	b.allow(min(sketchSteps, b.review.patience))
	before := b.steps
	seated := b.seat(k, k.seating)
	b.review.patience -= b.steps - before
	return seated
}

// assignBlame leaves short only the newest of the bookings that share too little capacity.
func (b *Book) assignBlame(entries []*entry) {
	var short, lifted []*Booking
	for _, e := range entries {
		e.involved = false
		for k := range e.inForce.liveBookings {
			if k.short {
				short, e.involved = append(short, k), true
			}
		}
	}
	start := b.mark()
	for _, k := range slices.Backward(short) {
		if k.short = b.flaw(k) != nil; k.short {
			b.lift(k)
			lifted = append(lifted, k)
		}
	}
	for _, k := range slices.Backward(lifted) {
		k.short = !b.try(func() bool {
			b.put(k, k.seating)
			return b.flaw(k) == nil
		})
	}
	b.undo(start)
}

func (e *entry) graceEnd() instant {
	return e.shortSince + instant(e.inForce.account.queue.terms.Grace)
}

func (b *Book) overdue(e *entry) bool {
	return e.shortSince != 0 && (b.foreseeing || b.now >= e.graceEnd())
}

func (r *Reservation) firstShort() *Booking {
	for k := range r.liveBookings {
		if k.short {
			return k
		}
	}
	return nil
}

// assess puts a reservation at risk, or ends that.
func (b *Book) assess(e *entry) {
	b.unsettled.add(e)
	since, reason := e.shortSince, e.reason
	if short := e.inForce.firstShort(); short != nil {
		e.shortSince = cmp.Or(since, b.now)
		e.reason = b.missing(short) + ". Unless that is mended within the queue's grace, bookings will be moved or dropped"
	} else if since != 0 {
		e.shortSince, e.reason = 0, e.inForce.lossReason()
	}
	if e.shortSince != since || e.reason != reason {
		b.revise(e)
	}
}

// missing says what a booking that is short lacks.
func (b *Book) missing(k *Booking) string {
	if f := b.flaw(k); f != nil {
		return f()
	}
	return "capacity was lost"
}

// hurry moves the bookings that are short and about to start, if there is free room for them.
func (b *Book) hurry(e *entry) {
	for _, o := range e.inForce.upcoming() {
		if o.window.start > b.now+notice {
			break
		}
		at := slices.IndexFunc(o.Bookings, func(k *Booking) bool { return k.short && !k.started() })
		if at < 0 || o.Bookings[at].span.start > b.now+notice || b.busy() {
			continue
		}
		r := &repair{of: o, why: b.missing(o.Bookings[at])}
		if b.allow(greedySteps); b.try(func() bool { return b.rebook(b.loosen(r)) }) {
			b.finish(r)
		}
	}
}
