package check_test

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/check"
)

func ExampleTasks() {
	books := check.NewTasks()
	books.PutWorker(&model.Worker{Name: "w1", Capacity: model.Resources{"cpu": 3 * model.Unit}})
	size := model.Resources{"cpu": 2 * model.Unit}
	job := &model.Job{User: "ann", Name: "etl", Groups: []model.Group{{Name: "map", Count: new(2), Resources: size}}}
	books.PutJob(job)

	for waiting := 2; waiting > 0; waiting-- {
		due := func(string) check.Due { return check.Due{Waiting: waiting} }
		fmt.Println(books.Admit(job.ID(), []check.Task{{Group: "map", Worker: "w1", Resources: size}}, due, nil))
	}
	// Output:
	// <nil>
	// job ann/etl: task 0 of the placement, of group map on worker "w1": the worker has no room: it needs 2 of "cpu"; the capacity is 3, of which tasks hold 2 and replicas 0
}
