package router_test

import (
	"context"
	"fmt"

	"github.com/coordinator/coordinator/coordination/internal/example"
	"github.com/coordinator/coordinator/coordination/router"
	"github.com/coordinator/coordinator/model"
)

func Example() {
	cluster, stop := example.StartEtcd()
	defer stop()
	ctx, etcd := context.Background(), cluster.Etcd()
	// In place of a leader: a set of 64 partitions, one of which has a route.
	example.Must(etcd.Txn(ctx).Then(putSet(model.Partitions{Count: 64}), putPage(0, led("34", "a", 12, endpoint("b")))).Commit())

	routes, err := router.Open(ctx, router.Config{Client: etcd, Set: "orders"})
	if err != nil {
		panic(err)
	}
	defer routes.Close()

	if partition, ok := routes.Partition("customer-17"); ok {
		primary, err := routes.WaitPrimary(ctx, partition, 0)
		if err != nil {
			panic(err)
		}
		fmt.Println("partition", partition, "is led by", primary.Address, "under token", primary.Token)
		fmt.Println("and can be read from", routes.Replicas(partition))
	}
	// Output:
	// partition 34 is led by a.example:7000 under token 12
	// and can be read from [{a a.example:7000} {b b.example:7000}]
}
