package admin

import (
	"context"

	"github.com/coordinator/coordinator/model"
)

// ResolveJob returns the job that user/name means, or a bare name: the Caller's own, or else the only one of that name.
// With ErrNotFound it still returns the one that the name would mean.
func (c *Client) ResolveJob(ctx context.Context, name string) (model.JobID, error) {
	typed, err := ParseJob(name)
	if err != nil {
		return typed, failed(err, "job")
	}
	return c.FindJob(ctx, c.Caller(), typed)
}

// ResolveReservation is ResolveJob for a reservation.
func (c *Client) ResolveReservation(ctx context.Context, name string) (model.ReservationID, error) {
	typed, err := ParseJob(name)
	if err != nil {
		return model.ReservationID(typed), failed(err, "reservation")
	}
	return c.FindReservation(ctx, c.Caller(), model.ReservationID(typed))
}

// JobsIn lists the jobs in a queue, or beneath it.
func (c *Client) JobsIn(queue string) List[Job] {
	return c.Jobs().Where(func(j Job) bool { return InQueue(j.RunsIn(), queue) })
}
