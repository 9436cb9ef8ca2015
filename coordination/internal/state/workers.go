package state

import (
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

func (s *State) applyWorker(r *record) error {
	name, incarnation := r.key.Name, model.Incarnation(r.Created)
	known := s.Planner.HasWorker(name, incarnation)
	if !known && s.takeover == nil {
		s.removeWorker(r)
	}
	if !r.Exists() {
		return nil
	}
	worker, err := read[model.Worker](r)
	if err != nil {
		return err
	}
	subject := model.KindWorker.Named(name)
	switch {
	case !worker.Leaving && !known && r.Created > s.toldUntil:
		s.tell(r, subject, model.ActionJoined, "")
	case !worker.Leaving || s.leaving[name]:
	case worker.Restarting:
		s.tell(r, subject, model.ActionLeaving, "it means to come back")
	default:
		s.tell(r, subject, model.ActionLeaving, "")
	}
	if worker.Leaving {
		s.leaving[name] = true
	}
	s.Planner.PutWorker(worker, incarnation)
	return nil
}

// removeWorker is for a registration that has been deleted, or is another incarnation's.
func (s *State) removeWorker(r *record) {
	name := r.key.Name
	evicted, left := s.Planner.IsEvicted(name), s.leaving[name]
	delete(s.leaving, name)
	switch subject := model.KindWorker.Named(name); {
	case !s.Planner.RemoveWorker(name):
	case evicted:
		s.tell(r, subject, model.ActionLeft, "its lease was revoked")
	case left:
		s.tell(r, subject, model.ActionLeft, "")
	default:
		s.tell(r, subject, model.ActionLost, "its lease ended")
	}
}

func applyReport[R model.Report | model.TaskReport](r *record, observe func(R), rewrite func(model.PageID)) error {
	report, err := read[R](r)
	if err == nil {
		observe(report)
		return nil
	}
	rewrite(r.key.PageID())
	if !r.Exists() {
		return nil
	}
	return err
}

// lastChange passes over the rewrites of a registration that say nothing new, such as to put it on another lease.
func lastChange(r *record) int64 {
	if r.key.Kind == records.Registration && r.Modified > r.Created {
		if worker, err := read[model.Worker](r); err == nil && !worker.Leaving && len(worker.OnDisk) == 0 {
			return r.Created
		}
	}
	return r.Modified
}

// admitHolder keeps a worker whose registration has been damaged, since it still holds what it was granted.
func (l *loader) admitHolder(name string, incarnation model.Incarnation) {
	registration := l.all.get(l.keys.Named(records.Registration, name))
	if registration.Exists() && incarnation == model.Incarnation(registration.Created) && !l.Planner.HasWorker(name, incarnation) {
		l.Planner.PutWorker(model.Worker{Name: name}, incarnation)
	}
}

// tellLoss is for a worker that went while there was no leader. Its grants show that the last one took it to be there.
func (l *loader) tellLoss(name string, incarnation model.Incarnation) {
	if !l.lost[name] && !l.Planner.HasWorker(name, incarnation) && !l.all.get(l.keys.Named(records.Eviction, name)).Exists() {
		l.lost[name] = true
		// It comes before the join of any successor.
		l.losses = append(l.losses, model.Decision{Subject: model.KindWorker.Named(name), Action: model.ActionLost, Detail: "its lease ended while there was no leader"})
	}
}
