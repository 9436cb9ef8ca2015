package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/model"
)

// A slot is one partition on this worker. It runs at most one handler at a time.
type slot struct {
	*slots
	page    *page
	grant   model.Grant
	applied int // the last call of apply that found its grant
	running *Assignment
	// lost is the highest token that the slot held when the lease was in doubt. It is never run again.
	lost model.Token
	// reported is what the next report says.
	reported model.Holding
	stirred  bool // it is in toReconcile
	released bool

	failures failures
}

// change runs an update under the lock, and acts on it.
func (s *slot) change(update func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	update()
	s.reconcile()
}

// changeSoon leaves acting on the update to the next report. Handlers call it, and so their
// goroutines, of which there may be hundreds of thousands, keep their stacks small.
func (s *slot) changeSoon(update func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	update()
	if !s.stirred {
		s.stirred = true
		s.toReconcile = append(s.toReconcile, s)
		signal(s.unreported)
	}
}

// reconcile starts, stops or tells the handler as the grant requires, and notes what there is to report.
func (s *slot) reconcile() {
	cause := s.stopCause()
	switch {
	case s.released:
		return
	case s.running == nil && cause != nil:
		s.release(s)
		return
	case s.running == nil:
		if hold := s.lease.Hold(); !s.failures.pausing && s.grant.Token > s.lost && hold.Valid() {
			s.start(&Assignment{slot: s, hold: hold})
		}
	case !s.running.Held():
		s.lost = max(s.lost, s.running.Token(), s.running.offered)
		s.running.stop(ErrLeaseLost)
	case cause != nil:
		s.running.stop(cause)
	default:
		s.running.follow(s.grant.Terms)
	}
	s.watchProbation()

	if holding := s.holding(); holding != s.reported {
		s.reported = holding
		s.touch(s.page)
	}
}

// revoke is for a grant that vanished without being released. The leader does that only when it
// thinks that the worker has gone, so another may hold the replica already.
func (s *slot) revoke() {
	s.grant.Withdrawn = s.grant.Token
	if s.running != nil {
		s.running.revoked.Store(true)
	}
}

func (s *slot) stopCause() error {
	switch {
	case s.closing != nil:
		return s.closing
	case s.grant.Withdrawn == 0:
		return nil
	case s.grant.Deleted:
		return ErrDeleted
	case s.leaving:
		return ErrShutdown
	default:
		return ErrMoved
	}
}

func (s *slot) holding() model.Holding {
	h := model.Holding{Terms: s.grant.Terms, Partition: s.grant.Partition, State: model.Starting, Error: s.failures.last}
	a := s.running
	if a != nil {
		h.Terms, h.FollowsRoles = *a.terms.Load(), a.changes != nil
	}
	switch {
	case a == nil && s.grant.Token <= s.lost:
		h.State = model.Lost
	case a == nil && s.failures.pausing:
		h.State = model.Failed
	case a != nil && a.stopping:
		h.State = model.Stopping
	case a != nil && a.ready:
		h.State = model.Ready
	}
	return h
}

func (s *slot) start(a *Assignment) {
	terms := s.grant.Terms
	a.Worker, a.Set, a.Partition, a.Replica = s.worker, terms.Set, s.grant.Partition, terms.Replica
	a.terms.Store(&terms)
	var ctx context.Context
	ctx, a.cancel = context.WithCancelCause(s.base)
	s.running, a.started = a, time.Now()

	go func() {
		err := errors.New("the handler's goroutine exited")
		defer func() {
			if panicked := recover(); panicked != nil {
				err = fmt.Errorf("panic: %v", panicked)
				s.logger(a).Error("the handler panicked", "error", err, "stack", string(debug.Stack()))
			}
			s.change(func() { s.returned(ctx, a, err) })
		}()
		err = s.handler(ctx, a)
	}()
}

func (s *slot) returned(ctx context.Context, a *Assignment, err error) {
	switch {
	case !a.Held():
		s.lost = max(s.lost, a.Token(), a.offered)
	case !a.stopping:
		s.fail(a, err)
	case err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, context.Cause(ctx)):
		s.logger(a).Warn("the handler failed while stopping", "error", err)
	}
	a.revoked.Store(true)
	a.cancel(nil)
	s.running = nil
}

func (s *slot) logger(a *Assignment) hclog.Logger {
	return s.log.With("set", a.Set, "partition", a.Partition)
}
