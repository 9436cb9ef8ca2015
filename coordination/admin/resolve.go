package admin

import (
	"context"
	"errors"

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

// ResolveAssignments lists those of the set with a name, or else of the job. If neither exists, the list is of both:
// one may be yet to come, or have been deleted while some of it is still stopping.
func (c *Client) ResolveAssignments(ctx context.Context, name string) (list List[model.Assignment], exists bool, _ error) {
	if sets, err := c.PartitionSets(name).Get(ctx); err != nil || len(sets) > 0 {
		return c.Assignments(name), err == nil, err
	}
	id, err := c.ResolveJob(ctx, name)
	if errors.Is(err, ErrNotFound) {
		return c.AssignmentsOf(name, id), false, nil
	}
	return c.AssignmentsOf("", id), err == nil, err
}

// JobsIn lists the jobs in a queue, or beneath it.
func (c *Client) JobsIn(queue string) List[Job] {
	return c.Jobs().Where(func(j Job) bool { return InQueue(j.RunsIn(), queue) })
}
