package reservation

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A course is one way to book what an occurrence lacks: its stages, or for the order any, one of them.
type course struct {
	*Book
	trial *trial
	of    *Occurrence
	wants []want
	// window is what is left of the occurrence's, in whole steps.
	window span
	// chained says that each stage ends before the next starts, and joined that there is no gap.
	chained, joined bool
	// reach is the last end of the bookings that a chain has already, or noReach.
	reach instant
	// hampered says that seats or an average have held a greedy pass back, so that its failure proves nothing.
	hampered bool
	// stuck is the stage at which a greedy pass first failed.
	stuck *gauge
}

const noReach = -never

// A want is the tasks of one stage that are still to be booked.
type want struct {
	*gauge
	tasks int
}

func (b *Book) courses(o *Occurrence, t *trial) []*course {
	r, booked := o.of, o.booked()
	step := r.account.queue.step()
	c := &course{Book: b, trial: t, of: o, window: span{max(o.window.start, b.opens()).up(step), o.window.end.down(step)}, reach: noReach}
	if t.endless {
		c.window.end = lastInstant.down(step)
	}
	for i := range r.stages {
		if left := r.stages[i].Tasks() - booked[i]; left > 0 && (r.order() != model.AnyStage || len(o.Bookings) == 0 || booked[i] > 0) {
			c.wants = append(c.wants, want{b.gauge(r, i), left})
		}
	}
	c.chained, c.joined = r.order() != model.AllStages || len(c.wants) == 1, r.order() == model.NoGap
	if r.order() == model.Sequence || c.joined {
		c.resume()
	}
	if r.order() != model.AnyStage || len(c.wants) < 2 {
		return []*course{c}
	}
	choices := make([]*course, len(c.wants))
	for i := range choices {
		choice := *c
		choice.wants, choices[i] = c.wants[i:i+1], &choice
	}
	return choices
}

// resume makes a chain that is under way go on from the bookings that it has.
func (c *course) resume() {
	for _, k := range c.of.Bookings {
		if c.reach = max(c.reach, k.span.end); len(c.wants) > 0 && k.Stage < c.wants[0].index {
			c.window = c.window.from(k.span.end.up(c.wants[0].step))
		}
	}
}

// poolsCanShift reports whether a pool that is full could be given room by seating bookings in another.
func (c *course) poolsCanShift() bool {
	if stages := c.of.of.stages; len(stages) > 1 && slices.ContainsFunc(stages, func(s stage) bool { return s.roves() }) {
		return true
	} else if c.roving == 0 {
		return false
	}
	seen := 0
	defer func() { c.steps += seen / 8 }()
	for k := range c.agenda.during(c.window) {
		if seen++; seen > mostInspected || k.stage().roves() && !k.anchored() && k.of != c.of {
			return true
		}
	}
	return false
}

// thorough is the course without the shortcuts that a proof may not take. There must be no obstacle.
func (c *course) thorough() *course {
	if !c.poolsCanShift() {
		return c
	}
	thorough := *c
	thorough.wants = slices.Clone(c.wants)
	for i, w := range c.wants {
		g := *w.gauge
		g.overall, thorough.wants[i].gauge = g.inQueue, &g
	}
	return &thorough
}

// pastAll reports whether a search has got beyond all that is booked, where one start is as good as the next.
func (c *course) pastAll(h heading, t instant) bool {
	return h == forward && c.pins.Len() == 0 && t >= max(c.now, c.agenda.lastEnd())+c.of.of.account.queue.memory()
}

// headings are the preferred one, and then the other if that is possible.
func (c *course) headings() []heading {
	if c.reach != noReach || c.trial.endless {
		return []heading{forward}
	}
	preferred := c.of.of.heading() && !heading(c.trial.early)
	return []heading{preferred, !preferred}
}

// inOrder lists the stages as a search meets them. Those that may overlap go longest first, however they were listed.
func (c *course) inOrder(h heading) []want {
	if len(c.wants) == 1 {
		return c.wants
	}
	wants := slices.Clone(c.wants)
	if !c.chained {
		slices.SortStableFunc(wants, func(x, y want) int { return compareStages(y.stage, x.stage) })
	} else if h == backward {
		slices.Reverse(wants)
	}
	return wants
}

// waves is the fewest that some tasks need in an empty plan. At least one gang must fit there.
func (b *Book) waves(w want) int { return (w.tasks + b.atOnce(w.gauge) - 1) / b.atOnce(w.gauge) }

// shortest is the least time that some stages take.
func (c *course) shortest(wants []want) (length instant) {
	for _, w := range wants {
		if own := w.length.repeated(c.waves(w)); c.chained {
			length = min(lastInstant, length+min(own, lastInstant-length))
		} else {
			length = max(length, own)
		}
	}
	return length
}

// probe looks for where the next of a stage's tasks can start, and leaves time for the stages that must follow.
func (c *course) probe(h heading, w want, from instant, following []want) probe {
	last := h.view(c.window).end - w.length
	if c.chained {
		last -= min(c.shortest(following), c.window.length())
	}
	return probe{heading: h, at: from.up(w.step), last: last, length: w.length, step: w.step}
}

// seek moves a probe on to where all but the workers has room for one gang. It reports whether an average moved it.
func (b *Book) seek(g *gauge, p *probe) (byAverage bool) {
	for {
		b.fitUnder(g.overall, p, g.GangSize())
		was := p.at
		if b.skipOverdrawn(g.averages, p, g.GangSize()); p.at == was {
			return byAverage
		}
		byAverage = true
		b.giveUpIfSpent(p)
	}
}

// liked is the seats that a stage had in the occurrence before, so that they repeat.
func (c *course) liked(g *gauge) seating {
	if at, _ := c.of.of.find(c.of.number); at > 0 {
		for _, k := range c.of.of.occurrences[at-1].Bookings {
			if k.Stage == g.index {
				return k.unchosen()
			}
		}
	}
	return seating{}
}

// crowded reports whether the reservation has more bookings or seats than it may.
func (c *course) crowded() bool {
	e := c.of.of.entry
	crowded := e.bookings > mostBookings || e.seats > MaxSeats
	c.trial.tooLarge = c.trial.tooLarge || crowded
	return crowded
}

// area is what its tasks need of a resource, times their length.
func (w want) area(each model.Amount) wide {
	return widen(each).times(int64(w.tasks)).times(int64(w.length))
}
