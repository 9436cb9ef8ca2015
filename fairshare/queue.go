package fairshare

import (
	"reflect"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A queue lasts for as long as it exists, or has jobs or children.
type queue struct {
	tree     *Tree
	name     string
	parent   *queue
	children map[*queue]bool
	spec     model.Queue // resolved
	exists   bool
	// closedAt is the revision after which jobs are new to it, if it is itself closed.
	closedAt model.Incarnation
	absence  error // words that it does not exist

	limit
	jobs       map[*Job]bool // its own
	priorities priorities
	branches   []*branch
}

func (t *Tree) queue(name string) *queue {
	q := t.queues[name]
	if q == nil {
		q = &queue{tree: t, name: name, children: map[*queue]bool{}, jobs: map[*Job]bool{}}
		q.init(t, "queue "+name)
		if t.queues[name] = q; name != model.RootQueue {
			q.parent = t.queue(model.ParentQueue(name))
			q.parent.children[q] = true
		}
		q.revise()
	}
	return q
}

// PutQueue declares a queue or changes it, given the revision that wrote it. A closed queue takes no job that is younger.
func (t *Tree) PutQueue(spec model.Queue, written model.Incarnation) {
	t.specs.Put(spec)
	q := t.queue(spec.Name)
	if q.closedAt != written && spec.Closed {
		q.closedAt = written
		defer q.readmit()
	}
	t.reviseLineage(q)
}

// RemoveQueue takes a declaration back. Jobs that are left in a queue that does not exist start no more tasks.
func (t *Tree) RemoveQueue(name string) {
	if q := t.queues[name]; q != nil {
		t.specs.Remove(name)
		t.reviseLineage(q)
		q.prune()
	}
}

func (t *Tree) reviseLineage(q *queue) {
	for above := q; above != nil; above = above.parent {
		if above == q || above.exists != t.specs.Has(above.name) {
			above.revise()
		}
	}
}

// revise acts on a change to the queue's spec. It looks at no job unless it has to.
func (q *queue) revise() {
	was, existed := q.spec, q.exists
	q.spec, q.exists = q.tree.specs.Resolved(q.name), q.tree.specs.Has(q.name)
	capped := false
	for _, b := range q.branches {
		free := len(b.max) == 0
		b.describe()
		capped = capped || free && len(b.max) > 0
	}
	if q.setMost(q.spec.MaxRunningJobs) || was.Order != q.spec.Order || capped {
		q.eachJob((*Job).revise)
	}
	admitsAlike := slices.Equal(was.Users, q.spec.Users) && reflect.DeepEqual(was.MaxPriority, q.spec.MaxPriority) && was.Closed == q.spec.Closed
	if !admitsAlike || existed != q.exists {
		for j := range q.jobs {
			j.readmit()
		}
	}
	if !admitsAlike || !reflect.DeepEqual(was.Preemption, q.spec.Preemption) {
		for child := range q.children {
			child.revise()
		}
	}
}

func (q *queue) readmit() { q.eachJob((*Job).readmit) }

// eachJob visits those of the whole subtree, in an order that must not sway a result.
func (q *queue) eachJob(visit func(*Job)) {
	for j := range q.jobs {
		visit(j)
	}
	for child := range q.children {
		child.eachJob(visit)
	}
}

// refusal says why a job that has not started may not be in the queue.
func (q *queue) refusal(j *Job) error {
	isNew := false
	for above := q; above != nil && q.spec.Closed; above = above.parent {
		if declared := q.tree.specs.Declared(above.name); declared != nil && declared.Closed {
			isNew = isNew || j.terms.Age.Run > above.closedAt
		}
	}
	return q.spec.Admit(j.terms.Spec, isNew)
}

// whyAbsent keeps its answer, since finding the near match takes a while.
func (q *queue) whyAbsent() error {
	if q.absence == nil {
		q.absence = q.tree.specs.Require(q.name)
	}
	return q.absence
}

// prune forgets the queue, and then its ancestors, if nothing needs them.
func (q *queue) prune() {
	for ; !q.exists && len(q.jobs)+len(q.children) == 0; q = q.parent {
		q.tree.sync()
		for _, b := range q.branches {
			b.forget()
		}
		delete(q.tree.queues, q.name)
		delete(q.parent.children, q)
	}
}
