package admin

import (
	"context"
	"math"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// Restricted says how a worker stands after a cordon, a drain or an inverse of them.
type Restricted struct {
	Worker string
	// Outcome is Changed or Unchanged.
	Outcome Outcome
	// Stored is what operators have said of the worker.
	Stored model.Restriction
	// Own is what the worker says of itself in its registration. It holds too, and no operator can lift it.
	Own model.Restriction
}

// Cordon keeps new replicas and tasks off a worker. Like Drain, it goes by name and outlasts restarts.
func (c *Client) Cordon(ctx context.Context, worker string) (Restricted, error) {
	return c.restrict(ctx, "cordon", worker, func(r *model.Restriction) { r.Cordoned = true })
}

// Uncordon lets a worker take work again, and so also ends a drain.
func (c *Client) Uncordon(ctx context.Context, worker string) (Restricted, error) {
	return c.restrict(ctx, "uncordon", worker, func(r *model.Restriction) { *r = model.Restriction{} })
}

// Times that a draining worker's tasks may be given to finish.
const (
	DefaultDrainTime = time.Hour
	Forever          = time.Duration(math.MaxInt64)
)

// Drain has a worker's replicas and long-running tasks moved away, and keeps new work off it. Its other tasks have
// DefaultDrainTime to finish, or keep their deadline if it is draining already. WaitForDrain waits for all that.
// For a worker that has gone, it ends the grace of its replicas.
func (c *Client) Drain(ctx context.Context, worker string) (Restricted, error) {
	deadline := deadlineIn(DefaultDrainTime)
	return c.restrict(ctx, "drain", worker, func(r *model.Restriction) {
		if !r.Draining {
			r.Draining, r.Deadline = true, deadline
		}
	})
}

// DrainWithin is Drain with a new deadline, by this machine's clock. Tasks that still run then are stopped, and placed again.
func (c *Client) DrainWithin(ctx context.Context, worker string, limit time.Duration) (Restricted, error) {
	deadline := deadlineIn(limit)
	return c.restrict(ctx, "drain", worker, func(r *model.Restriction) { r.Draining, r.Deadline = true, deadline })
}

func deadlineIn(limit time.Duration) time.Time {
	if limit == Forever {
		return time.Time{}
	}
	return time.Now().Add(limit).UTC().Truncate(time.Millisecond)
}

// Undrain ends a drain. A worker that was also cordoned stays so.
func (c *Client) Undrain(ctx context.Context, worker string) (Restricted, error) {
	return c.restrict(ctx, "undrain", worker, func(r *model.Restriction) { *r = model.Restriction{Cordoned: r.Cordoned} })
}

func (c *Client) restrict(ctx context.Context, action, worker string, change func(*model.Restriction)) (Restricted, error) {
	key, registration := c.keys.Named(records.Restriction, worker), c.keys.Named(records.Registration, worker)
	known := c.keys.Named(records.KnownWorker, worker) // outlasts the registration by the grace
	reads := []clientv3.Op{clientv3.OpGet(key), clientv3.OpGet(registration), head(known)}
	result, err := update(ctx, c, reads, func(found snapshot) (Restricted, []clientv3.Op, error) {
		if !found[key].Exists() && !found[registration].Exists() && !found[known].Exists() {
			return Restricted{}, nil, ErrNotFound
		}
		r := Restricted{Worker: worker, Outcome: Unchanged, Stored: restrictionIn(found[key]), Own: ownRestrictionIn(found[registration])}
		change(&r.Stored)
		wanted := spec{key: key}
		if r.Stored != (model.Restriction{}) {
			wanted = putting(key, &records.RestrictionRecord{Restriction: r.Stored})
		}
		_, writes := wanted.over(found)
		if len(writes) > 0 {
			r.Outcome = Changed
		}
		return r, writes, nil
	})
	return result, failed(err, "%s worker %q", action, worker)
}

// ownRestrictionIn is restrictionIn for what a worker says of itself.
func ownRestrictionIn(registration mirror.Record) model.Restriction {
	var record records.WorkerRecord
	if records.Decode(registration.Value, &record) != nil {
		return model.Restriction{}
	}
	return model.Restriction{Cordoned: record.Cordoned, Draining: record.Draining}
}

// restrictionIn reads a Restriction. A missing or damaged one restricts nothing.
func restrictionIn(r mirror.Record) model.Restriction {
	var record records.RestrictionRecord
	if !r.Exists() || records.Decode(r.Value, &record) != nil {
		return model.Restriction{}
	}
	return record.Restriction
}

// Pause stops voluntary moves in all sets. Failovers go on. The outcome is Changed or Unchanged.
func (c *Client) Pause(ctx context.Context) (Outcome, error) {
	outcome, err := c.setPause(ctx, bareRecord)
	return outcome, failed(err, "pause")
}

// Resume ends a Pause.
func (c *Client) Resume(ctx context.Context) (Outcome, error) {
	outcome, err := c.setPause(ctx, "")
	return outcome, failed(err, "resume")
}

func (c *Client) setPause(ctx context.Context, value string) (Outcome, error) {
	outcomes, err := c.store(ctx, []spec{{key: c.keys.Of(records.Pause), value: value}})
	if err != nil {
		return "", err
	} else if outcomes[0] == Unchanged {
		return Unchanged, nil
	}
	return Changed, nil
}
