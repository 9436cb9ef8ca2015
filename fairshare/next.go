package fairshare

import (
	"iter"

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
	if e := t.urgent.Root().first(&t.open); e != nil {
		return e.job
	}
	for _, p := range t.pools {
		j := p.root.first(t.open)
		if j != nil && (best == nil || j.rank.priority > best.rank.priority || j.rank.priority == best.rank.priority && byAge(&j.place, &best.place)) {
			best = j
		}
	}
	if best != nil {
		return best
	} else if e := t.scouts.Root().first(&t.open); e != nil {
		return e.job
	}
	return nil
}

// Rivalled reports whether the job whose turn it is could lose that to another by getting more.
func (j *Job) Rivalled() bool { return j.rivalledWithin(j.home.branch.pool.root, &j.tree.open) }

func (j *Job) rivalledWithin(top *branch, of *classes) bool {
	if next := j.place.next(of); next != nil && j.queue.spec.Order == model.DRF && next.rank.priority == j.rank.priority {
		return true
	}
	for b := j.home.branch; b != top; b = b.parent {
		if first := b.parent.jobs.Root().first(of); first != nil && first != &b.place || b.place.next(of) != nil {
			return true
		}
	}
	return false
}

// Contested reports whether others wait in the waiting job's pool, with or without room: in another queue, and in its own if that is drf.
func (j *Job) Contested() (byQueues, byJobs bool) {
	for b := j.home.branch.parent; b != nil; b = b.parent {
		byQueues = byQueues || b.jobs.Len() > 1
	}
	return byQueues, j.queue.spec.Order == model.DRF && j.home.branch.jobs.Len() > 1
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
	for e := range b.jobs.All() {
		if e.job != nil && e == &e.job.place && !yield(e.job) || e.job == nil && !e.branch.yieldJobs(yield) {
			return false
		}
	}
	return true
}
