package jobs

import (
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
)

// coming counts the tasks that are yet to be started, or are about to be again.
func (g *group) coming() int {
	return g.idle() + g.tally.stopping + g.tally.resting*one(g.job.spec.Gang)
}

// errands are what a job needs earmarked. Before the rounds, a booking that has not started waits for those if it can.
func (b *Book) errands(j *job, beforeRounds bool) (errands []errand) {
	suits := func(g *group, h *hold) bool {
		return (h.hasStarted(b.now) || !beforeRounds || j.status.Draw.Held > 0) && b.isExpected(g, h)
	}
	due, later := slices.Clone(j.groups), slices.Clone(j.groups)
	due = slices.DeleteFunc(due, func(g *group) bool { return g.awaits != nil })
	later = slices.DeleteFunc(later, func(g *group) bool { return g.awaits == nil })
	for i, h := range j.pact.holds {
		among := j.pact.holds[i : i+1]
		if j.spec.Gang {
			among = slices.DeleteFunc(slices.Clone(j.pact.holds[i:]), func(other *hold) bool { return !other.overlaps(h) })
		}
		errands = append(errands, errand{j, due, among, b.now, (*group).coming, suits})
		for _, g := range later {
			if h.serves(g) {
				errands = append(errands, errand{j, []*group{g}, among, b.now, (*group).coming, suits})
			}
		}
	}
	return errands
}

// isExpected reports whether a group's tasks are due, or should be by the time that a booking starts. If they are late, their room is lent again.
func (b *Book) isExpected(g *group, h *hold) bool {
	switch j := g.job; {
	case j.dormant && (b.planning || j.status.Draw.Arrival.IsZero() || h.Start.Before(j.status.Draw.Arrival)):
		return false
	case g.awaits == nil:
		return true
	case !b.now.Before(h.Start.Add(b.lead())):
		return false
	}
	return g.spec.Stage != nil || g.awaits.awaits == nil && g.awaits.idle() == 0
}

// makeRoom earmarks room that is free or soon will be, and then takes back what has been lent. It returns the pacts that it has left until after the rounds.
func (b *Book) makeRoom(jobs []*job, beforeRounds bool) (postponed pactSet) {
	postponed = pactSet{}
	var errands []errand
	for _, j := range jobs {
		errands = append(errands, b.errands(j, beforeRounds)...)
		if holds := j.pact.holds; beforeRounds && j.status.Draw.Held == 0 && !holds[len(holds)-1].hasStarted(b.now) {
			postponed[j.pact] = true
		}
	}
	if errands = slices.DeleteFunc(errands, func(e errand) bool { return e.isDone() || e.holds()[0] != e.among[0] }); len(errands) == 0 {
		return postponed
	}
	slices.SortStableFunc(errands, func(x, y errand) int { return x.among[0].Start.Compare(y.among[0].Start) })
	var r reclaiming
	leaving := b.surelyLeaving()
	without(leaving, func() {
		for _, e := range errands {
			if slow := b.outstaying(leaving, e.among[0]); len(slow) > 0 {
				with(slow, func() { b.findRoom(e, &r) })
			}
			b.findRoom(e, &r)
			r.pause(e, b.now)
		}
		if r.Field != nil {
			r.Close()
		}
	})
	for _, d := range r.debts {
		why := fmt.Sprintf("reservation %v had booked its room", d.job.pact.id)
		for _, v := range d.victims {
			b.stopFor(d.job, r.tasks[v.Position()], b.timeLeft(d.hold), why)
		}
	}
	return postponed
}

// outstaying lists the tasks that have been told to stop, but may take so long that a booking would start late.
func (b *Book) outstaying(leaving []*task, h *hold) []*task {
	if b.planning || h.isUnderWay(b.now) {
		return nil
	}
	by := moment.Latest(h.Start, b.now).Add(leastStop + stopMargin)
	return slices.DeleteFunc(slices.Clone(leaving), func(t *task) bool { return !t.stopsBy().After(by) })
}

// A reclaiming has no field until one is needed.
type reclaiming struct {
	field
	debts []debt
	// searched are the bookings of the last errand, if it looked for victims.
	searched []*hold
}

func (b *Book) findRoom(e errand, r *reclaiming) {
	b.earmark(e, newField(nil), inFreeRoom)
	holds := e.holds()
	if !slices.ContainsFunc(holds, func(h *hold) bool { return b.planning || !b.now.Before(h.retryAt) }) {
		return
	}
	if r.Field == nil {
		b.cluster.LineUp()
		b.cluster.Queues.Divide()
		r.field = fieldOf(b.staying(), true)
	}
	b.breakKept(holds)
	_, debts := b.earmark(e, r.field, inAnyRoom)
	r.debts, r.searched = append(r.debts, debts...), append(r.searched, holds...)
}

// pause follows an errand. Looking for victims goes through every task, so a booking waits before it does so again, but not past its start.
func (r *reclaiming) pause(e errand, now time.Time) {
	for _, h := range e.holds() {
		h.short = true
	}
	for _, h := range lists.Take(&r.searched) {
		pause := time.Duration(r.Work) * pauseIfFruitful
		if h.short {
			pause = min(longestPause, reviewPause+time.Duration(r.Work)*pausePerTask)
		}
		if h.retryAt = now.Add(pause); !h.hasStarted(now) && h.retryAt.After(h.Start) {
			h.retryAt = h.Start
		}
	}
}

// timeToStop is the most that some tasks can be given, since any booking that has seats on their workers may come to need their room.
func (b *Book) timeToStop(tasks []*task) model.Duration {
	limit := model.MaxDuration
	for p := range b.holding {
		for _, h := range p.holds {
			awaits := !h.hasStarted(b.now) || len(h.marks) > 0 || h.filled < h.Count
			if awaits && b.timeLeft(h) < limit && slices.ContainsFunc(tasks, func(t *task) bool { return h.Seats(t.page.host.spec.Name) > 0 }) {
				limit = b.timeLeft(h)
			}
		}
	}
	return limit
}

func (t *task) isCovered() bool { return t.draw != nil }

// timeLeft is the most that victims can be given to stop. A booking that a job comes to late is in no hurry.
func (b *Book) timeLeft(h *hold) model.Duration {
	if h.isUnderWay(b.now) {
		return model.MaxDuration
	}
	return model.Duration(max(leastStop, (h.Start.Sub(b.now) - leastStop).Truncate(time.Millisecond)))
}

// breakKept frees what gangs keep of the seats of bookings that have come up short, since that is no task, and cannot be a victim.
func (b *Book) breakKept(holds []*hold) {
	if holds = slices.DeleteFunc(slices.Clone(holds), func(h *hold) bool { return h.retryAt.IsZero() }); len(holds) == 0 {
		return
	}
	for _, t := range b.lingering() {
		at, worker := slices.Index(t.group.kept, t), t.page.host.spec.Name
		if at >= 0 && slices.ContainsFunc(holds, func(h *hold) bool { return h.Seats(worker) > 0 }) {
			b.giveUpKept(t.group, at)
		}
	}
}
