package reservation_test

import (
	"fmt"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

func Example() {
	evening := time.Date(2030, 1, 1, 22, 0, 0, 0, time.UTC)
	machine := model.Resources{"cpu": 8 * model.Unit}

	book := reservation.New()
	book.PutQueue(model.Queue{Name: model.DefaultQueue, Reservable: &model.Reservable{Capacity: machine}}, 1)
	book.PutWorker(&model.Worker{Name: "w-0"}, machine)
	for i, user := range []string{"ana", "bo"} {
		book.Put(&model.Request{Position: i, Reservation: model.Reservation{
			Name: "nightly", User: user, Deadline: evening.Add(3 * time.Hour),
			Stages: []model.Stage{{Resources: model.Resources{"cpu": model.Unit}, Count: 16, Gang: 8, Duration: model.Duration(time.Hour)}},
		}}, 2, 2)
	}
	book.Advance(evening)

	for _, verdict := range book.Verdicts() {
		fmt.Println(verdict.User, verdict.State)
		for _, booking := range verdict.Bookings {
			fmt.Println(" ", booking.Count, "tasks from", booking.Start.Format("15:04"))
		}
		if !verdict.Accepted {
			fmt.Println("  short of", verdict.TightestResource, "until", verdict.EarliestDeadline.Format("15:04"))
		}
	}
	// Output:
	// ana accepted
	//   8 tasks from 23:00
	//   8 tasks from 00:00
	// bo refused
	//   short of cpu until 02:00
}
