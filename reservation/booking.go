package reservation

import (
	"cmp"
	"iter"
	"slices"
	"strings"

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

// A seating is where a booking's tasks are to run.
type seating struct {
	seats  []seat // by worker's name
	shares []share
}

type seat struct {
	worker *worker
	pool   string
	// chosen are those of count that Reseat has asked for.
	count, chosen int
}

// A share counts a seating's tasks in one pool.
type share struct {
	pool  string
	count int
}

// seatingOf takes over a list in any order, which may name a worker more than once.
func seatingOf(seats []seat) seating {
	slices.SortFunc(seats, func(a, b seat) int { return strings.Compare(a.worker.name, b.worker.name) })
	s := seating{seats: seats[:0]}
	for _, next := range seats {
		if next.count == 0 {
			continue
		}
		if last := len(s.seats) - 1; last >= 0 && s.seats[last].worker == next.worker {
			s.seats[last].count += next.count
			s.seats[last].chosen += next.chosen
		} else {
			s.seats = append(s.seats, next)
		}
		s.shares = addShare(s.shares, next.pool, next.count)
	}
	return s
}

func addShare(shares []share, pool string, count int) []share {
	at := slices.IndexFunc(shares, func(in share) bool { return in.pool == pool })
	if at < 0 {
		return append(shares, share{pool, count})
	}
	shares[at].count += count
	return shares
}

func (s *seating) find(worker string) (at int, found bool) {
	return slices.BinarySearchFunc(s.seats, worker, func(s seat, name string) int { return strings.Compare(s.worker.name, name) })
}

func (s *seating) seatOn(worker string) seat {
	if at, found := s.find(worker); found {
		return s.seats[at]
	}
	return seat{}
}

func (s *seating) inPool(pool string) int {
	for _, in := range s.shares {
		if in.pool == pool {
			return in.count
		}
	}
	return 0
}

func (s *seating) sameSeats(other seating) bool {
	return slices.EqualFunc(s.seats, other.seats, func(a, b seat) bool { return a.worker == b.worker && a.pool == b.pool && a.count == b.count })
}

// without yields its seats that another does not have just the same.
func (s *seating) without(other seating) iter.Seq[seat] {
	return func(yield func(seat) bool) {
		for _, own := range s.seats {
			for len(other.seats) > 0 && other.seats[0].worker != own.worker && other.seats[0].worker.name < own.worker.name {
				other.seats = other.seats[1:]
			}
			same := len(other.seats) > 0 && other.seats[0].worker == own.worker && other.seats[0].count == own.count
			if !same && !yield(own) {
				return
			}
		}
	}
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
