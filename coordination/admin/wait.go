package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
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
			return false, &InvalidError{Name: name, Err: errors.New(sets[0].Error)}
		}
		return sets[0].Status != nil && sets[0].Status.Settled, nil
	})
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

// wait looks again each time that the leader writes a status. It asks `done` before it checks that the
// status is current, so that what `done` reads is no older than the status and no newer than the inputs.
func (c *Client) wait(ctx context.Context, done condition) error {
	statuses := mirror.Start(ctx, mirror.Config{Client: c.etcd, Key: c.keys.Statuses(), Logger: hclog.NewNullLogger()})
	defer statuses.Close()
	feed := statuses.Follow()
	for {
		_, _, err := feed.Next(ctx)
		finished := false
		if err == nil {
			finished, err = c.look(ctx, statuses.Get(c.keys.Of(records.ClusterStatus)), done)
		}
		if !finished && ctx.Err() != nil {
			return fmt.Errorf("%w: %s", context.Cause(ctx), c.whyUnsettled(ctx))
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

func (c *Client) whyUnsettled(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	status, err := c.Status(ctx)
	first := slices.IndexFunc(status.Waiting, func(w Waiting) bool { return !w.Settled })
	switch {
	case err != nil:
		return "etcd does not answer"
	case status.Leader == "":
		return "no coordinator is running"
	case first >= 0:
		return fmt.Sprintf("set %s: %s", status.Waiting[first].Set, status.Waiting[first].Reason)
	case status.Settled:
		return "the cluster is settled"
	default:
		return "the leader has not acted on the latest change"
	}
}
