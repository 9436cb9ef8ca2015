package worker

import (
	"time"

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
	page      *page[*slot]
	grant     *model.Grant
	applied   int // the last call of apply that found its grant
	running   *Assignment
	// lost is the highest token that the slot held when the lease was in doubt. It is never run again.
	lost model.Token
	// reported and load are what the next report says. The load outlasts a restart of the handler.
	reported *model.Holding
	load     float64
	failures *failures // nil until there is one
	released bool
}

func (s *slot) id() model.PartitionID {
	return model.PartitionID{Set: s.grant.Set, Partition: s.partition}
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
		s.tally(s.reported, -1)
		s.reported = s.share(&holding)
		s.tally(s.reported, +1)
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
	default:
		return s.departure()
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
	case a != nil:
		h.State = a.state()
	}
	return h
}

func (s *slot) start(hold *lease.Hold) {
	a := &Assignment{Set: s.grant.Set, Partition: s.partition, Replica: s.grant.Replica, owner: s, started: time.Now()}
	a.grant.Store(s.grant)
	s.running = a
	s.totals.ReplicaStarts++
	s.launch(a, s.grant.Params, hold)
}

func (s *slot) returned(a *Assignment, err error) {
	if !a.Held() {
		s.lost = max(s.lost, a.Token(), a.offered)
	} else if a.stopping == nil {
		s.fail(a, err)
	}
	s.running = nil
	s.handlerReturned.Ring()
}
