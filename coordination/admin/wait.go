package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
)

// Wait returns once the leader has acted on every change so far, all that can be assigned is ready,
// and nothing is moving. If the context ends first, the error says what the cluster waits for.
func (c *Client) Wait(ctx context.Context) error {
	return c.wait(ctx, func(_ context.Context, cluster records.ClusterRecord) (bool, error) { return cluster.Settled, nil })
}

// WaitForSet is Wait for one set, which must exist.
func (c *Client) WaitForSet(ctx context.Context, name string) error {
	return c.wait(ctx, func(ctx context.Context, _ records.ClusterRecord) (bool, error) {
		sets, err := c.PartitionSets(name).Get(ctx)
		if err != nil {
			return false, err
		}
		if len(sets) == 0 {
			return false, notFound("partition set", name)
		}
		if sets[0].Error != "" {
			return false, &InvalidError{Kind: records.SetSpec, Name: name, Err: errors.New(sets[0].Error)}
		}
		return sets[0].Status != nil && sets[0].Status.Settled, nil
	}, c.keys.Named(records.SetStatus, name))
}

// WaitForWorker waits until a worker has registered, and then as Wait does.
func (c *Client) WaitForWorker(ctx context.Context, name string) error {
	registered := false
	err := c.wait(ctx, func(ctx context.Context, cluster records.ClusterRecord) (bool, error) {
		if registered && !cluster.Settled {
			return false, nil
		}
		found, err := c.read(ctx, clientv3.OpGet(c.keys.Named(records.Registration, name)))
		registered = len(found) > 0 || err != nil && registered
		return len(found) > 0 && cluster.Settled, err
	})
	if err != nil && !registered {
		return fmt.Errorf("worker %q has not registered: %w", name, err)
	}
	return err
}

type condition func(context.Context, records.ClusterRecord) (bool, error)

// wait looks again each time that the leader writes the cluster's status, or one of some others. It asks `done` before
// it checks that the status is current, so that what `done` reads is no older than the status and no newer than the inputs.
func (c *Client) wait(ctx context.Context, done condition, others ...string) error {
	statuses := c.follow(ctx)
	defer statuses.close()
	statuses.add(append(others, c.keys.Of(records.ClusterStatus))...)
	for {
		err := statuses.next()
		finished := false
		if err == nil {
			finished, err = c.look(ctx, statuses.get(c.keys.Of(records.ClusterStatus)), done)
		}
		if !finished && ctx.Err() != nil {
			return fmt.Errorf("%w: %s", context.Cause(ctx), c.WhyUnsettled(ctx))
		} else if finished || err != nil {
			return err
		}
	}
}

func (c *Client) look(ctx context.Context, status mirror.Record, done condition) (bool, error) {
	// One that is missing or damaged reads as unsettled and out of date, until a leader writes it.
	var cluster records.ClusterRecord
	if err := records.Decode(status.Value, &cluster); errors.Is(err, records.ErrNewerFormat) {
		return false, fmt.Errorf("%s: %w", status.Key, err)
	}
	if finished, err := done(ctx, cluster); !finished || err != nil {
		return false, err
	}
	return c.isCurrent(ctx, cluster)
}

const noLeader = "no coordinator is running"

// lastLook gives a wait that has run out of time a moment to find out why.
func lastLook(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Second)
}

func (c *Client) hasNoLeader(ctx context.Context) bool {
	ctx, cancel := lastLook(ctx)
	defer cancel()
	names, err := c.Coordinators(ctx)
	return err == nil && len(names) == 0
}

// WhyUnsettled says in a line what Wait waits for. It takes up to a second, even if the context has ended.
func (c *Client) WhyUnsettled(ctx context.Context) string {
	ctx, cancel := lastLook(ctx)
	defer cancel()
	status, err := c.Status(ctx)
	first := slices.IndexFunc(status.Waiting, func(w Waiting) bool { return !w.Settled })
	switch {
	case errors.Is(err, records.ErrNewerFormat):
		return err.Error()
	case err != nil:
		return "etcd does not answer"
	case status.Leader == "":
		return noLeader
	case status.Restoring != "":
		return status.Restoring
	case first >= 0:
		return status.Waiting[first].String()
	case status.Settled:
		return "the cluster is settled"
	default:
		return "the leader has not acted on the latest change"
	}
}
