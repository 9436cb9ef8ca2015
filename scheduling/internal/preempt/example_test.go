package preempt_test

import (
	"fmt"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/internal/preempt"
	"github.com/coordinator/coordinator/scheduling/place"
)

func Example() {
	cpus := func(n model.Amount) model.Resources { return model.Resources{"cpu": n * model.Unit} }
	cluster := place.New()
	cluster.PutWorker(0, &model.Worker{Name: "w", Capacity: cpus(5)})
	put := func(name string, size model.Amount) *place.Job {
		return cluster.PutJob(&model.Job{User: "ana", Name: name, Groups: []model.Group{{Name: "g", Resources: cpus(size)}}})
	}
	var victims []*preempt.Victim
	for i, size := range []model.Amount{1, 1, 3} {
		g := put(fmt.Sprint("running-", i), size).Group("g")
		victims = append(victims, &preempt.Victim{Tasks: []place.Holding{{Group: g, Seat: g.Hold(0, model.AnySlot, cpus(size))}}})
	}
	urgent := put("urgent", 2)
	urgent.Group("g").Want(place.Demand{Count: 1})

	field := preempt.NewField(victims)
	picked, _ := field.Clear(preempt.Request{Job: urgent, Most: 1, Spares: func(*preempt.Victim) bool { return true }})
	field.Close()
	fmt.Println("placed:", len(cluster.Place(time.Time{}).Placed))
	for _, v := range picked {
		fmt.Println("stopping", v.Share().ID())
		v.Tasks[0].Group.Release(v.Tasks[0].Seat)
	}
	fmt.Println("placed:", len(cluster.Place(time.Time{}).Placed))
	// Output:
	// placed: 0
	// stopping ana/running-2
	// placed: 1
}
