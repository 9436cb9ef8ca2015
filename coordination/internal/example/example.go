// Package example starts the cluster that the Examples of other packages run on.
package example

import (
	"context"
	"os"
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

// StartEtcd starts an etcd with nothing in it, and connects to that.
func StartEtcd() (cluster *admin.Client, stop func()) {
	ctx, dir, loopback := context.Background(), Must(os.MkdirTemp("", "example")), []string{"http://127.0.0.1:0"}
	member := Must(embedded.Start(ctx, embedded.Config{Name: "example", DataDir: dir, ListenClientURLs: loopback, ListenPeerURLs: loopback, ForTests: true}))
	cluster = Must(admin.Connect(ctx, admin.Config{Etcd: connect.Config{Endpoints: member.Endpoints(), DialTimeout: time.Minute}}))
	return cluster, func() {
		_ = cluster.Close()
		member.Close()
		_ = os.RemoveAll(dir)
	}
}

// Go runs something in the background until stop is called, which waits for it.
func Go(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = run(ctx) // an example that turns authentication on shuts it out
	}()
	return func() {
		cancel()
		<-ended
	}
}

// StartCoordinator is StartEtcd with a coordinator.
func StartCoordinator() (cluster *admin.Client, stop func()) {
	cluster, stopEtcd := StartEtcd()
	resign := Go(func(ctx context.Context) error {
		return leader.Run(ctx, leader.Config{Client: cluster.Etcd(), Name: "example"})
	})
	return cluster, func() {
		resign()
		stopEtcd()
	}
}

// Connect is StartCoordinator with the workers w1 and w2, in the zones a and b, with 4 cpu each. Their tasks succeed at once.
func Connect() (context.Context, *admin.Client, func()) {
	ctx := context.Background()
	cluster, stopCoordinator := StartCoordinator()
	var stops []func()
	for name, zone := range map[string]string{"w1": "a", "w2": "b"} {
		config := worker.Config{
			Client: cluster.Etcd(), Name: name, Labels: map[string]string{"zone": zone}, Capacity: model.Resources{"cpu": 4 * model.Unit},
			HandoverTimeout: time.Millisecond, Logger: hclog.NewNullLogger(),
		}
		stops = append(stops, Go(func(ctx context.Context) error { return worker.Run(ctx, config, Serve) }))
		Check(cluster.WaitForWorker(ctx, name))
	}
	return ctx, cluster, func() {
		for _, stop := range append(stops, stopCoordinator) {
			stop()
		}
	}
}

// StartCluster is Connect for an example that makes its own client.
func StartCluster() (endpoints []string, stop func()) {
	_, cluster, stop := Connect()
	return cluster.Etcd().Endpoints(), stop
}

// Serve holds a replica until it is told to stop. A task succeeds at once.
func Serve(ctx context.Context, a *worker.Assignment) error {
	if a.Ready(); !a.IsTask() {
		<-ctx.Done()
	}
	return nil
}
