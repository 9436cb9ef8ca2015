package reservation

import (
	"fmt"
	"slices"
)

// A flaw says what a booking is missing. It is a function because most are never read.
// It names no time, so that a status need not be written again as time passes.
type flaw func() string

func unreservable(q *queue) string {
	return fmt.Sprintf("queue %s has been deleted, or is no longer reservable", q.name)
}

// flaw returns nil if all the capacity is there for what remains of a booking.
func (b *Book) flaw(k *Booking) flaw {
	if q := k.account().queue; !q.reservable {
		return func() string { return unreservable(q) }
	}
	seated, over := 0, k.remainder()
	for _, s := range k.seats {
		b.steps += 1 + len(k.stage().size)
		if f := s.flaw(k.stage(), over); f != nil {
			return f
		}
		seated += s.count
	}
	if seated < k.Count {
		return func() string { return "no workers are set aside for it" }
	}
	g := k.gauge()
	if f := b.breach(g.inQueue, over); f != nil {
		return f
	}
	for _, in := range k.shares {
		if f := b.breach(b.besideReplicas(g.pool(in.pool).limits), over); f != nil {
			return f
		}
	}
	return b.overdraft(k, g)
}

// besideReplicas weighs guarantees against whole workers. Replicas that came after a booking take from those, and not from it.
func (b *Book) besideReplicas(limits []ceiling) []ceiling {
	limits = slices.Clone(limits)
	for i, c := range limits {
		if p := b.pools[c.pool]; c.rule == othersMin && p != nil {
			limits[i].most = p.capacity[c.need.Name].beyond(b.root.floors[asset{c.pool, c.need.Name}].beneath)
		}
	}
	return limits
}

func (s seat) flaw(of *stage, over span) flaw {
	w := s.worker
	switch {
	case w.sure:
		return nil
	case w.spec == nil:
		return func() string { return fmt.Sprintf("worker %s is gone, or takes no tasks", w.name) }
	case w.pool != s.pool || !w.suits(of):
		return func() string { return fmt.Sprintf("worker %s no longer suits stage %d", w.name, of.index) }
	case w.spareSlots(over) < 0:
		return func() string { return fmt.Sprintf("worker %s has too few slots", w.name) }
	}
	for _, need := range of.size {
		if room := w.room.Of(need.Name); room < w.booked.peak(need.Name, over) {
			return func() string {
				return fmt.Sprintf("worker %s has room for %v %s, which is less than is booked on it", w.name, room, need.Name.Value())
			}
		}
	}
	return nil
}

// breach finds a ceiling that is broken somewhere in a span.
func (b *Book) breach(ceilings []ceiling, over span) flaw {
	for i := range ceilings {
		c := &ceilings[i]
		b.steps++
		for t := c.used.firstAbove(over, c.most); t != never; b.steps++ {
			if until, guaranteed := c.guaranteedAt(t); guaranteed {
				t = c.used.firstAbove(over.from(until), c.most)
				continue
			}
			return func() string {
				return fmt.Sprintf("%s leaves %v %s, which is less than is booked", c.name(), c.surelyFree(span{}), c.need.Name.Value())
			}
		}
	}
	return nil
}

// guaranteedAt reports whether the bookings beneath some floor are all within it at an instant, and until when.
func (c *ceiling) guaranteedAt(t instant) (until instant, guaranteed bool) {
	for _, f := range c.floors {
		if piece, used := f.used.levelAt(t); !f.spare().less(used) {
			return piece.end, true
		}
	}
	return 0, false
}

// overdraft finds an average that a booking breaks. One that has started is past mending.
func (b *Book) overdraft(k *Booking, g *gauge) (found flaw) {
	for i := 0; i < len(g.averages) && !k.started(); i++ {
		a := &g.averages[i]
		b.windows(a, forward, k.span, func(_ span, left wide) {
			if left.hi < 0 && found == nil {
				found = func() string {
					return fmt.Sprintf("%s has booked more %s than userAverage allows over %v", k.entry().id.User, a.need.Name.Value(), a.window.duration())
				}
			}
		})
	}
	return found
}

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
