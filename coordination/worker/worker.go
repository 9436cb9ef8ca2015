// Package worker makes a Go program a worker: it runs a function for each replica and task that it is assigned.
//
//	err := worker.Run(ctx, worker.Config{Client: etcd, Name: "w1"}, func(ctx context.Context, a *worker.Assignment) error {
//		// load a.Partition, then:
//		a.Ready()
//		<-ctx.Done()
//		return nil
//	})
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/coordinator/coordinator/internal/bell"
)

// ErrLeaving is a cause to end Run's context with. It says that the worker is not coming back.
// Otherwise it exits as restarting, and sets that have a grace keep its replicas for it.
var ErrLeaving = errors.New("leaving for good")

// A Handler runs one replica until its context ends; returning releases the replica.
// One that returns sooner, or panics, has failed, and is called again after a growing pause.
//
// For a task it is called once, and the task succeeds if it returns nil before its context ends.
type Handler func(ctx context.Context, a *Assignment) error

// Run works until the context ends. It then hands its replicas over, leaves the cluster and returns nil.
// It rides out the loss of etcd or of its lease, and fails only on a bad Config, on being denied
// access to etcd, or when handlers outlast StopTimeout.
func Run(ctx context.Context, config Config, handler Handler) error {
	if err := work(ctx, config, handler); err != nil {
		return fmt.Errorf("worker %q: %w", config.Name, err)
	}
	return nil
}

func work(ctx context.Context, config Config, handler Handler) error {
	if err := config.complete(handler); err != nil {
		return err
	}
	self := &self{worker: config.spec(), onDisk: config.OnDisk, changed: bell.New()}
	if err := self.readDisk(); err != nil {
		return err
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	tasks := newTasks(newRunner(ctx, config, handler), &peerReader{config: config, life: life, latest: map[gang]*peerReading{}})
	err := keepJoining(ctx, config, self, tasks)
	if !tasks.closing { // it ended between two incarnations, and some may be within their grace
		tasks.close()
		err = cmp.Or(err, tasks.awaitReturn(tasks.left))
	}
	return err
}

func keepJoining(ctx context.Context, config Config, self *self, tasks *tasks) error {
	for ctx.Err() == nil {
		s, err := join(ctx, config, self, tasks)
		if err == nil {
			err = s.run(ctx)
		} else if ctx.Err() != nil || errors.Is(err, ErrLeaseLost) {
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}
