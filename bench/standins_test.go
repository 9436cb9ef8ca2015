package bench_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"

	"github.com/coordinator/coordinator/bench/mixed"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/model"
)

// standIns speak for any number of workers, since 10,000 real ones would take both cores. Each has a lease of its own, which is
// long and never renewed, and answers its pages at once.
type standIns struct {
	tb     testing.TB
	etcd   *clientv3.Client
	keys   records.Keys
	mu     sync.Mutex // held while reports are written, so that none is put on a lease that has gone
	leases map[string]clientv3.LeaseID
}

func startStandIns(tb testing.TB, etcd *clientv3.Client, keys records.Keys) *standIns {
	s := &standIns{tb: tb, etcd: etcd, keys: keys, leases: map[string]clientv3.LeaseID{}}
	ctx, stop := context.WithCancel(tb.Context())
	pages := etcd.Watch(ctx, keys.Of(records.GrantPage), clientv3.WithPrefix(), clientv3.WithCreatedNotify())
	<-pages
	var answering sync.WaitGroup
	answering.Go(func() {
		for response := range pages {
			if err := s.answer(ctx, response.Events); ctx.Err() == nil {
				assert.NoError(tb, err)
			}
		}
	})
	tb.Cleanup(func() {
		stop()
		answering.Wait()
	})
	return s
}

func (s *standIns) join(workers ...model.Worker) {
	leases, puts := make([]clientv3.LeaseID, len(workers)), make([]clientv3.Op, len(workers))
	var granting errgroup.Group
	granting.SetLimit(32)
	for i, w := range workers {
		granting.Go(func() error {
			lease, err := s.etcd.Grant(s.tb.Context(), 24*3600)
			if err == nil {
				leases[i] = lease.ID
				puts[i] = clientv3.OpPut(s.keys.Named(records.Registration, w.Name), string(records.Encode(&records.WorkerRecord{Worker: w})), clientv3.WithLease(lease.ID))
			}
			return err
		})
	}
	require.NoError(s.tb, granting.Wait())
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, w := range workers {
		s.leases[w.Name] = leases[i]
	}
	require.NoError(s.tb, s.write(s.tb.Context(), puts))
}

// lose revokes a worker's lease.
func (s *standIns) lose(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.etcd.Revoke(s.tb.Context(), s.leases[name])
	require.NoError(s.tb, err)
	delete(s.leases, name)
}

func (s *standIns) answer(ctx context.Context, events []*clientv3.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var writes []clientv3.Op
	answered := map[string]bool{}
	for _, event := range slices.Backward(events) { // a transaction may have each key once, and only the last of it matters
		kv := event.Kv
		key := s.keys.Parse(string(kv.Key))
		lease, alive := s.leases[key.Name]
		if !alive || answered[string(kv.Key)] {
			continue
		}
		answered[string(kv.Key)] = true
		kind, answer := records.ReportPage, answerGrants
		if key.Kind == records.TaskPage {
			kind, answer = records.TaskReport, answerTasks
		}
		if reportKey := s.keys.Page(kind, key.PageID()); kv.CreateRevision == 0 {
			writes = append(writes, clientv3.OpDelete(reportKey))
		} else if report, err := answer(key, kv.Value); err == nil {
			writes = append(writes, clientv3.OpPut(reportKey, string(report), clientv3.WithLease(lease)))
		} else {
			return err
		}
	}
	return s.write(ctx, writes)
}

func answerGrants(key records.Key, value []byte) ([]byte, error) {
	page, err := records.DecodePage(key, value)
	return records.EncodeReport(mixed.Answer(page)), err
}

func answerTasks(key records.Key, value []byte) ([]byte, error) {
	page, err := records.DecodeTaskPage(key, value)
	return records.EncodeTaskReport(mixed.AnswerTasks(page)), err
}

func (s *standIns) write(ctx context.Context, writes []clientv3.Op) error {
	for some := range batch.Split(writes, batch.Size) {
		if _, err := s.etcd.Txn(ctx).Then(some...).Commit(); err != nil {
			return err
		}
	}
	return nil
}
