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
	return drainFrom(b, list, func(rest []T) (T, []T) { return rest[0], rest[1:] }, do)
}

func drainBackward[T any](b *Book, list *[]T, do func(T)) bool {
	last := func(rest []T) (T, []T) { return rest[len(rest)-1], rest[:len(rest)-1] }
	return drainFrom(b, list, last, do)
}

func drainFrom[T any](b *Book, list *[]T, take func([]T) (T, []T), do func(T)) bool {
	for len(*list) > 0 && !b.busy() {
		next, rest := take(*list)
		if *list = rest; len(rest) == 0 {
			*list = nil
		}
		do(next)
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
