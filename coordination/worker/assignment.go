package worker

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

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

	// ErrCancelled means that a task's job was cancelled, or has failed.
	ErrCancelled = errors.New("the job was cancelled, or has failed")
	// ErrGangReleased means that a task's gang cannot be made whole, and waits to be placed again.
	ErrGangReleased = errors.New("the gang was released")
	// ErrPreempted means that a task's room is another job's. It has until StopDeadline, and is placed again.
	ErrPreempted = errors.New("preempted")
	// ErrTimeLimit means that a task has run for its group's timeLimit, and has failed.
	ErrTimeLimit = errors.New("time limit reached")
)

// An Assignment is one run of a handler, for a replica or a task. Its methods are safe for concurrent use.
type Assignment struct {
	Worker string
	// Params are a task's group's, or a replica's set's with the partition's laid over them.
	// A replica's handler is restarted when they change.
	Params map[string]string

	// Set is empty for a task.
	Set       string
	Partition string
	// Replica is a number below the partition's count of replicas. A replacement inherits it.
	Replica int

	// Job is empty for a replica.
	Job, User, Group string
	// Index is a number below GroupSize, which is the group's count when the task was granted.
	Index, GroupSize int
	// Slot is one of the worker's, from 0. It serves one job.
	Slot int
	// Attempt counts the times that the task has been granted, from 1.
	Attempt int
	// Resources are what the task takes of the worker's capacity, and Devices the ids that are its alone.
	Resources model.Resources
	Devices   model.Devices

	runner  *runner
	owner   owner
	cancel  context.CancelCauseFunc
	hold    atomic.Pointer[lease.Hold]  // nil once it is not held
	grant   atomic.Pointer[model.Grant] // has the terms and params that a replica runs under
	meter   atomic.Pointer[meter]       // nil until it reports a load
	started time.Time

	// Guarded by the slots' lock.
	ready       bool
	stuck       bool
	ended       bool
	stirred     bool        // it is in toReconcile
	stopping    *time.Timer // nil until it is told to stop; finds it stuck
	stopBy      time.Time
	changes     chan RoleChange // nil unless the handler follows roles
	offered     model.Token     // of the change that awaits its Ack, or 0
	holdChanged chan struct{}   // nil unless someone waits for that
}

// IsTask tells a task from a replica.
func (a *Assignment) IsTask() bool { return a.Job != "" }

// Role is the role that the handler started in, or last acknowledged. A task's is empty.
func (a *Assignment) Role() model.Role {
	if a.IsTask() {
		return ""
	}
	return a.grant.Load().Role
}

// Token is the fencing token of the attempt, or that goes with Role. Send it with each write to a store that
// refuses tokens below the highest it has seen.
func (a *Assignment) Token() model.Token {
	if t, isTask := a.owner.(*task); isTask {
		return t.grant.Token
	}
	return a.grant.Load().Token
}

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

// HeldUntil is when Held turns false unless the lease is renewed first, with a task's grace counted in.
// It is zero once that has happened, and in a set that keeps serving. The channel is closed when a renewal moves it.
func (a *Assignment) HeldUntil() (deadline time.Time, moved <-chan struct{}) {
	if hold := a.hold.Load(); hold != nil && a.Held() {
		return hold.Deadline()
	}
	return time.Time{}, nil
}

// StopDeadline is when a handler that has been told to stop should have returned, and zero until then.
// A task that is preempted has its queue's stopTimeout, one that is no longer held has no time, and any other has
// the worker's StopTimeout. It does not move, so Held may turn false before it.
func (a *Assignment) StopDeadline() time.Time {
	a.runner.mu.Lock()
	defer a.runner.mu.Unlock()
	return a.stopBy
}

// KeepsServing reports whether the handler is to run on while the lease is in doubt.
// The channel is closed when the answer may have changed.
func (a *Assignment) KeepsServing() (keeps bool, changed <-chan struct{}) {
	s, isReplica := a.owner.(*slot)
	if !isReplica {
		return false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.holdChanged == nil {
		a.holdChanged = make(chan struct{})
	}
	return a.hold.Load() == s.lease.Life(), a.holdChanged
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
// A task is shown as running from then on, and can succeed without it.
func (a *Assignment) Ready() { a.runner.changeSoon(a, func() { a.ready = true }) }

// NotReady withdraws Ready, for instance while the replica lags.
func (a *Assignment) NotReady() { a.runner.changeSoon(a, func() { a.ready = false }) }

func (a *Assignment) state() model.State {
	switch {
	case a.stopping != nil:
		return model.Stopping
	case a.ready:
		return model.Ready
	default:
		return model.Starting
	}
}

func (a *Assignment) stop(cause error) { a.stopWithin(a.runner.stopTimeout, cause) }

func (a *Assignment) stopWithin(timeout time.Duration, cause error) {
	if a.stopping != nil {
		return
	}
	if a.stopBy = time.Now(); a.Held() {
		a.stopBy = a.stopBy.Add(timeout)
	}
	patience := timeout + a.runner.stopMargin
	a.stopping = time.AfterFunc(patience, func() { a.markStuck(patience) })
	a.cancel(cause)
}

func (a *Assignment) markStuck(after time.Duration) {
	a.runner.change(a.owner, func() {
		if a.stuck = !a.ended; a.stuck {
			a.runner.stuckHandlers++
			a.logger().Warn("the handler was told to stop, and has not returned", "after", after)
		}
	})
}

// end takes in what the handler returned.
func (a *Assignment) end(ctx context.Context, err error) {
	if a.stopping != nil {
		a.stopping.Stop()
		if err != nil && a.Held() && !errors.Is(err, context.Canceled) && !errors.Is(err, context.Cause(ctx)) {
			a.logger().Warn("the handler failed while stopping", "error", err)
		}
	}
	if a.stuck {
		a.runner.stuckHandlers--
	}
	a.owner.returned(a, err)
	a.ended = true
	a.hold.Store(nil)
	a.cancel(nil)
}

func (a *Assignment) logger() hclog.Logger {
	if a.IsTask() {
		return a.runner.log.With("user", a.User, "job", a.Job, "group", a.Group, "index", a.Index)
	}
	return a.runner.log.With("set", a.Set, "partition", a.Partition)
}
