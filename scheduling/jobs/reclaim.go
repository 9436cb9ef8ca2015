package jobs

import (
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// coming counts the tasks that are yet to be started, or are about to be again.
func (g *group) coming() int {
	return g.idle() + g.tally.stopping + g.tally.resting*one(g.job.spec.Gang)
}

// errands are what a job needs earmarked. Before the rounds, a booking that has not started waits for those if it can.
func (b *Book) errands(j *job, beforeRounds bool) (errands []errand) {
	need := func(g *group, h *hold) int {
		if started := h.hasStarted(b.now); !started && beforeRounds && j.status.Draw.Held == 0 || !b.isExpected(g, h) {
			return 0
		}
		return g.coming()
	}
	due := errand{job: j, need: need}
	for _, g := range j.groups {
		if g.awaits == nil {
			due.groups = append(due.groups, g)
		} else if len(g.stages) > 0 {
			errands = append(errands, errand{j, []*group{g}, need})
		}
	}
	return append([]errand{due}, errands...)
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
	isDone := func(e errand) bool { return len(e.holds()) == 0 }
	if errands = slices.DeleteFunc(errands, isDone); len(errands) == 0 {
		return postponed
	}
	b.asIfStopped(func() {
		for _, e := range errands {
			b.earmark(e, newField(nil), inFreeRoom)
		}
	})
	errands = slices.DeleteFunc(errands, isDone)
	b.reclaim(slices.DeleteFunc(slices.Clone(errands), func(e errand) bool { return !slices.ContainsFunc(e.holds(), b.mayReclaim) }))
	for _, e := range errands {
		for _, h := range e.holds() {
			h.short = true
		}
	}
	return postponed
}

// mayReclaim paces the search for victims, which looks at every task, but never past a booking's start.
func (b *Book) mayReclaim(h *hold) bool { return b.planning || !b.now.Before(h.retryAt) }

func (b *Book) reclaim(errands []errand) {
	if len(errands) == 0 {
		return
	}
	var debts []debt
	holds := make([][]*hold, len(errands))
	for i, e := range errands {
		holds[i] = e.holds()
		b.breakKept(holds[i])
	}
	b.cluster.LineUp()
	b.cluster.Queues.Divide()
	f := fieldOf(b.staying(), true)
	b.asIfStopped(func() {
		for _, e := range errands {
			_, made := b.earmark(e, f, inAnyRoom)
			debts = append(debts, made...)
		}
		f.Close()
	})
	for _, d := range debts {
		for _, v := range d.victims {
			b.stopFor(d.job, f.tasks[v.Position()], b.timeLeft(d.hold), fmt.Sprintf("reservation %v had booked its room", d.job.pact.id))
		}
	}
	for i, e := range errands {
		pause := time.Duration(f.Work) * pauseIfFruitful
		if len(e.holds()) > 0 {
			pause = min(longestPause, reviewPause+time.Duration(f.Work)*pausePerTask)
		}
		for _, h := range holds[i] {
			if h.retryAt = b.now.Add(pause); !h.hasStarted(b.now) && h.retryAt.After(h.Start) {
				h.retryAt = h.Start
			}
		}
	}
}

func (t *task) isCovered() bool { return t.draw != nil }

// timeLeft is the most that victims can be given to stop. A booking that a job comes to late is in no hurry.
func (b *Book) timeLeft(h *hold) model.Duration {
	if b.now.After(h.Start.Add(startSlack)) {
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
