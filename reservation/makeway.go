package reservation

import (
	"cmp"
	"slices"
)

// neighbours lists the other occurrences that have some kind of booking during a span, newest first.
func (b *Book) neighbours(of *Occurrence, over span, kind func(*Booking) bool) (found []*Occurrence) {
	seen := set[*Occurrence]{of: {}}
	for k := range b.agenda.during(over.from(b.now)) {
		b.steps++
		if _, known := seen[k.of]; !known && !k.aside && kind(k) {
			seen.add(k.of)
			found = append(found, k.of)
		}
	}
	b.steps += 4 * len(found)
	slices.SortFunc(found, func(x, y *Occurrence) int { return compareOccurrences(y, x) })
	return found
}

// inGrace reports whether it is short, and not yet to be repaired.
func (o *Occurrence) inGrace() bool {
	return slices.ContainsFunc(o.Bookings, func(k *Booking) bool { return k.short && !k.aside })
}

// movableNeighbours are those that could be booked at another time.
func (b *Book) movableNeighbours(of *Occurrence, over span) []*Occurrence {
	return slices.DeleteFunc(b.neighbours(of, over, func(k *Booking) bool { return !k.started() }), func(o *Occurrence) bool {
		return o.inGrace() || slices.ContainsFunc(o.Bookings, func(k *Booking) bool { return k.reseated && !k.started() }) ||
			len(o.Bookings) == 1 && o.window.from(b.now).length() < o.Bookings[0].span.length()+o.of.account.queue.step()
	})
}

// onBehalfOf begins the repair of an occurrence that gives way to another.
func onBehalfOf(r *repair, o *Occurrence) *repair {
	return &repair{of: o, why: r.why, needy: r.of.of.entry}
}

func (r *repair) reach() span { return r.of.reachInto(r.of.of, r.of.window) }

// nudge moves one other occurrence within its window, if that lets a repair be made.
func (b *Book) nudge(r *repair, fix func() bool) bool {
	near := b.movableNeighbours(r.of, r.reach())
	for _, o := range near[:min(len(near), mostNudged)] {
		other := onBehalfOf(r, o)
		if b.spent() {
			break
		} else if b.try(func() bool { b.loosen(other); return fix() && (b.putAllBack(other) || b.rebook(other)) }) {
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
		b.try(func() bool { b.loosen(&repair{of: other.of}); return b.putAllBack(other) })
		b.finish(other)
	}
	return true
}

// rearrange moves others within their windows, if that lets a repair be made.
func (b *Book) rearrange(r *repair, fix func() bool) bool {
	return b.patiently(func() bool {
		if b.allow(b.effort()); b.nudge(r, fix) {
			return true
		}
		b.allow(b.effort())
		return b.shuffle(r)
	})
}

// patiently does without a way that has kept failing in an overhaul, for as long as many repairs wait.
func (b *Book) patiently(way func() bool) bool {
	if b.overhaul.why != "" && b.patience <= 0 && len(b.overhaul.unpencilled)+len(b.waiting) >= manyRepairs {
		b.patience += nearSteps / 16 // so that it is still tried now and then
		return false
	}
	before := b.steps
	if way() {
		b.patience = min(patienceSteps, b.patience+greedySteps)
		return true
	}
	b.patience -= b.steps - before
	return false
}

// evict takes the room of newer reservations, and disturbs those that are waiting out a grace only if it must.
func (b *Book) evict(r *repair, fix func() bool) bool {
	newer := b.neighbours(r.of, r.reach(), func(k *Booking) bool { return compareAges(k.entry(), r.of.of.entry) > 0 })
	whole := slices.DeleteFunc(slices.Clone(newer), (*Occurrence).inGrace)
	return b.evictSome(r, whole, fix) || len(whole) < len(newer) && b.evictSome(r, newer, fix)
}

// evictSome goes from the first. Those that can't have their room back wait for their own repair.
func (b *Book) evictSome(r *repair, newer []*Occurrence, fix func() bool) bool {
	start := b.mark()
	var victims []*repair
	for fixed := false; !fixed; {
		if len(victims) == len(newer) {
			if len(newer) > 0 && b.rearrange(r, fix) {
				break
			}
			b.undo(start)
			return false
		}
		for _, o := range newer[len(victims):min(len(newer), 2*len(victims)+1)] {
			victim := onBehalfOf(r, o)
			victim.lift(func(k *Booking) bool { return !k.aside })
			victims = append(victims, victim)
		}
		b.allow(b.effort())
		fixed = fix()
	}
	for _, victim := range slices.Backward(victims) {
		b.allow(nearSteps)
		b.reinstate(victim)
	}
	return true
}

func (b *Book) reinstate(victim *repair) {
	if b.putAllBack(victim) {
		return
	}
	b.parkLifted(victim)
	if at, waits := slices.BinarySearchFunc(b.waiting, victim, compareRepairs); !waits {
		b.waiting = slices.Insert(b.waiting, at, victim)
	}
}
