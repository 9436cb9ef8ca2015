package fairshare

import (
	"iter"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A purse is what a queue or a user uses of a pool, and the most that it may.
type purse struct {
	holder    *limit
	used, max sums
	// sleepers came up against its max in their last turn.
	sleepers map[*Job]bool
}

func (p *purse) setMax(most model.Resources) (changed bool) {
	was := p.max
	p.max = sumsOf(most)
	changed = !slices.Equal(was, p.max)
	p.holder.turned = p.holder.turned || changed
	return changed
}

func (p *purse) holds(size model.Size) bool {
	fit, _ := p.max.room(p.used, size, 1)
	return fit > 0
}

func (p *purse) wake() {
	for j := range p.sleepers {
		j.wake()
	}
}

func (b *branch) relieve() {
	if b.wake(); b.shut != (classes{}) {
		b.shut = classes{}
		b.touch()
	}
}

func (w *wallet) relieve() {
	w.wake()
	w.gate.relieve()
}

// purses yields those of the job in a pool that have a max: its queue's, those of its ancestors, and its user's.
func (a *account) purses() iter.Seq[*purse] {
	return func(yield func(*purse) bool) {
		for b := a.branch.parent; b != nil; b = b.parent {
			if len(b.max) > 0 && !yield(&b.purse) {
				return
			}
		}
		if len(a.wallet.max) > 0 {
			yield(&a.wallet.purse)
		}
	}
}

// Admits is how many more tasks of a size, up to some number, every max above the job has room for in a pool.
func (j *Job) Admits(pool string, size model.Size, most int) int {
	a := j.account(pool)
	for p := range a.purses() {
		if fit, _ := p.max.room(p.used, size, most); fit < most {
			if most = fit; len(j.bounds) < maxBounds && !slices.ContainsFunc(j.bounds, func(b bound) bool { return b.purse == p && slices.Equal(b.size, size) }) {
				j.bounds = append(j.bounds, bound{p, a.branch.pool, size})
			}
		}
	}
	return most
}

// maxBounds is far more than the purses above a job, and keeps one with many groups from listing each.
const maxBounds = 256

// A bound is a max that had no room for some of a job's tasks.
type bound struct {
	purse *purse
	pool  *pool
	size  model.Size
}

// Exceeds reports whether more is used than some max above the job allows, of a resource that is in a size.
func (j *Job) Exceeds(pool string, size model.Size) bool {
	for p := range j.account(pool).purses() {
		if slices.ContainsFunc(p.max, func(most sum) bool {
			return size.Of(most.resource) > 0 && p.used.of(most.resource).Compare(most.total) > 0
		}) {
			return true
		}
	}
	return false
}

// HasMax reports whether there is any above the job in a pool.
func (j *Job) HasMax(pool string) bool {
	for range j.account(pool).purses() {
		return true
	}
	return false
}

// Relieve says that the job has given up some of a pool for good, which others that a max holds may now have.
func (j *Job) Relieve(pool string) { j.account(pool).relieve() }

func (a *account) relieve() {
	for b := a.branch.parent; b != nil; b = b.parent {
		b.relieve()
	}
	a.wallet.relieve()
}

// Capped reports whether some max has no room for the least that the waiting job's class takes.
func (j *Job) Capped() bool { return j.emptyPurse() != nil }

func (j *Job) emptyPurse() *purse {
	for p := range j.home.purses() {
		if !p.holds(j.tree.least[j.class]) {
			return p
		}
	}
	return nil
}

// Defer passes over a job that is Capped, and if it can its whole class, until that max has more room.
func (j *Job) Defer() {
	p := j.emptyPurse()
	if p == &j.home.wallet.purse {
		j.home.wallet.gate.park(j)
		return
	}
	b := j.home.branch
	for p != &b.purse {
		b = b.parent
	}
	if b.shut.has(j.class) { // its turn did not come down the tree
		j.bounds = append(j.bounds, bound{p, b.pool, j.tree.least[j.class]})
		j.Sleep()
		return
	}
	b.shut.put(j.class, true)
	b.touch()
}
