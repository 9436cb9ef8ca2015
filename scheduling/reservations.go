package scheduling

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

// Reservations are booked in what the balancer's answer leaves of each worker, and the balancer is offered what bookings leave.
// So neither undoes the other.
type booking struct {
	reservations *reservation.Book
	// The book hears of workers only while it has reservations. It has yet to hear of unlisted, and of all if outdated.
	unlisted []*worker
	outdated bool
}

// Reservations is what one cycle decided of them.
type Reservations struct {
	reservation.Outcome
	// Statuses have changed. A nil one belongs to a reservation that is gone.
	Statuses map[model.ReservationID]*model.ReservationStatus
}

// PutReservation adds or changes one, given the revisions that created it and last wrote it. The request must not be changed afterwards.
func (p *Planner) PutReservation(request *model.Request, created, written model.Incarnation) {
	p.reservations.Put(request, created, written)
	p.jobs.Rebook(request.ID())
}

// RemoveReservation frees its capacity. Jobs that name it go on, on their ordinary share.
func (p *Planner) RemoveReservation(id model.ReservationID) {
	p.reservations.Remove(id)
	p.jobs.Rebook(id)
}

// Reservation takes in the status of one. It reports false if that is to be deleted.
func (t *Takeover) Reservation(id model.ReservationID, status *model.ReservationStatus) bool {
	defer t.planner.jobs.Rebook(id)
	return t.planner.reservations.Restore(id, status)
}

func (p *Planner) supposeReservations(specs []model.Reservation, written model.Incarnation) {
	for i, spec := range specs {
		p.reservations.Put(&model.Request{Reservation: spec, Position: i}, cmp.Or(p.reservations.Created(spec.ID()), written), written)
	}
}

// book judges requests and mends the plan, once replicas have had their pick of every worker.
func (p *Planner) book(live bool) reservation.Outcome {
	if live && p.holding && len(p.sizes) > 0 && p.reservations.Len() > 0 {
		return reservation.Outcome{Pending: true} // the join gate has a timer
	}
	p.listWorkers(live)
	if p.reservations.Len() > 0 {
		p.reservations.Warn(p.jobs.Warning())
	}
	outcome := p.reservations.Advance(p.now)
	for _, id := range outcome.Changed {
		p.jobs.Rebook(id)
	}
	for _, d := range outcome.Decisions {
		p.jobs.Rebook(d.ID)
	}
	p.noteRebooked()
	return outcome
}

func (p *Planner) unlist(w *worker) {
	if !w.unlisted {
		w.unlisted, p.unlisted = true, append(p.unlisted, w)
	}
}

func (p *Planner) listWorkers(live bool) {
	if p.outdated && p.reservations.Len() > 0 {
		for _, w := range p.workers {
			p.unlist(w)
		}
		p.outdated = false
	}
	slices.SortFunc(p.unlisted, byName)
	for _, changed := range lists.Take(&p.unlisted) {
		changed.unlisted = false
		switch w := p.workers[changed.Name]; {
		case w == nil || w.gone:
			p.reservations.RemoveWorker(changed.Name)
		case p.reservations.Len() == 0:
			p.outdated = true
		default:
			p.reservations.PutWorker(new(w.Worker), p.lessReplicas(w, live))
		}
	}
}

func (p *Planner) lessReplicas(w *worker, live bool) model.Resources {
	if !w.admitted || len(p.sizes) == 0 || len(w.Capacity) == 0 {
		return w.Capacity
	}
	room := maps.Clone(w.Capacity)
	room.Add(p.replicasOn(w, nil, live), -1)
	return room
}
