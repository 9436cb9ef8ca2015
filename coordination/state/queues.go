package state

import (
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

func (s *State) applyQueue(r record) error {
	if !r.Exists() {
		s.Logger.Info("queue deleted", "queue", r.key.Name)
		s.Planner.RemoveQueue(r.key.Name)
		return nil
	}
	queue, err := records.DecodeQueue(r.key, r.Value)
	if err == nil {
		s.Logger.Info("queue applied", "queue", queue.Name)
		s.Planner.PutQueue(queue, model.Incarnation(r.Modified))
	}
	return err
}

func (s *State) applyUser(r record) error {
	if !r.Exists() {
		s.Logger.Info("user deleted", "user", r.key.Name)
		s.Planner.RemoveUser(r.key.Name)
		return nil
	}
	user, err := records.DecodeUser(r.key, r.Value)
	if err == nil {
		s.Logger.Info("user applied", "user", user.Name)
		s.Planner.PutUser(user)
	}
	return err
}
