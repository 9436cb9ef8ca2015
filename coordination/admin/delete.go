package admin

import (
	"cmp"
	"context"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// DeleteSet deletes a set, with the partitions that were added to it and its pins. Its replicas then stop.
func (c *Client) DeleteSet(ctx context.Context, name string) error {
	var folders []clientv3.Op
	for _, kind := range records.PerPartition {
		folders = append(folders, clientv3.OpDelete(c.keys.Pages(kind, name), clientv3.WithPrefix()))
	}
	defer c.specs.Delete(name)
	return failed(c.remove(ctx, c.keys.Named(records.SetSpec, name), folders...), "delete partition set %q", name)
}

// DeleteJob deletes a job, whether or not it has ended. Its tasks then stop.
func (c *Client) DeleteJob(ctx context.Context, id model.JobID) error {
	return failed(c.remove(ctx, c.keys.Job(records.JobSpec, id)), "delete job %q", id)
}

// DeletePool deletes what was declared of a pool. Its workers stay in it, and it no longer lends.
func (c *Client) DeletePool(ctx context.Context, name string) error {
	return failed(c.remove(ctx, c.keys.Named(records.PoolSpec, name)), "delete pool %q", name)
}

// DeleteUser deletes a user's limits. Their jobs stay, under those of model.AnyUser.
func (c *Client) DeleteUser(ctx context.Context, name string) error {
	return failed(c.remove(ctx, c.keys.Named(records.UserSpec, name)), "delete user %q", name)
}

// DeleteReservation frees its capacity. Jobs that name it go on, on their ordinary share.
func (c *Client) DeleteReservation(ctx context.Context, id model.ReservationID) error {
	return failed(c.remove(ctx, c.keys.Reservation(records.ReservationSpec, id)), "delete reservation %q", id)
}

func (c *Client) remove(ctx context.Context, key string, also ...clientv3.Op) error {
	var incarnation int64
	_, err := update(ctx, c, []clientv3.Op{clientv3.OpGet(key)}, func(found snapshot) (Outcome, []clientv3.Op, error) {
		if incarnation = cmp.Or(incarnation, found[key].Created); incarnation == 0 {
			return "", nil, ErrNotFound
		} else if incarnation != found[key].Created {
			return Deleted, nil, nil // it has gone meanwhile, and a new object of its name must stay
		}
		return Deleted, slices.Concat([]clientv3.Op{clientv3.OpDelete(key)}, also), nil
	})
	return err
}
