package replica_test

import (
	"context"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/internal/example"
	"github.com/coordinator/coordinator/coordination/replica"
)

// With no endpoints, a replica starts the etcd that Config.Embedded describes. This one is given another's.
func Example() {
	cluster, stop := example.StartEtcd()
	defer stop()

	ctx, resign := context.WithCancel(context.Background())
	config := replica.Config{Name: "c0", Etcd: connect.Config{Endpoints: cluster.Etcd().Endpoints()}, Logger: hclog.NewNullLogger()}
	ended := make(chan error)
	go func() { ended <- replica.Run(ctx, config) }()

	example.Check(cluster.Wait(ctx))
	fmt.Println(example.Must(cluster.Coordinators(ctx)))
	resign()
	example.Check(<-ended)
	// Output: [c0]
}
