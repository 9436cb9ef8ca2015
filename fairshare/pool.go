package fairshare

import (
	"slices"
	"strings"

	"github.com/coordinator/coordinator/model"
)

// A pool is shared out apart from every other.
type pool struct {
	name     string
	capacity sums
	root     *branch
	resized  bool
	accounts int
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
		t.prune(p)
	}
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

// prune forgets a pool that has no capacity, and that no job has an account in.
func (t *Tree) prune(p *pool) {
	if p.accounts > 0 || !p.capacity.isZero() || p.name == model.DefaultPool {
		return
	}
	t.sync()
	p.root.walk(func(b *branch) bool {
		b.setShortfall(model.Shortfall{})
		b.queue.branches = slices.DeleteFunc(b.queue.branches, func(other *branch) bool { return other == b })
		return true
	})
	t.pools = slices.DeleteFunc(t.pools, func(other *pool) bool { return other == p })
}
