package state

import (
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

func (s *State) applyReservation(r *record) error {
	if id := r.key.ReservationID(); !r.Exists() {
		s.tell(r, id.Ref(), model.ActionDeleted, "")
		s.Planner.RemoveReservation(id)
		return nil
	}
	request, err := read[*model.Request](r)
	if err == nil {
		s.Planner.PutReservation(request, model.Incarnation(r.Created), model.Incarnation(r.Modified))
	}
	return err
}

// restoreReservation falls back on the request in force if the spec has been overwritten with a bad one.
// Without a status that can be used, the request is judged again.
func (l *loader) restoreReservation(r *record) error {
	id := r.key.ReservationID()
	status, err := read[*model.ReservationStatus](r)
	spec := l.all.get(l.keys.Reservation(records.ReservationSpec, id))
	if _, damaged := l.problems[spec.Key]; damaged && err == nil && status.InForce != nil && status.Created == model.Incarnation(spec.Created) {
		l.Planner.PutReservation(status.InForce, status.Created, status.Judged)
	}
	if err != nil || !l.takeover.Reservation(id, status) {
		l.stale = append(l.stale, r.Key)
	} else {
		l.reservations[id] = status.State
	}
	return err
}
