package reservation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// judge accepts an entry's request, or refuses it and leaves all as it was.
func (b *Book) judge(e *entry) {
	e.pending, e.judged, e.refusal, e.expired = false, e.written, nil, false
	b.steps += stepsPerRequest
	b.revise(e)
	if why := b.barred(e); why != "" {
		b.refuse(e, &model.Refusal{Cause: model.Limit, Reason: why})
		return
	}
	r, t := b.newReservation(e, e.request), &trial{}
	b.limited = false
	if b.allow(verdictSteps); b.attemptWithWarning(r, t) {
		b.accept(r, t)
	} else {
		b.refuse(e, b.refusal(r, t))
		b.leave(r)
	}
	b.commit()
}

func (b *Book) refuse(e *entry, refusal *model.Refusal) {
	if e.refusal = refusal; e.inForce == nil || e.state == model.Over {
		e.ended = b.now
	}
	b.log(e, model.ActionRefused, refusal.Reason)
}

func (b *Book) accept(r *Reservation, t *trial) {
	e, old := r.entry, r.entry.inForce
	for number, o := range t.carried {
		old.occurrences = slices.DeleteFunc(old.occurrences, func(kept *Occurrence) bool { return kept == o })
		o.of, o.number = r, number
	}
	r.occurrences = slices.AppendSeq(r.occurrences, maps.Values(t.carried))
	slices.SortFunc(r.occurrences, func(x, y *Occurrence) int { return cmp.Compare(x.number, y.number) })
	if old != nil {
		r.request.Position = old.request.Position
		b.abandon(old)
	}
	if e.inForce, e.decision, e.decided = r, "", false; e.shortSince == 0 {
		e.reason = r.lossReason()
	} else {
		b.suspects.add(e) // it is at risk, for the same reason, until the next review
	}
	b.touch(e)
	b.log(e, model.ActionAccepted, r.summary())
}

// abandon forgets a reservation whose bookings have been lifted.
func (b *Book) abandon(r *Reservation) {
	for _, o := range r.occurrences {
		o.chargeHistory(-1)
	}
	delete(r.account.rolling, r.entry)
	b.leave(r)
}

func (r *Reservation) summary() string {
	upcoming := r.upcoming()
	if len(upcoming) == 0 || len(upcoming[0].Bookings) == 0 {
		return "nothing is left to book"
	}
	extent := upcoming[0].extent()
	summary := "booked from " + extent.start.String() + " to " + extent.end.String()
	if len(upcoming) > 1 {
		summary += ", and " + words.Count(len(upcoming)-1, "later occurrence")
	}
	return summary
}

// attempt books a request in place of what is in force for it, or leaves the plan as it was. An update keeps the bookings of
// the occurrences that it does not change, unless they have not started and are in its way.
func (b *Book) attempt(r *Reservation, t *trial) bool {
	fresh := *t
	if b.try(func() bool { return b.bookAfresh(r, t, true) }) {
		return true
	}
	for _, o := range t.carried {
		if !o.underWay() && o.window.end > b.now {
			*t = fresh
			return b.try(func() bool { return b.bookAfresh(r, t, false) })
		}
	}
	return false
}

func (b *Book) bookAfresh(r *Reservation, t *trial, keepUnstarted bool) bool {
	b.takeOver(r, t, keepUnstarted)
	if !b.draft(r, t) || len(r.occurrences) > 0 && !b.placeAll(r.occurrences, t) {
		return false
	}
	if all := slices.AppendSeq(slices.Clip(r.occurrences), maps.Values(t.carried)); weigh(all)+r.historyWeight() > MaxStatusBytes {
		t.tooLarge = true
		return false
	}
	return !r.rolling || b.fitsBeyondHorizon(r, t)
}

// historyWeight is what the occurrences that have passed will come to in its status, while they count toward an average.
func (r *Reservation) historyWeight() int {
	if !r.rolling || len(r.occurrences) == 0 {
		return 0
	}
	return int(r.account.queue.memory()/r.every) * r.occurrences[0].weight()
}

// takeOver lifts the bookings that are in force, but for the occurrences that can be carried over.
func (b *Book) takeOver(r *Reservation, t *trial, keepUnstarted bool) {
	old := r.entry.inForce
	if old == nil {
		return
	}
	t.carried, t.inexact = map[int]*Occurrence{}, true
	alike := old.account == r.account && old.order() == r.order() &&
		slices.EqualFunc(old.stages, r.stages, func(x, y stage) bool { return compareStages(&x, &y) == 0 })
	for _, o := range old.occurrences {
		n := r.firstEndingAfter(o.window.end - 1)
		kept := o.underWay() || o.window.end <= b.now || keepUnstarted && o.Lost == "" && old.heading() == r.heading()
		if alike && kept && n < r.count && r.window(n) == o.window {
			t.carried[n] = o
		} else {
			b.liftAll(o)
		}
	}
}

// draft lists the occurrences that a request has to book now. It fails if they are too many.
func (b *Book) draft(r *Reservation, t *trial) bool {
	last := r.count - 1
	first := r.firstEndingAfter(b.now)
	if first > last && t.carried[last] == nil {
		first = last // which will be refused, and says why
	} else if first < last {
		first += sort.Search(last-first, func(i int) bool { return !b.missed(r.newOccurrence(first + i)) })
	}
	r.occurrences = nil
	for r.next = first; r.next <= last && (r.next < first+2 || r.due(r.next) <= b.now); r.next++ {
		if t.carried[r.next] == nil {
			r.occurrences = append(r.occurrences, r.newOccurrence(r.next))
		}
		if t.tooLarge = len(r.occurrences) > model.MaxOccurrences+1; t.tooLarge {
			return false
		}
	}
	return true
}

// unbookable says why a queue takes no reservations, if it does not.
func (b *Book) unbookable(name string) string {
	if err := b.declared.Require(name); err != nil {
		return err.Error()
	} else if q := b.queues[name]; q == nil || !q.reservable {
		return fmt.Sprintf("queue %s is not reservable", name)
	}
	return ""
}

// barred says why a request may not be in the queue that it names, if it may not.
func (b *Book) barred(e *entry) string {
	name := e.request.QueueName()
	if why := b.unbookable(name); why != "" {
		return why
	}
	resolved := b.declared.Resolved(name)
	if err := resolved.AdmitUser(e.id.User); err != nil {
		return err.Error()
	}
	entered := e.created
	if e.inForce != nil && e.inForce.account.queue.name != name {
		entered = e.written
	}
	for q := range b.queues[name].lineage() {
		if q.closedAt != 0 && q.closedAt < entered {
			return fmt.Sprintf("queue %s is closed to new reservations", q.name)
		}
	}
	return ""
}

// stepsPerRequest is what it costs to take a request up, however soon it is refused.
const stepsPerRequest = 50
