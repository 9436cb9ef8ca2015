// Package example starts the cluster that the Examples of other packages run on.
package example

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/embedded"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// Check panics on an error.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must is Check for a call that also has a result.
func Must[T any](result T, err error) T {
	Check(err)
	return result
}

// StartCluster starts etcd, a coordinator, and the workers w1 and w2, in the zones a and b, with 4 cpu each. Their tasks succeed at once.
func StartCluster() (endpoints []string, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	dir, loopback, quiet := Must(os.MkdirTemp("", "example")), []string{"http://127.0.0.1:0"}, hclog.NewNullLogger()
	member := Must(embedded.Start(ctx, embedded.Config{Name: "example", DataDir: dir, ListenClientURLs: loopback, ListenPeerURLs: loopback, ForTests: true}))
	cluster := Must(admin.Connect(ctx, admin.Config{Etcd: connect.Config{Endpoints: member.Endpoints(), DialTimeout: time.Minute}}))
	var running sync.WaitGroup
	running.Go(func() { _ = leader.Run(ctx, leader.Config{Client: cluster.Etcd(), Name: "example", Logger: quiet}) })
	for name, zone := range map[string]string{"w1": "a", "w2": "b"} {
		config := worker.Config{
			Client: cluster.Etcd(), Name: name, Labels: map[string]string{"zone": zone}, Capacity: model.Resources{"cpu": 4 * model.Unit},
			HandoverTimeout: time.Millisecond, Logger: quiet,
		}
		running.Go(func() { _ = worker.Run(ctx, config, serve) })
		Check(cluster.WaitForWorker(ctx, name))
	}
	return member.Endpoints(), func() {
		cancel()
		running.Wait()
		_ = cluster.Close()
		member.Close()
		_ = os.RemoveAll(dir)
	}
}

func serve(ctx context.Context, a *worker.Assignment) error {
	if a.Ready(); !a.IsTask() {
		<-ctx.Done()
	}
	return nil
}

// Connect is StartCluster and admin.Connect.
func Connect() (context.Context, *admin.Client, func()) {
	endpoints, stop := StartCluster()
	ctx := context.Background()
	cluster := Must(admin.Connect(ctx, admin.Config{Etcd: connect.Config{Endpoints: endpoints, DialTimeout: time.Minute}}))
	return ctx, cluster, func() {
		_ = cluster.Close()
		stop()
	}
}
