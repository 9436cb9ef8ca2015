package reservation

import (
	"iter"
	"maps"
	"slices"
)

// Seats counts those that it has on a worker.
func (k *Booking) Seats(worker string) int { return k.seatOn(worker).count }

// Workers yields those on which it has seats, by name.
func (k *Booking) Workers() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, s := range k.seats {
			if !yield(s.worker.name) {
				return
			}
		}
	}
}

// On yields the bookings that have seats on a worker, in no order.
func (b *Book) On(worker string) iter.Seq[*Booking] {
	if w := b.workers[worker]; w != nil {
		return maps.Keys(w.bookings)
	}
	return func(func(*Booking) bool) {}
}

// Room is the most seats that it could have on a worker from max(now, Start) until End, those that it has there included,
// with every other booking and pin staying where it is. It is 0 if the worker does not suit the stage, or is in a pool where
// it has no seats.
func (k *Booking) Room(worker string) int {
	if !k.live || len(k.seats) == 0 {
		return 0
	}
	w, own := k.book().workers[worker], k.seatOn(worker)
	if w == nil || !w.suits(k.stage()) || own.count > 0 && own.pool != w.pool {
		return 0
	}
	if spare := w.spareSlots(k.remainder()); spare < 0 || spare == 0 && own.count == 0 {
		return 0
	}
	return w.roomFor(k.stage().size, k.remainder(), own.count, k.inPool(w.pool))
}

// Reseat gives it at least so many seats on each of some workers, by giving up others of the same pool, or changes nothing
// and reports false. It gives up those on missing workers first, and last those that an earlier call asked for.
// From then on the book never moves its seats to make way for another booking, nor those of any booking that has started.
func (k *Booking) Reseat(least map[string]int) bool {
	wanted, possible := k.lacking(least)
	if !possible {
		return false
	}
	k.reseated = true
	for name, count := range least {
		if count <= 0 {
			continue
		}
		at, found := k.find(name)
		if !found {
			w := k.book().workers[name]
			k.seats = slices.Insert(k.seats, at, seat{worker: w, pool: w.pool})
		}
		s := &k.seats[at]
		k.resize(s, max(s.count, count))
		s.chosen = max(s.chosen, count)
	}
	for pool, count := range wanted {
		k.giveUp(pool, count, least)
	}
	if len(wanted) > 0 {
		k.seats = slices.DeleteFunc(k.seats, func(s seat) bool { return s.count == 0 })
		if k.book().unsaved.add(k.entry()); k.short {
			k.book().suspects.add(k.entry())
		}
	}
	return true
}

// lacking counts, by pool, the seats that have to move.
func (k *Booking) lacking(least map[string]int) (wanted map[string]int, possible bool) {
	wanted, asked := map[string]int{}, map[string]int{}
	for name, count := range least {
		own := k.seatOn(name)
		if count > own.count {
			if k.Room(name) < count {
				return nil, false
			}
			own.pool = k.book().workers[name].pool
			wanted[own.pool] += count - own.count
		}
		if asked[own.pool] += max(0, count); asked[own.pool] > k.inPool(own.pool) {
			return nil, false
		}
	}
	return wanted, k.live
}

func (k *Booking) giveUp(pool string, count int, least map[string]int) {
	_, suspected := k.book().suspects[k.entry()]
	for _, round := range []struct {
		needed bool
		keeps  func(seat) int
	}{
		{k.short || suspected, func(s seat) int { return min(s.count, k.Room(s.worker.name)) }},
		{true, func(s seat) int { return s.chosen }},
		{true, func(seat) int { return 0 }},
	} {
		for i := len(k.seats) - 1; round.needed && i >= 0 && count > 0; i-- {
			s := &k.seats[i]
			if spare := s.count - round.keeps(*s); s.pool == pool && spare > 0 {
				spare = min(count, spare, s.count-least[s.worker.name])
				k.resize(s, s.count-spare)
				count -= spare
			}
		}
	}
}

func (k *Booking) resize(s *seat, count int) {
	if count == s.count {
		return
	}
	k.chargeSeat(*s, -1)
	s.count, s.chosen = count, min(s.chosen, count)
	k.chargeSeat(*s, +1)
	k.book().noteWorker(s.worker)
}
