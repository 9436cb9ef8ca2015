package reservation

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// mostInVain is for how many steps of retries that all fail a request is kept waiting.
const mostInVain = 10 * verdictSteps

// recover is for an occurrence that was lost, and has been booked.
func (b *Book) recover(o *Occurrence) {
	o.Lost = ""
	extent := o.extent()
	b.decide(o.of.entry, model.ActionRebooked, fmt.Sprintf("capacity has returned, so %s is booked again, from %v to %v", o.name(), extent.start, extent.end))
	b.touch(o.of.entry)
}

// retryLost books lost occurrences again, oldest first, and reports whether it got through them.
func (b *Book) retryLost() bool {
	if len(b.retries) == 0 && b.retryDue {
		b.retryDue, b.inVain = false, 0
		for e := range b.dropped {
			b.retries = append(b.retries, slices.DeleteFunc(slices.Clone(e.inForce.upcoming()), func(o *Occurrence) bool { return o.Lost == "" })...)
		}
		slices.SortFunc(b.retries, compareOccurrences)
	}
	return drain(b, &b.retries, func(o *Occurrence) {
		r, before := &repair{of: o}, b.steps
		if b.allow(max(nearSteps, verdictSteps/(1+len(b.retries)))); r.stands() && o.Lost != "" && o.window.end > b.now && b.rebook(r) {
			b.recover(o)
			b.inVain = 0
		} else {
			b.inVain += b.steps - before
		}
	})
}
