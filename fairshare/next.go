package fairshare

import (
	"cmp"
	"iter"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// Next returns the job whose turn it is, among those that are awake and whose class is open, or nil.
// It returns the same one until something changes: its use, its class, or that it sleeps.
//
// Urgent jobs go first. Within a pool the turn goes down the tree by share, and then by priority and the queue's order.
// A job that needs a place under a maxRunningJobs leaves its turn to an older one, if there are not places for both.
func (t *Tree) Next() *Job {
	t.sync()
	for j := t.pick(); j != nil; {
		if l := j.fullLimit(); l != nil {
			l.gate.park(j)
			t.sync()
			j = t.pick()
		} else if senior := j.senior(); senior != nil && !j.terms.Urgent {
			j = senior
		} else {
			j.bounds = j.bounds[:0]
			return j
		}
	}
	return nil
}

// pick chooses among the pools' first jobs as if they were in one fifo queue.
func (t *Tree) pick() (best *Job) {
	if e := t.urgent.root.first(&t.open); e != nil {
		return e.job
	}
	for _, p := range t.pools {
		j := p.root.first(t.open)
		if j != nil && (best == nil || j.rank.priority > best.rank.priority || j.rank.priority == best.rank.priority && byAge(&j.place, &best.place)) {
			best = j
		}
	}
	if e := t.scouts.root.first(&t.open); best == nil && e != nil {
		return e.job
	}
	return best
}

// Rivalled reports whether the job whose turn it is could lose that to another by getting more.
func (j *Job) Rivalled() bool { return j.rivalledWithin(j.home.branch.pool.root, &j.tree.open) }

func (j *Job) rivalledWithin(top *branch, of *classes) bool {
	if next := j.place.next(of); next != nil && j.queue.spec.Order == model.DRF && next.rank.priority == j.rank.priority {
		return true
	}
	for b := j.home.branch; b != top; b = b.parent {
		if first := b.parent.jobs.root.first(of); first != nil && first != &b.place || b.place.next(of) != nil {
			return true
		}
	}
	return false
}

// Contested reports whether others wait in the waiting job's pool, with or without room: in another queue, and in its own if that is drf.
func (j *Job) Contested() (byQueues, byJobs bool) {
	for b := j.home.branch.parent; b != nil; b = b.parent {
		byQueues = byQueues || b.jobs.root.size() > 1
	}
	return byQueues, j.queue.spec.Order == model.DRF && j.home.branch.jobs.root.size() > 1
}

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
		if e := l.parked.head(); j.tree.claiming.has(l.class) && !e.job.unfit && (first == nil || byPriority(e, first)) {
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
		if e := b.jobs.root.first(&blocked); e != nil && e != own && b.jobs.before(e, own) {
			if e.job != nil {
				return e.job
			}
			return e.branch.first(blocked)
		}
		b = own.branch
	}
	return nil
}

// InLine yields the waiting jobs queue by queue, the queue whose turn it is first. The tree must not change meanwhile.
func (t *Tree) InLine() iter.Seq[*Job] {
	return func(yield func(*Job) bool) {
		t.sync()
		for _, p := range t.pools {
			if !p.root.yieldJobs(yield) {
				return
			}
		}
	}
}

func (b *branch) yieldJobs(yield func(*Job) bool) bool {
	for e := range b.jobs.entries() {
		if e.job != nil && e == &e.job.place && !yield(e.job) || e.job == nil && !e.branch.yieldJobs(yield) {
			return false
		}
	}
	return true
}

// Unlimited reports whether the waiting job may be given tasks out of turn without regard to any limit on running jobs.
func (j *Job) Unlimited() bool {
	for l := range j.limits() {
		if !j.running && l.most != unlimited {
			return false
		}
	}
	return !j.barred
}

// MayStart reports whether the job's queue will have it, and it runs or there is a place for it among those that do.
func (j *Job) MayStart() bool {
	j.tree.sync()
	return !j.barred && j.fullLimit() == nil
}

// HeldBy reports whether the job lacks only a place among those that run, and another's end would give it one.
func (j *Job) HeldBy(other *Job) bool {
	for l := range j.limits() {
		if l.slack() == 0 && (l.running > l.most || !other.isUnder(l)) {
			return false
		}
	}
	return !j.barred
}

// Overruns reports whether more jobs run than some limit above the job allows.
func (j *Job) Overruns() bool {
	j.tree.sync()
	for l := range j.limits() {
		if l.running > l.most {
			return true
		}
	}
	return false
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

// Outranked reports whether a job that claims waits in the waiting job's line at a higher priority.
func (j *Job) Outranked() bool {
	if j.tree.sync(); j.home == nil {
		return false
	}
	e := j.home.branch.jobs.root.first(&j.tree.claiming)
	return e != nil && e.job.Outranks(j)
}
