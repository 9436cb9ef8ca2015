package jobs

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// enlist notes a long-running task on a draining worker. It would never finish, so it is moved as soon as it has somewhere to go.
func (b *Book) enlist(t *task) {
	if g := t.group; !t.evacuee {
		b.touch(g.job)
		t.evacuee, g.evacuees = true, append(g.evacuees, t)
		if !slices.Contains(b.evacuating, g.job) {
			b.evacuating = append(b.evacuating, g.job)
		}
	}
}

// evacuate stops one such task of each group at a time, if another worker has room for it.
func (b *Book) evacuate() {
	b.evacuating = slices.DeleteFunc(b.evacuating, func(j *job) bool {
		left := 0
		for _, g := range j.groups {
			g.evacuees = slices.DeleteFunc(g.evacuees, func(t *task) bool {
				t.evacuee = t.fate == "" && t.Withdrawn == 0 && t.page.Owner.spec.Draining && j.isLongRunning()
				if !t.evacuee {
					b.touch(j)
				}
				return !t.evacuee
			})
			if left += len(g.evacuees); len(g.evacuees) > 0 && g.tally.stopping+g.idle() == 0 && !j.status.Repairing && g.hasRoomFor(g.evacuees[0]) {
				b.withdraw(g.evacuees[0], model.StopMoved)
				b.demand(j)
			}
		}
		return left == 0
	})
}

// hasRoomFor reports whether a task would be placed again if it stopped.
func (g *group) hasRoomFor(t *task) bool {
	g.placed.Lift(t.seat)
	defer g.placed.Restore(t.seat)
	return g.placed.HasRoom()
}
