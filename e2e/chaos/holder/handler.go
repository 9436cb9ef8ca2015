package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/e2e/chaos/ledger"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
)

// Handlers take up to this long to start, to change role and to stop. A successor that did not wait would overlap with that.
const slowest = 200 * time.Millisecond

func dawdle() { time.Sleep(rand.N(slowest)) }

type handler struct {
	ledger.Settings
	ledger *ledger.Ledger
}

func (h *handler) handle(ctx context.Context, a *worker.Assignment) error {
	if a.IsTask() {
		return h.runTask(ctx, a)
	}
	h.serve(ctx, a)
	return nil
}

// open begins a hold under the assignment's present terms.
func (h *handler) open(a *worker.Assignment) *ledger.Entry {
	hold := promise.Hold{Worker: a.Worker, Token: a.Token(), Role: a.Role(), Partition: model.PartitionID{Set: a.Set, Partition: a.Partition}}
	if a.IsTask() {
		hold.Task = model.TaskID{GroupID: model.GroupID{JobID: model.JobID{User: a.User, Name: a.Job}, Group: a.Group}, Index: a.Index}
	}
	if h.Bug != "" {
		return h.ledger.Open(hold, func() bool { return h.Bug == ledger.IgnoresHeld || a.Held() })
	}
	return h.ledger.Open(hold, func() bool { return a.Held() && a.Token() == hold.Token })
}

func (h *handler) serve(ctx context.Context, a *worker.Assignment) {
	var roles <-chan worker.RoleChange
	if h.FollowRoles {
		roles = a.RoleChanges()
	}
	entry := h.open(a)
	dawdle()
	a.Ready()
	for {
		select {
		case change := <-roles:
			if h.Bug == ledger.AcksEarly && change.Role == worker.Standby {
				change.Ack()
				<-ctx.Done()
			}
			dawdle()
			entry.Close()
			change.Ack()
			entry = h.open(a)
		case <-ctx.Done():
			dawdle()
			entry.Close()
			return
		}
	}
}

// runTask works for the time in the param takes, or without one until it is stopped. With the param flaky, a first attempt may fail.
func (h *handler) runTask(ctx context.Context, a *worker.Assignment) error {
	entry := h.open(a)
	defer entry.Close()
	a.Ready()
	takes, err := time.ParseDuration(a.Params["takes"])
	if err != nil {
		<-ctx.Done()
	}
	if err != nil || !retry.Sleep(ctx, takes) {
		dawdle()
		return context.Cause(ctx)
	}
	if a.Params["flaky"] == "true" && a.Attempt == 1 && a.Index%4 == 0 {
		return errors.New("it is flaky")
	}
	entry.Succeed()
	return nil
}
