package jobs

import (
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A reclaiming runs errands in the order of their starts, each in the cluster as it will be then: without the tasks that are stopping,
// and without what bookings have only until then. Later bookings are known to fit beside it.
type reclaiming struct {
	*Book
	field // none until one is needed
	// leaving are by when they must have stopped.
	leaving []*task
	lapses  timers
	lapsed  []place.Holding
	debts   []debt
	// overdue says that some look for victims is owed now. All are then made, or each would leave another owed for ever.
	overdue bool
}

// makeRoom earmarks room that is free or soon will be, and takes back what has been lent.
func (b *Book) makeRoom(errands []errand) {
	if len(errands) == 0 {
		return
	}
	type turn struct {
		errand
		at time.Time
	}
	turns := make([]turn, len(errands))
	for i, e := range errands {
		turns[i] = turn{e, e.start()}
	}
	slices.SortStableFunc(turns, func(x, y turn) int { return x.at.Compare(y.at) })
	r := &reclaiming{Book: b, leaving: b.surelyLeaving()}
	r.overdue = slices.ContainsFunc(errands, func(e errand) bool {
		return slices.ContainsFunc(e.among, func(h *hold) bool { return h.wasShort && h.owed && !b.now.Before(h.retryAt) })
	})
	slices.SortFunc(r.leaving, func(x, y *task) int { return x.stopsBy().Compare(y.stopsBy()) })
	r.noteCovers(turns[len(turns)-1].at)
	without(r.leaving, func() {
		for _, t := range turns {
			r.run(t.errand, t.at)
		}
		if r.Field != nil {
			r.Close()
		}
		for _, s := range r.lapsed {
			s.Group.Restore(s.Seat)
		}
	})
	for _, d := range r.debts {
		why := fmt.Sprintf("reservation %v had booked its room", d.job.pact.id)
		for _, v := range d.victims {
			b.stopFor(d.job, r.field.tasks[v.Position()], b.timeLeft(d.hold), why)
		}
	}
}

// noteCovers finds the tasks whose covers lapse by some time.
func (r *reclaiming) noteCovers(by time.Time) {
	if !by.After(r.now) {
		return
	}
	for _, h := range r.holds {
		if h.End.After(by) && len(h.pinned) == 0 {
			continue
		}
		for t, d := range h.draws {
			if until := t.safeUntil(); t.draw == d && until.After(r.now) && !until.After(by) {
				r.lapse(until, t.holding())
			}
		}
	}
}

func (r *reclaiming) lapse(at time.Time, s place.Holding) {
	r.lapses.set(at, func() {
		s.Group.Lift(s.Seat)
		r.lapsed = append(r.lapsed, s)
	})
}

// run counts on the tasks that may be slow to stop only if it must, since the booking would then start late.
func (r *reclaiming) run(e errand, at time.Time) {
	holds := e.holds()
	if r.lapses.ring(at); len(holds) == 0 {
		return
	}
	may := r.overdue || slices.ContainsFunc(holds, func(h *hold) bool { return r.planning || !r.now.Before(h.retryAt) })
	quick, _ := slices.BinarySearchFunc(r.leaving, at.Add(leastStop+stopMargin+1), func(t *task, by time.Time) int { return t.stopsBy().Compare(by) })
	searched := false
	if slow := r.leaving[quick:]; len(slow) > 0 && !r.planning && !holds[0].isUnderWay(r.now) {
		shift(slow, (*place.Group).Restore)
		searched = r.findRoom(e, may)
		shift(slow, (*place.Group).Lift)
	}
	searched = r.findRoom(e, may) || searched
	for _, h := range e.holds() {
		h.short, h.owed = true, !may || !h.wasShort
	}
	for i := 0; i < len(holds) && searched; i++ {
		r.pause(holds[i])
	}
}

// findRoom reports whether it has looked for victims.
func (r *reclaiming) findRoom(e errand, mayReclaim bool) (searched bool) {
	r.attempt(e, newField(nil), inFreeRoom)
	if !mayReclaim || e.isDone() {
		return false
	}
	if r.Field == nil {
		r.cluster.LineUp()
		r.cluster.Queues.Divide()
		r.field = fieldOf(slices.DeleteFunc(r.staying(), func(t *task) bool { return t.draw != nil }), true)
	}
	r.breakKept(e.holds())
	r.attempt(e, r.field, inAnyRoom)
	return true
}

func (r *reclaiming) attempt(e errand, f field, passes []pass) {
	marks, debts := r.earmark(e, f, passes)
	r.debts = append(r.debts, debts...)
	for _, m := range marks {
		for _, s := range m.seats {
			r.lapse(m.hold.End, place.Holding{Group: m.group.placed, Seat: s})
		}
	}
}

// pause follows a look for victims. That goes through every task, so a booking waits before the next, but not past its start.
func (r *reclaiming) pause(h *hold) {
	pause := time.Duration(r.Work) * pauseIfFruitful
	if h.short {
		pause = min(longestPause, reviewPause+time.Duration(r.Work)*pausePerTask)
	}
	if h.retryAt = r.now.Add(pause); !h.hasStarted(r.now) && h.retryAt.After(h.Start) {
		h.retryAt = h.Start
	}
}

// timeToStop is the most that some tasks can be given, since any booking that has seats to fill on their workers may come to need their room.
func (b *Book) timeToStop(tasks []*task) model.Duration {
	limit := model.MaxDuration
	for i := 0; i < len(tasks) && len(b.holds) > 0; i++ {
		for k := range b.reservations.On(tasks[i].page.Owner.spec.Name) {
			if h := b.holds[k]; h != nil && (len(h.marks) > 0 || !h.isSpent()) {
				limit = min(limit, b.timeLeft(h))
			}
		}
	}
	return limit
}

// timeLeft is the most that victims can be given to stop. A booking that a job comes to late is in no hurry.
func (b *Book) timeLeft(h *hold) model.Duration {
	if h.isUnderWay(b.now) {
		return model.MaxDuration
	}
	return model.Duration(max(leastStop, (h.Start.Sub(b.now) - leastStop).Truncate(time.Millisecond)))
}

// breakKept frees what gangs keep of the seats of bookings that have come up short, since that is no task, and cannot be a victim.
func (b *Book) breakKept(holds []*hold) {
	if holds = slices.DeleteFunc(slices.Clone(holds), func(h *hold) bool { return !h.wasShort }); len(holds) == 0 {
		return
	}
	for _, t := range b.lingering() {
		at, worker := slices.Index(t.group.kept, t), t.page.Owner.spec.Name
		if at >= 0 && slices.ContainsFunc(holds, func(h *hold) bool { return h.Seats(worker) > 0 }) {
			b.giveUpKept(t.group, at)
		}
	}
}
