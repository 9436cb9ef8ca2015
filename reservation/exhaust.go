package reservation

import "slices"

// An exhaustion tries every way to book a course, in order of start.
//
// A booking can be moved toward the start of the window until it meets the end of another, so only those times need be tried.
// That is not so with an average, without gaps, or beside occurrences that are yet to be booked, and then every step is tried.
type exhaustion struct {
	*course
	heading heading
	left    []want
	// booked counts the bookings that it has made so far.
	booked    int
	everyStep bool
	// then books whatever else has to fit.
	then func() bool
}

// exhaust takes a nil then if nothing else has to fit.
func (c *course) exhaust(h heading, then func() bool) bool {
	x := exhaustion{course: c, heading: h, left: slices.Clone(c.inOrder(h)), then: then}
	x.everyStep = then != nil || c.joined || slices.ContainsFunc(c.wants, func(w want) bool { return len(w.averages) > 0 })
	return x.explore(h.view(c.window).start, 0, c.reach)
}

// after is the next start that is worth trying. Its own bookings are in the agenda too.
func (x *exhaustion) after(t instant) instant {
	step := x.left[0].step
	if x.everyStep {
		return t + step
	}
	next := x.agenda.endAfter(x.heading, t)
	for p := range x.pins.Before(never) {
		if end := x.heading.view(p.span).end; end > t {
			next = min(next, end)
		}
	}
	if x.steps += 1 + x.pins.Len()/32; next == never {
		return never
	}
	return next.up(step)
}

// explore books the rest, with nothing starting before some time, nor at it for the stages before some place.
func (x *exhaustion) explore(t instant, place int, reach instant) bool {
	if !slices.ContainsFunc(x.left, func(w want) bool { return w.tasks > 0 }) {
		return x.then == nil || x.then()
	}
	for ; t < never && !x.spent(); t, place = x.after(t), 0 {
		start, ready := x.nextStart(t)
		if len(ready) == 0 || x.joined && reach != noReach && start > reach {
			return false
		} else if start > t {
			t, place = start, 0
		}
		if slices.ContainsFunc(ready, func(i int) bool { return i >= place && x.branch(i, t, reach) }) {
			return true
		} else if x.booked == 0 && x.then == nil && x.pastAll(x.heading, t) {
			return false
		}
	}
	return false
}

// nextStart is the first time from another at which some stages can start. There are none if any stage can't be finished.
func (x *exhaustion) nextStart(t instant) (start instant, ready []int) {
	start = never
	for i, w := range x.left {
		if w.tasks == 0 {
			continue
		}
		p := x.probe(x.heading, w, t, x.left[i+1:])
		p.last -= min(w.length.repeated(x.waves(w)-1), x.window.length())
		x.steps += 1 + len(x.left)/8
		if x.seek(w.gauge, &p); p.failed() {
			return never, nil
		} else if p.at < start {
			start, ready = p.at, ready[:0]
		}
		if p.at == start {
			ready = append(ready, i)
		}
		if x.chained {
			break
		}
	}
	return start, ready
}

// branch tries each number of a stage's gangs at a time, the most first.
func (x *exhaustion) branch(i int, t, reach instant) bool {
	w := &x.left[i]
	over := x.heading.view(span{t, t + w.length})
	most := x.roomOnAverage(w.averages, over, x.roomUnder(w.overall, over, min(w.tasks, x.atOnce(w.gauge))))
	reach = max(reach, t+w.length)
	x.booked++
	rest := func() bool {
		if x.chained && w.tasks == 0 {
			return x.explore(reach, 0, reach)
		}
		return x.explore(t, i+1, reach)
	}
	for n := w.wholeGangs(most); n > 0 && !x.spent(); n -= w.GangSize() {
		w.tasks -= n
		if x.try(func() bool { return x.seatOnTrial(x.newBooking(x.of, w.index, over, n), w.gauge) && rest() }) {
			return true
		}
		w.tasks += n
	}
	x.booked--
	return false
}

func (x *exhaustion) seatOnTrial(k *Booking, g *gauge) bool {
	return x.seat(k, x.liked(g)) && !x.crowded()
}
