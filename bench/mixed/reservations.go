package mixed

import (
	"fmt"
	"time"

	"github.com/coordinator/coordinator/model"
)

const day = 24 * time.Hour

// NewReservation has one to three stages of up to 64 tasks, each for 10 minutes to 8 hours, in a window of up to four times that.
func (c *Cluster) NewReservation() model.Reservation {
	r := model.Reservation{
		Name: fmt.Sprint("booking-", c.drawn.reservations), User: pick(c, c.Users...).Name, Queue: pick(c, c.bookable...),
		Arrival: c.now.Add(day + time.Duration(c.random.IntN(7*24*60))*time.Minute), Order: pick(c, model.AllStages, model.Sequence),
	}
	c.drawn.reservations++
	var total time.Duration
	for range 1 + c.weighted(7, 2, 1) {
		length := time.Duration(c.upTo(48)) * 10 * time.Minute
		stage := model.Stage{Resources: c.taskSize(), Count: c.upTo(min(64, c.size)), Duration: model.Duration(length)}
		if c.chance(0.5) {
			stage.Gang = stage.Count
		}
		if c.chance(0.2) {
			stage.Selector = c.selector()
		}
		r.Stages, total = append(r.Stages, stage), total+length
	}
	r.Deadline = r.Arrival.Add(total * time.Duration(c.upTo(4)))
	return r
}
