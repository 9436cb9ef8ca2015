package reservation

import (
	"fmt"
	"slices"
)

// recover is for an occurrence that was lost, and has been booked.
func (b *Book) recover(o *Occurrence) {
	o.Lost = ""
	extent := o.extent()
	b.decide(o.of.entry, "rebooked", fmt.Sprintf("capacity has returned, so %s is booked again, from %v to %v", o.name(), extent.start, extent.end))
	b.touch(o.of.entry)
}

// retryLost books lost occurrences again, oldest first, and reports whether it got through them.
func (b *Book) retryLost() bool {
	if len(b.retries) == 0 && b.retryDue {
		b.retryDue = false
		for e := range b.dropped {
			b.retries = append(b.retries, slices.DeleteFunc(slices.Clone(e.inForce.upcoming()), func(o *Occurrence) bool { return o.Lost == "" })...)
		}
		slices.SortFunc(b.retries, compareOccurrences)
	}
	for ; len(b.retries) > 0; b.retries = b.retries[1:] {
		if b.busy() {
			return false
		}
		o := b.retries[0]
		if b.allow(max(nearSteps, verdictSteps/len(b.retries))); o.of == o.of.entry.inForce && o.Lost != "" && o.window.end > b.now && b.rebook(&repair{of: o}) {
			b.recover(o)
		}
		b.commit()
	}
	return true
}
