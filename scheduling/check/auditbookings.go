package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// A stretch is some tasks of one size, for a time.
type stretch struct {
	start, end time.Time
	size       model.Resources
	tasks      int
}

type bookedQueue struct {
	capacity model.Resources
	booked   []stretch
}

// Reservable takes in what a queue offers for booking.
func (a *Audit) Reservable(queue string, capacity model.Resources) {
	a.queues[queue] = &bookedQueue{capacity: capacity}
}

// Reservation takes in the status of one, after the workers and queues. One that is not accepted says itself what it lacks.
func (a *Audit) Reservation(status *model.ReservationStatus) {
	if status.State != model.Accepted || status.InForce == nil {
		return
	}
	request := &status.InForce.Reservation
	name := named{"reservation", request.ID().String()}
	for _, o := range status.Occurrences {
		for _, b := range o.Bookings {
			switch {
			case !b.End.After(a.standing.Now):
			case b.Stage < 0 || b.Stage >= len(request.Stages) || b.Seating < 0 || b.Seating >= len(status.Seatings):
				a.note(violation, RuleBooking, name, "a booking has stage %d and seating %d, of which one does not exist", b.Stage, b.Seating)
			case b.Count <= 0 || !b.End.After(b.Start):
				a.note(violation, RuleBooking, name, "a booking of stage %d is for no tasks, or no time", b.Stage)
			case b.Start.Before(o.Arrival) || b.End.After(o.Deadline):
				a.note(violation, RuleBooking, name, "stage %d is booked from %s to %s, outside its window", b.Stage, stamp(b.Start), stamp(b.End))
			default:
				a.book(name, request, b.Booking, status.Seatings[b.Seating])
			}
		}
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (a *Audit) book(name named, request *model.Reservation, b model.Booking, seating model.Seating) {
	a.report.Bookings++
	stage, seated := &request.Stages[b.Stage], 0
	booked := stretch{slices.MaxFunc([]time.Time{b.Start, a.standing.Now}, time.Time.Compare), b.End, stage.Resources, b.Count}
	if q := a.queues[request.QueueName()]; q != nil {
		q.booked = append(q.booked, booked)
	}
	for _, pool := range sorted(seating) {
		for _, worker := range sorted(seating[pool]) {
			booked.tasks = seating[pool][worker]
			seated += max(0, booked.tasks)
			switch h := a.hosts[worker]; {
			case h != nil && h.spec == nil, booked.tasks <= 0:
			case h == nil || !h.spec.TakesTasks() || !slices.Contains(stage.PoolNames(), h.spec.PoolName()) || !stage.Selector.Matches(h.spec.Labels):
				a.note(a.pendingUnlessDone(a.standing.Settled), RuleBooking, name, "stage %d has seats on %s, which has gone or does not suit it", b.Stage, worker)
			default:
				h.booked = append(h.booked, booked)
			}
		}
	}
	if seated != b.Count {
		a.note(violation, RuleBooking, name, "stage %d has seats for %d of the %d tasks that are booked from %s", b.Stage, seated, b.Count, stamp(b.Start))
	}
}

// checkBooked sets a worker's bookings beside its replicas. Tasks that are in their way are stopped when the time comes.
func (a *Audit) checkBooked(h *host) {
	if len(h.booked) == 0 {
		return
	}
	replicas, done := h.replicaUse(), a.standing.Settled
	for s := range h.sets {
		done = done && s.Done
	}
	if over, found := overbooked(h.booked, replicas, h.spec.Capacity); found {
		a.note(a.pendingUnlessDone(done), RuleBooking, named{"worker", h.name}, "at %s its replicas and bookings take %v %s, and it has %v",
			stamp(over.at), over.used, over.resource, h.spec.Capacity[over.resource])
	}
}

func (a *Audit) checkQueue(name string) {
	q := a.queues[name]
	if over, found := overbooked(q.booked, model.Totals{}, q.capacity); found {
		a.note(a.pendingUnlessDone(a.standing.Settled), RuleBooking, named{"queue", name}, "at %s it has %v %s booked, and %v is reservable",
			stamp(over.at), over.used, over.resource, q.capacity[over.resource])
	}
}

type excess struct {
	at       time.Time
	resource string
	used     model.Total
}

// overbooked finds the first time at which some stretches, on top of what is used, take more than a capacity.
func overbooked(booked []stretch, used model.Totals, capacity model.Resources) (excess, bool) {
	byEnd := slices.SortedFunc(slices.Values(booked), func(x, y stretch) int { return x.end.Compare(y.end) })
	slices.SortFunc(booked, func(x, y stretch) int { return cmp.Or(x.start.Compare(y.start), x.end.Compare(y.end)) })
	for _, s := range booked {
		for ; len(byEnd) > 0 && !byEnd[0].end.After(s.start); byEnd = byEnd[1:] {
			for resource, amount := range byEnd[0].size {
				used[resource] = used[resource].Less(model.TotalOf(amount, byEnd[0].tasks))
			}
		}
		for _, need := range s.size.Size() {
			resource := need.Name.Value()
			if used[resource] = used[resource].Plus(model.TotalOf(need.Amount, s.tasks)); used[resource].Compare(model.TotalOf(capacity[resource], 1)) > 0 {
				return excess{s.start, resource, used[resource]}, true
			}
		}
	}
	return excess{}, false
}
