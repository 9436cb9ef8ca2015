package reservation

import (
	"errors"
	"fmt"
	"slices"
)

// Emptiness returns an error if anything is left of reservations that have all been removed.
func (b *Book) Emptiness() error {
	if b.agenda.tree.Len()+len(b.users)+b.timers.Len()+b.frontiers.Len()+len(b.journal)+len(b.atRisk)+len(b.dropped)+len(b.absent) > 0 {
		return errors.New("the book has something left")
	}
	used := func(c column) bool { return !c.empty() }
	for name, w := range b.workers {
		if w.spec == nil || len(w.bookings) > 0 || !w.slots.empty() || w.booked.pages != nil {
			return fmt.Errorf("worker %s has something left", name)
		}
	}
	for name, q := range b.queues {
		columns := slices.Clone(q.booked)
		for _, f := range q.floors {
			columns = append(columns, column{curve: &f.used})
		}
		for _, limit := range q.caps {
			columns = append(columns, column{curve: &limit.used})
		}
		if len(q.accounts) > 0 || slices.ContainsFunc(columns, used) {
			return fmt.Errorf("queue %s has something left", name)
		}
	}
	return nil
}

// AdvanceSteps is what a call is meant to take.
const AdvanceSteps = advanceSteps

// Steps counts all the work so far.
func (b *Book) Steps() int { return b.steps }
