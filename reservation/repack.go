package reservation

import (
	"cmp"
	"slices"
)

const (
	// mostRepacked is how many bookings are tried in every way, to make room for one.
	mostRepacked = 16
	// mostInspected is how many are looked at in choosing them.
	mostInspected = 4096
	// nearSteps is for a search that disturbs few.
	nearSteps = 8000
)

// repack seats a booking by seating others elsewhere, at the times that they have. Unless it is cut short, it finds a way if there is one.
func (b *Book) repack(k *Booking, liked seating) bool {
	if b.spent() {
		return false
	}
	all, whole := b.entangled(k.remainder())
	switch {
	case whole && len(all) == 0:
		return false
	case b.shove(k, liked, 0):
		return true
	case !whole && b.stubborn:
		return b.shoveAgain(k, liked)
	case !whole:
		b.cuts++
		return false
	}
	// The newcomer and those that meet it go first, which soonest shows if there is no way.
	apart := func(other *Booking) int {
		return int(max(0, other.span.start-k.span.end+1, k.span.start-other.span.end+1))
	}
	slices.SortFunc(all, func(x, y *Booking) int {
		return cmp.Or(cmp.Compare(apart(x), apart(y)), compareSizes(y.stage().size, x.stage().size), compareBookings(x, y))
	})
	return (&repacking{book: b, bookings: append([]*Booking{k}, all...)}).run(k, liked)
}

// entangled lists the bookings that may be seated elsewhere and meet a span, or meet those, and so on, unless they are too many.
func (b *Book) entangled(over span) (found []*Booking, whole bool) {
	for was := (span{}); was != over; {
		was, found = over, found[:0]
		seen := 0
		for k := range b.agenda.during(was) {
			if seen++; !k.anchored() && !k.short {
				found, over = append(found, k), over.hull(k.remainder())
			}
			if len(found) > mostRepacked || seen > mostInspected {
				return nil, false
			}
		}
		b.steps += 1 + seen/4
	}
	return found, true
}

// A repacking tries every way to seat some bookings, one after another, beginning with the seats that they had.
type repacking struct {
	book     *Book
	bookings []*Booking
	liked    []seating
}

func (r *repacking) run(newcomer *Booking, liked seating) bool {
	return r.book.try(func() bool {
		for _, k := range r.bookings {
			if k == newcomer {
				r.liked = append(r.liked, liked)
			} else {
				r.liked = append(r.liked, k.seating)
				r.book.put(k, seating{})
			}
		}
		// The newcomer stays in the plan unseated, so that each try of it costs only its seats.
		r.book.put(newcomer, seating{})
		return r.seatFrom(0)
	})
}

func (r *repacking) seatFrom(i int) bool {
	if i == len(r.bookings) {
		return true
	}
	k := r.bookings[i]
	return r.spread(i, r.book.offersFor(k.gauge(), k.remainder(), r.liked[i], k.Count), nil, k.Count)
}

// spread tries each number of tasks on the next offer, given what has been taken of the earlier ones.
func (r *repacking) spread(i int, o *offers, taken []seat, left int) bool {
	b, k := r.book, r.bookings[i]
	if b.steps++; left == 0 {
		return b.try(func() bool {
			b.put(k, seatingOf(slices.Clone(taken)))
			return r.seatFrom(i + 1)
		})
	}
	found := b.offerAt(o, len(taken))
	if found == nil {
		return false
	}
	next := *found
	most, least := min(next.count, left, o.allowed[next.inPool]), 0
	if next.tops >= 0 && taken[next.tops].count < o.list[next.tops].count {
		most = 0 // that is the same as taking more of the earlier offer
	} else if at, liked := o.likedAt[next.worker]; liked && at == len(taken) && k.anchored() {
		least = most
	}
	for n := most; n >= least && !b.spent(); n-- {
		if o.complete() && o.sum()-next.before-next.count < left-n {
			break
		}
		o.allowed[next.inPool] -= n
		if r.spread(i, o, append(taken, seat{next.worker, next.pool, n, min(n, next.chosen)}), left-n) {
			return true
		}
		o.allowed[next.inPool] += n
	}
	return false
}
