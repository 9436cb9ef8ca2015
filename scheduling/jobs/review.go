package jobs

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// review decides whether a job is over, stops the tasks that it should not have, and asks for places for those that are due.
func (b *Book) review(j *job) {
	if j.next != nil && j.held == 0 {
		b.begin(j, *j.next)
	}
	if j.placed == nil {
		return
	}
	for _, g := range j.groups {
		if g.stale {
			b.recount(g)
		}
	}
	b.follow(j)
	b.lodge(j)
	if b.noteQueue(j); j.status.Outcome == "" {
		j.decideOutcome()
	}
	if j.status.Outcome != "" && !j.halted {
		j.halted = true
		b.withdrawAll(j, model.StopCancelled)
	}
	if j.rank(); j.isBusy() || j.status.Outcome != "" {
		j.placed.Share().Keep(j.isBusy())
	}
	b.demand(j)
	b.forgetDropped(j)
}

// forgetDropped lets go of the groups that a job no longer has, once they have stopped, unless some of their tasks have succeeded.
func (b *Book) forgetDropped(j *job) {
	j.groups = slices.DeleteFunc(j.groups, func(g *group) bool {
		spent := g.spec == nil && j.spec != nil && g.tally.surplus == 0 && !slices.ContainsFunc(g.entries, func(e entry) bool { return e.succeeded })
		if spent {
			b.dropGroup(g)
			delete(j.byName, g.name)
		}
		return spent
	})
}

func (b *Book) dropGroup(g *group) {
	b.dropBlocks(g)
	b.timers.cancel(&g.acquittal)
	for i := range g.entries {
		b.timers.cancel(&g.entries[i].rest)
	}
	for len(g.kept) > 0 {
		b.giveUpKept(g, 0)
	}
}

func (j *job) decideOutcome() {
	failed := slices.IndexFunc(j.groups, func(g *group) bool { return g.tally.failed > 0 })
	switch {
	case j.spec == nil:
		j.status.Outcome = model.JobCancelled
	case j.held == 0 && !j.spec.LongRunning && !j.isScaledAway() && !slices.ContainsFunc(j.groups, func(g *group) bool { return !g.hasSucceeded() }):
		j.status.Outcome, j.status.Reason = model.JobSucceeded, ""
	case failed >= 0:
		j.status.Outcome, j.status.Reason = model.JobFailed, j.groups[failed].whyFailed()
	case j.spec.Cancelled:
		j.status.Outcome, j.status.Reason = model.JobCancelled, ""
	case j.expired && !j.dormant:
		j.status.Outcome, j.status.Reason = model.JobFailed, j.whyExpired()
	}
}

// isScaledAway reports whether a job that has had tasks now asks for none. It has not succeeded, and may be scaled up again.
func (j *job) isScaledAway() bool {
	return !slices.ContainsFunc(j.groups, func(g *group) bool { return g.size > 0 }) && j.hasTried()
}

// hasTried reports whether any of a job's attempts has ended.
func (j *job) hasTried() bool {
	return slices.ContainsFunc(j.groups, func(g *group) bool { return g.tally.attempts > 0 })
}

func (b *Book) withdrawAll(j *job, why model.StopReason) {
	for _, g := range j.groups {
		for i := range g.entries {
			if t := g.entries[i].task; t != nil {
				b.withdraw(t, why)
			}
		}
	}
}

// retain has a job that has ended removed when its time is up.
func (b *Book) retain(j *job) {
	b.timers.cancel(&j.expiry)
	retention := time.Duration(cmp.Or(j.spec.Retention, model.DefaultRetention))
	j.expiry = b.timers.set(j.keptSince().Add(retention), func() { b.result.Expired = append(b.result.Expired, j.id) })
}
