package jobs

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
)

// A task that started early, or late in an earlier booking, may be in room that another booking is going to take. So a booking
// that comes due covers it where it is, if that is safe for the stage's whole duration, and else runs it again while there is time.

// startSlack is how late a task may start, and still count as on time.
const startSlack = 2 * time.Second

// adopt covers the running tasks that a pact's bookings have room for.
func (b *Book) adopt(p *pact) {
	jobs := p.drawers()
	for _, h := range p.holds {
		exposed := b.exposed(h, jobs)
		for _, r := range []reach{home, anywhere} {
			exposed = b.seatRunning(h, r, exposed)
		}
		for _, t := range exposed {
			if end := b.expectedEnd(t, h); end.After(b.now) && h.left(home, t.Resources) > 0 {
				if unpin, ok := b.pin(t, h, end); ok {
					h.cover(t, &draw{until: end, unpin: unpin})
				}
			}
		}
	}
	b.restartDoomed(p, jobs)
}

// expectedEnd is when a task has had the duration of a booking, or else when that ends.
func (b *Book) expectedEnd(t *task, h *hold) time.Time {
	if began := b.granted(t.Token); began.Before(h.Start) {
		return began.Add(h.End.Sub(h.Start))
	}
	return h.End
}

// exposed lists the tasks that a booking would make safer, the oldest first.
func (b *Book) exposed(h *hold, jobs []*job) (tasks []*task) {
	for _, j := range jobs {
		if j.covered == j.held && (j.held == 0 || len(j.pact.holds) == 1) {
			continue
		}
		for _, g := range j.groups {
			if h.serves(g) && h.left(home, g.spec.Resources) > 0 {
				tasks = b.appendExposed(tasks, h, g)
			}
		}
	}
	slices.SortFunc(tasks, func(x, y *task) int { return younger(y, x) })
	return tasks
}

func (b *Book) appendExposed(tasks []*task, h *hold, g *group) []*task {
	for i := range g.entries {
		t := g.entries[i].task
		if t != nil && t.Withdrawn == 0 && t.fate == "" && h.draws[t] == nil && h.stage.Covers(t.Resources) &&
			t.safeUntil().Add(startSlack).Before(b.expectedEnd(t, h)) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// seatRunning gives tasks the booking's seats where they are, and returns those that it could not.
func (b *Book) seatRunning(h *hold, r reach, tasks []*task) []*task {
	for _, t := range tasks {
		if h.left(r, t.Resources) > 0 && h.leftOn(t.page.host.spec.Name, r, t.Resources) > 0 {
			if unpin, ok := b.pin(t, h, h.Start); ok {
				h.cover(t, &draw{until: h.End, seated: true, unpin: unpin})
			}
		}
	}
	moved := h.moveSeats()
	return slices.DeleteFunc(tasks, func(t *task) bool {
		if h.draws[t] != nil && !moved {
			h.uncover(t)
		}
		return h.draws[t] != nil
	})
}

// pin keeps a task's room from other bookings until some time, if none has it already.
func (b *Book) pin(t *task, h *hold, until time.Time) (unpin func(), ok bool) {
	from := moment.Latest(b.now, t.safeUntil())
	if !from.Before(until) {
		return nil, true
	}
	return h.Pin(t.page.host.spec.Name, t.Resources, from, until)
}

// restartDoomed stops the tasks that another booking would cut short, if one of their own is about to start, and has room to spare.
func (b *Book) restartDoomed(p *pact, jobs []*job) {
	doomed, taken := map[*job][]*task{}, map[*task]bool{}
	var first *hold
	for _, h := range p.holds {
		if h.isUnderWay(b.now) {
			continue
		}
		first = cmp.Or(first, h)
		spoken := h.spokenFor(jobs)
		for _, t := range b.exposed(h, jobs) {
			j := t.group.job
			threatened := !j.isLongRunning() && t.page.host.spec.TakesTasks() && b.expectedEnd(t, h).After(b.now)
			if threatened && !taken[t] && !h.restarted[t.ID()] && h.fit(&spoken, h.Count, t.Resources) > 0 {
				spoken.add(t.Resources, +1)
				doomed[j], taken[t], h.restarted[t.ID()] = append(doomed[j], t), true, true
			}
		}
	}
	for _, j := range jobs {
		b.restart(j, doomed[j], first)
	}
}

// spokenFor is what has been drawn, and what the tasks that have yet to start would draw.
func (h *hold) spokenFor(jobs []*job) use {
	spoken := use{maps.Clone(h.total.resources), h.total.sizeless}
	for _, j := range jobs {
		for _, g := range j.groups {
			if h.serves(g) && g.awaits == nil {
				spoken.add(g.spec.Resources, g.coming())
			}
		}
	}
	return spoken
}

func (b *Book) restart(j *job, tasks []*task, first *hold) {
	safe := j.covered
	for _, t := range tasks {
		safe += one(t.draw == nil)
	}
	if len(tasks) == 0 || j.spec.Gang && safe < j.held {
		return
	} else if j.spec.Gang {
		tasks = slices.DeleteFunc(b.staying(), func(t *task) bool { return t.group.job != j })
	}
	b.stopFor(j, tasks, b.timeLeft(first), "it was in room that another booking needs, and is run again in its own")
}
