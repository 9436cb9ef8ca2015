package connect_test

import (
	"context"
	"fmt"
	"time"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/internal/example"
)

func Example() {
	cluster, stop := example.StartEtcd()
	defer stop()
	ctx, endpoints := context.Background(), cluster.Etcd().Endpoints()

	etcd := example.Must(connect.Dial(connect.Config{Endpoints: endpoints}, nil))
	defer etcd.Close()
	example.Check(connect.Reach(ctx, etcd, time.Minute))
	example.Must(etcd.Put(ctx, "colour", "green"))
	fmt.Printf("%s\n", example.Must(etcd.Get(ctx, "colour")).Kvs[0].Value)
	// Output: green
}
