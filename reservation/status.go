package reservation

import (
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// TakeStatuses returns those that have changed since it was last called, or nil. A nil status is of one that was removed.
// A restored status that has not changed is not among them.
func (b *Book) TakeStatuses() map[model.ReservationID]*model.ReservationStatus {
	if len(b.removed)+len(b.unsaved) == 0 {
		return nil
	}
	statuses := make(map[model.ReservationID]*model.ReservationStatus, len(b.removed)+len(b.unsaved))
	for id := range b.removed {
		statuses[id] = nil
	}
	for e := range b.unsaved {
		statuses[e.id] = e.status()
	}
	b.removed, b.unsaved = b.removed.emptied(), b.unsaved.emptied()
	return statuses
}

// Verdicts lists all, oldest first.
func (b *Book) Verdicts() []model.Verdict {
	var verdicts []model.Verdict
	for _, e := range slices.SortedFunc(maps.Values(b.entries), compareAges) {
		status := e.status()
		if e.pending {
			status.State, status.Refusal, status.InForce, status.Reason = model.Pending, nil, nil, ""
		}
		verdicts = append(verdicts, status.Verdict(&e.request.Reservation))
	}
	return verdicts
}

func timeOrZero(t instant) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return t.time()
}

func (e *entry) status() *model.ReservationStatus {
	s := &model.ReservationStatus{
		Created: e.created, Judged: e.judged, State: e.state, Refusal: e.refusal, Reason: e.reason,
		ShortSince: timeOrZero(e.shortSince), Ended: timeOrZero(e.ended),
	}
	if r := e.inForce; r != nil {
		s.InForce = new(r.request)
		r.store(s)
	}
	return s
}

// store leaves seats out if they have grown too various to fit, first those of the furthest bookings. Another leader finds them afresh.
func (r *Reservation) store(s *model.ReservationStatus) {
	var table seatingTable
	room := MaxStatusBytes
	s.Occurrences = make([]model.Occurrence, len(r.occurrences))
	for i, o := range r.occurrences {
		room -= o.weight()
		s.Occurrences[i] = model.Occurrence{Number: o.number, Arrival: o.Arrival, Deadline: o.Deadline, Lost: o.Lost}
		s.Occurrences[i].Bookings = slices.Grow(s.Occurrences[i].Bookings, len(o.Bookings))
		for _, k := range o.Bookings {
			s.Occurrences[i].Bookings = append(s.Occurrences[i].Bookings, model.SeatedBooking{Booking: k.Booking})
		}
	}
	for _, live := range []bool{true, false} {
		for i, o := range r.occurrences {
			for j, k := range o.Bookings {
				if k.live == live {
					s.Occurrences[i].Bookings[j].Seating = table.enterWithin(k.lastSeating(), room)
				}
			}
		}
	}
	for _, seats := range table.list {
		s.Seatings = append(s.Seatings, seats.stored())
	}
}

func (t *seatingTable) enterWithin(s seating, bytes int) int {
	if t.bytes > bytes {
		s = seating{}
	}
	return t.enter(s)
}
