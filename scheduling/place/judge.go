package place

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// ruledOut gives a job its verdict if that is plain without the quick pass.
func (j *Job) ruledOut() bool {
	switch q := &j.inquiry; {
	case q.state == running && j.covered():
		return true
	case !j.spec.Gang:
		return false
	case j.covered():
		j.conclude(q.verdict)
		return true
	case j.verdict.cause != model.Infeasible:
		return false
	}
	v, found := j.stillTooBig()
	if found {
		j.conclude(v)
	}
	return found
}

// judge decides about a job that the quick pass has not placed whole.
func (r *round) judge(j *Job) {
	j.setWake(j.patience())
	holdsOnlyFresh := j.held == tasksIn(j.fresh)+tasksIn(j.kept)
	switch limit := j.limitMet(); {
	case !j.wake.IsZero() && (j.spec.Gang || !j.stuck()):
		if j.conclude(verdict{}); j.spec.Gang {
			j.undo(0)
		}
	case limit != "":
		if j.conclude(verdict{cause: model.Limit, proof: limit}); j.spec.Gang {
			j.undo(0)
		}
	case j.spec.Gang:
		if v, found := j.disprove(r.now); found {
			j.conclude(v)
		} else {
			j.inquire(r.now)
		}
	case !j.wake.IsZero() || !holdsOnlyFresh || j.held == 0 || j.inquiry.ended || slices.ContainsFunc(j.queue, (*Group).isCapped):
		j.conclude(verdict{cause: cmp.Or(j.inquiry.doubt(), model.Infeasible)})
	default:
		r.judgeWhole(j)
	}
}

// judgeWhole takes back all that a job has been given, if a search may yet place the whole of it.
func (r *round) judgeWhole(j *Job) {
	earlier := j.kept
	j.kept, j.fresh = nil, slices.Concat(earlier, j.fresh)
	greedy := slices.Clone(j.fresh)
	if len(earlier) > 0 {
		j.undo(0)
		j.fillBest(r.now, r.cluster.standings()[:1], unlimited)
	}
	if j.wanted == 0 {
		j.free(earlier)
	} else if _, found := j.disprove(r.now); found {
		j.redo(greedy)
		j.conclude(verdict{cause: model.Infeasible})
	} else {
		j.inquire(r.now)
		j.free(earlier)
	}
}
