package admin_test

import (
	"context"
	"fmt"
	"log"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
)

func ExampleWhatIfOffline() {
	cluster, err := manifest.Parse(manifest.File{Name: "cluster.yaml", Data: []byte(`
- {kind: Worker, name: a, count: 2, labels: {zone: a}}
- {kind: Worker, name: b, count: 2, labels: {zone: b}}
- {kind: PartitionSet, name: orders, partitions: 4, replicas: 3}`)})
	if err != nil {
		log.Fatal(err)
	}
	forecast, err := admin.WhatIfOffline(context.Background(), admin.WhatIf{Manifest: cluster, Without: []scheduling.Loss{{Label: "zone", Value: "a"}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(forecast.Changes.Without, forecast.PartitionSets[0].Reason)
	// Output: [a-0 a-1] 4 of 12 replicas unplaced: a partition of 3 replicas needs as many workers, and the cluster has 2
}
