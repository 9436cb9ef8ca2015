package leader_test

import (
	"context"
	"fmt"

	"github.com/coordinator/coordinator/coordination/internal/example"
	"github.com/coordinator/coordinator/coordination/leader"
)

// A program can coordinate by itself, on any etcd that it has a client of.
func Example() {
	cluster, stop := example.StartEtcd()
	defer stop()

	ctx, resign := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- leader.Run(ctx, leader.Config{Client: cluster.Etcd(), Name: "c0"}) }()

	example.Check(cluster.Wait(ctx))
	fmt.Println(example.Must(cluster.Status(ctx)).Leader, "leads")
	resign()
	example.Check(<-ended)
	// Output: c0 leads
}
