package reservation

import (
	"fmt"
	"slices"
)

// missing says what a booking that is short lacks.
func (b *Book) missing(k *Booking) string {
	gone := slices.IndexFunc(k.seats, func(s seat) bool { return s.worker.spec == nil })
	if gone >= 0 && k.account().queue.reservable && b.workersGone() > 1 {
		return fmt.Sprintf("%s workers with bookings are gone, or take no tasks, among them %s", roughly(b.workersGone()), k.seats[gone].worker.name)
	} else if f := b.flaw(k); f != nil {
		return f()
	}
	return "capacity was lost"
}

// workersGone counts those that have seats, once in each call.
func (b *Book) workersGone() int {
	if b.goneIn != b.advances {
		b.gone, b.goneIn = 0, b.advances
		for w := range b.absent {
			if len(w.bookings) > 0 {
				b.gone++
			}
		}
		b.steps += len(b.absent) / 4
	}
	return b.gone
}

// roughly keeps to the first digit, so that not every status is written again for each further worker.
func roughly(n int) string {
	unit := 1
	for n/unit >= 10 {
		unit *= 10
	}
	if unit == 1 {
		return fmt.Sprint(n)
	}
	return fmt.Sprint("at least ", n-n%unit)
}
