package epoch

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

// maxOverwrites is how many of a key's versions are tried.
const maxOverwrites = 16

// A leader puts back any result that it sees damaged. mending does that for those that no leader saw, from etcd's history.
// They may be the only record of a finished task, a booking, or a grant that its worker has yet to report.
type mending struct {
	World
	history clientv3.KV
	keys    records.Keys
	logger  hclog.Logger
	done    bool
}

// Mending wraps a world, so that its epoch begins from the results as the last leader wrote them.
func Mending(world World, history clientv3.KV, keys records.Keys, logger hclog.Logger) World {
	return &mending{World: world, history: history, keys: keys, logger: logger}
}

func (m *mending) Reach(ctx context.Context, raised int64) ([]mirror.Record, int64, error) {
	all, revision, err := m.World.Reach(ctx, raised)
	if m.done || err != nil {
		return all, revision, err
	}
	m.done = true
	var last records.TokenRecord
	for i := range all {
		if all[i].Key == m.keys.Of(records.LastToken) {
			if all[i].Value, err = m.lastSound(ctx, all[i]); err != nil {
				return nil, 0, err
			}
			_ = records.Decode(all[i].Value, &last) // without it, every result is looked at
		}
	}

	results := newResults(m.keys, m.World, nil)
	results.stamp = records.TokenRecord{Epoch: raised, Seen: revision}
	for _, r := range all {
		if !r.Exists() || r.Modified <= last.Seen || !results.tracks(r.Key) || !isDamaged(r.Value) {
			continue
		}
		if value, err := m.lastSound(ctx, r); err != nil {
			return nil, 0, err
		} else if !isDamaged(value) {
			m.logger.Warn("someone else wrote a result; putting it right from etcd's history", "key", r.Key)
			results.put(r.Key, value)
		}
	}
	written, err := results.commit(ctx, last.Last)
	if written == 0 {
		return all, revision, err
	}
	changes, revision, err := m.World.Reach(ctx, written)
	return overlay(all, changes), revision, err
}

func isDamaged(value []byte) bool {
	err := records.Decode(value, &records.Header{})
	return err != nil && !errors.Is(err, records.ErrNewerFormat)
}

// lastSound gives a record's own value if etcd has no better one.
func (m *mending) lastSound(ctx context.Context, r mirror.Record) ([]byte, error) {
	version := r
	for range maxOverwrites {
		if !isDamaged(version.Value) {
			return version.Value, nil
		} else if version.Modified <= version.Created {
			break
		}
		earlier := mirror.Record{}
		err := retry.Do(ctx, m.logger, "read etcd's history", func(ctx context.Context) error {
			found, err := m.history.Get(ctx, r.Key, clientv3.WithRev(version.Modified-1))
			if errors.Is(err, rpctypes.ErrCompacted) {
				return nil
			} else if err == nil && len(found.Kvs) > 0 {
				earlier = mirror.Records(found.Kvs)[0]
			}
			return err
		})
		if version = earlier; err != nil {
			return nil, fmt.Errorf("read the history of %s: %w", r.Key, err)
		}
	}
	return r.Value, nil
}
