package model

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// Limits on a Reservation.
const (
	MaxStages = 100
	// MaxOccurrences is for one that ends, and for those that are booked at a time of one that does not.
	MaxOccurrences = 2000
	MinEvery       = Duration(time.Second)
	FirstYear      = 1970
	LastYear       = 2199
)

// A ReservationID names a reservation among all users'.
type ReservationID JobID

func (id ReservationID) String() string { return JobID(id).String() }

// Compare orders by user, and then by name.
func (id ReservationID) Compare(other ReservationID) int { return JobID(id).Compare(JobID(other)) }

// Validate returns a *FieldError for the first invalid name.
func (id ReservationID) Validate() error { return JobID(id).Validate() }

// A StageOrder says how a reservation's stages depend on each other.
type StageOrder string

// The orders of stages.
const (
	// AllStages books each, at any time.
	AllStages StageOrder = "all"
	// AnyStage books one.
	AnyStage StageOrder = "any"
	// Sequence ends each before the next starts.
	Sequence StageOrder = "sequence"
	// NoGap is Sequence with something booked at every instant from the first start to the last end.
	NoGap StageOrder = "noGap"
)

// A Leaning says toward which end of its window a reservation is booked.
type Leaning string

// The leanings.
const (
	Late  Leaning = "late"
	Early Leaning = "early"
)

// An Expiry says what becomes of the jobs that still run when an occurrence's last booking ends.
type Expiry string

// The expiries.
const (
	// MoveOnExpiry leaves them to their queue's ordinary share.
	MoveOnExpiry Expiry = "move"
	// StopOnExpiry stops them, and they have failed.
	StopOnExpiry Expiry = "stop"
)

// A Reservation asks for capacity in a queue ahead of time. A field that is zero has its default.
type Reservation struct {
	Name string `json:"name"`
	User string `json:"user"`
	// Queue is empty for the default queue.
	Queue string `json:"queue,omitempty"`
	// Arrival may be zero, for at once, unless it repeats.
	Arrival  time.Time  `json:"arrival,omitzero"`
	Deadline time.Time  `json:"deadline"`
	Order    StageOrder `json:"order,omitempty"`
	Prefer   Leaning    `json:"prefer,omitempty"`
	// Every repeats the window. Whole days keep the wall-clock time in TimeZone, if that is given.
	Every    Duration `json:"every,omitempty"`
	TimeZone string   `json:"timeZone,omitempty"`
	// Until ends it: the last occurrence is the last that arrives before then.
	Until    time.Time `json:"until,omitzero"`
	OnExpiry Expiry    `json:"onExpiry,omitempty"`
	Stages   []Stage   `json:"stages"`
}

// ID names the reservation.
func (r *Reservation) ID() ReservationID { return ReservationID{r.User, r.Name} }

// QueueName is Queue, with the default filled in.
func (r *Reservation) QueueName() string { return cmp.Or(r.Queue, DefaultQueue) }

// Validate returns a *FieldError for the first invalid field. One that can never fit is valid, and is refused.
func (r *Reservation) Validate() error {
	return cmp.Or(
		r.ID().Validate(),
		invalid(ValidateQueueName(r.QueueName()), "queue"),
		r.validateWindow(),
		invalid(validateChoice(r.Order, AllStages, AnyStage, Sequence, NoGap), "order"),
		invalid(validateChoice(r.Prefer, Late, Early), "prefer"),
		invalid(validateChoice(r.OnExpiry, MoveOnExpiry, StopOnExpiry), "onExpiry"),
		r.validateRepeats(),
		invalid(r.validateStages(), "stages"),
	)
}

func (r *Reservation) validateWindow() error {
	switch {
	case r.Deadline.IsZero():
		return invalid(errors.New("is required"), "deadline")
	case !r.Deadline.After(r.Arrival):
		return invalid(fmt.Errorf("must be after the arrival, which is %s", r.Arrival.Format(time.RFC3339)), "deadline")
	}
	return cmp.Or(invalid(validateTime(r.Arrival), "arrival"), invalid(validateTime(r.Deadline), "deadline"), invalid(validateTime(r.Until), "until"))
}

func (r *Reservation) validateRepeats() error {
	_, zone := r.Zone()
	switch every := time.Duration(r.Every); {
	case zone != nil:
		return invalid(zone, "timeZone")
	case r.Every == 0 && !r.Until.IsZero():
		return invalid(errors.New("has no meaning without every"), "until")
	case r.Every == 0:
		return nil
	case r.Every < MinEvery || r.Every > MaxDuration:
		return invalid(fmt.Errorf("must be from %v to %v, not %v", MinEvery, MaxDuration, r.Every), "every")
	case r.Arrival.IsZero():
		return invalid(errors.New("needs an arrival, from which the occurrences are counted"), "every")
	case !r.Until.IsZero() && !r.Until.After(r.Arrival):
		return invalid(fmt.Errorf("must be after the arrival, which is %s", r.Arrival.Format(time.RFC3339)), "until")
	case (r.Until.Sub(r.Arrival)-1)/every >= MaxOccurrences && !r.Until.IsZero():
		return invalid(fmt.Errorf("makes %d occurrences, and the limit is %d; leave it out, and they are booked as they come near",
			(r.Until.Sub(r.Arrival)-1)/every+1, MaxOccurrences), "until")
	}
	return nil
}

// Zone is the TimeZone, or UTC.
func (r *Reservation) Zone() (*time.Location, error) {
	zone, err := time.LoadLocation(r.TimeZone)
	if err != nil || zone.String() == "Local" { // which differs from one coordinator to the next
		return nil, fmt.Errorf("%.64q is not the name of a time zone, such as Europe/Berlin", r.TimeZone)
	}
	return zone, nil
}

func (r *Reservation) validateStages() error {
	if len(r.Stages) == 0 {
		return errors.New("must list at least one")
	} else if err := validateLength(len(r.Stages), MaxStages); err != nil {
		return err
	}
	for i := range r.Stages {
		if err := r.Stages[i].validate(); err != nil {
			return invalid(err, strconv.Itoa(i))
		}
	}
	return nil
}

// A Request is a reservation as it is stored.
type Request struct {
	Reservation
	// Position ranks those that were stored at one revision, oldest first.
	Position int `json:"position,omitempty"`
}
