// Package place keeps the record of which tasks are where, and decides where waiting tasks go.
//
// A Cluster lives as long as its leader and is told of each change, so that the cost of [Cluster.Place] follows the
// change. Its queues say whose turn it is. A quick pass over an index of workers places most jobs. If it leaves some out, the round's tasks are packed
// again to let them in, and what remains in doubt is handed out as a [Search].
//
// A Cluster, with its jobs and groups, is for one goroutine at a time.
package place

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"time"
	"unique"

	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/model"
)

// A Worker is the caller's small, dense number for one. It may be used again after RemoveWorker, and never breaks a tie.
type Worker int32

// A Cluster is workers, jobs and the tasks that they hold.
type Cluster struct {
	// Queues decides whose turn it is. The caller puts queues and users, and the cluster says what jobs use and ask for.
	Queues *fairshare.Tree

	nodes     []*node // by Worker, with gaps
	named     map[string]*node
	domains   map[label]*domain
	pools     map[string]*pool
	poolsKept int // by the last sweep
	lenders   map[string]bool

	jobs       map[model.JobID]*Job
	byShare    map[*fairshare.Job]*Job
	namesakes  map[string][]*Job
	mentioning map[string]map[*Job]bool // by a name in their rules that is another job's

	// Changes are stamped from clock. Indexes catch up on changed, and blocked jobs on freed.
	clock          stamp
	changed, freed journal
	edition        stamp // of the last change to a worker's spec, or to lending

	views   map[string]*view
	shapes  map[string]*shape
	largest cached[map[name]model.Amount]

	roster
	serial      int64 // numbers jobs and views
	promising   []*Job
	earmarked   int // seats
	claims      []*Claim
	hopeless    map[*Job]bool
	timeLimited int // tasks that are held
	turns       int64
	inquirers   []*Job // that may be queued for a search

	search    *Search   // that has been handed out, and not answered
	heldSince time.Time // when jobs began to wait behind first searches
	round     round
	scratch   []byte
}

// New returns a cluster with nothing in it.
func New() *Cluster {
	return &Cluster{
		named: map[string]*node{}, domains: map[label]*domain{}, lenders: map[string]bool{},
		jobs: map[model.JobID]*Job{}, namesakes: map[string][]*Job{}, mentioning: map[string]map[*Job]bool{},
		views: map[string]*view{}, shapes: map[string]*shape{},
		Queues: fairshare.New(), hopeless: map[*Job]bool{}, pools: map[string]*pool{}, byShare: map[*fairshare.Job]*Job{},
		roster: roster{lots: map[string]*lot{}, timed: map[*Job]bool{}},
		clock:  1, edition: 1,
	}
}

// PutWorker adds or updates a worker. Its tasks count in the pool that it was in until they are held again.
// The spec must not be changed afterwards. A closed worker's tasks still count.
func (c *Cluster) PutWorker(w Worker, spec *model.Worker) {
	for int(w) >= len(c.nodes) {
		c.nodes = append(c.nodes, newNode(Worker(len(c.nodes))))
	}
	n := c.nodes[w]
	if n.spec != nil && sameForTasks(n.spec, spec) {
		n.spec = spec
		return
	}
	c.describe(n, spec)
}

func sameForTasks(a, b *model.Worker) bool {
	return a.Name == b.Name && a.PoolName() == b.PoolName() && closure(a) == closure(b) && slotsOf(a) == slotsOf(b) &&
		maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Capacity, b.Capacity) && reflect.DeepEqual(a.Devices, b.Devices)
}

// RemoveWorker forgets a worker, which must hold nothing.
func (c *Cluster) RemoveWorker(w Worker) {
	c.describe(c.nodes[w], nil)
	c.nodes[w].stocks = nil
}

// describe gives a node another spec, or none.
func (c *Cluster) describe(n *node, spec *model.Worker) {
	c.forgoOn(n)
	// Its tasks may come to count toward other values of a label.
	held := n.holdings()
	for _, r := range held {
		r.group.tally(n, r.slot, -r.count)
	}
	if n.spec != nil && c.named[n.spec.Name] == n {
		delete(c.named, n.spec.Name)
	}
	c.leaveDomains(n)
	if n.spec = spec; spec != nil {
		c.named[spec.Name] = n
		c.joinDomains(n)
		n.equip()
	}
	for _, r := range held {
		r.group.tally(n, r.slot, r.count)
	}
	c.reoffer(n)
	c.revise(n)
}

// revise notes that which groups may use a node has to be worked out again.
func (c *Cluster) revise(n *node) {
	c.noteFreed(n)
	n.edition, c.edition = c.clock, c.clock
}

func (c *Cluster) noteChanged(n *node) {
	c.clock++
	c.changed.note(&n.changed, c.clock)
}

func (c *Cluster) noteFreed(n *node) {
	c.noteChanged(n)
	c.freed.note(&n.freed, c.clock)
}

// SetAside says how much of a worker its replicas take.
func (c *Cluster) SetAside(w Worker, taken model.Resources) {
	n, less, more := c.nodes[w], false, false
	for resource, amount := range taken {
		if amount > 0 {
			n.stock(unique.Make(resource))
		}
	}
	for i := range n.stocks {
		s := &n.stocks[i]
		amount := taken[s.name.Value()]
		less, more, s.aside = less || amount < s.aside, more || amount > s.aside, amount
	}
	if c.reoffer(n); less {
		c.noteFreed(n)
		c.Revive()
	} else if more {
		c.noteChanged(n)
	}
}

// Used returns what a worker's tasks take of it. It leaves out promised seats, or replicas would seem to be short of what they have.
func (c *Cluster) Used(w Worker) model.Resources {
	used := model.Resources{}
	for _, s := range c.nodes[w].stocks {
		if s.used != s.promised {
			used[s.name.Value()] = s.used - s.promised
		}
	}
	return used
}

// Lend says whether a pool offers its idle room to jobs that did not ask for it.
func (c *Cluster) Lend(pool string, lends bool) {
	if c.lenders[pool] == lends {
		return
	}
	if c.lenders[pool] = lends; !lends {
		delete(c.lenders, pool)
	}
	for n := range c.workers() {
		if n.spec.PoolName() == pool {
			c.revise(n)
		}
	}
	for share := range c.Queues.InLine() {
		c.byShare[share].stir() // its lot says whether it can leave its pool
	}
}

// workers yields them in the order of their numbers, which must not sway a result.
func (c *Cluster) workers() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for _, n := range c.nodes {
			if n.spec != nil && !yield(n) {
				return
			}
		}
	}
}

// largestCapacities has the most that any one worker has of each resource.
func (c *Cluster) largestCapacities() map[name]model.Amount {
	return c.largest.get(c.edition, func() map[name]model.Amount {
		largest := map[name]model.Amount{}
		for n := range c.workers() {
			for _, s := range n.stocks {
				largest[s.name] = max(largest[s.name], s.capacity)
			}
		}
		return largest
	})
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
