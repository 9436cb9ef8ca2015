package reservation

import "slices"

// seatQuickly puts a booking in the plan if there are seats for it as things stand.
func (b *Book) seatQuickly(k *Booking, liked seating) bool {
	return b.seatOn(k, b.offersFor(k.gauge(), k.remainder(), liked, k.Count))
}

func (b *Book) seatOn(k *Booking, o *offers) bool {
	seats, count := b.gather(o)
	if count == k.Count {
		b.put(k, seatingOf(seats))
	}
	return count == k.Count
}

// seat puts a booking in the plan if there is any way to seat it. Its queue must have room for it.
func (b *Book) seat(k *Booking, liked seating) bool {
	return b.seatQuickly(k, liked) || b.repack(k, liked)
}

const (
	// manyWorkers are too many to look through from the first for every booking.
	manyWorkers = 64
	// looksPerSeat is how many more are looked at in haste.
	looksPerSeat = 4
)

func (k *Booking) amongMany() bool {
	return slices.ContainsFunc(k.shares, func(in share) bool {
		p := k.book().pools[in.pool]
		return p != nil && len(p.workers) > manyWorkers
	})
}

// replaceLostSeats moves only the seats that have a flaw, within their pools.
func (b *Book) replaceLostSeats(k *Booking, patient bool) bool {
	kept := slices.DeleteFunc(slices.Clone(k.seats), func(s seat) bool { return s.flaw(k.stage(), k.remainder()) != nil })
	b.steps += len(k.seats)
	looks := manyWorkers + looksPerSeat*(len(k.seats)-len(kept))
	if patient {
		looks = len(b.workers)
	}
	return len(kept) < len(k.seats) && b.try(func() bool { return b.nextFit(k, kept, looks) && b.flaw(k) == nil })
}

// nextFit gives a live booking some seats, which must be charged already, and enough others to make up its share of each pool.
// It looks on from where it last found room, or from the newest worker, which is where room is likeliest.
func (b *Book) nextFit(k *Booking, seats []seat, looks int) bool {
	g := k.gauge()
	for _, in := range k.shares {
		p, lacking := b.pools[in.pool], in.count-seatsIn(seats, in.pool)
		if p == nil || g.pool(in.pool) == nil {
			return false
		}
		workers := g.pool(in.pool).workers
		first := workers.placeOf(p.lastFit)
		for i := 0; lacking > 0; i++ {
			if b.steps += 1 + len(g.size); i == min(looks, len(workers)) {
				return false
			}
			w := workers[(first+i)%len(workers)]
			if count := w.vacancies(g.size, k.remainder(), lacking); count > 0 {
				seats, lacking, p.lastFit = append(seats, seat{worker: w, pool: in.pool, count: count}), lacking-count, w.name
			}
		}
	}
	b.put(k, seatingOf(seats))
	return true
}
