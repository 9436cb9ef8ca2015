package admin_test

import (
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/internal/example"
	"github.com/coordinator/coordinator/model"
)

func ExampleClient_Events() {
	ctx, cluster, stop := example.Connect()
	defer stop()

	example.Must(cluster.ApplySets(ctx, model.PartitionSet{Name: "orders", Partitions: model.Partitions{Count: 4}}))
	if err := cluster.Wait(ctx); err != nil {
		panic(err)
	}
	for _, event := range example.Must(cluster.Events(ctx, admin.EventFilter{Object: model.KindSet.Named("orders"), Last: 1})) {
		fmt.Println(event.Action, event.Count, event.Cause)
	}
	// Output: replicasPlaced 4 spec
}

func ExampleClient_FollowEvents() {
	ctx, cluster, stop := example.Connect()
	defer stop()

	job := model.Job{User: "ana", Name: "etl", Groups: []model.Group{{Name: "parse"}}}
	example.Must(cluster.Submit(ctx, job))
	done := errors.New("it has succeeded")
	fmt.Println(cluster.FollowEvents(ctx, admin.EventFilter{Object: job.ID().Ref()}, hclog.Default(), func(events []model.Event) error {
		for _, event := range events {
			if fmt.Println(event.Subject(), event.Action); event.Action == model.ActionSucceeded {
				return done
			}
		}
		return nil
	}))
	// Output:
	// ana/etl started
	// ana/etl succeeded
	// it has succeeded
}
