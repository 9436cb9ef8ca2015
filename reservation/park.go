package reservation

import "github.com/coordinator/coordinator/internal/lists"

// Work that spans calls can't leave bookings lifted, since callers and statuses would miss them. It sets them aside instead.

// countInTotals takes a live booking out of the totals of its queue, user and pools, or puts it back in. That is not journalled.
func (b *Book) countInTotals(k *Booking, sign int) {
	k.aside = false
	k.chargeTotals(sign)
	k.chargePools(sign)
	k.aside = sign < 0
	b.steps += 2 * stepsPerCharge * (2 + len(k.shares)) * max(1, len(k.stage().size))
}

// park sets a live booking aside until its repair, and frees its seats unless it is to keep them.
func (b *Book) park(k *Booking, keepSeats bool) {
	b.countInTotals(k, -1)
	if k.short = true; keepSeats || len(k.seats) == 0 {
		return
	}
	k.former = k.seating
	b.apply(k, true, seating{})
	for _, s := range k.former.seats {
		b.noteWorker(s.worker)
	}
}

// unpark lifts what is parked of an occurrence, with the bookings that have started last.
func (b *Book) unpark(r *repair) {
	r.lift(func(k *Booking) bool { return k.aside && !k.started() })
	r.lift(func(k *Booking) bool { return k.aside })
	for _, k := range r.lifted {
		k.aside, k.short = false, false
	}
}

// lastSeating is the seats that it has, or else those that it had before it was parked.
func (k *Booking) lastSeating() seating {
	if len(k.seats) == 0 {
		return k.former
	}
	return k.seating
}

// parkWaiting leaves only the bookings that are under way and whole.
func (b *Book) parkWaiting(r *repair) {
	for _, k := range r.of.Bookings {
		if k.live && !k.aside && (k.short || !k.started()) {
			b.park(k, false)
		}
	}
}

// parkLifted makes a repair wait for its turn.
func (b *Book) parkLifted(r *repair) {
	for _, k := range lists.Take(&r.lifted) {
		k.former = k.lastSeating()
		b.put(k, seating{})
		b.park(k, false)
	}
}
