package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/election"
	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
)

// A session is one incarnation of a worker: one lease, and one registration.
type session struct {
	Config
	keys         records.Keys
	key          string
	registration mirror.Record
	lease        *lease.Lease
	slots        *slots
	self         *self
}

// run works until the registration has gone or the worker has left. All handlers have returned unless it fails.
func (s *session) run(exit context.Context) error {
	// The session outlives the caller's context by as long as the handover takes.
	ctx, end := context.WithCancelCause(context.WithoutCancel(exit))
	defer end(nil)
	var tasks sync.WaitGroup
	for _, task := range []func(context.Context) error{s.followGrants, newReporter(s).run, s.followDisk} {
		tasks.Go(func() { end(task(ctx)) })
	}

	select {
	case <-ctx.Done():
	case <-exit.Done():
		s.slots.changeAll(func() { s.slots.leaving = true })
		s.self.announceExit(!s.LeaveOnExit && !errors.Is(context.Cause(exit), ErrLeaving))
		s.awaitHandover(ctx)
	}
	err := s.stopHandlers(ctx, exit)
	fault := context.Cause(ctx)
	end(nil)
	tasks.Wait()

	if err != nil {
		s.lease.Abandon() // others take over when it expires, and Held is false from now
		return err
	}
	if err := s.lease.Revoke(ctx); err != nil {
		s.Logger.Warn("cannot leave at once; the lease will expire", "error", err)
	}
	if errors.Is(fault, ErrLeaseLost) {
		return nil
	}
	return fault
}

// followGrants keeps the slots in line with the leader's grants and with the lease.
func (s *session) followGrants(ctx context.Context) error {
	grants := s.mirror(ctx, s.keys.Pages(records.GrantPage, s.Name), false)
	defer grants.Close()
	feed, doubted := grants.Follow(), s.lease.Hold().Ended()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-feed.Ready():
			changes, _ := feed.Take()
			s.slots.apply(s.decodePages(changes))
		case <-doubted:
			s.Logger.Warn("cannot renew the lease in time; stopping every replica, but for sets that keep serving")
			doubted = nil
			s.slots.changeAll(func() {})
		case <-s.lease.Regained():
			doubted = s.lease.Hold().Ended()
			s.slots.changeAll(func() {})
		case <-s.lease.Gone():
			return ErrLeaseLost
		}
	}
}

func (s *session) decodePages(changes []mirror.Record) (pages []storedPage) {
	for _, r := range changes {
		key := s.keys.Parse(r.Key)
		if key.Kind != records.GrantPage {
			continue
		}
		page := storedPage{number: key.Page}
		if !r.Exists() {
			pages = append(pages, page)
		} else if err := records.Decode(r.Value, &page.GrantRecord); err != nil {
			s.Logger.Warn("ignoring a page of grants", "key", r.Key, "error", err)
		} else if page.Incarnation == s.incarnation() {
			pages = append(pages, page)
		}
	}
	return pages
}

func (s *session) incarnation() model.Incarnation { return model.Incarnation(s.registration.Created) }

// awaitHandover serves until others have taken every replica, or there is no point in waiting.
func (s *session) awaitHandover(ctx context.Context) {
	s.Logger.Info("exiting; handing replicas over", "replicas", s.slots.len())
	ctx, cancel := context.WithTimeout(ctx, s.HandoverTimeout)
	defer cancel()
	go func() {
		s.awaitNoCoordinator(ctx)
		cancel()
	}()
	if !s.awaitEmpty(ctx, s.lease.Hold().Ended()) {
		s.Logger.Warn("stopping replicas that were not handed over", "replicas", s.slots.len())
	}
}

func (s *session) awaitNoCoordinator(ctx context.Context) {
	for retry.Sleep(ctx, time.Second) {
		if candidates, err := election.Candidates(ctx, s.Client, s.keys.Of(records.Candidate)); err == nil && len(candidates) == 0 {
			return
		}
	}
}

func (s *session) awaitEmpty(ctx context.Context, giveUp <-chan struct{}) bool {
	for s.slots.len() > 0 {
		select {
		case <-s.slots.emptied:
		case <-giveUp:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// stopHandlers waits for as long as they take, unless the worker is to exit.
func (s *session) stopHandlers(ctx, exit context.Context) error {
	cause := ErrShutdown
	if errors.Is(context.Cause(ctx), ErrLeaseLost) {
		s.Logger.Warn("the lease has gone; stopping every replica")
		cause = ErrLeaseLost
	}
	if ctx.Err() != nil {
		s.lease.Abandon() // nothing follows the lease any more
	}
	s.slots.changeAll(func() { s.slots.closing = cause })
	for {
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.StopTimeout)
		emptied := s.awaitEmpty(patience, nil)
		cancel()
		if emptied {
			return nil
		}
		stuck := s.slots.example()
		err := fmt.Errorf("%d handlers did not return within %v of being told to stop, such as for partition %q of set %q",
			s.slots.len(), s.StopTimeout, stuck.Partition, stuck.Set)
		if exit.Err() != nil {
			return err
		}
		s.Logger.Warn("cannot join again yet", "error", err)
	}
}
