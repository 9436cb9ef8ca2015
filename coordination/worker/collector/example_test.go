package collector_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/embedded"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/coordination/worker/collector"
)

func Example() {
	etcd, run, stop := clusterWithOrders()
	defer stop()
	config := worker.Config{Client: etcd, Name: "w1", HandoverTimeout: time.Millisecond}

	monitor := new(worker.Monitor)
	config.Monitor = monitor
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector.New(monitor))

	run(config, func(ctx context.Context, a *worker.Assignment) error {
		a.Ready()
		<-ctx.Done()
		return nil
	})
	for monitor.Ready() != nil { // as a readiness probe would ask
		time.Sleep(10 * time.Millisecond)
	}

	// A host that has another metrics library reads the figures itself.
	fmt.Println(monitor.Figures().Replicas)
	for _, family := range orPanic(registry.Gather()) {
		if family.GetName() == "coordinator_worker_ready" {
			fmt.Println(family.GetName(), family.GetMetric()[0].GetGauge().GetValue())
		}
	}
	// Output:
	// map[{primary ready}:4]
	// coordinator_worker_ready 1
}

// clusterWithOrders starts an etcd that holds a set of 4 partitions, and a coordinator. run adds a worker.
func clusterWithOrders() (etcd *clientv3.Client, run func(worker.Config, worker.Handler), stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	dir, loopback := orPanic(os.MkdirTemp("", "example")), []string{"http://127.0.0.1:0"}
	member := orPanic(embedded.Start(ctx, embedded.Config{Name: "example", DataDir: dir, ListenClientURLs: loopback, ListenPeerURLs: loopback, ForTests: true}))
	etcd = orPanic(member.Connect())
	orPanic(etcd.Put(ctx, records.Under("").Named(records.SetSpec, "orders"), `{"format": 1, "name": "orders", "partitions": 4}`))
	var running sync.WaitGroup
	running.Go(func() { _ = leader.Run(ctx, leader.Config{Client: etcd, Name: "c"}) })
	run = func(config worker.Config, handler worker.Handler) {
		config.StopTimeout = 100 * time.Millisecond
		running.Go(func() { _ = worker.Run(ctx, config, handler) })
	}
	return etcd, run, func() {
		cancel()
		running.Wait()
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
