// Outside is a user's program. It runs a worker, and finds that through a router.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/router"
	"github.com/coordinator/coordinator/coordination/worker"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	etcd, err := clientv3.NewFromURL(os.Getenv("COORD_ENDPOINTS"))
	check(err)
	go func() {
		check(worker.Run(ctx, worker.Config{Client: etcd, Name: "outside", Address: "outside.example:80"}, func(ctx context.Context, a *worker.Assignment) error {
			a.Ready()
			<-ctx.Done()
			return nil
		}))
	}()

	routes, err := router.Open(ctx, router.Config{Client: etcd, Set: "customers"})
	check(err)
	partition, _ := routes.Partition("customer-17")
	primary, err := routes.WaitPrimary(ctx, partition, 0)
	check(err)
	fmt.Println("customer-17 is served by", primary.Worker, "at", primary.Address)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
