package reservation

import (
	"iter"
	"slices"
	"strings"
)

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

// unchosen is the same seats for another booking.
func (s seating) unchosen() seating {
	if !slices.ContainsFunc(s.seats, func(s seat) bool { return s.chosen > 0 }) {
		return s
	}
	s.seats = slices.Clone(s.seats)
	for i := range s.seats {
		s.seats[i].chosen = 0
	}
	return s
}

func seatsIn(seats []seat, pool string) (count int) {
	for _, s := range seats {
		if s.pool == pool {
			count += s.count
		}
	}
	return count
}

// firstSeats cuts a list short by some number of tasks.
func firstSeats(seats []seat, excess int) []seat {
	for i := len(seats) - 1; excess > 0; i-- {
		cut := min(excess, seats[i].count)
		seats[i].count -= cut
		excess -= cut
	}
	return seats
}
