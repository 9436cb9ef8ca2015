package fairshare_test

import (
	"fmt"

	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/model"
)

func Example() {
	const pool = model.DefaultPool
	cpu := model.Resources{"cpu": model.Unit}.Size()
	tree := fairshare.New()
	tree.Resize(pool, cpu, 6)
	tree.PutQueue(model.Queue{Name: "root.data", Weight: 2}, 0)

	class := tree.Define(cpu, false)
	for i, spec := range []*model.Job{{User: "ana", Name: "etl", Queue: "root.data"}, {User: "bo", Name: "build"}} {
		job := tree.Add(fairshare.Terms{Spec: spec, Age: fairshare.Age{Order: i}})
		job.Ask(pool, cpu, 10)
		job.Wait(pool, class)
	}
	var turns []string
	for range 6 {
		job := tree.Next()
		job.Ask(pool, cpu, -1)
		job.Use(pool, cpu, +1)
		turns = append(turns, job.ID().Name)
	}
	fmt.Println(turns)
	for _, q := range tree.Queues() {
		fmt.Println(q.Name, q.FairShare["cpu"])
	}
	// Output:
	// [etl build etl etl build etl]
	// root 6
	// root.data 4
	// root.default 2
}
