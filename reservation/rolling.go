package reservation

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// extend books the occurrences of a rolling reservation that have come due, and reports whether it got through them.
func (b *Book) extend(r *Reservation) bool {
	for r.next = max(r.next, r.firstEndingAfter(b.now)); r.due(r.next) <= b.now; r.next++ {
		if b.busy() {
			return false
		}
		if o := r.newOccurrence(r.next); !r.holds(r.next) && !b.missed(o) {
			b.allow(verdictSteps)
			b.bookOrLose(o, &trial{})
			b.commit()
		}
	}
	return true
}

// missed reports whether an occurrence has begun, and has too little of its window left even for an empty plan.
func (b *Book) missed(o *Occurrence) bool {
	return o.window.start < b.opens() &&
		!slices.ContainsFunc(b.courses(o, &trial{}), func(c *course) bool { return c.obstacle() == noObstacle }) &&
		slices.ContainsFunc(b.courses(o, &trial{}), func(c *course) bool { return c.obstacle() == windowTooShort })
}

func (b *Book) bookOrLose(o *Occurrence, outer *trial) {
	b.attach(o)
	t := trial{ahead: outer.ahead}
	if q := o.of.account.queue; !q.reservable {
		o.Lost = unreservable(q)
	} else if !b.placeAll([]*Occurrence{o}, &t) {
		o.Lost = t.shortfall.describe(t.shortfall.limitIsTighter())
	}
}

// announce logs an occurrence that could not be booked when it was attached.
func (b *Book) announce(o *Occurrence) {
	if o.Lost != "" && o.of.holds(o.number) {
		b.decide(o.of.entry, model.ActionDropped, fmt.Sprintf("%s could not be booked: %s", o.name(), o.Lost))
	}
}

// afterElders books some occurrences, but first those of older rolling reservations that are not yet booked and would compete.
// Where their windows meet too many, it books just those that meet the bookings, and tries again.
func (b *Book) afterElders(all []*Occurrence, t *trial, book func() bool) bool {
	if b.frontiers.Len() == 0 {
		return book()
	}
	if t.ahead == nil {
		t.ahead = map[*Reservation]int{}
	}
	if owed := b.owed(all, func(o *Occurrence) span { return o.window }, model.MaxOccurrences); len(owed) <= model.MaxOccurrences {
		b.bookAhead(owed, t)
	}
	last := span{}
	for undo := b.undoFreely; ; undo = b.undo {
		start := b.mark()
		if !book() {
			return false
		}
		owed := b.owed(all, (*Occurrence).extent, mostOwed)
		if len(owed) == 0 {
			return true
		}
		// One that repeats very often is let stand for all if the request stayed put. One that keeps pushing it on might do so for ever.
		if here := all[0].extent(); !slices.ContainsFunc(owed, t.mayBookAhead) {
			t.doubtful = here != last
			return here == last
		} else if last = here; b.spent() {
			t.doubtful = true
			return false
		}
		undo(start)
		b.bookAhead(slices.DeleteFunc(owed, func(o *Occurrence) bool { return !t.mayBookAhead(o) }), t)
	}
}

// mostOwed is how many occurrences are booked ahead at a time.
const mostOwed = 50_000

func (t *trial) mayBookAhead(o *Occurrence) bool { return t.ahead[o.of] < model.MaxOccurrences }

func (b *Book) bookAhead(owed []*Occurrence, t *trial) {
	slices.SortFunc(owed, compareOccurrences)
	for _, o := range owed {
		if t.inexact = true; !o.of.holds(o.number) && !b.spent() {
			t.ahead[o.of]++
			b.within(greedySteps, func() bool { b.bookOrLose(o, t); return true })
		}
	}
}

// owed lists the occurrences of older reservations that are not booked and whose windows meet some spans. It stops soon after
// it has more than some number.
func (b *Book) owed(all []*Occurrence, spanOf func(*Occurrence) span, most int) (owed []*Occurrence) {
	// next skips what an earlier span has met.
	next, counts := map[*Reservation]int{}, map[*Reservation]int{}
	for _, o := range all {
		over := spanOf(o)
		for _, elder := range b.elders(o.of, over.end) {
			reach := o.reachInto(elder, over).from(b.now)
			n := max(elder.next, next[elder], elder.firstEndingAfter(reach.start))
			for ; n < elder.count && elder.window(n).start < reach.end && counts[elder] <= model.MaxOccurrences; n++ {
				if b.workFreely(1); !elder.holds(n) {
					owed, counts[elder] = append(owed, elder.newOccurrence(n)), counts[elder]+1
				}
			}
			if next[elder] = n; len(owed) > most {
				return owed
			}
		}
	}
	return owed
}

// elders lists, oldest first, the rolling reservations that come before another and have unbooked windows that could bear
// on it until some time.
func (b *Book) elders(r *Reservation, until instant) (elders []*Reservation) {
	seen := 0
	for e := range b.frontiers.Before(until) {
		if seen++; r.defersTo(e.inForce) {
			elders = append(elders, e.inForce)
		}
	}
	if memory := r.account.queue.memory(); memory > 0 {
		for e := range r.account.rolling {
			seen++
			if at, open := e.frontier.At(); open && at >= until && at < until+memory && r.defersTo(e.inForce) {
				elders = append(elders, e.inForce)
			}
		}
	}
	b.workFreely(seen/4 + 4*len(elders))
	slices.SortFunc(elders, func(x, y *Reservation) int { return compareAges(x.entry, y.entry) })
	return elders
}

// defersTo reports whether another's occurrences come first. A request that is being judged is newer than all that is in force.
func (r *Reservation) defersTo(other *Reservation) bool {
	if r.entry == other.entry || r == r.entry.inForce && compareAges(r.entry, other.entry) < 0 {
		return false
	}
	return r.account.queue == other.account.queue || sharePool(r.stages, other.stages)
}

func sharePool(some, others []stage) bool {
	return slices.ContainsFunc(some, func(s stage) bool { return slices.ContainsFunc(others, s.sharesPool) })
}

func (s stage) sharesPool(other stage) bool {
	return slices.ContainsFunc(s.PoolNames(), func(pool string) bool { return slices.Contains(other.PoolNames(), pool) })
}

// fitsBeyondHorizon checks a new rolling reservation against what is booked further ahead. Nothing need be kept, since any
// newer request there has these occurrences booked first.
func (b *Book) fitsBeyondHorizon(r *Reservation, t *trial) bool {
	var met []*Occurrence
	n := r.next
	for k := range b.agenda.during(allTime.from(r.window(n).start)) {
		if k.entry() == r.entry {
			continue
		}
		reach := k.of.reachInto(r, k.span)
		for n = max(n, r.firstEndingAfter(reach.start)); n < r.count && r.window(n).start < reach.end && len(met) < model.MaxOccurrences; n++ {
			if t.carried[n] == nil {
				met = append(met, r.newOccurrence(n))
			}
		}
		if len(met) == model.MaxOccurrences {
			break
		}
	}
	start, e := b.mark(), r.entry
	// These will not be stored beside the others, so the others do not count toward their size.
	bookings, seats := e.bookings, e.seats
	e.bookings, e.seats = 0, 0
	fits := len(met) == 0 || b.placeAll(met, t)
	b.undoFreely(start)
	e.bookings, e.seats = bookings, seats
	return fits
}

// shed takes back occurrences that were booked before their time, if they make a status too large. They have been shown to fit.
func (b *Book) shed() {
	var weights map[*Reservation]int
	for _, c := range slices.Backward(b.journal) {
		o := c.attached
		if o == nil || o.of.due(o.number) <= b.now {
			continue
		}
		if weights == nil {
			weights = map[*Reservation]int{}
		}
		if _, weighed := weights[o.of]; !weighed {
			weights[o.of] = weigh(o.of.occurrences)
		}
		if weights[o.of] > MaxStatusBytes*3/4 {
			weights[o.of] -= o.weight()
			b.liftAll(o)
			o.detach()
		}
	}
}
