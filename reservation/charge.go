package reservation

import "slices"

// stepsPerCharge is what it costs to add to a curve.
const stepsPerCharge = 4

// apply is the one place where a booking enters the plan or leaves it.
func (b *Book) apply(k *Booking, live bool, seats seating) {
	if live && k.live {
		b.changeSeats(k, seats)
		return
	}
	at, _ := slices.BinarySearchFunc(k.of.Bookings, k, compareWithin)
	if live {
		k.of.Bookings, k.seating = slices.Insert(k.of.Bookings, at, k), seats
		b.agenda.insert(k)
		b.charge(k, +1)
	} else {
		k.of.Bookings = slices.Delete(k.of.Bookings, at, at+1)
		b.agenda.remove(k)
		b.charge(k, -1)
	}
	k.live, k.seating = live, seats
}

func (b *Book) charge(k *Booking, sign int) {
	k.chargeQueue(sign)
	k.chargePools(sign)
	for _, s := range k.seats {
		k.chargeSeat(s, sign)
	}
	b.steps += stepsPerCharge * (3 + len(k.shares) + len(k.seats)) * max(1, len(k.stage().size))
}

// changeSeats touches only the workers whose seats differ.
func (b *Book) changeSeats(k *Booking, to seating) {
	from, charges := k.seating, 0
	if !slices.Equal(from.shares, to.shares) {
		k.chargePools(-1)
		k.shares = to.shares
		k.chargePools(+1)
		charges += len(from.shares) + len(to.shares)
	}
	for s := range from.without(to) {
		k.chargeSeat(s, -1)
		charges++
	}
	for s := range to.without(from) {
		k.chargeSeat(s, +1)
		charges++
	}
	k.seating = to
	b.steps += len(to.seats)/4 + stepsPerCharge*charges*max(1, len(k.stage().size))
}

func (k *Booking) chargeQueue(sign int) {
	if k.entry().bookings += sign; k.stage().roves() {
		k.book().roving += sign
	}
	k.chargeTotals(sign)
}

func (k *Booking) chargeTotals(sign int) {
	if !k.aside {
		k.account().queue.booked.add(k.span, k.stage().size, sign*k.Count)
		k.chargeAccount(sign)
	}
}

func (k *Booking) chargeAccount(sign int) {
	k.account().booked.add(k.span, k.stage().size, sign*k.Count)
}

func (k *Booking) chargePools(sign int) {
	a := k.account()
	if a.uncounted || k.aside {
		return
	}
	for _, in := range k.shares {
		for _, need := range k.stage().size {
			of, amount := asset{in.pool, need.Name}, amountOf(need, sign*in.count)
			a.user.caps.add(of, k.span, amount)
			for q := range a.queue.lineage() {
				q.caps.add(of, k.span, amount)
			}
			a.queue.raise(of, k.span, amount)
		}
	}
}

func (k *Booking) chargeSeat(s seat, sign int) {
	if s.count == 0 {
		return
	}
	k.entry().seats += sign
	k.book().steps += s.worker.booked.add(k.span, k.stage().size, sign*s.count)
	if s.worker.takeSlot(k.span, sign); sign > 0 {
		s.worker.bookings.add(k)
	} else {
		delete(s.worker.bookings, k)
	}
}

// retire frees what a booking has held, once it has ended. It stays in its occurrence, and in its user's history.
func (b *Book) retire(k *Booking) {
	b.agenda.remove(k)
	b.charge(k, -1)
	k.chargeAccount(+1)
	if k.short || len(k.seats) == 0 {
		b.timers.Set(&k.entry().timer, 0)
	}
	k.live, k.short = false, false
	for _, s := range k.seats {
		b.noteWorker(s.worker)
	}
}

// chargeHistory counts an occurrence's ended bookings toward its user's average, or stops doing so.
func (o *Occurrence) chargeHistory(sign int) {
	for _, k := range o.Bookings {
		if !k.live {
			k.chargeAccount(sign)
		}
	}
}
