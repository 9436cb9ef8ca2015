package collector_test

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/coordinator/coordinator/coordination/internal/example"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/coordination/worker/collector"
	"github.com/coordinator/coordinator/model"
)

func Example() {
	cluster, stop := example.StartCoordinator()
	defer stop()
	example.Must(cluster.ApplySets(context.Background(), model.PartitionSet{Name: "orders", Partitions: model.Partitions{Count: 4}}))
	config := worker.Config{Client: cluster.Etcd(), Name: "w1", HandoverTimeout: time.Millisecond}

	monitor := new(worker.Monitor)
	config.Monitor = monitor
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector.New(monitor))

	defer example.Go(func(ctx context.Context) error { return worker.Run(ctx, config, example.Serve) })()
	for monitor.Ready() != nil { // as a readiness probe would ask
		time.Sleep(10 * time.Millisecond)
	}

	// A host that has another metrics library reads the figures itself.
	fmt.Println(monitor.Figures().Replicas)
	for _, family := range example.Must(registry.Gather()) {
		if family.GetName() == "coordinator_worker_ready" {
			fmt.Println(family.GetName(), family.GetMetric()[0].GetGauge().GetValue())
		}
	}
	// Output:
	// map[{primary ready}:4]
	// coordinator_worker_ready 1
}
