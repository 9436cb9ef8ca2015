package fairshare

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// review starts and stops the branch's timers.
func (b *branch) review(now time.Time) {
	var next model.Shortfall
	since := func(began time.Time) time.Time {
		if began.IsZero() {
			return now.UTC()
		}
		return began
	}
	// A queue's own jobs have a share apart from it only if they have siblings.
	if settings := b.queue.spec.Preemption; b.hasOthersBeside() && (!b.isOwn() || len(b.parent.children) > 1) {
		if *settings.BelowMin != model.Never && b.lacks(b.guarantee) {
			next.BelowMin = since(b.shortfall.BelowMin)
		}
		if *settings.BelowShare != model.Never && b.isBelow(millionths(*settings.Threshold)) {
			next.BelowShare = since(b.shortfall.BelowShare)
		}
	}
	b.setShortfall(next)
}

func (b *branch) hasEligible() bool { return !b.jobs.isEmpty() && b.jobs.Root().all.has(eligible) }

// hasOthersBeside reports whether any of the pool is used outside the branch.
func (b *branch) hasOthersBeside() bool {
	return slices.ContainsFunc(b.pool.root.used, func(s sum) bool { return s.total != b.used.of(s.resource) })
}

// isBelow reports whether the branch has less than a part of its fair share, of some resource.
func (b *branch) isBelow(part model.Total) bool {
	return slices.ContainsFunc(b.share, func(s sum) bool { return b.used.of(s.resource).Times(weightUnit).Compare(s.total.Times(part)) < 0 })
}

func (b *branch) setShortfall(next model.Shortfall) {
	if s := &b.shortfall; !s.BelowMin.Equal(next.BelowMin) || !s.BelowShare.Equal(next.BelowShare) {
		t := b.queue.tree
		if delete(t.short, b); !next.BelowMin.IsZero() || !next.BelowShare.IsZero() {
			t.short[b] = true
		}
		s.BelowMin, s.BelowShare, t.shortfalls[b.queue.name] = next.BelowMin, next.BelowShare, true
	}
}

func (q *queue) shortfalls() (shortfalls []model.Shortfall) {
	for _, p := range q.tree.pools {
		if whole := q.findBranch(p); whole != nil {
			for _, b := range []*branch{whole, whole.own} {
				if q.tree.short[b] {
					shortfalls = append(shortfalls, b.shortfall)
				}
			}
		}
	}
	return shortfalls
}

// TakeShortfalls returns those of each queue whose have changed since it was last called. They may be none.
func (t *Tree) TakeShortfalls() map[string][]model.Shortfall {
	if len(t.shortfalls) == 0 {
		return nil
	}
	changed := make(map[string][]model.Shortfall, len(t.shortfalls))
	for name := range t.shortfalls {
		if changed[name] = nil; t.queues[name] != nil {
			changed[name] = t.queues[name].shortfalls()
		}
	}
	t.shortfalls = map[string]bool{}
	return changed
}

// Resume takes in what TakeShortfalls gave for a queue of another tree, so that its waits do not begin again.
func (t *Tree) Resume(queue string, shortfalls []model.Shortfall) {
	t.shortfalls[queue] = true
	for i := 0; i < len(shortfalls) && t.queues[queue] != nil; i++ {
		s := shortfalls[i]
		b := t.queues[queue].branch(t.pool(s.Pool))
		if s.Own {
			b = b.queue.ownBranch(b.pool)
		}
		b.setShortfall(s)
	}
}

// MayAppeal reports whether Appeals could find, or end, anything: not while every job that waits is held by a maxRunningJobs.
func (t *Tree) MayAppeal() bool {
	t.sync()
	return len(t.short) > 0 || slices.ContainsFunc(t.pools, func(p *pool) bool { return p.root.hasEligible() })
}
