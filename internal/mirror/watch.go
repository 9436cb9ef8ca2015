package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/retry"
)

// A watch that has been quiet for this long is asked for its progress, and is opened again if it
// stays quiet. That finds a frozen member or a dead link however the client was configured.
const probeAfter = 3 * time.Second

var (
	errSilent   = errors.New("the etcd member has gone silent")
	errUnopened = errors.New("the etcd member has not opened the watch in time")
)

func (m *Mirror) run(ctx context.Context) {
	defer close(m.done)
	pauses := retry.Pauses()
	for timeouts := 0; ; {
		began := time.Now()
		err := m.follow(ctx, retry.Patience(timeouts))
		if ctx.Err() != nil {
			return
		}
		if timeouts++; !errors.Is(err, errUnopened) {
			timeouts = 0
		}
		if !retry.Denied(err) || !m.refuse(err) {
			m.config.Logger.Warn("lost the watch; loading again", "key", m.config.Key, "error", err)
		}
		if time.Since(began) > probeAfter {
			pauses.Reset()
		}
		retry.Sleep(ctx, pauses.NextBackOff())
		// Left to itself, gRPC waits up to two minutes before it dials again.
		if conn := m.config.Client.ActiveConnection(); conn != nil {
			conn.ResetConnectBackoff()
		}
	}
}

// follow loads the keys and applies their changes until the watch breaks. It watches before it
// loads, because a watch from a past revision waits up to 100 ms for its first event.
func (m *Mirror) follow(ctx context.Context, patience time.Duration) error {
	ctx, cancel := context.WithCancelCause(clientv3.WithRequireLeader(ctx))
	defer cancel(nil)
	// The watch has a stream of its own: progress reports are per stream, and a new stream goes to the next member with a fresh auth token.
	watcher := oneStream(m.config.Client, cancel)
	defer watcher.Close()
	defer m.doubt()
	opening := time.AfterFunc(patience, func() { cancel(errUnopened) })
	defer opening.Stop()

	watch := watcher.Watch(ctx, m.config.Key, append(m.config.options(), clientv3.WithCreatedNotify())...)
	if created, open := <-watch; !open || created.Err() != nil {
		// Calls go to the members in turn, so with two of them a second call would send every attempt to the same one.
		if ctx.Err() != nil || errors.Is(created.Err(), rpctypes.ErrNoLeader) {
			return broken(ctx, created)
		}
		return cmp.Or(m.denial(ctx), broken(ctx, created))
	}
	opening.Stop()
	loaded, revision, err := Load(ctx, m.config)
	if err != nil {
		return err
	}
	m.update(revision, m.differences(loaded))

	probe := time.NewTimer(probeAfter)
	defer probe.Stop()
	silence := time.AfterFunc(probeAfter+patience, func() { cancel(errSilent) })
	defer silence.Stop()
	for {
		select {
		case response, open := <-watch:
			if !open || response.Err() != nil {
				return broken(ctx, response)
			}
			revision = m.applyEvents(response.Events, revision)
			probe.Reset(probeAfter)
			silence.Reset(probeAfter + patience)
		case <-probe.C:
			if err := watcher.RequestProgress(ctx); err != nil {
				return fmt.Errorf("ask for progress: %w", err)
			}
		}
	}
}

// denial asks whether the keys may be read, since a watch that is refused says why only in words.
func (m *Mirror) denial(ctx context.Context) error {
	if _, err := m.config.Client.Get(ctx, m.config.Key, append(m.config.options(), clientv3.WithCountOnly())...); retry.Denied(err) {
		return fmt.Errorf("watch %s: %w", m.config.Key, err)
	}
	return nil
}

// applyEvents skips those that the mirror has seen, and returns the revision that it is at.
func (m *Mirror) applyEvents(events []*clientv3.Event, seen int64) int64 {
	var changes []Record
	for _, event := range events {
		if event.Kv.ModRevision > seen {
			changes = append(changes, recordOf(event.Kv))
		}
	}
	if len(changes) > 0 {
		seen = changes[len(changes)-1].Modified
		m.update(seen, changes)
	}
	return seen
}

func broken(ctx context.Context, last clientv3.WatchResponse) error {
	if err := errors.Join(last.Err(), context.Cause(ctx)); err != nil {
		return err
	}
	return errors.New("the watch was closed")
}

func (c Config) options() []clientv3.OpOption {
	if c.Exact {
		return nil
	}
	return []clientv3.OpOption{clientv3.WithPrefix()}
}

// Load reads the keys, trying until the context ends.
func Load(ctx context.Context, config Config) (records []Record, revision int64, err error) {
	var response *clientv3.GetResponse
	err = retry.Do(ctx, config.Logger, "read from etcd", func(ctx context.Context) (err error) {
		response, err = config.Client.Get(ctx, config.Key, config.options()...)
		return err
	})
	if err != nil {
		return nil, 0, fmt.Errorf("read %s: %w", config.Key, err)
	}
	return Records(response.Kvs), response.Header.Revision, nil
}

// Records converts what etcd returned.
func Records(kvs []*mvccpb.KeyValue) []Record {
	records := make([]Record, len(kvs))
	for i, kv := range kvs {
		records[i] = recordOf(kv)
	}
	return records
}

func recordOf(kv *mvccpb.KeyValue) Record {
	return Record{
		Key: string(kv.Key), Value: kv.Value,
		Created: kv.CreateRevision, Modified: kv.ModRevision, Lease: clientv3.LeaseID(kv.Lease),
	}
}
