package fairshare

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A branch is a queue's subtree in one pool. Its line holds the children that have jobs waiting.
// One child is for the queue's own jobs, and its line holds those.
type branch struct {
	queue    *queue
	pool     *pool
	parent   *branch
	children []*branch
	own      *branch // itself, if it is for the queue's own jobs
	depth    int

	purse
	// Of what its own jobs have asked for, idle is of those that could not start, and cut is beyond their users' max.
	asked, idle, cut sums
	sizeless         int // tasks that it holds
	min              sums
	weight           model.Total

	jobs  line
	place entry
	rank  rank
	// shut are the classes that its max has no room for.
	shut            classes
	dirty, reweighs bool

	// These are as of the last division.
	demand, share, guarantee sums
	shortfall                model.Shortfall
}

func (q *queue) branch(p *pool) *branch {
	if b := q.findBranch(p); b != nil {
		return b
	}
	var parent *branch
	if q.parent != nil {
		parent = q.parent.branch(p)
	}
	b := q.newBranch(p, parent)
	b.jobs, q.branches = newLine(byShare), append(q.branches, b)
	b.describe()
	return b
}

func (q *queue) findBranch(p *pool) *branch {
	if at := slices.IndexFunc(q.branches, func(b *branch) bool { return b.pool == p }); at >= 0 {
		return q.branches[at]
	}
	return nil
}

func (q *queue) ownBranch(p *pool) *branch {
	b := q.branch(p)
	if b.own == nil {
		b.own = q.newBranch(p, b)
		b.own.own, b.own.jobs, b.own.shortfall.Own = b.own, newLine(byPriority), true
	}
	return b.own
}

func (q *queue) newBranch(p *pool, parent *branch) *branch {
	b := &branch{queue: q, pool: p, parent: parent, weight: weightUnit, shortfall: model.Shortfall{Pool: p.name}}
	b.place, b.holder = entry{branch: b, rank: &b.rank}, &q.limit
	if parent != nil {
		b.depth, parent.children = parent.depth+1, append(parent.children, b)
	}
	return b
}

func (b *branch) isOwn() bool { return b.own == b }

func (b *branch) describe() {
	bounds := b.queue.spec.In(b.pool.name)
	b.min, b.weight = sumsOf(bounds.Min), millionths(b.queue.spec.Weight)
	if b.setMax(bounds.Max) {
		b.relieve()
	}
	b.reweigh()
}

// forget drops a branch that has nothing in it.
func (b *branch) forget() {
	b.walk(func(b *branch) bool {
		b.setShortfall(model.Shortfall{})
		return true
	})
	b.parent.children = slices.DeleteFunc(b.parent.children, func(child *branch) bool { return child == b })
}

// walk visits the branch, and those beneath it wherever visit returns true.
func (b *branch) walk(visit func(*branch) bool) {
	if visit(b) {
		for _, child := range b.children {
			child.walk(visit)
		}
	}
}

func (b *branch) isWithin(other *branch) bool {
	for b != nil && b.depth > other.depth {
		b = b.parent
	}
	return b == other
}

// reweigh has the branch ranked again.
func (b *branch) reweigh() {
	b.reweighs = true
	b.touch()
}

func (b *branch) touch() {
	if t := b.queue.tree; !b.dirty {
		for len(t.dirtyBranches) <= b.depth {
			t.dirtyBranches = append(t.dirtyBranches, nil)
		}
		b.dirty, t.dirtyBranches[b.depth] = true, append(t.dirtyBranches[b.depth], b)
	}
}

// sync puts the branch in its parent's line. Those beneath it must be up to date.
func (b *branch) sync() {
	b.dirty = false
	var shown summary
	if !b.jobs.isEmpty() {
		shown = b.jobs.Root().all
	}
	b.shut.keep(&shown.classes)
	shown.exclude(&b.shut)
	switch {
	case b.parent == nil:
		return
	case b.jobs.isEmpty():
		b.place.remove()
	case b.reweighs || b.place.line == nil || shown != b.place.own:
		if b.place.own = shown; b.reweighs {
			b.weigh()
		}
		b.parent.jobs.stand(&b.place)
	default:
		return
	}
	b.parent.touch()
}

func (b *branch) weigh() {
	b.reweighs = false
	if b.rank.needy = b.lacks(b.min); b.rank.needy {
		b.rank.filled = filled(b.used, b.min)
	}
	b.rank.measure(b.used, b.pool.capacity, b.weight)
	b.rank.sizeless = model.TotalOf(1, b.sizeless).Scaled(whole, b.weight)
}

// first is the first job beneath the branch that is of one of some classes, and that no max within it is known to hold.
func (b *branch) first(of classes) *Job {
	for {
		of.exclude(&b.shut)
		e := b.jobs.Root().first(&of)
		if e == nil {
			return nil
		} else if e.job != nil {
			return e.job
		}
		b = e.branch
	}
}
