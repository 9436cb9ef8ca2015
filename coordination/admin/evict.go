package admin

import (
	"context"
	"errors"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
)

// Evict revokes a worker's lease, for when it will not give up what it holds. The worker may not hear of
// that for one TTL, so the leader gives what it held to nobody for that long, and a task for its job's grace more. Evict returns the TTL.
// The outcome is Changed, or Unchanged if the worker has gone already. One that is alive may register again.
func (c *Client) Evict(ctx context.Context, worker string) (Outcome, time.Duration, error) {
	outcome, ttl, err := c.evict(ctx, worker)
	return outcome, ttl, failed(err, "evict worker %q", worker)
}

func (c *Client) evict(ctx context.Context, worker string) (Outcome, time.Duration, error) {
	key, registration := c.keys.Named(records.Eviction, worker), c.keys.Named(records.Registration, worker)
	stored, err := c.read(ctx, clientv3.OpGet(registration), clientv3.OpGet(key))
	if err != nil {
		return "", 0, err
	}
	before := index(stored)
	victim := before[registration]
	switch {
	case !victim.Exists() && before[key].Exists():
		return Unchanged, 0, nil
	case !victim.Exists():
		return "", 0, ErrNotFound
	case victim.Lease == clientv3.NoLease:
		return "", 0, errors.New("its registration is on no lease")
	}
	ttl, err := c.grantedTTL(ctx, victim.Lease)
	if err != nil {
		return "", 0, err
	}
	eviction := model.Eviction{Incarnation: model.Incarnation(victim.Created), TTL: model.Duration(ttl)}
	if err := eviction.Validate(); err != nil {
		return "", 0, err // the leader would ignore the record
	}
	outcome, err := update(ctx, c, []clientv3.Op{head(registration), clientv3.OpGet(key)}, func(found snapshot) (Outcome, []clientv3.Op, error) {
		if found[registration].Created != victim.Created {
			return Unchanged, nil, nil
		}
		// It stands for an earlier worker of the name too, which may not have stopped yet.
		record, earlier := records.EvictionRecord{Eviction: eviction}, records.EvictionRecord{}
		if records.Decode(found[key].Value, &earlier) == nil {
			record.TTL = max(record.TTL, earlier.TTL)
		}
		_, writes := putting(key, &record).over(found)
		return Changed, writes, nil
	})
	if outcome != Changed {
		return outcome, 0, err
	}
	ctx, cancel := retry.OneCall(ctx)
	defer cancel()
	if err := lease.Revoke(ctx, c.etcd, victim.Lease); err != nil {
		return "", 0, err
	}
	return Changed, ttl, nil
}

// grantedTTL is 0 for a lease that has gone.
func (c *Client) grantedTTL(ctx context.Context, id clientv3.LeaseID) (ttl time.Duration, err error) {
	err = retry.Call(ctx, func(ctx context.Context) error {
		response, err := c.etcd.TimeToLive(ctx, id)
		if err == nil {
			ttl = time.Duration(response.GrantedTTL) * time.Second
		}
		return err
	})
	return ttl, failed(err, "read its lease")
}
