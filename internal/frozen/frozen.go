// Package frozen answers etcd's reads from records in memory, so that code which was written for etcd can run on a mirror.
package frozen

import (
	"context"
	"iter"

	"github.com/google/btree"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/mirror"
)

// A Store keeps records in key order. It is for one goroutine, but its clients are for any.
type Store struct {
	records  *btree.BTreeG[*mirror.Record]
	revision int64
}

// New returns an empty store.
func New() *Store {
	const degree = 32
	return &Store{records: btree.NewG(degree, func(x, y *mirror.Record) bool { return x.Key < y.Key })}
}

// Apply makes a change that a mirror had seen by some revision.
func (s *Store) Apply(change mirror.Record, revision int64) {
	if s.revision = revision; change.Exists() {
		s.records.ReplaceOrInsert(&change)
	} else {
		s.records.Delete(&change)
	}
}

// Get returns one key's record.
func (s *Store) Get(key string) mirror.Record {
	if r, found := s.records.Get(&mirror.Record{Key: key}); found {
		return *r
	}
	return mirror.Record{}
}

// Client reads the store as it is now, whatever is applied later, and copies nothing. It does not see the keys that are hidden, if any.
// It has only Get and Txn, which refuse to write.
func (s *Store) Client(hidden func(key string) bool) *clientv3.Client {
	client := clientv3.NewCtxClient(context.Background())
	client.KV = clientv3.NewKVFromKVClient(&reader{Store: Store{s.records.Clone(), s.revision}, hidden: hidden}, nil)
	return client
}

// Under goes through the records whose keys have a prefix.
func (s *Store) Under(prefix string) iter.Seq[*mirror.Record] {
	return (&reader{Store: *s}).within([]byte(prefix), []byte(clientv3.GetPrefixRangeEnd(prefix)))
}
