package worker

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/election"
	"github.com/coordinator/coordinator/internal/retry"
)

// leave hands over what the worker has, and stops what is left. It waits on the leader only while there is one.
func (s *session) leave(ctx, exit context.Context) error {
	began := time.Now()
	s.slots.changeAll(func() { s.slots.leaving = true })
	s.self.announceExit(!s.LeaveOnExit && !errors.Is(context.Cause(exit), ErrLeaving))
	s.Logger.Info("exiting; handing work over", "replicas", s.slots.len(), "tasks", s.tasks.running())
	attended, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		s.awaitNoCoordinator(attended)
		cancel()
	}()
	awaitLeader := func(deadline time.Time) bool {
		patience, cancel := context.WithDeadline(attended, deadline)
		defer cancel()
		return s.tasks.await(patience, s.lease.Hold().Ended(), func() bool { return s.slots.len() == 0 && s.tasks.settled() })
	}

	if !awaitLeader(time.Now().Add(s.HandoverTimeout)) {
		if replicas, tasks := s.slots.len(), s.tasks.running(); replicas+tasks > 0 {
			s.Logger.Warn("stopping work that was not handed over", "replicas", replicas, "tasks", tasks)
		}
	}
	deadline := time.Now().Add(s.StopTimeout + s.StopMargin)
	err := s.stopHandlers(ctx, exit)
	awaitLeader(deadline) // reports go with the lease, and a task that it has not seen end would wait out its grace
	s.awaitAnnouncement(ctx, began)
	return err
}

// awaitAnnouncement keeps a worker that had nothing to hand over from going before it has said so, which would look like a death.
func (s *session) awaitAnnouncement(ctx context.Context, began time.Time) {
	const patience = time.Second
	select {
	case <-s.announced:
	case <-ctx.Done():
	case <-time.After(time.Until(began.Add(patience))):
	}
}

func (s *session) awaitNoCoordinator(ctx context.Context) {
	for retry.Sleep(ctx, time.Second) {
		if candidates, err := election.Candidates(ctx, s.Client, s.keys.Of(records.Candidate)); err == nil && len(candidates) == 0 {
			return
		}
	}
}

// stopHandlers waits for as long as they take, unless the worker is to exit.
// If it is to join again, the tasks that are within their grace run on.
func (s *session) stopHandlers(ctx, exit context.Context) error {
	cause := ErrShutdown
	if errors.Is(context.Cause(ctx), ErrLeaseLost) {
		s.Logger.Warn("the lease has gone; stopping all but tasks that have a grace")
		cause = ErrLeaseLost
	}
	if ctx.Err() != nil {
		s.lease.Abandon() // nothing follows the lease any more
	}
	s.slots.changeAll(func() { s.slots.closing = cause })
	s.tasks.changeAll(func() { s.tasks.closing = exit.Err() != nil || !errors.Is(cause, ErrLeaseLost) })
	for {
		err := s.tasks.awaitReturn(s.left)
		if err == nil || exit.Err() != nil {
			return err
		}
		s.Logger.Warn("cannot join again yet", "error", err)
	}
}

func (s *session) left() (count int, example string) {
	replicas, replica := s.slots.left()
	tasks, task := s.tasks.left()
	return replicas + tasks, cmp.Or(replica, task)
}
