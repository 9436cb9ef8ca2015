package jobs

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
)

// An errand is to find seats for some groups of a job. A gang gets all that it needs, or none.
type errand struct {
	job    *job
	groups []*group
	among  []*hold
	now    time.Time
	// waiting counts a group's tasks that have no place, with those that are earmarked. It asks only the bookings that suit, unless that is nil.
	waiting func(*group) int
	suits   func(*group, *hold) bool
}

// need is how many tasks a group would like a booking to seat, with those that are earmarked.
func (e errand) need(g *group, h *hold) int {
	if e.suits != nil && !e.suits(g, h) {
		return 0
	}
	wanted := func(g *group) int { return h.unlessLate(g, e.waiting(g), e.now) }
	if n := wanted(g); n > 0 || !e.job.spec.Gang || e.waiting(g) == 0 {
		return n
	}
	// A gang waits for a later booking whole, or not at all.
	return e.waiting(g) * one(slices.ContainsFunc(e.groups, func(other *group) bool { return wanted(other) > 0 }))
}

// unlessLate leaves out of some tasks those that a booking which is about to start would give more time than one that is under way.
func (h *hold) unlessLate(g *group, tasks int, now time.Time) int {
	if !h.isUnderWay(now) || g.job.isLongRunning() {
		return tasks
	}
	left := tasks
	for _, next := range g.job.pact.holds {
		if next.serves(g) && !next.isUnderWay(now) {
			left -= next.left(home, g.spec.Resources)
		}
	}
	if left > 0 && g.job.spec.Gang {
		return tasks
	}
	return max(0, left)
}

// lacks is how many more tasks of a group a booking could seat, and is asked to.
func (e errand) lacks(g *group, h *hold) int {
	if !h.serves(g) {
		return 0
	}
	return max(0, min(e.need(g, h)-g.marked, h.left(home, g.spec.Resources)))
}

// holds are the bookings that have something to give. For a gang they must have enough.
func (e errand) holds() []*hold {
	holds := slices.DeleteFunc(slices.Clone(e.among), func(h *hold) bool {
		return !slices.ContainsFunc(e.groups, func(g *group) bool { return e.lacks(g, h) > 0 })
	})
	if e.job.spec.Gang && !e.isMet(holds) {
		return nil
	}
	return holds
}

func (e errand) isDone() bool { return len(e.holds()) == 0 }

// isMet reports whether each group has earmarks for all that it needs, or could get them of some bookings.
func (e errand) isMet(holds []*hold) bool {
	return !slices.ContainsFunc(e.groups, func(g *group) bool {
		needed, offered := 0, g.marked
		for _, h := range e.among {
			needed = max(needed, e.need(g, h))
		}
		for _, h := range holds {
			offered += e.lacks(g, h)
		}
		return offered < needed
	})
}

// start is when the last of its bookings does, or now.
func (e errand) start() time.Time {
	at := e.now
	for _, h := range e.holds() {
		at = moment.Latest(at, h.Start)
	}
	return at
}

// coming counts the tasks that are yet to be started, or are about to be again.
func (g *group) coming() int {
	return g.idle() + g.tally.stopping + g.tally.resting*one(g.job.spec.Gang)
}

// errands are what some pacts' jobs need earmarked. Before the rounds, a job that has no earmarks leaves the bookings
// that have not started until after those, and its pact is postponed.
func (b *Book) errands(pacts []*pact, beforeRounds bool) (errands []errand, postponed pactSet) {
	postponed = pactSet{}
	for _, p := range pacts {
		for j := range p.drawers(p.holds...) {
			patient := beforeRounds && j.status.Draw.Held == 0
			if patient && !p.holds[len(p.holds)-1].hasStarted(b.now) {
				postponed[p] = true
			}
			errands = b.appendErrands(errands, j, func(g *group, h *hold) bool { return (!patient || h.hasStarted(b.now)) && b.isExpected(g, h) })
		}
	}
	return errands, postponed
}

// appendErrands makes, for each booking, one for the groups that are due and one for each that is not. A gang's has the bookings that overlap it too.
func (b *Book) appendErrands(errands []errand, j *job, suits func(*group, *hold) bool) []errand {
	batches := [][]*group{nil}
	for _, g := range j.groups {
		if g.awaits == nil {
			batches[0] = append(batches[0], g)
		} else if len(g.stages) > 0 {
			batches = append(batches, []*group{g})
		}
	}
	for i, h := range j.pact.holds {
		among := j.pact.holds[i : i+1]
		if j.spec.Gang {
			among = slices.DeleteFunc(slices.Clone(j.pact.holds[i:]), func(other *hold) bool { return !other.overlaps(h) })
		}
		for _, groups := range batches {
			e := errand{j, groups, among, b.now, (*group).coming, suits}
			if holds := e.holds(); len(holds) > 0 && holds[0] == h {
				errands = append(errands, e)
			}
		}
	}
	return errands
}

// isExpected reports whether a group's tasks are due, or should be by the time that a booking starts. If they are late, their room is lent again.
func (b *Book) isExpected(g *group, h *hold) bool {
	switch j := g.job; {
	case j.stranded > 0, j.dormant && (b.planning || j.status.Draw.Arrival.IsZero() || h.Start.Before(j.status.Draw.Arrival)):
		return false
	case g.awaits == nil:
		return true
	case !b.now.Before(h.Start.Add(b.lead())):
		return false
	}
	return g.spec.Stage != nil || g.awaits.awaits == nil && g.awaits.idle() == 0
}
