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

// adopt covers the running tasks that a pact's bookings have room for, and reports whether it has covered any.
func (b *Book) adopt(p *pact) (adopted bool) {
	for _, h := range p.holds {
		before := len(h.draws)
		if h.fresh {
			b.readopt(p, h)
		}
		b.adoptInto(p, h)
		h.fresh, adopted = false, adopted || len(h.draws) > before
	}
	b.restartDoomed(p)
	return adopted
}

// adoptInto leaves to each job's waiting tasks the room that they need, ahead of lower priorities.
func (b *Book) adoptInto(p *pact, h *hold) {
	var peers, ahead []*job
	for j := range p.drawers(h) {
		if len(peers) > 0 && peers[0].spec.Priority > j.spec.Priority {
			h.countComing(&h.total, peers, +1)
			peers, ahead = nil, append(ahead, peers...)
		}
		// Once it is under way, a seat that is freed is better used by a task that waits.
		if peers = append(peers, j); h.fresh || h.wasShort || j.wanted == 0 || !h.isUnderWay(b.now) {
			b.adoptTasks(h, b.exposed(j, h))
		}
	}
	h.countComing(&h.total, ahead, -1)
}

// countComing adds to a use what some jobs' tasks that are due would draw, or takes that off.
func (h *hold) countComing(u *use, jobs []*job, sign int) {
	for _, j := range jobs {
		for _, g := range j.groups {
			if h.serves(g) && g.awaits == nil {
				u.add(g.spec.Resources, sign*min(g.coming(), h.fit(nil, h.Count, g.spec.Resources)))
			}
		}
	}
}

func (b *Book) adoptTasks(h *hold, exposed []*task) {
	for _, r := range []reach{home, anywhere} {
		exposed = b.seatRunning(h, r, exposed)
	}
	for _, t := range exposed {
		b.coverOutside(h, t, b.expectedEnd(t, h))
	}
}

// coverOutside covers a task that has no seat, until some time. It reports whether it could.
func (b *Book) coverOutside(h *hold, t *task, until time.Time) bool {
	if !until.After(b.now) || until.After(h.End) || h.left(home, t.Resources) == 0 {
		return false
	}
	unpin, ok := b.pin(t, h, until)
	if ok {
		h.cover(t, &draw{until: until, unpin: unpin})
	}
	return ok
}

// expectedEnd is when a task has had the duration of a booking, or else when that ends.
func (b *Book) expectedEnd(t *task, h *hold) time.Time {
	if began := b.granted(t.Token); began.Before(h.Start) {
		return began.Add(h.End.Sub(h.Start))
	}
	return h.End
}

// mayBeExposed reports whether it has a task that is not covered, or that another booking could cover for longer.
func (j *job) mayBeExposed() bool { return j.covered < j.held || j.held > 0 && len(j.pact.holds) > 1 }

// exposed lists a job's tasks that a booking would make safer, the oldest first.
func (b *Book) exposed(j *job, h *hold) (tasks []*task) {
	if !j.mayBeExposed() {
		return nil
	}
	for _, g := range j.groups {
		if h.serves(g) && h.left(home, g.spec.Resources) > 0 {
			tasks = b.appendExposed(tasks, h, g)
		}
	}
	slices.SortFunc(tasks, func(x, y *task) int { return younger(y, x) })
	return tasks
}

func (b *Book) appendExposed(tasks []*task, h *hold, g *group) []*task {
	for i := range g.entries {
		if t := g.entries[i].task; t != nil && h.mayCover(t) && b.isExposed(t, h) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// isExposed leaves a covered task out of a booking that is under way. It would keep from another task a seat that it does not need yet.
func (b *Book) isExposed(t *task, h *hold) bool {
	return (t.draw == nil || !h.isUnderWay(b.now)) && t.safeUntil().Add(startSlack).Before(b.expectedEnd(t, h))
}

// seatRunning gives tasks the booking's seats where they are, and returns those that it could not.
func (b *Book) seatRunning(h *hold, r reach, tasks []*task) []*task {
	for _, t := range tasks {
		b.coverInSeat(h, r, t)
	}
	moved := h.moveSeats()
	return slices.DeleteFunc(tasks, func(t *task) bool {
		if h.draws[t] != nil && !moved {
			h.uncover(t)
		}
		return h.draws[t] != nil
	})
}

// coverInSeat reports whether it could seat a task where it is. Unless that is at home, the seats have then to be moved.
func (b *Book) coverInSeat(h *hold, r reach, t *task) bool {
	if h.left(r, t.Resources) == 0 || h.leftOn(t.page.Owner, t.group.job, r, t.Resources) == 0 {
		return false
	}
	unpin, ok := b.pin(t, h, h.Start)
	if ok {
		h.cover(t, &draw{until: h.End, seated: true, unpin: unpin})
	}
	return ok
}

// pin keeps a task's room from other bookings until some time, if none has it already.
func (b *Book) pin(t *task, h *hold, until time.Time) (unpin func(), ok bool) {
	from := moment.Latest(b.now, t.safeUntil())
	if !from.Before(until) {
		return nil, true
	}
	return h.Pin(t.page.Owner.spec.Name, t.JobID, t.Resources, from, until)
}

// restartDoomed stops the tasks that another booking would cut short, if one of their own is about to start and has room to spare,
// or has found that it cannot start others beside them.
func (b *Book) restartDoomed(p *pact) {
	var (
		victims []*job
		first   *hold
	)
	doomed, taken := map[*job][]*task{}, map[*task]bool{}
	for _, h := range p.holds {
		if h.isUnderWay(b.now) {
			continue
		}
		first = cmp.Or(first, h)
		for _, t := range b.doomedBeside(p, h, taken) {
			j := t.group.job
			if doomed[j] = append(doomed[j], t); len(doomed[j]) == 1 {
				victims = append(victims, j)
			}
		}
	}
	for _, j := range victims {
		b.restart(j, doomed[j], first)
	}
}

func (b *Book) doomedBeside(p *pact, h *hold, taken map[*task]bool) (doomed []*task) {
	jobs, spoken := slices.Collect(p.drawers(h)), use{maps.Clone(h.total.resources), h.total.sizeless}
	if !h.wasShort {
		h.countComing(&spoken, jobs, +1)
	}
	for _, j := range jobs {
		for _, t := range b.exposed(j, h) {
			threatened := !j.isLongRunning() && t.page.Owner.spec.TakesTasks() && b.expectedEnd(t, h).After(b.now)
			if threatened && !taken[t] && !h.restarted[t.ID()] && h.fit(&spoken, h.Count, t.Resources) > 0 {
				spoken.add(t.Resources, +1)
				doomed, taken[t], h.restarted[t.ID()] = append(doomed, t), true, true
			}
		}
	}
	return doomed
}

func (b *Book) restart(j *job, tasks []*task, first *hold) {
	safe := j.covered
	for _, t := range tasks {
		safe += one(t.draw == nil)
	}
	if j.spec.Gang && safe < j.held {
		return
	} else if j.spec.Gang {
		tasks = slices.DeleteFunc(b.staying(), func(t *task) bool { return t.group.job != j })
	}
	b.stopFor(j, tasks, b.timeLeft(first), "it was in room that another booking needs, and is run again in its own")
}
