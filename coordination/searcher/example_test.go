package searcher_test

import (
	"context"
	"fmt"
	"time"

	"github.com/coordinator/coordinator/coordination/searcher"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// This gang fills two workers exactly, and only as 5+3+2 and 4+3+3, which takes a search to find.
func ExampleWithin() {
	cpu := func(n model.Amount) model.Resources { return model.Resources{"cpu": n * model.Unit} }
	gang := model.Job{User: "ana", Name: "etl", Gang: true}
	for i, size := range []model.Amount{5, 4, 3, 3, 3, 2} {
		gang.Groups = append(gang.Groups, model.Group{Name: fmt.Sprint("g", i), Resources: cpu(size)})
	}
	cluster := scheduling.Proposal{Workers: []model.Worker{{Name: "a", Capacity: cpu(10)}, {Name: "b", Capacity: cpu(10)}}, Jobs: []model.Job{gang}}

	plan, err := scheduling.PlanOffline(cluster, nil, time.Now(), searcher.Within(context.Background(), time.Minute))
	if err != nil {
		panic(err)
	}
	fmt.Println(plan.Jobs[0].Placed, "placed")
	// Output: 6 placed
}
