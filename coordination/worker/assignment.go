package worker

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/model"
)

// The roles of a replica.
const (
	Primary = model.Primary
	Standby = model.Standby
)

// context.Cause of a handler's context is one of these.
var (
	ErrMoved     = errors.New("moved to another worker")
	ErrDeleted   = errors.New("deleted")
	ErrShutdown  = errors.New("shutting down")
	ErrLeaseLost = errors.New("lease lost")
	// ErrRestart means that the handler is about to be called again, with another role, replica number or params.
	ErrRestart = errors.New("restarting with another role, number or params")
)

// An Assignment is one run of a handler. Its methods are safe for concurrent use.
type Assignment struct {
	Worker    string
	Set       string
	Partition string
	// Replica is a number below the partition's count of replicas. A replacement inherits it.
	Replica int
	// Params are the set's, with the partition's laid over them. The handler is restarted when they change.
	Params map[string]string

	slot    *slot
	cancel  context.CancelCauseFunc
	hold    atomic.Pointer[lease.Hold]  // nil once it is not held
	grant   atomic.Pointer[model.Grant] // has the terms and params that it runs under
	meter   atomic.Pointer[meter]       // nil until it reports a load
	started time.Time

	// Guarded by the slots' lock.
	ready       bool
	stuck       bool
	stopping    *time.Timer     // nil until it is told to stop; finds it stuck
	changes     chan RoleChange // nil unless the handler follows roles
	offered     model.Token     // of the change that awaits its Ack, or 0
	holdChanged chan struct{}   // nil unless someone waits for that
}

// Role is the role that the handler started in, or last acknowledged.
func (a *Assignment) Role() model.Role { return a.grant.Load().Role }

// Token is the fencing token that goes with Role. Send it with each write to a store that
// refuses tokens below the highest it has seen.
func (a *Assignment) Token() model.Token { return a.grant.Load().Token }

// Held reports whether the assignment is still safely this worker's. It reads the clock on every
// call, so it is right even just after a pause. Once false, it stays false.
// In a set that keeps serving, it is true until the worker learns otherwise.
func (a *Assignment) Held() bool {
	for hold := a.hold.Load(); hold != nil; hold = a.hold.Load() {
		if hold.Valid() {
			return true
		}
		a.hold.CompareAndSwap(hold, nil) // so that restOn cannot undo the answer
	}
	return false
}

// KeepsServing reports whether the handler is to run on while the lease is in doubt.
// The channel is closed when the answer may have changed.
func (a *Assignment) KeepsServing() (keeps bool, changed <-chan struct{}) {
	a.slot.mu.Lock()
	defer a.slot.mu.Unlock()
	if a.holdChanged == nil {
		a.holdChanged = make(chan struct{})
	}
	return a.hold.Load() == a.slot.lease.Life(), a.holdChanged
}

// restOn makes Held depend on another hold, unless it has been lost already.
func (a *Assignment) restOn(hold *lease.Hold) {
	old := a.hold.Load()
	if old != nil && old != hold && old.Valid() && a.hold.CompareAndSwap(old, hold) && a.holdChanged != nil {
		close(a.holdChanged)
		a.holdChanged = nil
	}
}

// Ready says that the replica can serve, and so that the one it replaces can stop.
func (a *Assignment) Ready() { a.slot.changeSoon(func() { a.ready = true }) }

// NotReady withdraws Ready, for instance while the replica lags.
func (a *Assignment) NotReady() { a.slot.changeSoon(func() { a.ready = false }) }

// RoleChanges says that the handler follows changes of role, and returns them. Call it before Ready.
// A handler that never calls it is restarted in its new role instead.
func (a *Assignment) RoleChanges() <-chan RoleChange {
	var changes chan RoleChange
	a.slot.changeSoon(func() {
		if a.changes == nil {
			a.changes = make(chan RoleChange, 1)
		}
		changes = a.changes
	})
	return changes
}

// A RoleChange asks a handler to take another role. The next comes only after Ack.
type RoleChange struct {
	Role  model.Role
	Token model.Token

	assignment *Assignment
	grant      *model.Grant
}

// Ack says that the handler now acts in the new role. No other worker becomes primary
// until a primary has acknowledged becoming a standby. A handler that takes longer than the
// worker's StopTimeout is restarted.
func (c RoleChange) Ack() {
	a := c.assignment
	a.slot.changeSoon(func() {
		if a.offered == c.grant.Token {
			a.grant.Store(c.grant)
			a.offered = 0
		}
	})
}

func (a *Assignment) stop(cause error) {
	if a.stopping == nil {
		a.stopping = time.AfterFunc(a.slot.stopTimeout, a.markStuck)
		a.cancel(cause)
	}
}

func (a *Assignment) markStuck() {
	a.slot.change(func() {
		if a.stuck = a.slot.running == a; a.stuck {
			a.slot.logger(a).Warn("the handler was told to stop, and has not returned", "after", a.slot.stopTimeout)
		}
	})
}

// follow brings a running handler in line with the terms granted.
func (a *Assignment) follow(granted *model.Grant) {
	switch running := a.grant.Load(); {
	case !sameWork(running, granted) || running.Replica != granted.Replica:
		a.stop(ErrRestart)
	case running.Terms == granted.Terms || a.stopping != nil || a.offered != 0:
	case running.Role == Standby && granted.Role == Standby:
		a.grant.Store(granted) // it was promoted and demoted before it heard of either
	case a.changes == nil:
		a.stop(ErrRestart)
	default:
		a.offer(granted)
	}
}

// sameWork reports whether two grants of a partition ask the same of a handler, in whatever role.
func sameWork(x, y *model.Grant) bool {
	return x.SetIncarnation == y.SetIncarnation && x.Params == y.Params
}

// offer restarts the handler if it does not answer, since its partition may have no primary meanwhile.
func (a *Assignment) offer(g *model.Grant) {
	a.offered = g.Token
	a.changes <- RoleChange{Role: g.Role, Token: g.Token, assignment: a, grant: g}
	time.AfterFunc(a.slot.stopTimeout, func() {
		a.slot.change(func() {
			if a.offered == g.Token && a.slot.running == a && a.stopping == nil {
				a.slot.logger(a).Warn("the handler has not acknowledged its new role; restarting it", "role", g.Role)
				a.stop(ErrRestart)
			}
		})
	})
}
