package balance_test

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/scheduling/balance"
)

func Example() {
	b := balance.New()
	b.AddWorker(0, "first")
	b.AddSet("orders", slices.Repeat([]balance.Partition{{Replicas: 1, Primary: balance.Nobody}}, 4))
	b.Solve()

	b.AddWorker(1, "second")
	for set, partition := range b.Solve() {
		fmt.Println(set.Name(), partition, "moves to worker", set.Primary(partition))
	}
	// Output:
	// orders 2 moves to worker 1
	// orders 3 moves to worker 1
}
