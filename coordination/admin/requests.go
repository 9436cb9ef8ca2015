package admin

import (
	"fmt"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A ReservationOutcome is what was done to a reservation's spec. One that had been refused counts as Changed, and is judged again.
type ReservationOutcome struct {
	Outcome Outcome
	// Judged is nil unless ApplyAndWait has seen the verdict.
	Judged *Reservation
}

func idsOf(requests []model.Reservation) []model.ReservationID {
	ids := make([]model.ReservationID, len(requests))
	for i := range requests {
		ids[i] = requests[i].ID()
	}
	return ids
}

func (c *Client) requestSpec(r model.Reservation, position int) spec {
	return putting(c.keys.Reservation(records.ReservationSpec, r.ID()), &records.ReservationRecord{Request: model.Request{Reservation: r, Position: position}})
}

// replaceRequest leaves one alone that differs only in its position, unless it was refused.
func (c *Client) replaceRequest(s spec, old mirror.Record, before *Reservation) spec {
	request, damage := records.DecodeReservation(c.keys.Parse(old.Key), old.Value)
	s.again = before != nil && before.Status.Refusal != nil && before.Status.Judged == model.Incarnation(old.Modified)
	if damage == nil && !s.again && c.requestSpec(request.Reservation, s.index).value == s.value {
		s.value = string(old.Value)
	}
	return s
}

// Requests are reservations that jobs may draw on. One that has been refused, with nothing in force, is nil.
type Requests map[model.ReservationID]*model.Reservation

// requestsOver gives the Reservations, and those of some stored ones that they do not replace.
func (s *Specs) requestsOver(stored map[model.ReservationID]*Reservation) Requests {
	requests := Requests{}
	for id, r := range stored {
		requests[id] = r.expected()
	}
	for i := range s.Reservations {
		requests[s.Reservations[i].ID()] = &s.Reservations[i]
	}
	return requests
}

func namedBy(jobs []model.Job) (ids []model.ReservationID) {
	for i := range jobs {
		if jobs[i].Reservation != "" {
			ids = append(ids, jobs[i].ReservationID())
		}
	}
	return ids
}

// placed gives a job as its queue sees it: one that names none is in its reservation's.
func (rs Requests) placed(job *model.Job) *model.Job {
	r := rs[job.ReservationID()]
	if r == nil || job.Queue != "" {
		return job
	}
	placed := *job
	placed.Queue = r.Queue
	return &placed
}

// Misfits says what will keep a job, or some of its groups, from drawing on the reservation that it names.
func (rs Requests) Misfits(job *model.Job) (notes []string) {
	r, exists := rs[job.ReservationID()]
	switch {
	case job.Reservation == "":
		return nil
	case !exists:
		return []string{fmt.Sprintf("job %s names reservation %s, which does not exist; a job draws only on its own user's", job.ID(), job.ReservationID())}
	case r == nil:
		return []string{fmt.Sprintf("job %s names reservation %s, which has nothing booked", job.ID(), job.ReservationID())}
	case job.Queue != "" && job.Queue != r.QueueName():
		return []string{fmt.Sprintf("job %s is in queue %s, and so cannot draw on reservation %s, which is in %s", job.ID(), job.Queue, r.ID(), r.QueueName())}
	}
	for i, stages := range r.StagesFor(job) {
		if g := &job.Groups[i]; len(stages) == 0 {
			notes = append(notes, fmt.Sprintf("group %s of job %s cannot draw on reservation %s: %s", g.Name, job.ID(), r.ID(), r.WhyNoStage(g)))
		}
	}
	return notes
}
