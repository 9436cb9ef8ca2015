package reservation

import (
	"cmp"

	"github.com/coordinator/coordinator/model"
)

// A Booking has seats on workers.
type Booking struct {
	model.Booking
	span span
	listing
	serial uint64
	of     *Occurrence
	seating
	// live says that it counts against capacity. One that is not has ended, or has been lifted out of the plan.
	live bool
	// reseated says that a caller has chosen its seats, and short that some of its capacity is missing.
	reseated, short bool
	// aside says that it is left out of the totals for now, and former is its seats from before it was parked.
	aside  bool
	former seating
	// committed tells a commit that it has seen this one.
	committed uint64
}

func (b *Book) newBooking(o *Occurrence, stage int, over span, count int) *Booking {
	b.serial++
	return &Booking{
		Booking: model.Booking{Stage: stage, Start: over.start.time(), End: over.end.time(), Count: count},
		span:    over, serial: b.serial, of: o,
	}
}

func (k *Booking) stage() *stage { return &k.of.of.stages[k.Stage] }

func (k *Booking) entry() *entry { return k.of.of.entry }

func (k *Booking) account() *account { return k.of.of.account }

func (k *Booking) book() *Book { return k.of.of.book }

func (k *Booking) started() bool { return k.span.start < k.book().now }

func (k *Booking) remainder() span { return k.span.from(k.book().now) }

// anchored reports whether its seats stay where they are, unless their worker is lost.
func (k *Booking) anchored() bool { return k.reseated || k.started() }

// compareWithin orders the bookings of one occurrence.
func compareWithin(a, b *Booking) int {
	return cmp.Or(cmp.Compare(a.span.start, b.span.start), cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.serial, b.serial))
}

// compareBookings puts the oldest reservation's first. It gives the same order on every leader.
func compareBookings(a, b *Booking) int {
	if a.of == b.of {
		return compareWithin(a, b)
	}
	return compareOccurrences(a.of, b.of)
}
