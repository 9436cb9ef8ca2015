package model

import "time"

// A ReservationState is how a reservation stands.
type ReservationState string

// The states.
const (
	// Pending has yet to be judged. The leader never stores it.
	Pending ReservationState = "pending"
	// Accepted is booked in full.
	Accepted ReservationState = "accepted"
	// Refused has nothing in force.
	Refused ReservationState = "refused"
	// AtRisk has its bookings, but some of their capacity is missing, and is being waited for.
	AtRisk ReservationState = "atRisk"
	// Dropped has lost an occurrence whose deadline is still to come. That is booked again if capacity returns.
	Dropped ReservationState = "dropped"
	// Over has passed its last deadline.
	Over ReservationState = "ended"
)

// A Booking is capacity for some of a stage's tasks, from Start until End.
type Booking struct {
	Stage int       `json:"stage"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Count int       `json:"count"`
}

// A SeatedBooking also says which workers are meant for it, by a position in its status's Seatings.
type SeatedBooking struct {
	Booking
	Seating int `json:"seating"`
}

// A Seating counts a booking's tasks by pool, and then by worker.
type Seating map[string]map[string]int

// An Occurrence is one window of a reservation.
type Occurrence struct {
	// Number counts from 0, at the reservation's own arrival.
	Number   int             `json:"number"`
	Arrival  time.Time       `json:"arrival,omitzero"`
	Deadline time.Time       `json:"deadline"`
	Bookings []SeatedBooking `json:"bookings,omitempty"`
	// Lost says why it is not booked, or not in full.
	Lost string `json:"lost,omitempty"`
}

// A Refusal says why a request was not accepted.
type Refusal struct {
	Cause  Cause  `json:"cause"`
	Reason string `json:"reason"`
	// TightestTime and TightestResource are where it came up shortest, if it was for want of capacity.
	TightestTime     time.Time `json:"tightestTime,omitzero"`
	TightestResource string    `json:"tightestResource,omitempty"`
	// EarliestDeadline is the first with which it would have been accepted. It is zero if none is known.
	EarliestDeadline time.Time `json:"earliestDeadline,omitzero"`
}

// A ReservationStatus is the verdict on a reservation, and all that another leader needs in order to have the same plan.
type ReservationStatus struct {
	// Created is the revision that created the request, and Judged the one that wrote it as it was last judged.
	Created Incarnation      `json:"created"`
	Judged  Incarnation      `json:"judged"`
	State   ReservationState `json:"state"`
	// Refusal is of the request that was last judged. Beside InForce, it means that an update was refused.
	Refusal *Refusal `json:"refusal,omitempty"`
	// InForce is the request that was last accepted.
	InForce *Request `json:"inForce,omitempty"`
	// Reason says what capacity is missing or was lost, and what has been done about that.
	Reason string `json:"reason,omitempty"`
	// ShortSince is when capacity went missing, while it is AtRisk.
	ShortSince time.Time `json:"shortSince,omitzero"`
	// Ended is when it was Refused, or Over.
	Ended time.Time `json:"ended,omitzero"`
	// Occurrences are in order. Those that have passed stay for as long as they count toward a userAverage.
	Occurrences []Occurrence `json:"occurrences,omitempty"`
	Seatings    []Seating    `json:"seatings,omitempty"`
}

// A Verdict is what users are told of a reservation, by a plan or by a live cluster.
type Verdict struct {
	Name  string           `json:"name"`
	User  string           `json:"user"`
	Queue string           `json:"queue"`
	State ReservationState `json:"state"`
	// Accepted says that the request as it was last applied is booked. If it is not, Bookings may be those of an earlier one.
	Accepted bool      `json:"accepted"`
	Bookings []Booking `json:"bookings"`
	Cause    Cause     `json:"cause,omitempty"`
	Reason   string    `json:"reason,omitempty"`

	TightestTime     time.Time `json:"tightestTime,omitzero"`
	TightestResource string    `json:"tightestResource,omitempty"`
	EarliestDeadline time.Time `json:"earliestDeadline,omitzero"`
}

// ID names the reservation.
func (v *Verdict) ID() ReservationID { return ReservationID{v.User, v.Name} }

// Verdict is that of the status on the request that it has judged.
func (s *ReservationStatus) Verdict(judged *Reservation) Verdict {
	v := Verdict{
		Name: judged.Name, User: judged.User, Queue: judged.QueueName(), State: s.State, Reason: s.Reason, Bookings: []Booking{},
		Accepted: s.Refusal == nil && s.InForce != nil && s.State != Dropped,
	}
	if r := s.Refusal; r != nil {
		v.Cause, v.Reason, v.TightestTime, v.TightestResource, v.EarliestDeadline = r.Cause, r.Reason, r.TightestTime, r.TightestResource, r.EarliestDeadline
	} else if s.State == Dropped {
		v.Cause = Infeasible
	}
	for _, o := range s.Occurrences {
		for _, b := range o.Bookings {
			v.Bookings = append(v.Bookings, b.Booking)
		}
	}
	return v
}
