package worker

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/model"
)

// A Monitor shows a worker's host how it is doing. Put a new one in Config. Its methods are safe
// for concurrent use, at any time, and cost the same however many replicas the worker has.
type Monitor struct {
	session atomic.Pointer[session] // the latest
	// readyUnder is the stretch of the lease in which Ready last passed.
	readyUnder atomic.Pointer[lease.Hold]
}

// Figures describe a worker at one moment.
type Figures struct {
	// Registered means that the worker is in the cluster, as far as it knows.
	Registered bool
	// LeaseLeft is how long it may hold its work unless it renews its lease. It is zero while the lease is in doubt.
	LeaseLeft time.Duration
	// Replicas and Tasks count by state. A task that has ended counts until the leader has recorded that.
	Replicas map[RoleState]int
	Tasks    map[model.State]int
	// Stuck counts the handlers that were told to stop long ago, and have not returned.
	Stuck int
	Totals
}

// A RoleState is what a replica is, and how it is doing.
type RoleState struct {
	Role  model.Role
	State model.State
}

// Totals count since Run began.
type Totals struct {
	// Registrations is 1 unless the worker has lost its lease and joined again.
	Registrations int
	// LeaseDoubts counts the times that it could not renew its lease in time, and so stopped its work.
	LeaseDoubts int
	// Starts count calls of the handler, and failures those that ended in an error, a panic or a time limit,
	// or for a replica returned while it was still assigned.
	ReplicaStarts, ReplicaFailures int
	TaskStarts, TaskFailures       int
	TaskSuccesses                  int
}

func (t *Totals) addOutcome(outcome model.State) {
	switch outcome {
	case model.Succeeded:
		t.TaskSuccesses++
	case model.Failed:
		t.TaskFailures++
	default:
	}
}

// Figures are all zero until the worker has first registered.
func (m *Monitor) Figures() Figures {
	f := Figures{Replicas: map[RoleState]int{}, Tasks: map[model.State]int{}}
	s := m.session.Load()
	if s == nil {
		return f
	}
	f.Registered = s.lease.Life().Valid()
	if deadline, _ := s.lease.Hold().Deadline(); f.Registered {
		f.LeaseLeft = max(0, time.Until(deadline))
	}
	s.slots.mu.Lock()
	defer s.slots.mu.Unlock()
	f.Totals, f.Stuck = s.slots.totals, s.slots.stuckHandlers
	for kind, count := range s.slots.census {
		if count > 0 {
			f.Replicas[kind] = count
		}
	}
	for _, attempts := range s.tasks.byID {
		for _, t := range attempts {
			if t.reported != "" {
				f.Tasks[t.reported]++
			}
		}
	}
	return f
}

// Ready is a readiness probe. It returns nil once the worker is registered, the leader has granted it its share of
// the replicas, even if that is none, and all of those are ready. Otherwise it says what the worker waits for.
//
// Once it has passed, it fails only when the worker exits or has stopped serving for want of a lease. Replicas that arrive
// later do not count, or one worker's exit would take all that it hands over to out of service.
func (m *Monitor) Ready() error {
	s := m.session.Load()
	if s == nil || !s.lease.Life().Valid() {
		return errors.New("not registered")
	}
	hold := s.lease.Hold()
	s.slots.mu.Lock()
	defer s.slots.mu.Unlock()
	serving, warming := s.slots.count(model.Ready), s.slots.count(model.Starting, model.Failed, model.Lost)
	switch passed := m.readyUnder.Load(); {
	case s.slots.leaving:
		return errors.New("exiting")
	case !hold.Valid() && (passed != hold || serving == 0): // some sets keep serving
		return errors.New("cannot renew its lease")
	case passed == hold:
		return nil
	case !s.slots.welcomed.Load():
		return errors.New("waiting for the leader to grant its share")
	case warming > 0:
		return fmt.Errorf("%d of %d replicas are ready", serving, serving+warming)
	}
	m.readyUnder.Store(hold)
	return nil
}

// tally counts a slot's report in or out.
func (ss *slots) tally(h *model.Holding, by int) {
	if h != nil {
		ss.census[RoleState{h.Role, h.State}] += by
	}
}

func (ss *slots) count(states ...model.State) (replicas int) {
	for _, state := range states {
		replicas += ss.census[RoleState{Primary, state}] + ss.census[RoleState{Standby, state}]
	}
	return replicas
}

// record updates the totals.
func (r *runner) record(update func(*Totals)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	update(&r.totals)
}
