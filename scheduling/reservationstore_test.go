package scheduling_test

import (
	"cmp"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// A reservationStore is what etcd would hold of reservations.
type reservationStore struct {
	requests  map[model.ReservationID]storedRequest
	verdicts  map[model.ReservationID]model.ReservationStatus
	reserving bool // random jobs name reservations
}

type storedRequest struct {
	model.Request
	created, written model.Incarnation
}

func newReservationStore() reservationStore {
	return reservationStore{requests: map[model.ReservationID]storedRequest{}, verdicts: map[model.ReservationID]model.ReservationStatus{}}
}

const planQueue = "root.plan"

func reservable(amount model.Amount) model.Queue {
	return model.Queue{Name: planQueue, Reservable: &model.Reservable{Capacity: memory(amount)}}
}

func stage(count int, each model.Amount, d time.Duration) model.Stage {
	return model.Stage{Resources: memory(each), Count: count, Gang: count, Duration: model.Duration(d)}
}

// window is of a reservation that arrives and is due some time from the next whole second.
func (c *cluster) window(name string, arrival, deadline time.Duration, stages ...model.Stage) model.Reservation {
	now := c.now.Truncate(time.Second).Add(time.Second).UTC()
	return model.Reservation{Name: name, User: "ana", Queue: planQueue, Arrival: now.Add(arrival), Deadline: now.Add(deadline), Stages: stages}
}

func drawing(reservation string, job model.Job) model.Job {
	job.Reservation = reservation
	return job
}

func (c *cluster) request(spec model.Reservation) {
	require.NoError(c.t, spec.Validate())
	c.revision++
	stored := storedRequest{model.Request{Reservation: spec}, cmp.Or(c.requests[spec.ID()].created, c.revision), c.revision}
	c.requests[spec.ID()] = stored
	c.planner.PutReservation(&stored.Request, stored.created, stored.written)
}

// reserve returns the bookings of a request that has to be accepted.
func (c *cluster) reserve(spec model.Reservation) []model.Booking {
	c.request(spec)
	c.cycle(always)
	v := c.verdict(spec)
	require.True(c.t, v.Accepted, v.Reason)
	return v.Bookings
}

func (c *cluster) verdict(spec model.Reservation) model.Verdict {
	status := c.verdicts[spec.ID()]
	return status.Verdict(&spec)
}

func (c *cluster) unreserve(id model.ReservationID) {
	delete(c.requests, id)
	c.planner.RemoveReservation(id)
}

func (c *cluster) storeReservations(lands func() bool) (whole bool) {
	result := c.result.Reservations
	for _, id := range result.Expired {
		c.unreserve(id)
	}
	return write(c, c.verdicts, result.Statuses, false, lands) && write(c, c.verdicts, result.Statuses, true, lands)
}

func (c *cluster) takeOverReservations(takeover *scheduling.Takeover) {
	for _, id := range sortedKeys(c.requests) {
		stored := c.requests[id]
		c.planner.PutReservation(&stored.Request, stored.created, stored.written)
	}
	for _, id := range sortedKeys(c.verdicts) {
		if !takeover.Reservation(id, new(c.verdicts[id])) {
			delete(c.verdicts, id)
		}
	}
}

// passUntil is pass, up to a time.
func (c *cluster) passUntil(t time.Time) { c.pass(t.Sub(c.now)) }
