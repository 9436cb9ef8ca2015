package model

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Defaults of a Reservable.
const (
	DefaultStep   = Duration(time.Second)
	DefaultWindow = Duration(24 * time.Hour)
	// DefaultRestart is long enough for a worker's process or container to be replaced.
	DefaultRestart = Duration(2 * time.Minute)
)

// MinStep is the finest that bookings can be.
const MinStep = Duration(time.Millisecond)

// Reservable makes a queue take reservations. A field that is zero has its default.
type Reservable struct {
	// Capacity is the most that may be booked at an instant, over all pools. None can be of a resource that it does not list.
	Capacity Resources `json:"capacity"`
	// Bookings start on a multiple of Step from the Unix epoch, and last a multiple of it.
	Step Duration `json:"step,omitempty"`
	// UserMax is a user's share of Capacity at any instant, and UserAverage on average over any Window.
	UserMax     float64  `json:"userMax,omitempty"`
	UserAverage float64  `json:"userAverage,omitempty"`
	Window      Duration `json:"window,omitempty"`
	// Grace is how long capacity may be missing before bookings are moved or dropped.
	Grace Duration `json:"grace,omitempty"`
}

// WithDefaults fills them in.
func (r Reservable) WithDefaults() Reservable {
	r.Step, r.Window, r.Grace = cmp.Or(r.Step, DefaultStep), cmp.Or(r.Window, DefaultWindow), cmp.Or(r.Grace, DefaultRestart)
	r.UserMax, r.UserAverage = cmp.Or(r.UserMax, 1), cmp.Or(r.UserAverage, 1)
	return r
}

func (r *Reservable) validate() error {
	if r == nil {
		return nil
	}
	filled := r.WithDefaults()
	capacity, step := r.Capacity.validate("capacity"), filled.Step.validate()
	if len(r.Capacity) == 0 {
		capacity = invalid(errors.New("must list the resources that can be booked"), "capacity")
	}
	if filled.Step < MinStep {
		step = fmt.Errorf("must be at least %v, not %v", MinStep, r.Step)
	}
	return cmp.Or(
		capacity,
		invalid(step, "step"),
		invalid(validateNumber(r.UserMax, 0, 1), "userMax"),
		invalid(validateNumber(r.UserAverage, 0, 1), "userAverage"),
		invalid(r.Window.validate(), "window"),
		invalid(r.Grace.validate(), "grace"),
	)
}
