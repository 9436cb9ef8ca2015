package router_test

import (
	"context"
	"fmt"
	"os"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/embedded"
	"github.com/coordinator/coordinator/coordination/router"
	"github.com/coordinator/coordinator/model"
)

func Example() {
	ctx := context.Background()
	etcd, stop := clusterWithOrders(ctx)
	defer stop()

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

// clusterWithOrders starts an etcd that holds a set of 64 partitions, one of which has a route.
func clusterWithOrders(ctx context.Context) (etcd *clientv3.Client, stop func()) {
	dir, loopback := orPanic(os.MkdirTemp("", "example")), []string{"http://127.0.0.1:0"}
	member := orPanic(embedded.Start(ctx, embedded.Config{Name: "example", DataDir: dir, ListenClientURLs: loopback, ListenPeerURLs: loopback}))
	etcd = orPanic(connect.Dial(connect.Config{Endpoints: member.Endpoints()}, hclog.NewNullLogger()))
	orPanic(etcd.Txn(ctx).Then(putSet(model.Partitions{Count: 64}), putPage(0, led("34", "a", 12, endpoint("b")))).Commit())
	return etcd, func() {
		_ = etcd.Close()
		member.Close()
		_ = os.RemoveAll(dir)
	}
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
