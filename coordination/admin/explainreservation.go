package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

// A ReservationExplanation says where and when a reservation is booked, and what is to use it.
type ReservationExplanation struct {
	Reservation
	model.Extent
	Occurrences []model.Occurrence `json:"occurrences"`
	Seatings    []model.Seating    `json:"seatings"`
	// Jobs are its user's that name it.
	Jobs []Job `json:"jobs"`
	// Censuses has one for each stage of the request as it was last applied, if the caller may read the workers.
	Censuses []model.Census  `json:"censuses"`
	Findings []model.Finding `json:"findings"`
	// Events are the last few in the history that name it, oldest first.
	Events []model.Event `json:"events"`
}

// ExplainReservation is Explain for a reservation. It needs only its user's own keys.
func (c *Client) ExplainReservation(ctx context.Context, id model.ReservationID) (e ReservationExplanation, _ error) {
	found, err := c.read(ctx, append(c.Reservation(id).reads, folder(c.keys.Pages(records.JobSpec, id.User)), folder(c.keys.Pages(records.JobStatus, id.User)))...)
	if err != nil {
		return e, err
	}
	all, err := c.reservations(found)
	if err != nil || len(all) == 0 {
		return e, cmp.Or(err, notFound("reservation", id.String()))
	}
	e = ReservationExplanation{Reservation: all[0], Findings: obstacles(!c.hasNoLeader(ctx), all[0].Error), Events: c.lately(ctx, id.Ref())}
	e.Occurrences, e.Seatings = append([]model.Occurrence{}, e.Status.Occurrences...), append([]model.Seating{}, e.Status.Seatings...)
	e.Jobs, err = c.jobs(c.without(found, func(key records.Key, r mirror.Record) bool {
		return key.Kind == records.JobSpec && !mentions(r, id.Name)
	}))
	e.Jobs = slices.DeleteFunc(e.Jobs, func(j Job) bool { return j.Reservation != id.Name })
	if e.Censuses, e.Brief = []model.Census{}, c.brief; err == nil && !e.Brief {
		e.Censuses, err = c.censusesOf(ctx, cmp.Or(e.Spec, e.InForce(), &model.Reservation{}).Stages)
	}
	return e, err
}

func (c *Client) censusesOf(ctx context.Context, stages []model.Stage) ([]model.Census, error) {
	censuses := []model.Census{}
	found, err := c.read(ctx, c.allOf(records.Registration, records.Restriction)...)
	if retry.Denied(err) {
		return censuses, nil
	}
	fleet := c.fleetIn(found)
	for i := range stages {
		censuses = append(censuses, reservation.Census(&stages[i], fleet))
		censuses[i].Of = fmt.Sprint("stage ", i)
	}
	return censuses, err
}
