package simulation_test

import (
	"maps"
	"slices"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/promise"
)

// A store is as much of etcd as a history needs: revisions, transactions, and keys on leases.
type store struct {
	records map[string]mirror.Record
	commits []promise.Commit
	// committed, if set, is called at each revision.
	committed func()
}

func (s *store) revision() int64 { return int64(len(s.commits)) }

// write makes one revision of some records. One without a value deletes its key.
func (s *store) write(writes ...mirror.Record) {
	commit := promise.Commit{Revision: s.revision() + 1}
	for _, r := range writes {
		old := s.records[r.Key]
		if r.Created, r.Modified = old.Created, commit.Revision; r.Value == nil {
			r = mirror.Record{Key: r.Key}
		} else if !old.Exists() {
			r.Created = commit.Revision
		}
		if r.Exists() || old.Exists() {
			mirror.Apply(s.records, r)
			commit.Changes = append(commit.Changes, r)
		}
	}
	if len(commit.Changes) > 0 {
		if s.commits = append(s.commits, commit); s.committed != nil {
			s.committed()
		}
	}
}

// remove deletes the records that match, at one revision.
func (s *store) remove(matches func(mirror.Record) bool) {
	var deletions []mirror.Record
	for key, r := range s.records {
		if matches(r) {
			deletions = append(deletions, mirror.Record{Key: key})
		}
	}
	s.write(byKey(deletions)...)
}

func (s *store) all() []mirror.Record { return byKey(slices.Collect(maps.Values(s.records))) }

func byKey(records []mirror.Record) []mirror.Record {
	slices.SortFunc(records, mirror.ByKey)
	return records
}

// A transaction is one of the leader's, which compare revisions for equality and have no other branch.
type transaction struct {
	guards []clientv3.Cmp
	ops    []clientv3.Op
}

func (s *store) apply(t transaction) *clientv3.TxnResponse {
	writes, succeeded := s.evaluate(t)
	s.write(writes...)
	return &clientv3.TxnResponse{Succeeded: succeeded, Header: &etcdserverpb.ResponseHeader{Revision: s.revision()}}
}

func (s *store) evaluate(t transaction) (writes []mirror.Record, succeeded bool) {
	for _, guard := range t.guards {
		compare := guard.GetCompare()
		r := s.records[string(compare.Key)]
		if compare.Target == etcdserverpb.Compare_MOD && r.Modified != compare.GetModRevision() ||
			compare.Target == etcdserverpb.Compare_CREATE && r.Created != compare.GetCreateRevision() {
			return nil, false
		}
	}
	for _, op := range t.ops {
		if op.IsTxn() {
			guards, ops, _ := op.Txn()
			nested, _ := s.evaluate(transaction{guards, ops})
			writes = append(writes, nested...)
		} else {
			writes = append(writes, mirror.Record{Key: string(op.KeyBytes()), Value: op.ValueBytes()})
		}
	}
	return writes, true
}

// A watch delivers a store's revisions whole and in order, however late.
type watch struct {
	*store
	seen int64
}

func (w *watch) lags() bool { return w.seen < w.revision() }

func (w *watch) advance(to int64, deliver func(mirror.Record)) {
	for ; w.seen < to; w.seen++ {
		for _, r := range w.commits[w.seen].Changes {
			deliver(r)
		}
	}
}
