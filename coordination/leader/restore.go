package leader

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
)

// errRestore ends an epoch, which must neither plan from a part of a backup nor undo its results.
var errRestore = errors.New("a backup is being restored")

func (c *coordinator) refuseRestore(r mirror.Record) error {
	if r.Key == c.restoreKey && records.DecodeRestore(r.Value) != nil {
		return errRestore
	}
	return nil
}

// awaitRestore waits for as long as the restore's marker says, and then deletes it. Clocks differ, so a new leader begins the wait again.
func (c *coordinator) awaitRestore(ctx context.Context, fence *batch.Fence) error {
	feed := c.Mirror.Follow()
	defer feed.Close()
	var (
		stored  mirror.Record
		marker  *records.RestoreRecord
		expiry  <-chan time.Time
		expired bool
		workers = map[string]mirror.Record{}
	)
	for !expired || marker.Booked && len(workers) == 0 {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-expiry:
			expired = true
		case <-feed.Ready():
			changes, _ := feed.Take()
			for _, r := range changes {
				if c.keys.Parse(r.Key).Kind == records.Registration {
					mirror.Apply(workers, r)
				}
			}
			latest := c.Mirror.Get(c.restoreKey)
			if marker = records.DecodeRestore(latest.Value); marker == nil {
				return nil
			} else if latest.Modified != stored.Modified {
				c.Logger.Info("granting nothing", "reason", hclog.Quote(marker.Reason()))
				if stored, expiry, expired = latest, nil, false; marker.Written {
					expiry = time.After(time.Duration(marker.Wait))
				}
			}
		}
	}
	if err := fence.Raise(ctx); err != nil {
		return err
	}
	unchanged := clientv3.Compare(clientv3.ModRevision(c.restoreKey), "=", stored.Modified)
	_, err := fence.Commit(ctx, [][]clientv3.Op{{clientv3.OpTxn([]clientv3.Cmp{unchanged}, []clientv3.Op{clientv3.OpDelete(c.restoreKey)}, nil)}})
	return err
}
