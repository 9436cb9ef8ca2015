package reservation

import "slices"

// A change is what it takes to undo one step: how a booking stood before it, or else the occurrence that it attached.
// Searches try things on the plan itself, and whatever they have not undone is committed.
type change struct {
	booking  *Booking
	seating  seating
	live     bool
	earned   int
	attached *Occurrence
}

// A mark is a place in the journal.
type mark int

func (b *Book) mark() mark { return mark(len(b.journal)) }

// put makes a booking count, with these seats.
func (b *Book) put(k *Booking, seats seating) { b.record(k, true, seats) }

// lift takes a booking out of the plan and of its occurrence. It remembers its seats.
func (b *Book) lift(k *Booking) { b.record(k, false, k.seating) }

func (b *Book) record(k *Booking, live bool, seats seating) {
	c, before := change{booking: k, seating: k.seating, live: k.live}, b.steps
	if b.apply(k, live, seats); live != c.live {
		// The looks that found the place are earned back too.
		c.earned = 2 * (b.steps - before)
	}
	b.earned += c.earned
	b.journal = append(b.journal, c)
}

// attach adds an occurrence that has no bookings yet to its reservation.
func (b *Book) attach(o *Occurrence) {
	at, _ := o.of.find(o.number)
	o.of.occurrences = slices.Insert(o.of.occurrences, at, o)
	b.journal = append(b.journal, change{attached: o})
}

func (o *Occurrence) detach() {
	if at, found := o.of.find(o.number); found {
		o.of.occurrences = slices.Delete(o.of.occurrences, at, at+1)
	}
}

func (b *Book) undo(to mark) {
	for _, c := range slices.Backward(b.journal[to:]) {
		if b.earned -= c.earned; c.attached != nil {
			c.attached.detach()
		} else {
			b.apply(c.booking, c.live, c.seating)
		}
	}
	clear(b.journal[to:])
	b.journal = b.journal[:to]
}

// try undoes what an attempt did, unless it succeeds.
func (b *Book) try(attempt func() bool) bool {
	start := b.mark()
	succeeded := attempt()
	if !succeeded {
		b.undo(start)
	}
	return succeeded
}

// commit makes the journal's changes known.
func (b *Book) commit() {
	b.shed()
	b.commits++
	for _, c := range b.journal {
		if c.attached != nil {
			b.touch(c.attached.of.entry)
			b.announce(c.attached)
		} else if k := c.booking; k.committed != b.commits {
			k.committed = b.commits
			b.publish(c)
		}
	}
	clear(b.journal)
	b.journal = b.journal[:0]
	b.forgetGauges()
}

func (b *Book) publish(first change) {
	k := first.booking
	if k.live == first.live && (!k.live || k.sameSeats(first.seating)) {
		return
	}
	b.touch(k.entry())
	b.freed = b.freed || first.live
	for _, seats := range [][]seat{first.seating.seats, k.seats} {
		for _, s := range seats {
			b.noteWorker(s.worker)
		}
	}
}

// undoFreely costs the search nothing. It is for work that is repeated only a few times, however large the request.
func (b *Book) undoFreely(to mark) {
	used := b.used()
	b.undo(to)
	b.earned += b.used() - used
}

// liftWhere lifts some of an occurrence's bookings, and returns them.
func (b *Book) liftWhere(o *Occurrence, chosen func(*Booking) bool) (lifted []*Booking) {
	for _, k := range o.Bookings {
		if k.live && chosen(k) {
			lifted = append(lifted, k)
		}
	}
	for _, k := range slices.Backward(lifted) {
		b.lift(k)
	}
	return lifted
}

func (b *Book) liftAll(o *Occurrence) { b.liftWhere(o, func(*Booking) bool { return true }) }
