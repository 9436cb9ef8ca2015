package search_test

import (
	"context"
	"fmt"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/internal/search"
)

func Example() {
	cpus := func(n model.Amount) []model.Amount { return []model.Amount{n * model.Unit} }
	p := &search.Problem{
		Resources: []string{"cpu"},
		Workers:   []search.Worker{{Room: cpus(7), Slots: search.Unlimited}, {Room: cpus(6), Slots: search.Unlimited}},
		Eligible:  [][]int{{0, 1}},
		Groups:    []search.Group{{Name: "db", Count: 1, Size: cpus(4)}, {Name: "web", Count: 3, Size: cpus(3)}},
	}
	result := search.Solve(context.Background(), p, 0)
	fmt.Println(result.Verdict, result.Spots)

	p.Apart = []search.Rule{{Scope: search.WorkerScope, Groups: []int{0, 1}}}
	result = search.Solve(context.Background(), p, 0)
	fmt.Println(result.Verdict)
	fmt.Println(result.Proof)
	// Output:
	// placed [[{0 0}] [{0 0} {1 0} {1 0}]]
	// infeasible
	// 4 tasks of db and web need 3 workers, since no two of these groups, being kept apart, can share one; only 2 can take any of them
}
