package epoch

import (
	"cmp"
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
	raised  int64
	last    records.TokenRecord
	done    bool
}

// Mending wraps a world, so that its epoch begins from the results as the last leader wrote them.
func Mending(world World, history clientv3.KV, keys records.Keys, logger hclog.Logger) World {
	return &mending{World: world, history: history, keys: keys, logger: logger}
}

// Reach mends until the first cycle, since a comeback may add later changes to what the epoch begins from.
func (m *mending) Reach(ctx context.Context, written int64) ([]mirror.Record, int64, error) {
	changes, revision, err := m.World.Reach(ctx, written)
	m.raised = cmp.Or(m.raised, written)
	for all := changes; err == nil; all = overlay(all, changes) {
		if m.done {
			return all, revision, nil
		} else if written, err = m.mend(ctx, changes, revision); err != nil || written == 0 {
			return all, revision, err
		}
		changes, revision, err = m.World.Reach(ctx, written)
	}
	return nil, 0, err
}

func (m *mending) Witness(report Report) {
	m.done = true
	m.World.Witness(report)
}

// mend returns the revision at which it put some of the changes right, or 0.
func (m *mending) mend(ctx context.Context, changes []mirror.Record, revision int64) (written int64, err error) {
	for i := range changes {
		if changes[i].Key == m.keys.Of(records.LastToken) {
			if changes[i].Value, err = m.lastSound(ctx, changes[i]); err != nil {
				return 0, err
			}
			_ = records.Decode(changes[i].Value, &m.last) // without it, every result is looked at
		}
	}

	results := newResults(m.keys, m.World, nil)
	results.stamp = records.TokenRecord{Epoch: m.raised, Seen: revision}
	for _, r := range changes {
		if !r.Exists() || r.Modified <= m.last.Seen || !results.tracks(r.Key) || !isDamaged(r.Value) {
			continue
		}
		if value, err := m.lastSound(ctx, r); err != nil {
			return 0, err
		} else if !isDamaged(value) {
			m.logger.Warn("someone else wrote a result; putting it right from etcd's history", "key", r.Key)
			results.put(r.Key, value)
		}
	}
	return results.commit(ctx, m.last.Last)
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
