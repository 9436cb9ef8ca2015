package bench_test

import (
	"context"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

var keys = records.Under("")

// A store is a leader on a stock etcd, seen through the records.
type store struct {
	*harness.Cluster
	tb testing.TB
}

func startStore(tb testing.TB) store {
	return store{harness.StartCluster(tb, harness.Options{Coordinators: 1, SeparateEtcd: true}), tb}
}

// A lap is how long a change took, and the revisions just before it and at its end.
type lap struct {
	took     time.Duration
	from, to int64
}

// timeUntil times a change until the leader writes a status that shows it done. The watch opens
// beforehand, since one that has to catch up can be 100 ms late.
func timeUntil[T any, R interface {
	*T
	records.Record
}](s store, key string, change func(), done func(T) bool) lap {
	ctx, cancel := context.WithTimeout(s.tb.Context(), harness.Patience)
	defer cancel()
	statuses := s.Client.Watch(ctx, key, clientv3.WithCreatedNotify())
	from := (<-statuses).Header.Revision
	runtime.GC()
	began := time.Now()
	change()
	var last []byte
	for response := range statuses {
		require.NoError(s.tb, response.Err())
		for _, event := range response.Events {
			var status T
			last = event.Kv.Value
			require.NoError(s.tb, records.Decode(last, R(&status)))
			if done(status) {
				return lap{time.Since(began), from, event.Kv.ModRevision}
			}
		}
	}
	s.tb.Fatalf("gave up waiting on %s, which last said %s", key, last)
	return lap{}
}

func (s store) awaitWorkers(workers int) {
	harness.Eventually(s.tb, "the leader knows of every worker", func() bool {
		status, err := s.Admin.Status(s.tb.Context())
		return err == nil && status.Workers == workers && status.Settled
	})
}

func (s store) apply(set model.PartitionSet) {
	_, err := s.Admin.ApplySets(s.tb.Context(), set)
	require.NoError(s.tb, err)
}

// read gives a folder as it was at a revision, so that nothing written after the clock stopped can count.
func (s store) read(folder string, revision int64) []*mvccpb.KeyValue {
	response, err := s.Client.Get(s.tb.Context(), folder, clientv3.WithPrefix(), clientv3.WithRev(revision))
	require.NoError(s.tb, err)
	return response.Kvs
}

func decodeAll[T any](s store, kind records.Kind, revision int64, decode func(records.Key, []byte) (T, error)) (all []T) {
	for _, kv := range s.read(keys.Of(kind), revision) {
		record, err := decode(keys.Parse(string(kv.Key)), kv.Value)
		require.NoError(s.tb, err)
		all = append(all, record)
	}
	return all
}

// granted reads the seats of one set of numbered partitions.
func (s store) granted(revision int64) (seats []seat) {
	for _, page := range decodeAll(s, records.GrantPage, revision, records.DecodePage) {
		w, err := numberOf(page.Worker)
		require.NoError(s.tb, err)
		for _, g := range page.Grants {
			p, err := strconv.Atoi(g.Partition)
			if err != nil || g.Withdrawn != 0 || g.MovingTo != "" {
				s.tb.Fatalf("%s has a grant that is unknown or not final: %+v", page.Worker, g)
			}
			seats = append(seats, seat{p, w, g.Role == model.Primary})
		}
	}
	return seats
}

// requireAcknowledged requires each grant to be reported as ready, under its present terms.
func (s store) requireAcknowledged(revision int64) {
	reports := map[model.PageID]model.Report{}
	for _, report := range decodeAll(s, records.ReportPage, revision, records.DecodeReport) {
		reports[report.PageID] = report
	}
	for _, page := range decodeAll(s, records.GrantPage, revision, records.DecodePage) {
		holdings := map[model.PartitionID]model.Holding{}
		for _, h := range reports[page.PageID].Holdings {
			holdings[h.ID()] = h
		}
		for _, g := range page.Grants {
			if h := holdings[g.ID()]; h.Terms != g.Terms || h.State != model.Ready {
				s.tb.Fatalf("%s was granted %+v, and reports %+v", page.Worker, g, h)
			}
		}
	}
}

// routed counts the partitions whose primary a router would find.
func (s store) routed(revision int64) (partitions int) {
	for _, page := range decodeAll(s, records.RoutePage, revision, records.DecodeRoutes) {
		for _, route := range page.Routes {
			if route.Token != 0 {
				partitions++
			}
		}
	}
	return partitions
}

// changedIn gives each key that a lap wrote once, with its last value.
func (s store) changedIn(l lap) []*mvccpb.KeyValue {
	return slices.DeleteFunc(s.read(keys.Prefix(), l.to), func(kv *mvccpb.KeyValue) bool { return kv.ModRevision <= l.from })
}

// history gives every write of a lap, by anyone. A deletion has only its key.
func (s store) history(l lap) (writes []*mvccpb.KeyValue) {
	ctx, cancel := context.WithTimeout(s.tb.Context(), harness.Patience)
	defer cancel()
	for response := range s.Client.Watch(ctx, "", clientv3.WithPrefix(), clientv3.WithRev(l.from+1)) {
		require.NoError(s.tb, response.Err())
		for _, event := range response.Events {
			if event.Kv.ModRevision <= l.to {
				writes = append(writes, event.Kv)
			}
		}
		if response.Events[len(response.Events)-1].Kv.ModRevision >= l.to {
			return writes
		}
	}
	s.tb.Fatalf("gave up reading the history up to revision %d", l.to)
	return nil
}

func sizeOf(write *mvccpb.KeyValue) int { return len(write.Key) + len(write.Value) }

func bytesOf(writes []*mvccpb.KeyValue) (bytes int) {
	for _, write := range writes {
		bytes += sizeOf(write)
	}
	return bytes
}
