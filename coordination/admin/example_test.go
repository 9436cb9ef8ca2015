package admin_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/internal/example"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

func Example() {
	ctx := context.Background()
	endpoints, stop := example.StartCluster()
	defer stop()

	cluster, err := admin.Connect(ctx, admin.Config{Etcd: connect.Config{Endpoints: endpoints}})
	if err != nil {
		panic(err)
	}
	defer cluster.Close()

	m, err := admin.ReadManifestToApply(ctx, cluster.Caller(), "testdata/orders.yaml")
	if err != nil {
		panic(err) // it names the file, the line and the field
	}
	stored, err := cluster.ApplyManifest(ctx, m, admin.ApplyOptions{})
	for _, s := range stored {
		fmt.Println(s.Kind, s.Name, s.Outcome)
	}
	if err := errors.Join(err, cluster.Wait(ctx)); err != nil {
		panic(err)
	}
	fmt.Println(example.Must(cluster.Status(ctx)).Replicas.Ready, "replicas are ready")
	// Output:
	// PartitionSet orders created
	// 4 replicas are ready
}

func ExampleClient_ApplyManifest() {
	ctx, cluster, stop := example.Connect()
	defer stop()

	m := example.Must(manifest.ParseAs("ana", manifest.File{Name: "etl.yaml", Data: []byte("kind: Job\nname: etl\nqueue: root.data\ngroups: [{name: parse}]")}))
	_, err := cluster.ApplyManifest(ctx, m, admin.ApplyOptions{})
	if fault, is := errors.AsType[*manifest.Error](err); is {
		fmt.Println("see", fault.Field, "at", fault.Position)
	}
	// Output: see queue at etl.yaml:3
}

func ExampleClient_Notes() {
	ctx, cluster, stop := example.Connect()
	defer stop()

	m := example.Must(manifest.Parse(manifest.File{Name: "ml.yaml", Data: []byte("{kind: Queue, name: root.ml, max: {gpus: 8}}")}))
	fmt.Println(cluster.Notes(ctx, m))
	// Output: [ml.yaml:1: queue root.ml has a min or max of "gpus", which no worker in pool default has]
}

func ExampleClient_WaitForJob() {
	ctx, cluster, stop := example.Connect()
	defer stop()

	example.Must(cluster.Submit(ctx, model.Job{User: "ana", Name: "etl", Groups: []model.Group{{Name: "parse", Count: new(3)}}}))
	id := example.Must(cluster.ResolveJob(ctx, "etl"))
	status := example.Must(cluster.WaitForJob(ctx, id))
	fmt.Println(id, status.State, "with", status.Succeeded, "tasks")
	// Output: ana/etl succeeded with 3 tasks
}

func ExampleClient_WaitForReservation() {
	ctx, cluster, stop := example.Connect()
	defer stop()

	cpu := model.Resources{"cpu": 2 * model.Unit}
	nightly := model.Reservation{
		User: "ana", Name: "nightly", Queue: "root.data", Deadline: time.Date(2100, 1, 1, 6, 0, 0, 0, time.UTC),
		Stages: []model.Stage{{Resources: cpu, Duration: model.Duration(time.Hour)}},
	}
	example.Must(cluster.Apply(ctx, admin.Specs{
		Queues: []model.Queue{{Name: "root.data", Reservable: &model.Reservable{Capacity: cpu}}}, Reservations: []model.Reservation{nightly},
	}))
	verdict := example.Must(cluster.WaitForReservation(ctx, nightly.ID()))
	fmt.Println(verdict.State, "from", verdict.Bookings[0].Start)
	// Output: accepted from 2100-01-01 05:00:00 +0000 UTC
}

func ExampleClient_EachWorker() {
	ctx, cluster, stop := example.Connect()
	defer stop()

	zone := example.Must(admin.ParseSelector("zone=a"))
	for _, draining := range example.Must(cluster.EachWorker(ctx, zone, cluster.Drain)) {
		if err := cluster.WaitForDrain(ctx, draining.Worker, nil); err == nil {
			fmt.Println(draining.Worker, "is empty")
		}
	}
	// Output: w1 is empty
}

func ExampleSelector_Assignments() {
	ctx, cluster, stop := example.Connect()
	defer stop()

	example.Must(cluster.ApplySets(ctx, model.PartitionSet{Name: "orders", Partitions: model.Partitions{Count: 1}, Replicas: 2}))
	example.Check(cluster.Wait(ctx))
	elsewhere := example.Must(admin.ParseSelector("zone notin (a)"))
	for _, a := range example.Must(elsewhere.Assignments(cluster.Assignments("orders")).Get(ctx)) {
		fmt.Println(a.Set, a.Partition, a.Worker)
	}
	// Output: orders 0 w2
}

func ExampleList_Watch() {
	ctx, cluster, stop := example.Connect()
	defer stop()

	example.Must(cluster.ApplySets(ctx, model.PartitionSet{Name: "orders", Partitions: model.Partitions{Count: 4}}))
	enough := errors.New("all are ready")
	err := cluster.PartitionSets("orders").Watch(ctx, hclog.NewNullLogger(), func(sets []admin.PartitionSet) error {
		if status := sets[0].Status; status != nil && status.Ready == 4 {
			return enough
		}
		return nil
	})
	fmt.Println(err)
	// Output: all are ready
}

func ExampleExport() {
	ctx, cluster, stop := example.Connect()
	defer stop()

	zone := example.Must(admin.ParseSelector("zone=b"))
	workers := example.Must(cluster.Workers("").Where(zone.Matches).Get(ctx))
	example.Check(admin.Export(ctx, os.Stdout, cluster, workers))
	// Output:
	// kind: Worker
	// name: w2
	// labels: {zone: b}
	// capacity: {cpu: "4"}
}
