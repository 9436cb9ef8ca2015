package jobs

import (
	"time"

	"github.com/coordinator/coordinator/model"
)

// orphan acts on the end of the incarnation that a task was granted to. One that may still be running is left adrift.
func (b *Book) orphan(t *task, incarnation model.Incarnation) {
	t.orphaned = true
	switch wait := t.Grace + b.fleet.Doubt(t.page.Owner.registered.Name, incarnation); {
	case t.Adrift > 0:
	case wait == 0:
		b.doom(t, model.Lost, "")
	default:
		b.change(t, func() { t.Adrift, t.From = wait, incarnation })
		b.castOff = append(b.castOff, t)
	}
	b.dirtyPages.Add(t.page)
}

// isEvicted goes by the wait, to which only an eviction adds.
func (t *task) isEvicted() bool { return t.Adrift > t.Grace }

// awaitReturn times a task that is adrift. Clocks differ, so a new leader begins the wait again.
func (b *Book) awaitReturn(t *task) {
	if t.Adrift > 0 && t.fate == "" && t.timer == nil {
		t.timer = b.timers.set(b.now.Add(time.Duration(t.Adrift)), func() { b.doom(t, model.Lost, "") })
	}
}
