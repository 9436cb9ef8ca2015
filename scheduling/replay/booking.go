package replay

import (
	"context"
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// reserve asks for the reservations of jobs that are arriving, and waits for the verdicts as apply does. It deletes those that are refused.
func (c *cluster) reserve(ctx context.Context, arriving []Outcome) error {
	for i := range arriving {
		if o := &arriving[i]; o.Ask != nil {
			c.revision++
			c.unjudged[o.reservationID()] = o
			c.planner.PutReservation(o.request(), c.revision, c.revision)
		}
	}
	if len(c.unjudged) == 0 {
		return nil
	} else if err := c.settle(ctx); err != nil {
		return err
	} else if len(c.unjudged) > 0 {
		return fmt.Errorf("the planner left a reservation unjudged %v into the replay", c.now)
	}
	for i := range arriving {
		if o := &arriving[i]; o.Refusal != nil {
			c.planner.RemoveReservation(o.reservationID())
		}
	}
	return nil
}

func (c *cluster) noteVerdicts(statuses map[model.ReservationID]*model.ReservationStatus) {
	for id, status := range statuses {
		if o := c.unjudged[id]; o != nil && status != nil {
			o.Accepted, o.Refusal = status.Refusal == nil, status.Refusal
			delete(c.unjudged, id)
		}
	}
}

func (j *Job) reservationID() model.ReservationID { return model.ReservationID(j.id()) }
