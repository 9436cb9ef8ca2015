package admin_test

import (
	"context"
	"fmt"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/internal/example"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
)

func ExampleWhatIfOffline() {
	cluster := example.Must(manifest.Parse(manifest.File{Name: "cluster.yaml", Data: []byte(`
- {kind: Worker, name: a, count: 2, labels: {zone: a}}
- {kind: Worker, name: b, count: 2, labels: {zone: b}}
- {kind: PartitionSet, name: orders, partitions: 4, replicas: 3}`)}))
	forecast := example.Must(admin.WhatIfOffline(context.Background(), admin.WhatIf{Manifest: cluster, Without: []scheduling.Loss{{Label: "zone", Value: "a"}}}))
	fmt.Println(forecast.Changes.Without, forecast.PartitionSets[0].Reason)
	// Output: [a-0 a-1] 4 of 12 replicas unplaced: a partition of 3 replicas needs as many workers, and the cluster has 2
}

func ExampleClient_WhatIf() {
	ctx, cluster, stop := example.Connect()
	defer stop()
	example.Must(cluster.ApplySets(ctx, model.PartitionSet{Name: "orders", Partitions: model.Partitions{Count: 4}}))
	example.Check(cluster.Wait(ctx))

	forecast := example.Must(cluster.WhatIf(ctx, admin.WhatIf{Without: []scheduling.Loss{{Worker: "w1"}}, Brief: true}))
	fmt.Println(forecast.Changes.Replicas.Move, "replicas would move, and", forecast.Changes.Wiped, "partitions would have no copy left")
	// Output: 2 replicas would move, and 2 partitions would have no copy left
}

func ExampleClient_ExplainPartition() {
	ctx, cluster, stop := example.Connect()
	defer stop()
	example.Must(cluster.ApplySets(ctx, model.PartitionSet{Name: "orders", Partitions: model.Partitions{Count: 4}, Selector: model.Selector{"zone": {"a"}}}))
	example.Check(cluster.Wait(ctx))

	e := example.Must(cluster.ExplainPartition(ctx, model.PartitionID{Set: "orders", Partition: "3"}))
	fmt.Println(e.Replicas[0].Assignment.Worker, e.Replicas[0].Why)
	for _, turned := range e.Census.TurnedAway {
		fmt.Println(turned.Workers, turned.Reason)
	}
	// Output:
	// w1 [no other worker is eligible]
	// 1 not matching the selector
	// 1 with a replica of the same partition
}

func ExampleClient_ExplainWorker() {
	ctx, cluster, stop := example.Connect()
	defer stop()
	example.Must(cluster.ApplySets(ctx, model.PartitionSet{Name: "orders", Partitions: model.Partitions{Count: 4}, Selector: model.Selector{"zone": {"a"}}}))
	example.Check(cluster.Wait(ctx))

	set := example.Must(cluster.ExplainWorker(ctx, "w2")).Sets[0]
	fmt.Println(set.Replicas, "replicas of", set.Set, "because of its", set.Objection.Rule)
	// Output: 0 replicas of orders because of its selector
}

func ExampleClient_WhyNotFound() {
	ctx, cluster, stop := example.Connect()
	defer stop()
	example.Must(cluster.ApplySets(ctx, model.PartitionSet{Name: "orders", Partitions: model.Partitions{Count: 4}}))

	fmt.Println(cluster.WhyNotFound(ctx, model.KindSet.Named("ordres")))
	// Output: did you mean "orders"?
}

func ExampleClient_Check() {
	ctx, cluster, stop := example.Connect()
	defer stop()
	example.Must(cluster.ApplySets(ctx, model.PartitionSet{Name: "orders", Partitions: model.Partitions{Count: 4}}))
	example.Check(cluster.Wait(ctx))

	report := example.Must(cluster.Check(ctx))
	fmt.Println(report.Violations.Count, "violations among", report.Replicas, "replicas")
	// Output: 0 violations among 4 replicas
}
