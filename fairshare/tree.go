// Package fairshare is the queue tree: who may run, who is next, and who is over their share. It ranks, and places nothing.
//
// A Tree is told what each job uses and asks for. [Tree.Next] names the job whose turn it is, at a cost that grows only with
// the logarithm of the number of queues and jobs. [Tree.Appeals] says who may take capacity back, and from whom.
//
// A Tree, with its jobs, is for one goroutine at a time.
package fairshare

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
)

// A Tree holds queues, users and jobs.
type Tree struct {
	specs     model.Queues
	edition   int // counts the changes to specs
	queues    map[string]*queue
	userSpecs map[string]*model.User
	users     map[string]*user
	pools     []*pool // by name
	urgent    line
	catalog
	short      map[*branch]bool // those that have a shortfall
	shortfalls map[string]bool  // the queues whose shortfalls have changed
	heights    rand.PCG
	waiting    int // jobs

	// What the next sync has to look at.
	dirtyJobs     []*Job
	dirtyLanes    []*lane
	dirtyBranches [][]*branch // by depth
	revised       []*Job
}

// New returns a tree that has only the root and the default queue, and no capacity.
func New() *Tree {
	t := &Tree{
		queues: map[string]*queue{}, userSpecs: map[string]*model.User{}, users: map[string]*user{},
		urgent: line{before: byAge}, catalog: newCatalog(), short: map[*branch]bool{}, shortfalls: map[string]bool{},
	}
	t.queue(model.DefaultQueue)
	return t
}

// A pool is shared out apart from every other.
type pool struct {
	name     string
	capacity sums
	root     *branch
	resized  bool
	// ranked are the jobs in its lines that use some of it.
	ranked map[*Job]bool
}

func (t *Tree) pool(name string) *pool {
	at, found := slices.BinarySearchFunc(t.pools, name, func(p *pool, name string) int { return strings.Compare(p.name, name) })
	if !found {
		p := &pool{name: name, ranked: map[*Job]bool{}}
		t.pools = slices.Insert(t.pools, at, p)
		p.root = t.queue(model.RootQueue).branch(p)
	}
	return t.pools[at]
}

// Resize adds a number of times some capacity to a pool, or takes it off.
func (t *Tree) Resize(pool string, capacity model.Size, times int) {
	if len(capacity) > 0 {
		p := t.pool(pool)
		p.capacity.add(capacity, times)
		p.resized = true
	}
}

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

func (p *pool) rerank() {
	p.resized = false
	for j := range p.ranked {
		j.touch()
	}
	p.root.walk(func(b *branch) bool {
		if !b.used.isZero() {
			b.reweigh()
		}
		return !b.jobs.isEmpty()
	})
}
