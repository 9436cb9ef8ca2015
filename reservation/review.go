package reservation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// notice is how long before its start a booking that is short is moved, if it can be, without waiting out the grace.
	notice = instant(time.Second)
	// patienceSteps is how much a review or a replanning spends on a costly way that fails, before it does without.
	patienceSteps = 2 * verdictSteps
)

// A review is of the reservations that may have lost capacity. It passes them along its lists, over as many calls as it takes.
type review struct {
	// opened is zero if there is none. All that it puts at risk are so from then, and so are replanned together.
	opened                  instant
	uninspected, unassessed []*entry
	// loose and anchored have not yet been tried on other workers.
	loose, anchored []*Booking
	blame
	patience int
}

func (b *Book) suspect(a *account) {
	for r := range a.reservations {
		b.suspects.add(r.entry)
		b.timers.Set(&r.entry.timer, 0) // since how long its past is kept may have changed too
	}
}

// mend seats bookings elsewhere if they have lost their workers, puts the rest at risk, and hands those whose grace is over to
// replan. It reports whether it got through.
func (b *Book) mend() bool {
	r := &b.review
	if r.opened == 0 && b.replanning() {
		return true
	} else if r.opened == 0 {
		b.openReview()
	}
	// Where a worker has shrunk, those that have not begun there are the ones to go.
	if !drain(b, &r.uninspected, b.inspect) || !drain(b, &r.loose, b.mendSeats) || !drain(b, &r.anchored, b.mendSeats) ||
		!b.assignBlame(&r.blame) || !drain(b, &r.unassessed, b.assess) {
		return false
	}
	*r = review{}
	slices.SortFunc(b.hurried, compareAges)
	return drain(b, &b.hurried, b.hurry)
}

func (b *Book) openReview() {
	if b.strained {
		b.strained = false
		b.suspectStrain()
	}
	if len(b.suspects) == 0 && (!b.joined || len(b.atRisk) == 0) {
		b.joined = false
		return
	}
	// Those that are at risk still count against capacity, so nobody else can be judged without them.
	maps.Copy(b.suspects, b.atRisk)
	entries := b.byAge(b.suspects)
	b.suspects, b.joined = set[*entry]{}, false
	// Among thousands of workers, one look at them all that fails tells enough.
	b.review = review{opened: b.now, uninspected: entries, unassessed: entries, patience: patienceSteps / (1 + len(b.workers)/1000)}
}

func (b *Book) inspect(e *entry) {
	if e.involved = false; e.inForce == nil {
		return
	}
	r := &b.review
	for k := range e.inForce.liveBookings {
		if k.short = b.flaw(k) != nil; !k.short {
			continue
		}
		switch r.accuse(k); {
		case b.overdue(e): // and is about to be tried in every way
		case k.anchored():
			r.anchored = append(r.anchored, k)
		default:
			r.loose = append(r.loose, k)
		}
	}
}

func (b *Book) mendSeats(k *Booking) {
	if k.short = k.live && b.flaw(k) != nil; !k.short {
		return
	}
	before := b.steps
	if k.amongMany() && b.replaceLostSeats(k, b.review.patience > 0) {
		k.short = false
	} else if left := b.review.patience - (b.steps - before); left > 0 {
		b.allow(min(sketchSteps, left))
		k.short = !b.try(func() bool {
			b.lift(k)
			return b.queueAdmits(k) && b.seat(k, k.seating)
		})
	}
	if k.short {
		b.review.patience -= b.steps - before
	}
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
	if e.inForce == nil {
		return
	}
	b.unsettled.add(e)
	since, reason := e.shortSince, e.reason
	if short := e.inForce.firstShort(); short != nil {
		e.shortSince, e.decided = cmp.Or(since, b.review.opened), false
		e.reason = fmt.Sprintf("%s. Unless that is mended %s, bookings will be moved or dropped", b.missing(short), e.respite())
	} else if since != 0 {
		e.endRisk()
	}
	if e.shortSince != since || e.reason != reason {
		b.revise(e)
	}
	if b.overdue(e) {
		b.callForRepairs(e)
	} else if e.shortSince != 0 {
		b.hurried = append(b.hurried, e)
	}
}

// endRisk goes back to saying what has been done, since bookings may have moved before the last loss was mended.
func (e *entry) endRisk() {
	if e.shortSince = 0; !e.decided {
		e.reason = cmp.Or(e.inForce.lossReason(), e.decision)
	}
}

// respite names no time for a queue that has gone, since a new leader would not know its grace.
func (e *entry) respite() string {
	if !e.inForce.account.queue.reservable {
		return "within the queue's grace"
	}
	return "by " + e.graceEnd().down(instant(time.Second)).String()
}

// hurry moves the bookings that are short and about to start, if there is free room for them.
func (b *Book) hurry(e *entry) {
	if e.inForce == nil {
		return
	}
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
