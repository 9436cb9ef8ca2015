package reservation

import (
	"math"
	"slices"
)

// A blame leaves short only the newest of the bookings that share too little capacity. It sets them aside, the newest first,
// until the rest fit, and then lets those back in, the oldest first, that fit too.
type blame struct {
	accused, aside, blamed []*Booking
	// shared says that one might be whole without the others, and crowded that for one it is a worker that they share.
	shared, crowded bool
}

func (l *blame) accuse(k *Booking) {
	if l.accused = append(l.accused, k); !k.stranded() {
		l.shared = true
		l.crowded = l.crowded || slices.ContainsFunc(k.seats, func(s seat) bool { return s.flaw(k.stage(), k.remainder()) != nil })
	}
}

// stranded reports whether it is short whatever else is booked.
func (k *Booking) stranded() bool {
	return !k.account().queue.reservable ||
		slices.ContainsFunc(k.seats, func(s seat) bool { return s.worker.pool != s.pool || !s.worker.suits(k.stage()) })
}

// assignBlame reports whether it got through.
func (b *Book) assignBlame(l *blame) bool {
	count := func(k *Booking, sign int) {
		b.countInTotals(k, sign)
		for i := 0; l.crowded && i < len(k.seats); i++ {
			k.chargeSeat(k.seats[i], sign)
			b.steps += stepsPerCharge
		}
	}
	// Callers must not find the seats free, so those are never left aside between calls.
	if busyAt := b.busyAt; l.crowded {
		b.busyAt = math.MaxInt
		defer func() { b.busyAt = busyAt }()
	}
	return drainBackward(b, &l.accused, func(k *Booking) {
		if !k.live || !k.short {
			return
		}
		k.entry().involved = true
		if k.short = b.flaw(k) != nil; k.short && l.shared {
			count(k, -1)
			l.aside = append(l.aside, k)
		}
	}) && drainBackward(b, &l.aside, func(k *Booking) {
		if !k.live {
			return
		}
		count(k, +1)
		if k.short = b.flaw(k) != nil; k.short {
			count(k, -1)
			l.blamed = append(l.blamed, k)
		}
	}) && drain(b, &l.blamed, func(k *Booking) {
		if k.live {
			count(k, +1)
		}
	})
}
