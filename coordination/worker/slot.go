package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/model"
)

// A slot is one partition on this worker. It runs at most one handler at a time.
//
// A process may have hundreds of thousands, so slots share their grants and holdings,
// which leave the partition out and never change.
type slot struct {
	*slots
	partition string
	page      *page
	grant     *model.Grant
	applied   int // the last call of apply that found its grant
	running   *Assignment
	// lost is the highest token that the slot held when the lease was in doubt. It is never run again.
	lost model.Token
	// reported and load are what the next report says. The load outlasts a restart of the handler.
	reported *model.Holding
	load     float64
	failures *failures // nil until there is one
	stirred  bool      // it is in toReconcile
	released bool
}

func (s *slot) id() model.PartitionID {
	return model.PartitionID{Set: s.grant.Set, Partition: s.partition}
}

// change runs an update under the lock, and acts on it.
func (s *slot) change(update func()) {
	s.mu.Lock()
	defer s.unlock()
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

// regrant gives the slot another grant. What befell other work says nothing of this.
func (s *slot) regrant(g *model.Grant) {
	if s.grant != nil && !sameWork(s.grant, g) {
		s.failures = nil
		if s.grant.SetIncarnation != g.SetIncarnation {
			s.load = 0
		}
	}
	s.grant = g
}

// reconcile starts, stops or tells the handler as the grant requires, and notes what there is to report.
func (s *slot) reconcile() {
	cause, hold := s.stopCause(), s.hold()
	if s.running != nil {
		s.running.restOn(hold)
	}
	switch {
	case s.released:
		return
	case s.running == nil && cause != nil:
		s.release(s)
		return
	case s.running == nil:
		if !s.pausing() && s.grant.Token > s.lost && hold.Valid() {
			s.start(hold)
		}
	case !s.running.Held():
		s.lost = max(s.lost, s.running.Token(), s.running.offered)
		s.running.stop(ErrLeaseLost)
	case cause != nil:
		s.running.stop(cause)
	default:
		s.running.follow(s.grant)
	}
	s.watchProbation()

	if holding := s.holding(); s.reported == nil || holding != *s.reported {
		s.reported = s.share(&holding)
		s.touch(s.page)
	}
}

// hold is what the right to run rests on.
func (s *slot) hold() *lease.Hold {
	if s.grant.KeepServing {
		return s.lease.Life()
	}
	return s.lease.Hold()
}

// revoke is for a grant that vanished without being released. The leader does that only when it
// thinks that the worker has gone, so another may hold the replica already.
func (s *slot) revoke() {
	withdrawn := *s.grant
	withdrawn.Withdrawn = withdrawn.Token
	s.grant = &withdrawn
	if s.running != nil {
		s.running.hold.Store(nil)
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
	h := model.Holding{Terms: s.grant.Terms, State: model.Starting}
	if s.failures != nil {
		h.Error, h.Failures = s.failures.last, s.failures.count
	}
	a := s.running
	if a != nil {
		h.Terms, h.FollowsRoles, h.Stuck = a.grant.Load().Terms, a.changes != nil, a.stuck
	}
	switch {
	case a == nil && s.grant.Token <= s.lost:
		h.State = model.Lost
	case a == nil && s.pausing():
		h.State = model.Failed
	case a != nil && a.stopping != nil:
		h.State = model.Stopping
	case a != nil && a.ready:
		h.State = model.Ready
	}
	return h
}

func (s *slot) start(hold *lease.Hold) {
	a := &Assignment{
		Worker: s.worker, Set: s.grant.Set, Partition: s.partition, Replica: s.grant.Replica, Params: s.copyParams(s.grant.Params),
		slot: s, started: time.Now(),
	}
	a.hold.Store(hold)
	a.grant.Store(s.grant)
	var ctx context.Context
	ctx, a.cancel = context.WithCancelCause(s.base)
	s.running, s.toLaunch = a, append(s.toLaunch, func() { s.call(ctx, a) })
}

var errGoexit = errors.New("the handler's goroutine exited")

func (s *slot) call(ctx context.Context, a *Assignment) {
	err := errGoexit
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v", panicked)
			s.logger(a).Error("the handler panicked", "error", err, "stack", string(debug.Stack()))
		}
		s.change(func() { s.returned(ctx, a, err) })
	}()
	err = s.handler(ctx, a)
}

func (s *slot) returned(ctx context.Context, a *Assignment, err error) {
	switch {
	case !a.Held():
		s.lost = max(s.lost, a.Token(), a.offered)
	case a.stopping == nil:
		s.fail(a, err)
	case err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, context.Cause(ctx)):
		s.logger(a).Warn("the handler failed while stopping", "error", err)
	}
	if a.stopping != nil {
		a.stopping.Stop()
	}
	a.hold.Store(nil)
	a.cancel(nil)
	s.running = nil
	signal(s.handlerReturned)
}

func (s *slot) logger(a *Assignment) hclog.Logger {
	return s.log.With("set", a.Set, "partition", a.Partition)
}
