package reservation

import "slices"

// queueAdmits reports whether a lifted booking could have its own time again, if it had seats.
func (b *Book) queueAdmits(k *Booking) bool {
	g := k.gauge()
	return k.account().queue.reservable && b.roomUnder(g.inQueue, k.remainder(), k.Count) == k.Count &&
		(k.started() || b.roomOnAverage(g.averages, k.span, k.Count) == k.Count)
}

// poolIsFull reports whether a lifted booking's pool lacks room for it in total, counting the seats on missing workers.
func (b *Book) poolIsFull(k *Booking) bool {
	g := k.gauge()
	return b.roving == 0 && len(g.pools) == 1 && b.roomUnder(g.pools[0].totals, k.remainder(), k.Count) < k.Count
}

// putBack returns a lifted booking to the plan at its own time, on the same workers as far as that is possible.
func (b *Book) putBack(k *Booking) bool {
	if b.overhaul.pencilling {
		return b.pencilIn(k)
	}
	return b.queueAdmits(k) && (b.keepSeats(k) || !b.poolIsFull(k) && b.seat(k, k.lastSeating()))
}

// keepSeats returns a lifted booking to the plan if all its seats are free.
func (b *Book) keepSeats(k *Booking) bool {
	o := b.offersFor(k.gauge(), k.remainder(), k.lastSeating(), k.Count)
	o.pool = len(o.gauge.pools)
	return b.seatOn(k, o)
}

// putAllBack puts every booking back at its own time, or none.
func (b *Book) putAllBack(r *repair) bool {
	return b.try(func() bool { return !slices.ContainsFunc(r.lifted, func(k *Booking) bool { return !b.putBack(k) }) })
}

// resumeStarted puts back those of the bookings that have started for which there is room.
func (b *Book) resumeStarted(r *repair) {
	for _, k := range r.lifted {
		if k.started() {
			b.putBack(k)
		}
	}
}
