package reservation

import (
	"slices"

	"github.com/coordinator/coordinator/internal/calendar"
	"github.com/coordinator/coordinator/model"
)

// tick does what has come due for an entry.
func (b *Book) tick(e *entry) {
	b.unsettled.add(e)
	b.steps += 3 * stepsPerChore
	r := e.inForce
	if r == nil {
		return
	}
	if r.passedBy(e.ticked) != r.passedBy(b.now) {
		b.changed.add(e.id)
	}
	e.ticked = b.now
	b.forgetPast(r)
	if b.overdue(e) {
		b.suspects.add(e)
	} else if e.shortSince != 0 {
		b.freed, b.hurried = true, append(b.hurried, e) // what it lacked may be in the past
	}
}

// forgetPast drops the occurrences that count for nothing any more, and any that a lowered userAverage would make too many
// to store. The last one stays to be seen.
func (b *Book) forgetPast(r *Reservation) {
	stale, passed, weight := r.passedBy(b.now-r.account.queue.memory()), r.passedBy(b.now), 0
	for _, o := range r.occurrences[stale:] {
		weight += o.weight()
	}
	for ; stale < passed && weight > MaxStatusBytes; stale++ {
		weight -= r.occurrences[stale].weight()
	}
	if stale > 0 && r.occurrences[stale-1].number == r.count-1 {
		stale--
	}
	for _, o := range r.occurrences[:stale] {
		o.chargeHistory(-1)
		b.revise(r.entry)
	}
	r.occurrences = slices.Delete(r.occurrences, 0, stale)
}

func (b *Book) settleAll() {
	if len(b.unsettled) == 0 {
		return
	}
	for e := range b.unsettled {
		b.settle(e)
	}
	b.unsettled = b.unsettled.emptied()
}

// settle works out an entry's state, and when it has next to be looked at.
func (b *Book) settle(e *entry) {
	state, wake, frontier := model.Refused, never, never
	if r := e.inForce; r != nil {
		for r.holds(r.next) {
			r.next++
		}
		r.account.rolling.include(e, r.rolling)
		if state = b.stateOf(r); r.due(r.next) <= b.now && state != model.Over {
			b.extending.add(e)
		}
		if wake = b.wake(r); r.rolling && r.next < r.count {
			frontier = r.window(r.next).start
		}
	}
	if state != e.state {
		if e.state = state; state == model.Over {
			e.ended = max(e.ended, e.inForce.lastDeadline())
		} else if state != model.Refused {
			e.ended = 0
		}
		b.unsaved.add(e)
	}
	b.atRisk.include(e, e.shortSince != 0 || e.involved)
	b.dropped.include(e, state == model.Dropped)
	schedule(&b.timers, &e.timer, min(wake, b.expire(e)))
	schedule(&b.frontiers, &e.frontier, frontier)
}

func schedule(in *calendar.Calendar[instant, *entry], date *calendar.Date[instant, *entry], at instant) {
	if at == never {
		in.Cancel(date)
	} else {
		in.Set(date, at)
	}
}

func (r *Reservation) lastDeadline() instant { return r.window(r.count - 1).end }

func (b *Book) stateOf(r *Reservation) model.ReservationState {
	switch {
	case r.lastDeadline() <= b.now:
		return model.Over
	case r.lossReason() != "":
		return model.Dropped
	case r.entry.shortSince != 0:
		return model.AtRisk
	}
	return model.Accepted
}

// expire reports an entry that has been kept long enough, or returns when it will have been.
func (b *Book) expire(e *entry) instant {
	if e.expired || e.pending || e.state != model.Refused && e.state != model.Over {
		return never
	}
	at := e.ended + instant(model.DefaultRetention)
	if r := e.inForce; r != nil {
		at = max(at, r.lastDeadline()+r.account.queue.memory())
	}
	if e.expired = at <= b.now; e.expired {
		b.outcome.Expired = append(b.outcome.Expired, e.id)
		return never
	}
	return at
}

func (b *Book) wake(r *Reservation) instant {
	wake := never
	soonest := func(t instant) {
		if t > b.now {
			wake = min(wake, t)
		}
	}
	soonest(r.due(r.next))
	soonest(r.lastDeadline())
	if upcoming := r.upcoming(); len(upcoming) > 0 {
		soonest(upcoming[0].window.end)
	}
	if len(r.occurrences) > 0 {
		soonest(r.occurrences[0].window.end + r.account.queue.memory())
	}
	if r.entry.shortSince != 0 {
		soonest(r.entry.graceEnd())
		for k := range r.liveBookings {
			if k.short {
				soonest(k.span.start - notice)
			}
		}
	}
	return wake
}
