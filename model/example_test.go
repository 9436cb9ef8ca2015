package model_test

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

func Example() {
	memory, err := model.ParseAmount("1536Mi")
	if err != nil {
		panic(err)
	}
	job := model.Job{User: "ana", Name: "etl", Groups: []model.Group{
		{Name: "parse", Count: new(30), Resources: model.Resources{"memory": memory}},
		{Name: "publish", After: []string{"prase"}},
	}}
	fmt.Println(job.Tasks(), "tasks; those that parse take", model.TotalOf(memory, 30))
	fmt.Println(job.Validate())
	// Output:
	// 31 tasks; those that parse take 45Gi
	// groups.1.after.0: the job has no group "prase"
}
