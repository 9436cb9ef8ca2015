package backup

import (
	"context"
	"errors"
	"fmt"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

// etcd counts the whole rest of a range for each page, so small ones take quadratic time.
const keysPerPage = 10_000

// get reads at a revision, or at the latest if that is 0.
func (c Cluster) get(ctx context.Context, key string, revision int64, options ...clientv3.OpOption) (found *clientv3.GetResponse, _ error) {
	err := retry.Call(ctx, func(ctx context.Context) (err error) {
		if found, err = c.Client.Get(ctx, key, append(options, clientv3.WithRev(revision))...); errors.Is(err, rpctypes.ErrCompacted) {
			return nil // that is an answer
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read from etcd: %w", err)
	} else if found == nil {
		return nil, fmt.Errorf("etcd compacted revision %d while it was being read; try again", revision)
	}
	return found, nil
}

// scan visits the keys in a folder as they were at one revision, which it returns. Given 0, it takes the latest.
func (c Cluster) scan(ctx context.Context, folder string, revision int64, visit func(mirror.Record) error) (int64, error) {
	for from := folder; ; {
		page, err := c.get(ctx, from, revision, clientv3.WithRange(clientv3.GetPrefixRangeEnd(folder)), clientv3.WithLimit(keysPerPage))
		if err != nil {
			return 0, err
		} else if revision == 0 {
			revision = page.Header.Revision
		}
		for _, r := range mirror.Records(page.Kvs) {
			if err := visit(r); err != nil {
				return 0, err
			}
			from = r.Key + "\x00"
		}
		if !page.More {
			return revision, nil
		}
	}
}
