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
	// ErrRestart means that the handler is about to be called again, with another role or replica number.
	ErrRestart = errors.New("restarting with another role or number")
)

// An Assignment is one run of a handler. Its methods are safe for concurrent use.
type Assignment struct {
	Worker    string
	Set       string
	Partition string
	// Replica is a number below the partition's count of replicas. A replacement inherits it.
	Replica int

	slot    *slot
	hold    *lease.Hold
	cancel  context.CancelCauseFunc
	terms   atomic.Pointer[model.Terms]
	revoked atomic.Bool
	started time.Time

	// Guarded by the slots' lock.
	ready    bool
	stopping bool
	changes  chan RoleChange // nil unless the handler follows roles
	offered  model.Token     // of the change that awaits its Ack, or 0
}

// Role is the role that the handler started in, or last acknowledged.
func (a *Assignment) Role() model.Role { return a.terms.Load().Role }

// Token is the fencing token that goes with Role. Send it with each write to a store that
// refuses tokens below the highest it has seen.
func (a *Assignment) Token() model.Token { return a.terms.Load().Token }

// Held reports whether the assignment is still safely this worker's. It reads the clock on every
// call, so it is right even just after a pause. Once false, it stays false.
func (a *Assignment) Held() bool { return !a.revoked.Load() && a.hold.Valid() }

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
	terms      model.Terms
}

// Ack says that the handler now acts in the new role. No other worker becomes primary
// until a primary has acknowledged becoming a standby. A handler that takes longer than the
// worker's StopTimeout is restarted.
func (c RoleChange) Ack() {
	a := c.assignment
	a.slot.changeSoon(func() {
		if a.offered == c.terms.Token {
			a.terms.Store(&c.terms)
			a.offered = 0
		}
	})
}

func (a *Assignment) stop(cause error) {
	a.stopping = true
	a.cancel(cause)
}

// follow brings a running handler in line with the terms granted.
func (a *Assignment) follow(granted model.Terms) {
	switch running := *a.terms.Load(); {
	case running == granted || a.stopping:
	case running.SetIncarnation != granted.SetIncarnation || running.Replica != granted.Replica:
		a.stop(ErrRestart)
	case a.offered != 0:
	case running.Role == Standby && granted.Role == Standby:
		a.terms.Store(&granted) // it was promoted and demoted before it heard of either
	case a.changes == nil:
		a.stop(ErrRestart)
	default:
		a.offer(granted)
	}
}

// offer restarts the handler if it does not answer, since its partition may have no primary meanwhile.
func (a *Assignment) offer(terms model.Terms) {
	a.offered = terms.Token
	a.changes <- RoleChange{Role: terms.Role, Token: terms.Token, assignment: a, terms: terms}
	time.AfterFunc(a.slot.ackTimeout, func() {
		a.slot.change(func() {
			if a.offered == terms.Token && a.slot.running == a && !a.stopping {
				a.slot.logger(a).Warn("the handler has not acknowledged its new role; restarting it", "role", terms.Role)
				a.stop(ErrRestart)
			}
		})
	})
}
