package fairshare

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// PassesOver returns the first job ahead of the one whose turn it is that claims, and that lacks only room. It may be nil.
func (j *Job) PassesOver() *Job {
	t := j.tree
	for t.claiming != (classes{}) {
		ahead := cmp.Or(j.claimantAhead(), j.claimantInWallet())
		if ahead == nil || ahead.fullLimit() == nil {
			return ahead
		}
		ahead.unpark()
		ahead.fullLimit().gate.park(ahead)
		t.sync()
	}
	return nil
}

// claimantInWallet finds one that its user's max holds.
func (j *Job) claimantInWallet() *Job {
	var first *entry
	for _, l := range j.home.wallet.gate.lanes {
		if e := l.parked.First(); j.tree.claiming.has(l.class) && !e.job.unfit && (first == nil || byPriority(e, first)) {
			first = e
		}
	}
	if first == nil || !byPriority(first, &entry{job: j, own: j.place.own, rank: &rank{priority: j.priority()}}) {
		return nil
	}
	return first.job
}

func (j *Job) claimantAhead() *Job {
	path := make([]*entry, 0, 8)
	path = append(path, &j.place)
	for b := j.home.branch; b.parent != nil; b = b.parent {
		path = append(path, &b.place)
	}
	b, open := j.home.branch.pool.root, j.tree.open
	for _, own := range slices.Backward(path) {
		open.exclude(&b.shut)
		blocked := j.tree.claiming
		blocked.exclude(&open)
		if e := b.jobs.Root().first(&blocked); e != nil && e != own && b.jobs.Before(e, own) {
			if e.job != nil {
				return e.job
			}
			return e.branch.first(blocked)
		}
		b = own.branch
	}
	return nil
}

// Needier reports whether the job is in a queue that is below its min in a pool, and that another job is not in.
func (j *Job) Needier(other *Job, pool string) bool {
	p := j.tree.pool(pool)
	for b, theirs := j.queue.branch(p), other.queue.branch(p); !theirs.isWithin(b); b = b.parent {
		if b.lacks(b.min) {
			return true
		}
	}
	return false
}

// Outranks reports whether the job is in another's queue, at a higher priority.
func (j *Job) Outranks(other *Job) bool {
	return j.queue == other.queue && j.priority() > other.priority()
}

// Overshadowed reports whether a job of a higher priority in the waiting job's line lacks only room, and no more than this one does.
// It would take at once what this one won.
func (j *Job) Overshadowed() bool {
	if j.tree.sync(); j.home == nil || *j.queue.spec.Preemption.Priority == model.Never {
		return false
	}
	of := only(eligible)
	for e := j.home.branch.jobs.Root().first(&of); e != nil && e.job.Outranks(j); e = e.next(&of) {
		if !e.job.asleep && !slices.ContainsFunc(j.tree.least[e.job.class], func(n model.Need) bool { return n.Amount > j.tree.least[j.class].Of(n.Name) }) {
			return true
		}
	}
	return false
}

// Outranked reports whether a job that claims waits in the waiting job's line at a higher priority.
func (j *Job) Outranked() bool {
	if j.tree.sync(); j.home == nil {
		return false
	}
	e := j.home.branch.jobs.Root().first(&j.tree.claiming)
	return e != nil && e.job.Outranks(j)
}
