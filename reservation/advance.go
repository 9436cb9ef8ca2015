package reservation

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// An Outcome is what Advance has to tell.
type Outcome struct {
	// Pending says that work is left for the next call, since a call's work is bounded. Wake is then now.
	Pending bool
	// Wake, unless zero, is when to call again even if nothing changes.
	Wake time.Time
	// Expired have been refused or over for model.DefaultRetention, and count toward no userAverage. Their requests are to be deleted.
	Expired []model.ReservationID
	// Decisions are for the history: one for each verdict, move, drop and return.
	Decisions []Decision
	// Changed are those whose spec in force, occurrences, bookings or seats have changed since the last call, other than by
	// Reseat. They include those that were removed or restored.
	Changed []model.ReservationID
}

// A Decision says that a reservation was accepted, refused, moved, dropped or rebooked.
type Decision struct {
	ID     model.ReservationID
	What   model.Action
	Reason string
}

// Advance drops the past, extends horizons, mends or replans what has lost capacity, and judges pending requests.
// With nothing to do it takes constant time.
func (b *Book) Advance(now time.Time) Outcome {
	b.now = max(b.now, instantOf(now), 1)
	b.advances, b.busyAt = b.advances+1, b.steps+advanceSteps
	done := b.passTime() && b.recount() && b.work()
	b.settleAll()

	outcome := b.outcome
	b.outcome = Outcome{}
	if len(b.changed) > 0 {
		outcome.Changed = slices.SortedFunc(maps.Keys(b.changed), model.ReservationID.Compare)
		b.changed = b.changed.emptied()
	}
	slices.SortFunc(outcome.Expired, model.ReservationID.Compare)
	if wake := min(b.timers.Next(never), b.agenda.nextEnd(), b.pins.Next(never), b.restEnd()); !done {
		outcome.Pending, outcome.Wake = true, now
	} else if wake != never {
		outcome.Wake = max(wake, b.now).time()
	}
	return outcome
}

// Foresee makes every later Advance skip the grace, search for longer, and judge all that is pending. It is for a plan, and
// the book is of no other use afterwards.
func (b *Book) Foresee() {
	b.foreseeing, b.scale = true, foresight
	maps.Copy(b.suspects, b.atRisk)
}

// passTime reports whether it got through.
func (b *Book) passTime() bool {
	for b.agenda.nextEnd() <= b.now {
		b.retire(b.agenda.firstToEnd())
	}
	for p := range b.pins.Take(b.now) {
		b.chargePin(p, -1)
	}
	for e := range b.timers.Take(b.now) {
		if b.tick(e); b.busy() {
			break
		}
	}
	done := b.timers.Next(never) > b.now
	b.settleAll()
	return done
}

// work keeps promises that have been made before it makes new ones. It reports whether it got through.
func (b *Book) work() bool {
	for {
		b.reconsider()
		if !b.toiling(b.mend) {
			return false
		} else if !b.briefly(b.replan) {
			b.overtake(false)
			return false
		}
		if b.settleAll(); !b.busy() && b.mayReconsider() {
			continue
		} else if !b.toiling(b.retryLost) {
			b.overtake(b.inVain > mostInVain)
			return false
		}
		if b.toil = 0; !b.extendAll() {
			return false
		}
		// One request is judged in each call that gets here, so that steady changes to capacity can't keep all of them waiting.
		if e := b.nextRequest(); e != nil && (!b.freed || e.written <= b.reconsidered || !b.competes(e)) {
			b.judge(e)
			b.settleAll()
		}
		more := b.retryDue || len(b.suspects)+len(b.extending) > 0 || b.nextRequest() != nil || b.mayReconsider()
		if !more || b.busy() {
			return !more
		}
	}
}

func (b *Book) extendAll() bool {
	if len(b.extending) == 0 {
		return true
	}
	for _, e := range slices.SortedFunc(maps.Keys(b.extending), compareAges) {
		done := b.extend(e.inForce)
		if b.unsettled.add(e); !done {
			return false
		}
		delete(b.extending, e)
	}
	b.settleAll()
	return true
}

// nextRequest returns the same until that has been judged.
func (b *Book) nextRequest() *entry {
	if b.unsorted {
		b.unsorted = false
		slices.SortFunc(b.requests, func(x, y *entry) int {
			return cmp.Or(cmp.Compare(x.written, y.written), cmp.Compare(x.request.Position, y.request.Position), x.id.Compare(y.id))
		})
	}
	for len(b.requests) > 0 {
		e := b.requests[0]
		if e.pending {
			return e
		}
		e.queued, b.requests[0], b.requests = false, nil, b.requests[1:]
	}
	return nil
}

func (b *Book) log(e *entry, what model.Action, reason string) {
	b.outcome.Decisions = append(b.outcome.Decisions, Decision{e.id, what, reason})
}

// decide is for what befalls one that is in force, and so goes into its status too.
func (b *Book) decide(e *entry, what model.Action, reason string) {
	b.log(e, what, reason)
	e.reason, e.decision, e.decided = reason, reason, true
	b.revise(e)
}
