package reservation

import (
	"maps"
	"slices"
	"time"
)

const (
	// stepsPerChore is what it costs to take anything off a list of work, and to settle its reservation afterwards.
	stepsPerChore = 20
	// After toil that outlasts a call, freed room is not looked into for restPerStep for each step of it, up to longestRest.
	restPerStep, longestRest = instant(2 * time.Microsecond), instant(30 * time.Second)
)

func (b *Book) busy() bool { return !b.foreseeing && b.steps >= b.busyAt }

// drain works through a list until the call has done enough, and reports whether it got through.
func drain[T any](b *Book, list *[]T, do func(T)) bool {
	for len(*list) > 0 && !b.busy() {
		next := (*list)[0]
		if *list = (*list)[1:]; len(*list) == 0 {
			*list = nil
		}
		do(next)
		b.steps += stepsPerChore
		b.commit()
	}
	return len(*list) == 0
}

func drainBackward[T any](b *Book, list *[]T, do func(T)) bool {
	for len(*list) > 0 && !b.busy() {
		last := len(*list) - 1
		do((*list)[last])
		*list = (*list)[:last]
		b.steps += stepsPerChore
		b.commit()
	}
	return len(*list) == 0
}

func (b *Book) byAge(entries set[*entry]) []*entry {
	b.steps += stepsPerChore * len(entries) / 2
	return slices.SortedFunc(maps.Keys(entries), compareAges)
}

// briefly is for work whose steps are all over the plan, and so take twice as long as a search's.
func (b *Book) briefly(work func() bool) bool {
	b.busyAt -= advanceSteps / 2
	defer func() { b.busyAt += advanceSteps / 2 }()
	return work()
}

// toiling is for work that freed room would have done all over again. It earns a rest.
func (b *Book) toiling(work func() bool) bool {
	before := b.steps
	done := b.briefly(work)
	if b.toil += b.steps - before; b.toil > advanceSteps {
		b.restUntil = b.now + min(longestRest, restPerStep*instant(b.toil))
	}
	return done
}

func (b *Book) reconsider() {
	if b.joined {
		b.restUntil = min(b.restUntil, b.now+instant(time.Second))
	}
	if b.mayReconsider() {
		b.freed, b.retryDue, b.reconsidered = false, true, b.latest
		maps.Copy(b.suspects, b.atRisk)
	}
}

func (b *Book) restEnd() instant {
	if b.freed {
		return b.restUntil
	}
	return never
}

// mayReconsider reports whether those that are short or dropped are to be tried again. Room is freed all the time, so
// if they are many that waits for a rest, or for a request that could take what they are owed.
func (b *Book) mayReconsider() bool {
	if !b.freed || b.review.opened != 0 || b.replanning() || len(b.retries) > 0 {
		return false
	} else if b.foreseeing || b.now >= b.restUntil || len(b.atRisk)+len(b.dropped) == 0 {
		return true
	}
	e := b.nextRequest()
	return e != nil && e.written > b.reconsidered && b.competes(e)
}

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
