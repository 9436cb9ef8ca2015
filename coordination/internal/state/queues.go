package state

import (
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/model"
)

func (s *State) applyQueue(r *record) error {
	if !r.Exists() {
		s.tell(r, model.KindQueue.Named(r.key.Name), model.ActionDeleted, "")
		s.Planner.RemoveQueue(r.key.Name)
		return nil
	}
	queue, err := read[model.Queue](r)
	if err == nil {
		s.tell(r, model.KindQueue.Named(queue.Name), model.ActionApplied, closure(queue))
		s.Planner.PutQueue(queue, model.Incarnation(r.Modified))
	}
	return err
}

func closure(queue model.Queue) string {
	if queue.Closed {
		return "it is closed to new jobs"
	}
	return ""
}

func (s *State) applyUser(r *record) error {
	if !r.Exists() {
		s.tell(r, model.KindUser.Named(r.key.Name), model.ActionDeleted, "")
		s.Planner.RemoveUser(r.key.Name)
		return nil
	}
	user, err := records.DecodeUser(r.key, r.Value)
	if err == nil {
		s.tell(r, model.KindUser.Named(user.Name), model.ActionApplied, "")
		s.Planner.PutUser(user)
	}
	return err
}

var specKinds = map[records.Kind]records.Kind{records.AcceptedQueue: records.QueueSpec, records.AcceptedUser: records.UserSpec}

// applyLimits takes in a queue or a user, and notes what its copy is to hold.
func (s *State) applyLimits(r *record) error {
	apply, copied := s.applyQueue, records.AcceptedQueue
	if r.key.Kind == records.UserSpec {
		apply, copied = s.applyUser, records.AcceptedUser
	}
	err := batch.Check(r.Value)
	if err == nil {
		err = apply(r)
	}
	if err == nil {
		s.acceptedLimits[s.keys.Named(copied, r.key.Name)] = r.Value
	}
	return err
}

// TakeAcceptedLimits returns, by key, the copies of queues and users that have changed. One that is empty is to be deleted.
func (s *State) TakeAcceptedLimits() map[string][]byte {
	accepted := s.acceptedLimits
	s.acceptedLimits = map[string][]byte{}
	return accepted
}

// restoreLimits falls back on the last good spec if a queue's or a user's own has been overwritten with a bad one.
func (l *loader) restoreLimits(r *record) error {
	l.stale = append(l.stale, r.Key)
	r.key.Kind = specKinds[r.key.Kind]
	if _, damaged := l.problems[l.keys.Named(r.key.Kind, r.key.Name)]; !damaged {
		return nil
	}
	return l.applyLimits(r)
}
