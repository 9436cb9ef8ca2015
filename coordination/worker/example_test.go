package worker_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/internal/example"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

func Example() {
	cluster, stop := example.StartCoordinator()
	defer stop()
	ctx, exit := context.WithCancel(context.Background())
	example.Must(cluster.ApplySets(ctx, model.PartitionSet{Name: "orders", Partitions: model.Partitions{Count: 1}}))

	config := worker.Config{Client: cluster.Etcd(), Name: "w1", HandoverTimeout: time.Millisecond} // there is nobody to hand over to
	example.Check(worker.Run(ctx, config, func(ctx context.Context, a *worker.Assignment) error {
		fmt.Println(a.Role(), "of", a.Set, a.Partition)
		a.Ready()
		exit() // as a signal would
		<-ctx.Done()
		fmt.Println(context.Cause(ctx))
		return nil
	}))
	// Output:
	// primary of orders 0
	// shutting down
}

func ExampleRun() {
	etcd, err := clientv3.NewFromURL("http://127.0.0.1:2379")
	if err != nil {
		log.Fatal(err)
	}
	defer etcd.Close()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	err = worker.Run(ctx, worker.Config{Client: etcd, Name: "w1"}, func(ctx context.Context, a *worker.Assignment) error {
		// load a.Partition of a.Set, or begin task a.Index, then:
		a.Ready()
		<-ctx.Done()
		return nil // returning releases the assignment
	})
	log.Println("the worker has ended:", err)
}

func ExampleRun_leaving() {
	ctx, scaledIn := context.Background(), make(chan struct{})

	ctx, exit := context.WithCancelCause(ctx)
	go func() {
		<-scaledIn
		exit(worker.ErrLeaving)
	}()
	log.Println(worker.Run(ctx, exampleConfig, exampleHandler))
}

func ExampleConfig_onDisk() {
	config := exampleConfig
	config.OnDisk = func() map[string][]string { return map[string][]string{"orders": {"3", "7"}} }
	log.Println(worker.Run(context.Background(), config, exampleHandler))
}

func ExampleAssignment_RoleChanges() {
	become := func(role model.Role, token model.Token) { fmt.Println("now", role, "under", token) }

	exampleHandler = func(ctx context.Context, a *worker.Assignment) error {
		changes := a.RoleChanges()
		become(a.Role(), a.Token())
		a.Ready()
		for {
			select {
			case change := <-changes:
				become(change.Role, change.Token)
				change.Ack()
			case <-ctx.Done():
				return nil
			}
		}
	}
}

func ExampleAssignment_task() {
	parse := func(_ context.Context, input string, part, parts int) error {
		_, err := fmt.Println("part", part, "of", parts, "of", input)
		return err
	}

	handle := func(ctx context.Context, a *worker.Assignment) error {
		a.Ready()
		return parse(ctx, a.Params["input"], a.Index, a.GroupSize)
	}
	log.Println(worker.Run(context.Background(), exampleConfig, handle))
}

func ExampleAssignment_StopDeadline() {
	var checkpoint func(ctx context.Context, token model.Token) error // your own

	exampleHandler = func(ctx context.Context, a *worker.Assignment) error {
		<-ctx.Done()
		if errors.Is(context.Cause(ctx), worker.ErrPreempted) {
			saving, cancel := context.WithDeadline(context.WithoutCancel(ctx), a.StopDeadline())
			defer cancel()
			return checkpoint(saving, a.Token())
		}
		return nil
	}
}

func ExampleAssignment_Peers() {
	exampleHandler = func(ctx context.Context, a *worker.Assignment) error {
		peers, err := a.Peers(ctx)
		if err != nil {
			return err
		}
		servers := peers.Of("server") // by index
		fmt.Println("the servers are at", servers)
		return nil
	}
}

// These stand for what a program would give to Run.
var (
	exampleConfig  worker.Config
	exampleHandler worker.Handler
)
