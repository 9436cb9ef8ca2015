package reservation

import (
	"cmp"
	"slices"
)

const (
	// mostRepacked is how many bookings are seated afresh to make way for one.
	mostRepacked = 64
	// mostInspected is how many are looked at in choosing them.
	mostInspected = 4096
	// nearSteps is for seating afresh only those that meet the newcomer.
	nearSteps = 8000
)

// repack seats a booking by seating others elsewhere, at the times that they have. Unless it is cut short, it finds a way if there is one.
func (b *Book) repack(k *Booking, liked seating) bool {
	if b.spent() {
		return false
	}
	cuts := b.cuts
	near := b.movableDuring(k.remainder(), mostInspected)
	if len(near) == 0 {
		return false
	}
	all, whole := b.entangled(k.remainder())
	if len(near) > mostRepacked {
		near = b.leastInTheWay(k, near)
	}
	slices.SortFunc(near, largestFirst)
	// The newcomer goes first, which disturbs little and soon shows whether it could be seated at all.
	nearby := repacking{book: b, bookings: append([]*Booking{k}, near...)}
	switch {
	case whole && len(all) == len(near):
		return nearby.run(k, liked)
	case b.within(nearSteps, func() bool { return nearby.run(k, liked) }):
		return true
	case len(all) == 0:
		b.cuts++
		return false
	case b.cuts == cuts && nearby.furthest == 0:
		return false
	}
	if b.cuts = cuts; !whole {
		b.cuts++
	}
	// In order of start, tasks of one size never have to be taken back.
	all = append(all, k)
	slices.SortFunc(all, func(x, y *Booking) int { return cmp.Or(cmp.Compare(x.span.start, y.span.start), largestFirst(x, y)) })
	return (&repacking{book: b, bookings: all}).run(k, liked)
}

func largestFirst(a, b *Booking) int {
	return cmp.Or(compareSizes(b.stage().size, a.stage().size), compareBookings(a, b))
}

// movableDuring lists those that meet a span and may be seated elsewhere. It stops at one more than some number.
func (b *Book) movableDuring(over span, most int) (movable []*Booking) {
	seen := 0
	for k := range b.agenda.during(over) {
		if seen++; !k.anchored() && !k.short {
			if movable = append(movable, k); len(movable) > most {
				break
			}
		}
	}
	b.steps += 1 + seen/4
	return movable
}

// entangled lists those that meet a span, those that meet them, and so on. It stops short if they are too many.
func (b *Book) entangled(over span) (found []*Booking, whole bool) {
	for {
		more := b.movableDuring(over, mostRepacked)
		if len(more) > mostRepacked {
			return found, false
		} else if len(more) == len(found) {
			return found, true
		}
		found = more
		for _, k := range found {
			over = over.hull(k.span)
		}
	}
}

// leastInTheWay picks the bookings on those of a newcomer's workers that are cheapest to clear.
func (b *Book) leastInTheWay(k *Booking, near []*Booking) (picked []*Booking) {
	on, g := map[*worker][]*Booking{}, b.gauge(k.of.of, k.Stage)
	for _, other := range near {
		for _, s := range other.seats {
			on[s.worker] = append(on[s.worker], other)
		}
		b.steps += len(other.seats)
	}
	gains, workers := map[*worker]int{}, []*worker(nil)
	for w := range on {
		if w.suits(g.stage) {
			if gains[w] = w.vacancies(g.size, span{}, k.Count) - w.vacancies(g.size, k.remainder(), k.Count); gains[w] > 0 {
				workers = append(workers, w)
			}
		}
	}
	slices.SortFunc(workers, func(x, y *worker) int {
		return cmp.Or(cmp.Compare(len(on[x])*gains[y], len(on[y])*gains[x]), cmp.Compare(x.name, y.name))
	})
	for _, w := range workers {
		for _, other := range on[w] {
			if len(picked) < mostRepacked && !slices.Contains(picked, other) {
				picked = append(picked, other)
			}
		}
	}
	return picked
}

// A repacking tries every way to seat some bookings, one after another, beginning with the seats that they had.
type repacking struct {
	book     *Book
	bookings []*Booking
	liked    []seating
	// furthest is how many it has had seated together.
	furthest int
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
	if r.furthest = max(r.furthest, i); i == len(r.bookings) {
		return true
	}
	k := r.bookings[i]
	return r.spread(i, r.book.offersFor(r.book.gauge(k.of.of, k.Stage), k.remainder(), r.liked[i], k.Count), nil, k.Count)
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
