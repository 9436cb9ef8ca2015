package place

import (
	"cmp"

	"github.com/coordinator/coordinator/model"
)

// Verdict says why the job's tasks have no place, and what its last search took, if it has had one.
// The cause is empty while it is placed, waits for locality, is to be searched, or has yet to have its turn.
func (j *Job) Verdict() (model.Cause, *model.SearchStats) {
	if j.assess() || j.isOverShare() {
		return model.Limit, j.inquiry.stats
	}
	if j.wanted > 0 && j.verdict.cause == "" && !j.Searching() && j.wake.IsZero() && !j.undecided {
		j.undecided, j.cluster.undecided = true, append(j.cluster.undecided, j)
	}
	return j.verdict.cause, j.inquiry.stats
}

// assess gives a verdict to a job that is passed over without a turn. It reports whether a limit holds it.
// That a job could not be placed anyway says more than a limit does.
func (j *Job) assess() (limited bool) {
	l := j.lot
	if j.wanted == 0 || l == nil || j.stirred {
		return false
	}
	held, never := j.share.Held(), false
	if held && !j.share.Barred() {
		never = !l.couldEverFit(j.cluster) || j.isProvedOut()
	}
	switch {
	case held && !never || l.heldBy != nil:
		if j.Searching() {
			j.conclude(verdict{})
		}
		return true
	case l.closed || never && !j.isProvedOut():
		j.conclude(j.noRoom()) // its wake stands, or a verdict that is given between rounds might never be told
	}
	return false
}

// isProvedOut reports whether its last turn found no place, and nothing has been freed since that could change that.
func (j *Job) isProvedOut() bool {
	return j.verdict.cause == model.Infeasible && (j.share.Asleep() || j.hopeless)
}

// isOverShare follows assess, and reports whether a fair share is why a job that could fit has no room.
func (j *Job) isOverShare() bool {
	return j.wanted > 0 && j.lot != nil && !j.stirred && j.lot.closed && j.verdict.cause == model.Infeasible &&
		j.share.OverShare() && j.lot.couldEverFit(j.cluster)
}

// noRoom is the verdict for a job whose lot has none.
func (j *Job) noRoom() verdict {
	if !j.spec.Gang {
		return verdict{cause: cmp.Or(j.inquiry.doubt(), model.Infeasible)}
	}
	for _, g := range j.queue {
		if fit := g.shape.roomFor(g.demand.Count, g.policy, j.slotNeed()); fit < g.demand.Count {
			return verdict{cause: model.Infeasible, short: g, fit: fit}
		}
	}
	if v, found := j.weigh(); found {
		return v
	}
	return verdict{cause: model.Infeasible, proof: "there is room for each of its groups, but not for those whose tasks are alike at once"}
}

// limitMet words what has cut the job's turn short, if that was not for want of room.
func (j *Job) limitMet() string {
	if bound := j.share.Bound(j.spec.Gang); bound != "" || j.heldBy == nil {
		return bound
	}
	return j.heldBy.String()
}

// Limit words the one that holds the job, if any does. A fair share is not one: it only says why others have the room.
func (j *Job) Limit() string {
	switch limited := j.assess(); {
	case limited && j.share.Held():
		return j.share.Limit()
	case limited:
		return j.lot.heldBy.String()
	case j.verdict.cause == model.Limit:
		return j.verdict.proof
	}
	return ""
}
