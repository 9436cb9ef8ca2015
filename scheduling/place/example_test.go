package place_test

import (
	"fmt"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

func Example() {
	cluster := place.New()
	names := []string{"w-0", "w-1"}
	for i, name := range names {
		cluster.PutWorker(place.Worker(i), &model.Worker{Name: name, Capacity: model.Resources{"cpu": 4 * model.Unit}})
	}
	job := cluster.PutJob(&model.Job{User: "ana", Name: "etl", Groups: []model.Group{
		{Name: "parse", Count: new(3), Resources: model.Resources{"cpu": 3 * model.Unit}},
	}})
	parse := job.Group("parse")
	parse.Want(place.Demand{Count: 3})

	var now time.Time
	seats := cluster.Place(now).Placed[0].Seats
	fmt.Println("placed on", names[seats[0].Worker], "and", names[seats[1].Worker])
	fmt.Println(job.Why())

	parse.Release(seats[1])
	seats = cluster.Place(now).Placed[0].Seats
	fmt.Println("placed on", names[seats[0].Worker])
	// Output:
	// placed on w-0 and w-1
	// 0 of 2 workers fit: 2 short of cpu (needs 3, most free 1)
	// placed on w-1
}
