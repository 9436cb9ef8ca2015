// Goworker is a worker written in Go. It follows changes of role, and checks its hold before each write.
// Its tasks only say which they are.
//
//	go run ./examples/goworker NAME
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/worker"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	if len(os.Args) != 2 {
		return errors.New("usage: goworker NAME")
	}
	etcd, err := clientv3.NewFromURLs(strings.Split(cmp.Or(os.Getenv("COORD_ENDPOINTS"), "127.0.0.1:2379"), ","))
	if err != nil {
		return err
	}
	defer etcd.Close()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return worker.Run(ctx, worker.Config{Client: etcd, Name: os.Args[1]}, serve)
}

func serve(ctx context.Context, a *worker.Assignment) error {
	if a.IsTask() {
		_, err := fmt.Printf("%s/%s: task %d of %d, attempt %d\n", a.Job, a.Group, a.Index, a.GroupSize, a.Attempt)
		return err
	}
	changes := a.RoleChanges()
	a.Ready()
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
			if a.Role() == worker.Primary && a.Held() {
				fmt.Printf("%s/%s: writing under token %d\n", a.Set, a.Partition, a.Token())
			}
		case change := <-changes:
			fmt.Printf("%s/%s: now %s\n", a.Set, a.Partition, change.Role)
			change.Ack()
		case <-ctx.Done():
			fmt.Printf("%s/%s: stopped: %v\n", a.Set, a.Partition, context.Cause(ctx))
			return nil
		}
	}
}
