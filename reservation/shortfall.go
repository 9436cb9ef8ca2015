package reservation

import "github.com/coordinator/coordinator/model"

// A shortfall is why a course could not be booked, as the plan stood just then. It is put into words only if it is needed.
type shortfall struct {
	of       *Occurrence
	gauge    *gauge
	obstacle obstacle
	window   span
	// shortest is the time that the stages take in an empty plan, and seatable the tasks that the workers hold there.
	shortest instant
	seatable int
	// capacity and limit are the tightest ceilings of each kind.
	capacity, limit pinch
	// overdrawn is an average that has no room for the stage somewhere in the window.
	overdrawn *average
	// contended says that it would fit but for the reservation's other occurrences.
	contended bool
}

// A pinch is where a ceiling has the least free.
type pinch struct {
	*ceiling
	at   instant
	free wide
}

func (p pinch) tighterThan(other pinch) bool {
	if p.ceiling == nil || other.ceiling == nil {
		return p.ceiling != nil
	}
	return holdsFewer(p.free, p.need, other.free, other.need)
}

// holdsFewer reports whether some room is less than another, each in proportion to what a task needs of it.
func holdsFewer(room wide, need model.Need, otherRoom wide, otherNeed model.Need) bool {
	return room.total().Times(widen(otherNeed.Amount).total()).Compare(otherRoom.total().Times(widen(need.Amount).total())) < 0
}

func (p pinch) lacks(tasks int) bool { return p.ceiling != nil && p.free.less(amountOf(p.need, tasks)) }

func (c *course) shortfall(o obstacle) shortfall {
	s := shortfall{of: c.of, gauge: c.stuck, obstacle: o, window: c.window}
	if s.gauge == nil {
		s.gauge = c.longest()
	}
	if c.trial.tooLarge {
		s.obstacle = tooManyWaves
	}
	g, over := s.gauge, c.window
	if o != noObstacle {
		over.end = over.start
	}
	if s.seatable = c.seatable(g, g.Tasks()); o != gangTooWide {
		s.shortest = c.shortest(c.wants)
	}
	c.pinches(&s, g.inQueue, over)
	for _, in := range g.pools {
		c.pinches(&s, in.limits, over)
		if len(g.pools) == 1 {
			c.pinches(&s, in.totals, over)
		}
	}
	if s.overdrawn = g.overdraws(); s.overdrawn == nil && o == noObstacle {
		s.overdrawn = c.tightestAverage(g)
	}
	return s
}

func (c *course) longest() *gauge {
	longest := 0
	for i := range c.wants {
		if c.shortest(c.wants[i:i+1]) > c.shortest(c.wants[longest:longest+1]) {
			longest = i
		}
	}
	return c.wants[longest].gauge
}

func (b *Book) pinches(s *shortfall, ceilings []ceiling, over span) {
	for i := range ceilings {
		p, tightest := pinch{ceiling: &ceilings[i], at: over.start}, &s.capacity
		if over.empty() {
			p.free = p.surelyFree(over)
		} else {
			p.at, p.free = b.scarcest(p.ceiling, over)
		}
		if p.rule.isLimit() {
			tightest = &s.limit
		}
		if p.tighterThan(*tightest) {
			*tightest = p
		}
	}
}

// tightestAverage is the one of which the stage needs the greatest share.
func (c *course) tightestAverage(g *gauge) (tightest *average) {
	for i := range g.averages {
		a := &g.averages[i]
		if tightest == nil || holdsFewer(a.area, a.need, tightest.area, tightest.need) {
			tightest = a
		}
	}
	return tightest
}

// nearness ranks the failures of the choices of the order any. The one that came nearest says the most.
func (s *shortfall) nearness() int {
	return map[obstacle]int{noObstacle: 3, windowTooShort: 2, tooManyWaves: 1}[s.obstacle]
}

func (s *shortfall) limitIsTighter() bool {
	return s.limit.lacks(s.gauge.Tasks()) && s.limit.tighterThan(s.capacity) || s.overdrawn != nil && !s.capacity.lacks(s.gauge.Tasks())
}

// blamesAverage is for one that would fit but for limits.
func (s *shortfall) blamesAverage() bool {
	return s.overdrawn != nil && (s.gauge.overdraws() != nil || !s.limit.lacks(s.gauge.Tasks()) || !s.limit.tighterThan(s.capacity))
}

// tightest is the time and resource to blame. The resource is empty for a stage that needs none.
func (s *shortfall) tightest(limited bool) (instant, string) {
	p := s.capacity
	if limited && s.blamesAverage() {
		return s.window.start, s.overdrawn.need.Name.Value()
	} else if limited && s.limit.ceiling != nil {
		p = s.limit
	}
	if p.ceiling == nil {
		return s.window.start, ""
	}
	return p.at, p.need.Name.Value()
}
