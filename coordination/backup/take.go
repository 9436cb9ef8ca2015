package backup

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
)

// Taken describes a backup that has been written.
type Taken struct {
	Contents
	Revision int64 `json:"revision"`
	// Newer has the keys that a later release wrote. They are copied as they are, for such a release to restore.
	Newer []string `json:"newer,omitempty"`
}

// Take writes the cluster's records as they are at one revision. If it fails, Read refuses what it has written.
func (c Cluster) Take(ctx context.Context, w io.Writer) (taken Taken, _ error) {
	keys := c.keys()
	h, err := c.describe(ctx)
	if err != nil {
		return taken, err
	}
	file, err := newFileWriter(w, h)
	if err != nil {
		return taken, err
	}
	taken.Revision, err = c.scan(ctx, keys.Prefix(), h.Revision, func(r mirror.Record) error {
		kind := keys.Parse(r.Key).Kind
		if records.RefuseNewer(r.Key, r.Value) != nil {
			taken.Newer = append(taken.Newer, r.Key)
		} else if kind == records.Unknown {
			return nil // it may be another program's
		}
		taken.count(kind)
		return file.add(r)
	})
	if err != nil {
		return taken, err
	}
	return taken, file.close()
}

// describe chooses the revision.
func (c Cluster) describe(ctx context.Context) (h heading, _ error) {
	keys := c.keys()
	var leases []clientv3.LeaseID
	revision, err := c.scan(ctx, keys.Of(records.Registration), 0, func(r mirror.Record) error {
		if r.Lease != clientv3.NoLease {
			leases = append(leases, r.Lease)
		}
		return nil
	})
	if err != nil {
		return h, err
	}
	h = heading{Taken: time.Now().UTC(), Prefix: keys.Prefix(), Revision: revision}
	if err := c.requireWhole(ctx, revision); err != nil {
		return h, err
	}
	h.LongestTTL, err = c.longestTTL(ctx, leases)
	return h, err
}

// requireWhole keeps a wrong prefix, or half a restore, from taking the place of a good backup.
func (c Cluster) requireWhole(ctx context.Context, revision int64) error {
	keys := c.keys()
	marker, err := c.get(ctx, keys.Of(records.Restore), revision)
	if err != nil {
		return err
	} else if marker.Count > 0 && records.DecodeRestore(marker.Kvs[0].Value).Partial() {
		return records.ErrRestoring
	}
	for _, sign := range []string{keys.Of(records.Epoch), keys.Specs()} {
		if found, err := c.get(ctx, sign, revision, clientv3.WithPrefix(), clientv3.WithCountOnly()); err != nil || found.Count > 0 {
			return err
		}
	}
	return fmt.Errorf("there is no cluster under %s", keys.Prefix())
}

const leasesAtOnce = 16

func (c Cluster) longestTTL(ctx context.Context, leases []clientv3.LeaseID) (model.Duration, error) {
	seconds := make([]int64, len(leases)+1)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(leasesAtOnce)
	for i, id := range leases {
		group.Go(func() error {
			return retry.Call(ctx, func(ctx context.Context) error {
				lease, err := c.Client.TimeToLive(ctx, id)
				if err == nil {
					seconds[i] = lease.GrantedTTL
				}
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return 0, fmt.Errorf("read the workers' leases: %w", err)
	}
	return model.Duration(time.Duration(slices.Max(seconds)) * time.Second), nil
}
