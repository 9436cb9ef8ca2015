package jobs

import (
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
	"github.com/coordinator/coordinator/scheduling/preempt"
)

// A mark is seats that are held for a group's tasks, until their booking starts and others have left.
type mark struct {
	hold  *hold
	group *group
	size  model.Resources
	seats []place.Seat
}

// earmarks appends its own to some seats.
func (h *hold) earmarks(seats []place.Holding) []place.Holding {
	for _, m := range h.marks {
		for _, s := range m.seats {
			seats = append(seats, place.Holding{Group: m.group.placed, Seat: s})
		}
	}
	return seats
}

func (b *Book) count(m *mark, sign int) {
	for _, s := range m.seats {
		m.hold.seat(b.byID[s.Worker].spec.Name, m.size, sign)
	}
	g := m.group
	g.marked, g.job.marked, g.job.remarked = g.marked+sign*len(m.seats), g.job.marked+sign*len(m.seats), true
	b.stir()
}

// erase forgets a mark, and does something with each of its seats.
func (b *Book) erase(m *mark, dispose func(place.Seat)) {
	b.count(m, -1)
	m.hold.marks = slices.DeleteFunc(m.hold.marks, func(other *mark) bool { return other == m })
	for _, s := range m.seats {
		dispose(s)
	}
}

func (b *Book) unmark(m *mark) { b.erase(m, m.group.placed.Unmark) }

// unmarkAll frees a pact's seats until it is next kept, which is before any round.
func (b *Book) unmarkAll(p *pact) {
	b.toKeep[p] = true
	for _, h := range p.holds {
		marks := h.marks
		h.marks, h.short = nil, false
		for _, m := range marks {
			b.unmark(m)
		}
	}
}

// doubtEarmarks follows a change to a together, whose other tasks must not join earmarks that could no longer be granted.
func (b *Book) doubtEarmarks() { maps.Copy(b.toKeep, b.marking) }

// dropEarmarks comes before a change to a worker or a job that may have some.
func (b *Book) dropEarmarks() {
	for p := range b.marking {
		b.unmarkAll(p)
		delete(b.marking, p)
	}
}

// An errand is to find seats for some groups of a job. A gang gets all that it needs, or none.
type errand struct {
	job    *job
	groups []*group
	among  []*hold
	now    time.Time
	// waiting counts a group's tasks that have no place, with those that are earmarked. It asks only the bookings that suit.
	waiting func(*group) int
	suits   func(*group, *hold) bool
}

// A pass is one way to look for them.
type pass struct {
	reach reach
	// spares is nil if nothing is to be stopped.
	spares func(*group, *preempt.Victim) bool
}

// Seats stay where the plan has them if they are free. Otherwise free room comes first, and then what no guarantee needs.
var (
	inFreeRoom = []pass{{reach: home}, {reach: anywhere}}
	inAnyRoom  = slices.Concat(inFreeRoom, []pass{{anywhere, isSpare}, {home, isSpare}, {anywhere, isBorrower}, {home, isBorrower}})
)

// isBorrower leaves out the job's own tasks, unless they keep another of its groups from what is due to it.
func isBorrower(g *group, v *preempt.Victim) bool {
	theirs := v.Tasks[0].Group
	return theirs.Job() != g.job.placed || theirs != g.placed && g.awaits == nil && !g.job.spec.Gang
}

func isSpare(g *group, v *preempt.Victim) bool {
	return isBorrower(g, v) && g.job.placed.Share().Lent(v.Share(), v.Losses())
}

// need is how many tasks a group would like a booking to seat, with those that are earmarked.
func (e errand) need(g *group, h *hold) int {
	if !e.suits(g, h) {
		return 0
	}
	return h.unlessLate(g, e.waiting(g), e.now)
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

// A debt is victims that have to stop for a booking.
type debt struct {
	job     *job
	hold    *hold
	victims []*preempt.Victim
}

// earmark runs an errand. The victims stay lifted.
func (b *Book) earmark(e errand, f field, passes []pass) (marks []*mark, debts []debt) {
	holds := e.holds()
	if len(holds) == 0 {
		return nil, nil
	}
	sound := true
	e.job.placed.OutOfTurn(func() {
		for _, h := range holds {
			d, before := debt{job: e.job, hold: h}, len(h.marks)
			b.atStartOf(h, func() {
				for _, g := range e.groups {
					for _, p := range passes {
						sound = sound && b.earmarkGroup(e, g, p, f, &d)
					}
				}
			})
			marks, debts = append(marks, h.marks[before:]...), append(debts, d)
		}
	})
	b.stir()
	if b.marking[e.job.pact] = true; sound && (!e.job.spec.Gang || e.isMet(nil)) {
		return marks, debts
	}
	for _, m := range marks {
		b.unmark(m)
	}
	for _, d := range debts {
		f.Spare(d.victims)
	}
	return nil, nil
}

// earmarkGroup makes one pass for as long as it finds seats. It reports false if the plan would not follow them.
func (b *Book) earmarkGroup(e errand, g *group, p pass, f field, d *debt) bool {
	h := d.hold
	for e.lacks(g, h) > 0 {
		m := &mark{hold: h, group: g, size: g.spec.Resources}
		r := preempt.Request{Job: g.job.placed, Most: min(e.lacks(g, h), h.left(p.reach, m.size)), OwnToo: true}
		if r.Most == 0 {
			break
		} else if p.spares != nil {
			r.Spares = func(v *preempt.Victim) bool { return p.spares(g, v) }
		}
		room := func(w place.Worker) int { return h.leftOn(b.byID[w].spec.Name, p.reach, m.size) }
		m.seats = g.placed.Earmark(e.waiting(g)-g.marked, room, func() {
			victims, _ := f.Clear(r)
			d.victims = append(d.victims, victims...)
		})
		if len(m.seats) == 0 {
			break
		}
		h.marks = append(h.marks, m)
		if b.count(m, +1); !h.moveSeats() {
			return false
		}
	}
	return true
}

// atStartOf runs a trial in the cluster as it will be when a booking starts, or as it is if that has. Later bookings are
// known to fit beside it, and their trials come after.
func (b *Book) atStartOf(h *hold, trial func()) {
	var absent []place.Holding
	for p := range b.marking {
		for _, other := range p.holds {
			if !other.overlaps(h) || !other.hasStarted(moment.Latest(b.now, h.Start)) {
				absent = other.earmarks(absent)
			}
		}
	}
	if !h.hasStarted(b.now) {
		absent = b.appendLapsing(absent, h.Start)
	}
	withoutSeats(absent, trial)
}

// appendLapsing lists the tasks that are covered, but only until some time.
func (b *Book) appendLapsing(seats []place.Holding, by time.Time) []place.Holding {
	for p := range b.holding {
		for _, h := range p.holds {
			if h.End.After(by) && len(h.pinned) == 0 {
				continue
			}
			for t, d := range h.draws {
				if t.draw == d && !t.safeUntil().After(by) {
					seats = append(seats, t.holding())
				}
			}
		}
	}
	return seats
}
