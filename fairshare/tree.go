// Package fairshare is the queue tree: who may run, who is next, and who is over their share. It ranks, and places nothing.
//
// A Tree is told what each job uses and asks for. [Tree.Next] names the job whose turn it is, at a cost that grows only with
// the logarithm of the number of queues and jobs. [Tree.Appeals] says who may take capacity back, and from whom.
//
// A Tree, with its jobs, is for one goroutine at a time.
package fairshare

import (
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
)

// A Tree holds queues, users and jobs.
type Tree struct {
	specs     model.Queues
	queues    map[string]*queue
	userSpecs model.Users
	users     map[string]*user
	pools     []*pool // by name
	// scouts are those under a max, which may hide them from their turn while they have others' chance.
	urgent, scouts line
	catalog
	short      map[*branch]bool // those that have a shortfall
	shortfalls map[string]bool  // the queues whose shortfalls have changed
	booked     map[*Job]bool    // those that have such tasks
	waiting    int              // jobs

	// What the next sync has to look at.
	dirtyJobs     []*Job
	dirtyLanes    []*lane
	dirtyBranches [][]*branch // by depth
	revised       []*Job
}

// New returns a tree that has only the root and the default queue, and no capacity.
func New() *Tree {
	t := &Tree{
		queues: map[string]*queue{}, userSpecs: model.Users{}, users: map[string]*user{},
		urgent: newLine(byAge), scouts: newLine(byAge), catalog: newCatalog(), short: map[*branch]bool{}, shortfalls: map[string]bool{},
		booked: map[*Job]bool{},
	}
	t.queue(model.DefaultQueue)
	return t
}

// Admit returns an error if the queue that a job names would not take it as a new one.
func (t *Tree) Admit(spec *model.Job) error { return t.specs.Admit(spec, true) }

// Waiting counts the jobs that are in line.
func (t *Tree) Waiting() int { return t.waiting }

// TakeRevised returns the jobs that a change to a queue or a user has barred, let in, or put under a new kind of limit.
func (t *Tree) TakeRevised() []*Job {
	return slices.DeleteFunc(lists.Take(&t.revised), func(j *Job) bool { return j.queue == nil })
}

// sync brings counts and lines up to date with what has been said since it last ran. Trials that cancel out cost it little.
func (t *Tree) sync() {
	for _, p := range t.pools {
		if p.resized {
			p.rerank()
		}
	}
	for len(t.dirtyJobs)+len(t.dirtyLanes) > 0 {
		drain(&t.dirtyJobs, (*Job).sync)
		drain(&t.dirtyLanes, (*lane).topUp)
	}
	for depth := range slices.Backward(t.dirtyBranches) {
		drain(&t.dirtyBranches[depth], (*branch).sync)
	}
	t.recycle()
}

// drain empties a list, to which visit may add.
func drain[T *Job | *lane | *branch](list *[]T, visit func(T)) {
	for i := 0; i < len(*list); i++ { //nolint:intrange // a range would not see what is added
		visit((*list)[i])
	}
	clear(*list)
	*list = (*list)[:0]
}
