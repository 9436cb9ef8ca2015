package jobs

import (
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/internal/preempt"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A mark is seats that are held for a group's tasks, until their booking starts and others have left.
type mark struct {
	hold  *hold
	group *group
	size  model.Resources
	seats []place.Seat
}

func (b *Book) count(m *mark, sign int) {
	for _, s := range m.seats {
		m.hold.seat(b.byID[s.Worker], m.group.job, m.size, sign)
	}
	g := m.group
	g.marked, g.job.marked = g.marked+sign*len(m.seats), g.job.marked+sign*len(m.seats)
	g.job.placed.Share().Book(sign * len(m.seats))
	g.job.redraw()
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
		h.marks, h.short, h.wasShort = nil, false, h.short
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

// A pass is one way to look for them.
type pass struct {
	reach reach
	// spares is nil if nothing is to be stopped.
	spares func(*group, *preempt.Victim) bool
	// A thorough pass may look at every task. Rules and limits that reach beyond one worker need that.
	thorough bool
}

// Seats stay where the plan has them if they are free. Otherwise free room comes first, and then what no guarantee needs.
var (
	inFreeRoom = []pass{{reach: home}, {reach: anywhere}}
	inAnyRoom  = slices.Concat(inFreeRoom, []pass{
		{anywhere, isSpare, false}, {home, isSpare, false}, {anywhere, isSpare, true}, {anywhere, isBorrower, true}, {home, isBorrower, true},
	})
)

// isBorrower leaves out the job's own tasks, unless they keep another of its groups from what is due to it.
func isBorrower(g *group, v *preempt.Victim) bool {
	theirs := v.Tasks[0].Group
	return theirs.Job() != g.job.placed || theirs != g.placed && g.awaits == nil && !g.job.spec.Gang
}

func isSpare(g *group, v *preempt.Victim) bool {
	return isBorrower(g, v) && g.job.placed.Share().Lent(v.Share(), v.Losses())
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
	if len(holds) == 0 || e.job.hasBetterHope(holds) {
		return nil, nil
	}
	sound := true
	e.job.placed.OutOfTurn(func() {
		for _, h := range holds {
			d, before := debt{job: e.job, hold: h}, len(h.marks)
			for _, g := range e.groups {
				for _, p := range passes {
					sound = sound && b.earmarkGroup(e, g, p, f, &d)
				}
			}
			marks, debts = append(marks, h.marks[before:]...), append(debts, d)
		}
	})
	b.stir()
	if sound && (!e.job.spec.Gang || e.isMet(nil)) {
		if e.isDone() {
			e.job.placed.TakeForgone() // it has traded a promise for this, which is no forfeit
		}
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

// hasBetterHope keeps a job from giving up room that it has been promised, only to find again that its bookings have none.
func (j *job) hasBetterHope(holds []*hold) bool {
	return j.placed.Promised() > 0 && j.status.Draw.Held == 0 && !slices.ContainsFunc(holds, func(h *hold) bool { return !h.wasShort || h.owed })
}

// earmarkGroup makes one pass for as long as it finds seats. It reports false if the plan would not follow them.
func (b *Book) earmarkGroup(e errand, g *group, p pass, f field, d *debt) bool {
	h := d.hold
	for e.lacks(g, h) > 0 {
		m := &mark{hold: h, group: g, size: g.spec.Resources}
		r := preempt.Request{Job: g.job.placed, Most: min(e.lacks(g, h), h.left(p.reach, m.size)), OwnToo: true, Quick: !p.thorough}
		if r.Most == 0 {
			break
		} else if p.spares != nil {
			r.Spares = func(v *preempt.Victim) bool { return p.spares(g, v) }
		}
		if p.reach == home {
			r.On = b.homeOf(h)
		}
		room := func(w place.Worker) int { return h.leftOn(b.byID[w], g.job, p.reach, m.size) }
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

func (b *Book) homeOf(h *hold) []place.Worker {
	workers := []place.Worker{}
	for name := range h.Workers() {
		if on := b.hosts[name]; on != nil {
			workers = append(workers, on.id)
		}
	}
	return workers
}
