package worker

import (
	"context"
	"errors"
	"sync"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/bell"
	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/internal/mirror"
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
	tasks        *tasks
	self         *self
	// announced signals that the registration in etcd says that the worker is leaving.
	announced bell.Bell
}

// run works until the registration has gone or the worker has left.
// Unless it fails, all handlers have returned but those of tasks within their grace.
func (s *session) run(exit context.Context) error {
	// The session outlives the caller's context by as long as the handover takes.
	ctx, end := context.WithCancelCause(context.WithoutCancel(exit))
	defer end(nil)
	s.announced = bell.New()
	var loops sync.WaitGroup
	for _, loop := range []func(context.Context) error{s.followGrants, newReporter(s).run, s.followDisk} {
		loops.Go(func() { end(loop(ctx)) })
	}

	var err error
	select {
	case <-ctx.Done():
		err = s.stopHandlers(ctx, exit)
	case <-exit.Done():
		err = s.leave(ctx, exit)
	}
	fault := context.Cause(ctx)
	end(nil)
	loops.Wait()

	if err != nil {
		s.lease.Abandon() // others take over when it expires, and Held is false from now, or after a grace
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

// followGrants keeps the slots and tasks in line with the leader's grants and with the lease.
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
			s.apply(changes)
		case <-doubted:
			s.Logger.Warn("cannot renew the lease in time; stopping all but sets that keep serving and tasks that have a grace")
			doubted = nil
			s.slots.record(func(t *Totals) { t.LeaseDoubts++ })
			s.reconcile()
		case <-s.lease.Regained():
			doubted = s.lease.Hold().Ended()
			s.reconcile()
		case <-s.lease.Gone():
			return ErrLeaseLost
		}
	}
}

func (s *session) reconcile() {
	s.slots.changeAll(func() {})
	s.tasks.changeAll(func() {})
}

// apply takes in the changes of one revision.
func (s *session) apply(changes []mirror.Record) {
	var ofReplicas []storedPage
	var ofTasks []model.TaskPage
	var welcome records.WelcomeRecord
	for _, r := range changes {
		var err error
		switch key := s.keys.Parse(r.Key); key.Kind {
		case records.GrantPage:
			page := storedPage{number: key.Page}
			if r.Exists() {
				err = records.Decode(r.Value, &page.GrantRecord)
			}
			if err == nil && (!r.Exists() || page.Incarnation == s.incarnation()) {
				ofReplicas = append(ofReplicas, page)
			}
		case records.TaskPage:
			page := model.TaskPage{PageID: key.PageID()}
			if r.Exists() {
				page, err = records.DecodeTaskPage(key, r.Value)
			}
			if err == nil {
				ofTasks = append(ofTasks, page)
			}
		case records.Welcome:
			if r.Exists() {
				err = records.Decode(r.Value, &welcome)
			}
		default:
		}
		if err != nil {
			s.Logger.Warn("ignoring a page of grants", "key", r.Key, "error", err)
		}
	}
	s.slots.apply(ofReplicas)
	s.tasks.apply(ofTasks)
	if welcome.Incarnation == s.incarnation() {
		s.slots.welcomed.Store(true) // only now, or its share would seem to be nothing
	}
}

func (s *session) incarnation() model.Incarnation { return model.Incarnation(s.registration.Created) }
