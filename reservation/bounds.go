package reservation

import "slices"

// An obstacle is what rules a course out whatever else is booked.
type obstacle int

const (
	noObstacle obstacle = iota
	gangTooWide
	tooManyWaves
	windowTooShort
)

// obstacle also sets stuck, if one stage is to blame.
func (c *course) obstacle() obstacle {
	waves := 0
	for _, w := range c.wants {
		if c.atOnce(w.gauge) == 0 || w.overdraws() != nil {
			c.stuck, c.limited = w.gauge, c.limited || w.overdraws() != nil
			return gangTooWide
		}
		waves += c.waves(w)
	}
	switch {
	case waves > mostBookings:
		return tooManyWaves
	case c.shortest(c.wants) > c.window.length() || !c.chained && c.outweighs(span{}):
		return windowTooShort
	}
	return noObstacle
}

// outweighs reports whether the stages together need more of a resource, times time, than a ceiling has in the window.
// It counts what is booked over a span, which is the window or nothing.
func (c *course) outweighs(booked span) bool {
	left := map[*curve]wide{}
	for _, w := range c.wants {
		for i := range w.overall {
			under := &w.overall[i]
			if under.rule == othersMin {
				continue
			}
			area, known := left[under.used]
			if !known {
				area = c.freeArea(under, booked)
			}
			if left[under.used] = area.minus(w.area(under.need.Amount)); left[under.used].hi < 0 {
				c.limited = c.limited || under.rule.isLimit()
				return true
			}
		}
	}
	return false
}

func (c *course) freeArea(under *ceiling, booked span) wide {
	area := under.most.atMost(wide{lo: 1 << 63}).times(int64(c.window.length()))
	if !booked.empty() && under.most.less(wide{lo: 1 << 63}) {
		for piece, used := range under.used.levels(booked) {
			area = area.minus(used.atMost(under.most).times(int64(piece.length())))
			c.steps++
		}
	}
	return area
}

// overspends reports whether the stages together need more than the user's average leaves in the window.
func (c *course) overspends() bool {
	left := map[*curve]wide{}
	for _, w := range c.wants {
		for _, a := range w.averages {
			area, known := left[a.used]
			if !known && c.window.length() <= a.window {
				area = a.area.minus(c.areaUnder(a.used, c.window))
			} else if !known {
				area = a.area.times(int64(c.window.length().up(a.window) / a.window))
			}
			if left[a.used] = area.minus(w.area(a.need.Amount)); left[a.used].hi < 0 {
				c.limited = true
				return true
			}
		}
	}
	return false
}

// disproved reports whether the course fails even with some of the rules left out.
func (c *course) disproved() bool {
	cuts := c.cuts
	fails := func(wants []want) bool {
		start, p := c.mark(), pass{course: c, heading: forward, rigour: relaxed}
		booked := p.run(wants)
		if c.undo(start); !booked && !c.chained {
			c.stuck = wants[0].gauge
		}
		return !booked && c.cuts == cuts && !c.trial.tooLarge
	}
	if c.chained {
		return fails(c.wants) || c.overspends()
	}
	return slices.ContainsFunc(c.inOrder(forward), func(w want) bool { return fails([]want{w}) }) || c.outweighs(c.window) || c.overspends()
}
