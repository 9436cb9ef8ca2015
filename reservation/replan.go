package reservation

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// mostNudged is how many other occurrences are tried, one at a time, to make way for one. mostShuffled is how many at once.
const mostNudged, mostShuffled = 24, 10

// A repair is an occurrence that has had bookings lifted, and has to be booked again.
type repair struct {
	of     *Occurrence
	lifted []*Booking
	// why says what capacity was lost.
	why string
	// needy is the reservation that it gives way to, if any. bystander says that it gives way to older ones at large.
	needy     *entry
	bystander bool
	// outranked says that a sweep found no newer booking whose seats it could have.
	outranked bool
}

func (r *repair) cause() string {
	if r.bystander {
		return r.why + "; older reservations needed the room"
	} else if r.needy == nil || r.needy == r.of.of.entry {
		return r.why
	}
	return fmt.Sprintf("%s; %v needed the room", r.why, r.needy.id)
}

// stands reports whether its reservation is still in force.
func (r *repair) stands() bool { return r.of.of == r.of.of.entry.inForce }

func compareRepairs(x, y *repair) int { return compareOccurrences(x.of, y.of) }

// repairs are made oldest first, over as many calls as it takes. All that wait are parked before any is made.
type repairs struct {
	unparked, waiting []*repair
	overhaul          overhaul
	// labour is the steps that they have taken, and patience what is left for moving others about in vain.
	labour, patience int
}

func (b *Book) replanning() bool { return len(b.waiting) > 0 || b.overhaul.why != "" }

func (o *Occurrence) firstShort() *Booking {
	if at := slices.IndexFunc(o.Bookings, func(k *Booking) bool { return k.short }); at >= 0 {
		return o.Bookings[at]
	}
	return nil
}

func (b *Book) callForRepairs(e *entry) {
	for _, o := range e.inForce.upcoming() {
		if k := o.firstShort(); k != nil {
			r := &repair{of: o, why: b.missing(k)}
			b.unparked, b.waiting, b.patience = append(b.unparked, r), append(b.waiting, r), patienceSteps
		}
	}
}

// replan moves the bookings that are short, or drops them. It reports whether it got through.
func (b *Book) replan() bool {
	for b.goOnOverhauling() && drain(b, &b.unparked, b.parkWaiting) {
		switch {
		case len(b.waiting) == 0:
			b.repairs = repairs{}
			return true
		case b.busy():
			return false
		case b.overhaul.why == "" && b.labour > overhaulSteps && len(b.waiting) >= manyRepairs:
			b.beginOverhaul()
		default:
			r, before := b.waiting[0], b.steps
			b.waiting = b.waiting[1:]
			b.repair(r)
			b.commit()
			b.labour, b.freed = b.labour+b.steps-before, true
		}
	}
	return false
}

// loosen lifts the bookings that have not started.
func (b *Book) loosen(r *repair) *repair {
	r.lift(func(k *Booking) bool { return !k.started() })
	return r
}

func (r *repair) lift(chosen func(*Booking) bool) {
	r.lifted = append(r.lifted, r.of.of.book.liftWhere(r.of, chosen)...)
}

func (b *Book) repair(r *repair) {
	if b.steps += stepsPerChore; !r.stands() {
		return
	}
	b.unpark(r)
	inPlace := func() bool { return b.putAllBack(r) }
	anywhere := func() bool { return b.putAllBack(r) || b.rebook(r) }
	steps := []func() bool{
		inPlace,
		// Work that has begun is lost if it has to be booked again, so others give way first.
		func() bool { return slices.ContainsFunc(r.lifted, (*Booking).started) && b.nudge(r, inPlace) },
		func() bool { return b.rebook(r) },
		func() bool { return b.rearrange(r, anywhere) },
		func() bool { return b.evict(r, anywhere) },
	}
	if r.outranked {
		steps = []func() bool{anywhere}
	}
	hopeless := !r.of.of.account.queue.reservable
	for _, step := range steps {
		if b.allow(b.effort()); !hopeless && step() {
			b.finish(r)
			return
		}
		hopeless = hopeless || b.hopeless(r)
	}
	b.drop(r)
}

// effort is the steps for each way of making a repair, which are fewer while many wait.
func (b *Book) effort() int { return max(nearSteps/2, greedySteps/(1+len(b.waiting)/8)) }

// hopeless reports whether it would not fit in an empty plan.
func (b *Book) hopeless(r *repair) bool {
	if slices.ContainsFunc(r.lifted, (*Booking).started) {
		return slices.ContainsFunc(r.lifted, func(k *Booking) bool { return b.atOnce(k.gauge()) == 0 })
	}
	return !slices.ContainsFunc(b.courses(r.of, &trial{}), func(c *course) bool { return c.obstacle() == noObstacle })
}

// rebook books the rest of it anywhere in its window.
func (b *Book) rebook(r *repair) bool {
	return r.of.of.account.queue.reservable && b.try(func() bool {
		if b.resumeStarted(r); b.overhaul.pencilling {
			return b.pencilAfresh(r.of)
		}
		return b.placeAll([]*Occurrence{r.of}, &trial{hasty: true})
	})
}

// finish is for a repair that has been booked again.
func (b *Book) finish(r *repair) {
	o, e, moved := r.of, r.of.of.entry, false
	for _, old := range r.lifted {
		at := slices.IndexFunc(o.Bookings, func(k *Booking) bool { return k.span == old.span && k.Stage == old.Stage && k.Count == old.Count })
		if old.short = false; at < 0 {
			moved = true
		} else if same := o.Bookings[at]; same != old {
			b.lift(same)
			b.put(old, same.seating)
		}
	}
	if o.Lost != "" && o.complete() {
		b.recover(o)
	} else if moved {
		extent := o.extent()
		b.decide(e, model.ActionMoved, fmt.Sprintf("%s, so %s was moved, and is now booked from %v to %v", r.cause(), o.name(), extent.start, extent.end))
	}
	b.clearRisk(e)
}

// clearRisk keeps the reason, which says what was done. Any other booking that is still short is found by the next review.
func (b *Book) clearRisk(e *entry) {
	if e.shortSince != 0 && e.inForce != nil && e.inForce.seated() {
		e.endRisk()
		b.revise(e)
	}
}

// seated reports whether none of its bookings is short, or only pencilled in.
func (r *Reservation) seated() bool {
	for k := range r.liveBookings {
		if k.short || len(k.seats) == 0 {
			return false
		}
	}
	return true
}

func (b *Book) drop(r *repair) {
	b.resumeStarted(r)
	o := r.of
	o.Lost = fmt.Sprintf("%s, and there is no other room in its window, so %s was dropped. It is booked again if capacity returns", r.cause(), o.name())
	b.decide(o.of.entry, model.ActionDropped, o.Lost)
	b.touch(o.of.entry)
	b.clearRisk(o.of.entry)
}
