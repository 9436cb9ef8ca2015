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
// A branch that is below its min may take others below their fair share, and if need be those that are not above it.
func (a *Appeal) Spares(claimant, victim *Job, losses []Loss, needBe bool) bool {
	if a.Ground == Priority {
		return claimant.Outranks(victim)
	}
	// A gang's groups in other pools get only what is beyond others' fair shares there.
	elsewhere := !slices.ContainsFunc(losses, func(loss Loss) bool { return loss.Pool == a.Pool() })
	return !slices.ContainsFunc(losses, func(loss Loss) bool {
		b := victim.account(loss.Pool).branch
		if b.pool != a.branch.pool {
			own := claimant.account(loss.Pool).branch
			return !b.keepsGuarantees(loss.Size, nil) || elsewhere && (b == own || !b.keepsShares(loss.Size, own, staysAbove))
		}
		return b.isWithin(a.branch) || !b.keepsGuarantees(loss.Size, a.branch) || !b.keepsShares(loss.Size, a.branch, a.Reach(needBe).regard)
	})
}

// A Reach is what several appeals have in common, by which most victims can be ruled out for them all.
type Reach struct {
	regard regard
	within *queue
}

// A regard is what a victim's fair share counts for.
type regard int

const (
	staysAbove regard = iota
	isAbove
	ignored
)

// Reach is the appeal's.
func (a *Appeal) Reach(needBe bool) Reach {
	switch {
	case a.Ground == Priority:
		return Reach{within: a.branch.queue}
	case a.Ground == BelowShare:
		return Reach{regard: staysAbove}
	case needBe:
		return Reach{regard: ignored}
	}
	return Reach{regard: isAbove}
}

// OwnQueue is the Reach of the job's queue's appeals on the ground of Priority.
func (j *Job) OwnQueue() Reach { return Reach{within: j.queue} }

// IsOneQueue reports whether the reach is the jobs whose OwnQueue it is.
func (r Reach) IsOneQueue() bool { return r.within != nil }

// Covers is for any other. It reports false if no appeal that has the reach Spares a victim, now or once others have been lifted.
func (r Reach) Covers(victim *Job, losses []Loss) bool {
	return slices.ContainsFunc(losses, func(loss Loss) bool {
		b := victim.account(loss.Pool).branch
		return b.keepsShares(loss.Size, b.parent, r.regard) && (len(b.parent.children) > 1 || b.keepsGuarantees(loss.Size, b.parent.parent))
	})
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

// keepsShares looks at the same branches, each by some resource that it would lose.
func (b *branch) keepsShares(loss model.Size, claimant *branch, r regard) bool {
	for ; r != ignored && !claimant.isWithin(b); b = b.parent {
		if !slices.ContainsFunc(loss, func(n model.Need) bool {
			if r == isAbove {
				n.Amount = 1
			}
			return b.keeps(sum{n.Name, b.share.of(n.Name)}, n.Amount)
		}) {
			return false
		}
	}
	return true
}

func (b *branch) keeps(due sum, lost model.Amount) bool {
	return b.used.of(due.resource).Compare(due.total.Plus(model.TotalOf(lost, 1))) >= 0
}
