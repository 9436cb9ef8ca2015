package reservation

import "slices"

// overtake judges the next requests ahead of a long list of repairs, as long as they compete with none of those, or
// those seem to have no use for the room.
func (b *Book) overtake(inVain bool) {
	b.settleAll()
	b.busyAt = b.steps + advanceSteps/4
	for e := b.nextRequest(); e != nil && !b.busy() && (inVain || !b.competes(e)); e = b.nextRequest() {
		b.judge(e)
		b.settleAll()
	}
}

// competes reports whether a request could take room that an occurrence which is short, parked or dropped may need.
func (b *Book) competes(e *entry) bool {
	if e.inForce != nil {
		return true
	}
	windows, stages := recurrenceOf(&e.request.Reservation), stagesOf(&e.request.Reservation)
	over := windows.window(0).hull(windows.window(windows.count - 1))
	rival := func(o *Occurrence) bool {
		b.steps++
		q := o.of.account.queue
		return o.window.widened(q.memory()).meets(over) && (q.name == e.request.QueueName() || sharePool(o.of.stages, stages))
	}
	for _, troubled := range []set[*entry]{b.atRisk, b.dropped} {
		for other := range troubled {
			if other.inForce != nil && slices.ContainsFunc(other.inForce.upcoming(), rival) {
				return true
			}
		}
	}
	return len(b.overhaul.unenlisted) > 0 || slices.ContainsFunc(b.overhaul.enlisted, rival) ||
		slices.ContainsFunc(b.waiting, func(r *repair) bool { return rival(r.of) })
}
