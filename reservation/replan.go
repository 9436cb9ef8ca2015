package reservation

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	// mostNudged is how many other occurrences are tried, one at a time, to make way for one. mostShuffled is how many at once.
	mostNudged, mostShuffled = 24, 10
	// stepsPerRepair lets a long list of repairs take more of a call, since each call has to lift them all.
	stepsPerRepair = 300
)

// A repair is an occurrence that has had bookings lifted, and has to be booked again.
type repair struct {
	of     *Occurrence
	lifted []*Booking
	// why says what capacity was lost, and since when.
	why   string
	since instant
	// needy is the reservation that it gives way to, if any.
	needy *entry
}

func (r *repair) cause() string {
	if r.needy == nil || r.needy == r.of.of.entry {
		return r.why
	}
	return fmt.Sprintf("%s; %v needed the room", r.why, r.needy.id)
}

// A replanning goes through repairs, oldest first.
type replanning struct {
	*Book
	waiting []*repair
}

// replan moves the bookings that are short, or drops them. It reports whether it got through.
func (b *Book) replan(overdue []*entry) bool {
	p := replanning{Book: b}
	for _, e := range overdue {
		for _, o := range e.inForce.upcoming() {
			if at := slices.IndexFunc(o.Bookings, func(k *Booking) bool { return k.short }); at >= 0 {
				p.waiting = append(p.waiting, &repair{of: o, why: b.missing(o.Bookings[at]), since: e.shortSince})
			}
		}
	}
	for _, r := range p.waiting {
		b.loosen(r).lift(func(k *Booking) bool { return k.short })
	}
	for until := b.steps + advanceSteps + stepsPerRepair*len(p.waiting); len(p.waiting) > 0 && (b.foreseeing || b.steps < until); {
		r := p.waiting[0]
		p.waiting = p.waiting[1:]
		p.repair(r)
		b.freed = true
	}
	for _, r := range p.waiting {
		p.postpone(r)
	}
	b.commit()
	return len(p.waiting) == 0
}

// loosen lifts the bookings that have not started.
func (b *Book) loosen(r *repair) *repair {
	r.lift(func(k *Booking) bool { return !k.started() })
	return r
}

func (r *repair) lift(chosen func(*Booking) bool) {
	r.lifted = append(r.lifted, r.of.of.book.liftWhere(r.of, chosen)...)
}

func (p *replanning) postpone(r *repair) {
	for _, k := range r.lifted {
		p.put(k, k.seating)
		k.short = true
	}
	e := r.of.of.entry
	if e.shortSince == 0 || r.since < e.shortSince {
		e.shortSince = r.since
		p.revise(e)
	}
	e.reason = cmp.Or(e.reason, r.cause())
	p.postponed.add(e)
}

func (p *replanning) repair(r *repair) {
	inPlace := func() bool { return p.restore(r) }
	anywhere := func() bool { return p.restore(r) || p.rebook(r) }
	steps := []func() bool{
		inPlace,
		// Work that has begun is lost if it has to be booked again, so others give way first.
		func() bool { return slices.ContainsFunc(r.lifted, (*Booking).started) && p.nudge(r, inPlace) },
		func() bool { return p.rebook(r) },
		func() bool { return p.nudge(r, anywhere) },
		func() bool { return p.shuffle(r) },
		func() bool { return p.evict(r, anywhere) },
	}
	hopeless := !r.of.of.account.queue.reservable
	for _, step := range steps {
		if p.allow(p.effort()); !hopeless && step() {
			p.finish(r)
			return
		}
		hopeless = hopeless || p.hopeless(r)
	}
	p.drop(r)
}

// effort is the steps for each way of making a repair, which are fewer while many wait.
func (p *replanning) effort() int { return max(nearSteps/2, greedySteps/(1+len(p.waiting)/8)) }

// hopeless reports whether it would not fit in an empty plan.
func (b *Book) hopeless(r *repair) bool {
	if slices.ContainsFunc(r.lifted, (*Booking).started) {
		return slices.ContainsFunc(r.lifted, func(k *Booking) bool { return b.atOnce(b.gauge(k.of.of, k.Stage)) == 0 })
	}
	return !slices.ContainsFunc(b.courses(r.of, &trial{}), func(c *course) bool { return c.obstacle() == noObstacle })
}

// restore puts every booking back at its own time, or none.
func (b *Book) restore(r *repair) bool {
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

// rebook books the rest of it anywhere in its window.
func (b *Book) rebook(r *repair) bool {
	return r.of.of.account.queue.reservable && b.try(func() bool {
		b.resumeStarted(r)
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
		b.decide(e, "moved", fmt.Sprintf("%s, so %s was moved, and is now booked from %v to %v", r.cause(), o.name(), extent.start, extent.end))
	}
	b.clearRisk(e)
}

// clearRisk keeps the reason, which says what was done. Any other booking that is still short is found by the next review.
func (b *Book) clearRisk(e *entry) {
	if e.shortSince != 0 && e.inForce.firstShort() == nil {
		if e.shortSince = 0; e.decidedIn != b.advances {
			e.reason = e.inForce.lossReason()
		}
		b.revise(e)
	}
}

func (b *Book) drop(r *repair) {
	b.resumeStarted(r)
	for _, k := range r.lifted {
		k.short = false
	}
	o := r.of
	o.Lost = fmt.Sprintf("%s, and there is no other room in its window, so %s was dropped. It is booked again if capacity returns", r.cause(), o.name())
	b.decide(o.of.entry, "dropped", o.Lost)
	b.touch(o.of.entry)
	b.clearRisk(o.of.entry)
}
