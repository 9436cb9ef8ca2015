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
	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// PromotionTTL is the longest that a promotion stands, so that one that is left behind cannot apply to a later loss.
const PromotionTTL = time.Minute

// Promote lets a partition of a set with requireState have a primary that lacks its state. It waits until there is
// a primary, for at most PromotionTTL, and then takes the permission back. It returns the primary's worker.
// The outcome is Changed, or Unchanged if the partition had a primary already.
func (c *Client) Promote(ctx context.Context, id model.PartitionID) (outcome Outcome, worker string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, PromotionTTL, fmt.Errorf("no primary after %v", PromotionTTL))
	defer cancel()
	outcome, worker, err = c.promote(ctx, id)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w: %s", err, c.WhyUnsettled(ctx))
	}
	return outcome, worker, failed(err, "promote")
}

func (c *Client) promote(ctx context.Context, id model.PartitionID) (_ Outcome, worker string, err error) {
	if err := c.permit(ctx, id); err != nil {
		return "", "", err
	}
	grants := mirror.Start(ctx, mirror.Config{Client: c.etcd, Key: c.keys.Of(records.GrantPage), Logger: hclog.NewNullLogger()})
	defer grants.Close()
	feed := grants.Follow()
	if worker, err = c.nextPrimary(ctx, feed, id); err != nil {
		return "", "", err
	} else if worker != "" {
		return Unchanged, worker, nil
	}

	short, err := lease.Grant(ctx, lease.Config{Client: c.etcd, TTL: PromotionTTL})
	if err != nil {
		return "", "", err
	}
	short.Abandon()
	defer func() { err = errors.Join(err, short.Revoke(ctx)) }()
	err = c.permit(ctx, id, clientv3.OpPut(c.keys.Partition(records.Promotion, id), bareRecord, clientv3.WithLease(short.ID)))
	for err == nil && worker == "" {
		worker, err = c.nextPrimary(ctx, feed, id)
	}
	if err != nil {
		return "", "", err
	}
	return Changed, worker, nil
}

// permit checks that a partition can be promoted, and makes any writes while that holds.
func (c *Client) permit(ctx context.Context, id model.PartitionID, writes ...clientv3.Op) error {
	_, err := updatePartition(ctx, c, id, nil, func(s subject, _ snapshot) (Outcome, []clientv3.Op, error) {
		if !s.set.RequireState {
			return "", nil, fmt.Errorf("set %q does not have requireState, so its partitions never wait for a promotion", id.Set)
		}
		return Changed, writes, s.missing
	})
	return err
}

// nextPrimary takes a feed's next pages, and returns the live worker, if any, that they make the partition's primary.
func (c *Client) nextPrimary(ctx context.Context, feed *mirror.Feed, id model.PartitionID) (string, error) {
	pages, _, err := feed.Next(ctx)
	if err != nil {
		return "", err
	}
	leads := func(g model.Grant) bool { return g.ID() == id && g.Role == model.Primary && g.Withdrawn == 0 }
	for _, r := range pages {
		page, err := records.DecodePage(c.keys.Parse(r.Key), r.Value)
		if errors.Is(err, records.ErrNewerFormat) {
			return "", fmt.Errorf("%s: %w", r.Key, err)
		} else if !slices.ContainsFunc(page.Grants, leads) {
			continue
		}
		registered, err := c.read(ctx, head(c.keys.Named(records.Registration, page.Worker)))
		if err != nil {
			return "", err
		} else if len(registered) > 0 && model.Incarnation(registered[0].Created) == page.Incarnation {
			return page.Worker, nil
		}
	}
	return "", nil
}
