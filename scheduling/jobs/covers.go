package jobs

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// Holds are made afresh by a new leader, and when a booking's seats change. Tasks then get back the very covers
// that they had, before any other is given one, even if a higher priority waits.

// A formerCover is one that a task is to have again.
type formerCover struct {
	task *task
	model.Cover
}

func (d *draw) stored() model.Cover {
	cover := model.Cover{Stage: d.hold.Stage, Start: d.hold.Start.UTC()}
	if !d.seated {
		cover.Until = d.until.UTC()
	}
	return cover
}

// appendCovers adds a task to those of its block that are covered alike.
func (t *task) appendCovers(covered []model.Covered) []model.Covered {
	for d := t.draw; d != nil; d = d.other {
		cover := d.stored()
		at, found := slices.BinarySearchFunc(covered, cover, func(c model.Covered, cover model.Cover) int { return c.Compare(cover) })
		if !found {
			covered = slices.Insert(covered, at, model.Covered{Cover: cover})
		}
		covered[at].Indexes = append(covered[at].Indexes, t.Index)
	}
	return covered
}

// recall notes a cover for the next keeping.
func (b *Book) recall(t *task, cover model.Cover) {
	b.former[t.group.job] = append(b.former[t.group.job], formerCover{t, cover})
}

// letGo uncovers all of a hold's tasks.
func (b *Book) letGo(h *hold) {
	h.dropLapsed(b.now)
	for t, d := range h.draws {
		b.recall(t, d.stored())
		h.uncover(t)
	}
}

// reinstate gives back the covers that still fit as they were, and reports whether there are any.
func (b *Book) reinstate(p *pact) (some bool) {
	for _, h := range p.holds {
		if !h.fresh {
			continue
		}
		for _, j := range p.jobs {
			if len(b.former[j]) == 0 || !p.mayDraw(j) {
				continue
			}
			slices.SortFunc(b.former[j], func(x, y formerCover) int { return cmp.Or(younger(y.task, x.task), x.Compare(y.Cover)) })
			b.former[j] = slices.DeleteFunc(b.former[j], func(f formerCover) bool {
				return f.Stage == h.Stage && f.Start.Equal(h.Start) && h.mayCover(f.task) && b.coverAsBefore(h, f.task, f.Until)
			})
		}
		h.moveSeats() // nothing has strayed, so this only fixes them
		some = some || len(h.draws) > 0
	}
	return some
}

func (b *Book) coverAsBefore(h *hold, t *task, until time.Time) bool {
	if until.IsZero() {
		return b.coverInSeat(h, home, t)
	}
	return b.coverOutside(h, t, until)
}

// readopt finds other covers for the tasks that could not have theirs back.
func (b *Book) readopt(p *pact, h *hold) {
	for j := range p.drawers(h) {
		var exposed []*task
		for _, f := range b.former[j] {
			if f.task.draw == nil && h.mayCover(f.task) && b.isExposed(f.task, h) {
				exposed = append(exposed, f.task)
			}
		}
		b.adoptTasks(h, slices.Compact(exposed))
	}
}
