package reservation

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// sketch finds times as if workers could be any size, and then seats.
func (c *course) sketch(h heading, wants []want, steps int) bool {
	start, p := c.mark(), pass{course: c, heading: h, rigour: sketched}
	if !c.within(greedySteps, func() bool { return p.run(wants) }) {
		return false
	}
	if c.undoFreely(start); !c.within(steps, p.seatSketch) {
		c.hampered = true
		return false
	}
	if c.trial.dry {
		c.trial.overrun = max(c.trial.overrun, p.reach-c.of.window.end)
	}
	return true
}

// greedy finds times and seats together.
func (c *course) greedy(h heading, wants []want, tinkering int) bool {
	p := pass{course: c, heading: h, rigour: seated, tinkering: tinkering}
	return c.within(greedySteps, func() bool { return p.run(wants) })
}

// sketchIsBest reports whether nothing can end sooner than the first sketch could.
func (c *course) sketchIsBest() bool {
	rigid := !slices.ContainsFunc(c.wants, func(w want) bool { return w.tasks > w.GangSize() })
	return c.chained && !c.hampered && (rigid || !c.joined) && !c.poolsCanShift()
}

// solve goes from the quick and the preferred to the thorough.
func (c *course) solve() bool {
	cuts, preferred := c.cuts, c.headings()[0]
	booked := c.sketch(preferred, c.inOrder(preferred), sketchSteps)
	if booked || c.trial.tooLarge || c.cuts == cuts && c.sketchIsBest() {
		c.trial.inexact = c.trial.inexact || c.trial.endless && !c.sketchIsBest()
		return booked
	}
	if c.trial.inexact = true; c.trial.hasty && c.spent() {
		c.trial.doubtful = true
		return false
	}
	thorough := c.thorough()
	if c.within(greedySteps, thorough.disproved) {
		c.stuck = thorough.stuck
		return false
	}
	return c.hampered && c.greedy(preferred, c.inOrder(preferred), tinkerSteps) || c.search(thorough, preferred)
}

// search is for a course that the preferred passes could neither book nor rule out.
func (c *course) search(thorough *course, preferred heading) bool {
	cuts := c.cuts
	if booked := c.within(glanceSteps, func() bool { return thorough.exhaust(preferred, nil) }); booked || c.cuts == cuts {
		return booked
	} else if c.tryOtherPasses() {
		return true
	}
	cuts = c.cuts
	if thorough.exhaust(preferred, nil) {
		return true
	}
	doubtful := c.cuts != cuts
	if doubtful && c.tryLastResort() {
		return true
	}
	c.trial.doubtful = c.trial.doubtful || doubtful
	return false
}

func (c *course) tryOtherPasses() bool {
	headings := c.headings()
	for _, h := range headings[1:] {
		if c.sketch(h, c.inOrder(h), sketchSteps) || c.hampered && c.greedy(h, c.inOrder(h), tinkerSteps) {
			return true
		}
	}
	return !c.chained && slices.ContainsFunc(headings, func(h heading) bool {
		return c.within(greedySteps/2, func() bool { return c.tryOtherOrders(h) })
	})
}

func (c *course) tryOtherOrders(h heading) bool {
	wants := c.inOrder(h)
	if len(wants) <= mostPermuted {
		return c.permute(wants, 0, func() bool { return c.sketch(h, wants, nearSteps) || c.hampered && c.greedy(h, wants, 0) })
	}
	slices.SortStableFunc(wants, func(x, y want) int {
		return cmp.Compare(c.atOnce(x.gauge)/x.GangSize(), c.atOnce(y.gauge)/y.GangSize())
	})
	return c.greedy(h, wants, 0)
}

// permute puts some stages in each order until a try succeeds, or else back as they were.
func (c *course) permute(wants []want, settled int, try func() bool) bool {
	if settled == len(wants) {
		return try()
	}
	for i := settled; i < len(wants) && !c.spent(); i++ {
		wants[settled], wants[i] = wants[i], wants[settled]
		if c.permute(wants, settled+1, try) {
			return true
		}
		wants[settled], wants[i] = wants[i], wants[settled]
	}
	return false
}

// tryLastResort has steps of its own. It goes backward from the deadline as a plain greedy planner would, but through the
// orders of stages that may overlap, since the answer must not depend on how those were listed.
func (c *course) tryLastResort() (booked bool) {
	if len(c.headings()) == 1 || c.trial.hasty || c.trial.triedLastResort {
		return false
	}
	outer, wants := c.limit, c.inOrder(backward)
	sketch := func() bool { return c.sketch(backward, wants, lastSteps) }
	c.allow(lastSteps)
	if !c.chained && len(wants) <= mostPermuted {
		booked = c.permute(wants, 0, sketch)
	}
	c.stubborn = true
	booked = booked || sketch()
	c.limit, c.stubborn, c.trial.triedLastResort = outer, false, !booked && c.of.of.order() != model.AnyStage
	return booked
}
