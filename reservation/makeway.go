package reservation

import (
	"cmp"
	"slices"
)

// neighbours lists the other occurrences that have some kind of booking during a span, newest first.
// Those that are waiting out a grace are left alone.
func (b *Book) neighbours(of *Occurrence, over span, kind func(*Booking) bool) (found []*Occurrence) {
	seen := set[*Occurrence]{of: {}}
	for k := range b.agenda.during(over.from(b.now)) {
		b.steps++
		if _, known := seen[k.of]; !known && kind(k) {
			seen.add(k.of)
			if !slices.ContainsFunc(k.of.Bookings, func(k *Booking) bool { return k.short }) {
				found = append(found, k.of)
			}
		}
	}
	slices.SortFunc(found, func(x, y *Occurrence) int { return compareOccurrences(y, x) })
	return found
}

// movableNeighbours are those that could be booked at another time.
func (b *Book) movableNeighbours(of *Occurrence, over span) []*Occurrence {
	return slices.DeleteFunc(b.neighbours(of, over, func(k *Booking) bool { return !k.started() }), func(o *Occurrence) bool {
		return slices.ContainsFunc(o.Bookings, func(k *Booking) bool { return k.reseated && !k.started() }) ||
			len(o.Bookings) == 1 && o.window.from(b.now).length() < o.Bookings[0].span.length()+o.of.account.queue.step()
	})
}

// onBehalfOf begins the repair of an occurrence that gives way to another.
func onBehalfOf(r *repair, o *Occurrence) *repair {
	return &repair{of: o, why: r.why, needy: r.of.of.entry, since: r.since}
}

func (r *repair) reach() span { return r.of.reachInto(r.of.of, r.of.window) }

// nudge moves one other occurrence within its window, if that lets a repair be made.
func (b *Book) nudge(r *repair, fix func() bool) bool {
	near := b.movableNeighbours(r.of, r.reach())
	for _, o := range near[:min(len(near), mostNudged)] {
		other := onBehalfOf(r, o)
		if b.spent() {
			break
		} else if b.try(func() bool { b.loosen(other); return fix() && (b.restore(other) || b.rebook(other)) }) {
			b.finish(other)
			return true
		}
	}
	return false
}

// shuffle books a repair afresh together with those that are in its way, and those that are in theirs.
func (b *Book) shuffle(r *repair) bool {
	var group []*Occurrence
	for over := r.reach(); ; {
		near := b.movableNeighbours(r.of, over)
		if len(near) == len(group) || len(near) > mostShuffled {
			break
		}
		for _, o := range near {
			over = over.hull(o.window)
		}
		group = near
	}
	var others []*repair
	if len(group) == 0 || !b.try(func() bool {
		for _, o := range group {
			others = append(others, b.loosen(onBehalfOf(r, o)))
		}
		b.resumeStarted(r)
		group = append(group, r.of)
		slices.SortStableFunc(group, func(x, y *Occurrence) int { return cmp.Compare(x.window.end, y.window.end) })
		return b.placeAll(group, &trial{hasty: true})
	}) {
		return false
	}
	for _, other := range slices.Backward(others) {
		b.try(func() bool { b.loosen(&repair{of: other.of}); return b.restore(other) })
		b.finish(other)
	}
	return true
}

// evict takes the room of newer reservations, the newest first. Those that can't have it back wait for their own repair.
func (p *replanning) evict(r *repair, fix func() bool) bool {
	newer := p.neighbours(r.of, r.reach(), func(k *Booking) bool { return compareAges(k.entry(), r.of.of.entry) > 0 })
	start := p.mark()
	var victims []*repair
	for fixed := false; !fixed; {
		if len(victims) == len(newer) {
			if p.allow(p.effort()); len(newer) > 0 && (p.nudge(r, fix) || p.shuffle(r)) {
				break
			}
			p.undo(start)
			return false
		}
		for _, o := range newer[len(victims):min(len(newer), 2*len(victims)+1)] {
			victim := onBehalfOf(r, o)
			victim.lifted, victims = p.liftAll(o), append(victims, victim)
		}
		p.allow(p.effort())
		fixed = fix()
	}
	for _, victim := range slices.Backward(victims) {
		p.allow(nearSteps)
		p.reinstate(victim)
	}
	return true
}

func (p *replanning) reinstate(victim *repair) {
	at, waits := slices.BinarySearchFunc(p.waiting, victim, func(x, y *repair) int { return compareOccurrences(x.of, y.of) })
	switch {
	case p.restore(victim):
	case waits:
		p.waiting[at].lifted = append(p.waiting[at].lifted, victim.lifted...)
	default:
		p.waiting = slices.Insert(p.waiting, at, victim)
	}
}
