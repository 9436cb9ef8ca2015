package worker

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/model"
)

// A task is one attempt on this worker. Its handler is called at most once.
type task struct {
	*tasks
	grant model.TaskGrant
	// page is nil while the task is carried over from an earlier incarnation, as it has been since carried.
	page    *page[*task]
	carried time.Time
	applied int // the last call of apply that found its grant

	running *Assignment
	grace   *lease.Hold // nil unless it runs with one
	restsOn *lease.Lease
	limit   *time.Timer
	// outcome is settled when the handler is told to stop, or else when it returns. A withdrawal leaves it empty.
	outcome model.State
	failure string

	// reported and stuck are what the next report says. It leaves out a task that has no state.
	reported model.State
	stuck    bool

	spent     bool // it has been started, or never will be
	foreign   bool // it is adrift from another process, which may have it
	vanished  bool // its grant has left the page
	forgotten bool
}

func (t *task) reconcile() {
	if t.forgotten {
		return
	}
	switch a := t.running; {
	case a == nil && t.vanished:
		t.forget(t)
		return
	case a == nil:
		t.startIfDue()
	case !a.Held():
		t.stop(ErrLeaseLost, model.Lost)
	case t.grant.Withdrawn != 0:
		t.withdraw()
	case t.closing:
		t.stop(ErrShutdown, model.Lost)
	}
	if t.grace != nil && t.restsOn != t.lease && t.page != nil && t.grant.Adrift == 0 {
		t.restsOn = t.lease
		t.lease.Adopt(t.grace, time.Duration(t.grant.Grace))
	}

	state, stuck := t.state(), t.running != nil && t.running.stuck
	if t.page != nil && (state != t.reported || stuck != t.stuck) {
		t.touch(t.page)
	}
	t.reported, t.stuck = state, stuck
}

// withdraw leaves the attempt without an outcome, unless it has been stopped with one already.
func (t *task) withdraw() {
	timeout := t.stopTimeout
	if t.grant.StopTimeout > 0 {
		timeout = time.Duration(t.grant.StopTimeout)
	}
	t.running.stopWithin(timeout, t.withdrawal())
}

func (t *task) withdrawal() error {
	switch t.grant.Why {
	case model.StopDeleted:
		return ErrDeleted
	case model.StopCancelled:
		return ErrCancelled
	case model.StopReleased:
		return ErrGangReleased
	case model.StopPreempted:
		return ErrPreempted
	default:
		return t.departure()
	}
}

func (t *task) state() model.State {
	switch {
	case t.running != nil:
		return t.running.state()
	case t.outcome != "":
		return t.outcome
	case !t.spent:
		return model.Starting
	case t.foreign && t.grant.Adrift != 0:
		return ""
	case t.grant.Withdrawn != 0 && t.grant.Adrift == 0:
		return "" // which releases it
	default:
		return model.Lost // the leader takes it that it may be running
	}
}

// startIfDue waits for a lease that is in doubt, and for an earlier attempt to return.
func (t *task) startIfDue() {
	t.spent = t.spent || t.closing || t.foreign || t.grant.Withdrawn != 0 || t.grant.Adrift != 0
	if t.spent {
		return
	}
	hold := t.lease.Hold()
	if !hold.Valid() || slices.ContainsFunc(t.byID[t.grant.ID()], (*task).runs) {
		return
	}
	g := &t.grant
	a := &Assignment{
		User: g.User, Job: g.Name, Group: g.Group, Index: g.Index, GroupSize: g.GroupSize, Slot: g.Slot, Attempt: g.Attempt,
		Resources: maps.Clone(g.Resources), Devices: g.Devices, owner: t, started: time.Now(),
	}
	if g.Grace > 0 {
		hold = t.lease.WithGrace(time.Duration(g.Grace), func() { t.change(t, func() {}) })
		t.grace, t.restsOn = hold, t.lease
	}
	if g.TimeLimit > 0 {
		t.limit = time.AfterFunc(time.Duration(g.TimeLimit), func() { t.change(t, t.timeOut) })
	}
	t.spent, t.running = true, a
	t.totals.TaskStarts++
	t.launch(a, g.Params, hold)
}

func (t *task) runs() bool { return t.running != nil }

func (t *task) stop(cause error, outcome model.State) {
	if t.running.stopping == nil {
		t.outcome = outcome
		t.running.stop(cause)
	}
}

func (t *task) timeOut() {
	if a := t.running; a != nil && a.stopping == nil && a.Held() {
		t.failure = fmt.Sprintf("stopped at its time limit of %v", time.Duration(t.grant.TimeLimit))
		t.stop(ErrTimeLimit, model.Failed)
	}
}

// disown is for an attempt that another may have replaced already.
func (t *task) disown() {
	if t.spent = true; t.running != nil {
		t.running.hold.Store(nil)
	}
}

func (t *task) returned(a *Assignment, err error) {
	switch {
	case a.stopping != nil:
	case !a.Held():
		t.outcome = model.Lost
	case err != nil:
		t.outcome, t.failure = model.Failed, describeFailure(err)
		a.logger().Warn("the task failed", "error", err)
	default:
		t.outcome = model.Succeeded
	}
	t.totals.addOutcome(t.outcome)
	if t.limit != nil {
		t.limit.Stop()
	}
	if t.grace != nil {
		t.grace.Release()
	}
	t.running, t.grace = nil, nil
	t.emptied.Ring()
	if attempts := t.byID[t.grant.ID()]; len(attempts) > 1 {
		for _, other := range slices.Clone(attempts) {
			other.reconcile()
		}
	}
}
