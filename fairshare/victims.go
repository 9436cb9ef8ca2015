package fairshare

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A Loss is what a victim would give up of a pool.
type Loss struct {
	Pool string
	Size model.Size
}

// Spares reports whether a job may be made to give up some resources for the one that the appeal is making room for.
// A branch that is below its min may take from those that are within their fair share, but only if need be.
func (a *Appeal) Spares(claimant, victim *Job, losses []Loss, needBe bool) bool {
	if a.Ground == Priority {
		return claimant.Outranks(victim)
	}
	for _, loss := range losses {
		b := victim.account(loss.Pool).branch
		if b.pool != a.branch.pool {
			if !b.keepsGuarantees(loss.Size, nil) {
				return false
			}
			continue
		}
		if b.isWithin(a.branch) || !b.keepsGuarantees(loss.Size, a.branch) || !(needBe && a.Ground == BelowMin) && !b.keepsShares(loss.Size, a.branch) {
			return false
		}
	}
	return true
}

// Lent reports whether a job that has borrowed room from a claimant can give it back, and keep its queues' guarantees.
func (j *Job) Lent(victim *Job, losses []Loss) bool {
	return !victim.Outranks(j) && !slices.ContainsFunc(losses, func(loss Loss) bool {
		return !victim.account(loss.Pool).branch.keepsGuarantees(loss.Size, j.account(loss.Pool).branch)
	})
}

// keepsGuarantees looks at the branch and its ancestors, short of those that it has in common with a claimant's.
func (b *branch) keepsGuarantees(loss model.Size, claimant *branch) bool {
	for ; b != nil && !claimant.isWithin(b); b = b.parent {
		touched, kept := false, false
		for _, g := range b.guarantee {
			if lost := loss.Of(g.resource); !g.total.IsZero() {
				touched, kept = touched || lost > 0, kept || b.keeps(g, lost)
			}
		}
		if touched && !kept {
			return false
		}
	}
	return true
}

// keepsShares asks that each would still have its fair share of some resource that it loses.
func (b *branch) keepsShares(loss model.Size, claimant *branch) bool {
	for ; !claimant.isWithin(b); b = b.parent {
		if !slices.ContainsFunc(loss, func(n model.Need) bool { return b.keeps(sum{n.Name, b.share.of(n.Name)}, n.Amount) }) {
			return false
		}
	}
	return true
}

func (b *branch) keeps(due sum, lost model.Amount) bool {
	return b.used.of(due.resource).Compare(due.total.Plus(model.TotalOf(lost, 1))) >= 0
}

// Seniority counts the priorities at which jobs run in the job's queue that are lower than its own.
func (j *Job) Seniority() (lower int) {
	for priority := range j.queue.priorities {
		if priority < j.priority() {
			lower++
		}
	}
	return lower
}
