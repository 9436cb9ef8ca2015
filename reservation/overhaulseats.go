package reservation

import "slices"

// seatInTurn is for pencilled bookings in the order of their starts, so that a worker that has room at the start has it throughout.
// Where the workers' sizes hold less than their total, the newest go without.
func (b *Book) seatInTurn(k *Booking) {
	if !k.live || k.aside || len(k.seats) > 0 {
		return
	}
	kept := b.stillFree(k)
	if len(kept.seats) > 0 && kept.sameSeats(k.former) {
		b.apply(k, true, kept) // and nobody need be told
		return
	}
	seat := func() bool {
		kept = b.stillFree(k)
		return b.try(func() bool { b.put(k, kept); return b.nextFit(k, slices.Clone(kept.seats), len(b.workers)) })
	}
	if seat() {
		return
	}
	for newer, n := b.newerAtStart(k), 1; len(newer) > 0; newer, n = newer[n:], min(2*n, len(newer)-n) {
		for _, other := range newer[:n] {
			b.leaveOver(other)
		}
		if seat() {
			return
		}
	}
	b.leaveOver(k)
}

// stillFree is what a booking could have again of its former seats.
func (b *Book) stillFree(k *Booking) seating {
	free := seating{shares: k.shares}
	for _, s := range k.former.seats {
		if w := b.workers[s.worker.name]; w != nil && w.pool == s.pool && w.suits(k.stage()) {
			if s.worker, s.count = w, w.vacancies(k.stage().size, k.remainder(), s.count); s.count > 0 {
				s.chosen = min(s.chosen, s.count)
				free.seats = append(free.seats, s)
			}
		}
	}
	b.steps += 2 * len(k.former.seats)
	return free
}

// newerAtStart lists, newest first, the bookings whose seats one could take.
func (b *Book) newerAtStart(k *Booking) (newer []*Booking) {
	if b.atOnce(k.gauge()) < k.Count {
		return nil
	}
	start, useful := k.remainder().start, func(s seat) bool { return s.worker.suits(k.stage()) }
	for other := range b.agenda.during(span{start, start + 1}) {
		if b.steps++; compareAges(other.entry(), k.entry()) > 0 && !other.anchored() && !other.short && slices.ContainsFunc(other.seats, useful) {
			newer = append(newer, other)
		}
	}
	b.steps += 4 * len(newer)
	slices.SortFunc(newer, func(x, y *Booking) int { return compareBookings(y, x) })
	return newer
}

func (b *Book) leaveOver(k *Booking) {
	b.park(k, false)
	if h := &b.overhaul; h.leftOver[k.of] == nil {
		h.leftOver[k.of] = &repair{of: k.of, why: h.why, bystander: true, outranked: !k.started()}
	}
}
