package balance_test

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

func Example() {
	b := balance.New()
	b.PutWorker(0, &model.Worker{Name: "first"})
	b.AddSet("orders", balance.Rules{}, 6, 1)
	b.Solve()

	b.PutWorker(1, &model.Worker{Name: "half the size", Weight: 0.5})
	for set, partition := range b.Solve() {
		fmt.Println(set.Name(), partition, "moves to worker", set.Primary(partition))
	}
	// Output:
	// orders 4 moves to worker 1
	// orders 5 moves to worker 1
}
