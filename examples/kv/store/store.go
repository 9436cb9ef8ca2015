// Package store is the example's durable storage. It refuses any primary but a partition's latest.
//
// It is kept in etcd only so that the example needs nothing else. A real service would do the same
// in any database that has conditional writes.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/model"
)

// Prefix begins the store's keys. A partition has PARTITION/fence, and PARTITION/data/KEY for each of its keys.
const Prefix = "/kv/"

// The store's refusals.
var (
	ErrStale    = errors.New("stale token: the partition has a later primary")
	ErrNotFound = errors.New("no such key")
)

// An Entry is a stored value, and the token under which it was written.
type Entry struct {
	Value []byte      `json:"value"`
	Token model.Token `json:"token"`
}

// A Shard is one primary's access to one partition.
type Shard struct {
	etcd   *clientv3.Client
	folder string
	token  model.Token
}

// Claim raises a partition's fence to a token. From then on, every call under a lower one fails with ErrStale.
func Claim(ctx context.Context, etcd *clientv3.Client, partition string, token model.Token) (*Shard, error) {
	s := &Shard{etcd, Prefix + url.PathEscape(partition) + "/", token}
	response, err := etcd.Txn(ctx).If(s.fenceIs(">")).Else(clientv3.OpPut(s.fenceKey(), s.fence())).Commit()
	if err == nil && response.Succeeded {
		err = ErrStale
	}
	if err != nil {
		return nil, fmt.Errorf("claim partition %q: %w", partition, err)
	}
	return s, nil
}

// Put returns nil once the value is durable.
func (s *Shard) Put(ctx context.Context, key string, value []byte) error {
	entry, err := json.Marshal(Entry{value, s.token})
	if err == nil {
		_, err = s.fenced(ctx, clientv3.OpPut(s.dataKey(key), string(entry)))
	}
	return err
}

// Get returns a key's value, or ErrNotFound.
func (s *Shard) Get(ctx context.Context, key string) ([]byte, error) {
	response, err := s.fenced(ctx, clientv3.OpGet(s.dataKey(key)))
	if err != nil {
		return nil, err
	}
	found := response.Responses[0].GetResponseRange().Kvs
	if len(found) == 0 {
		return nil, ErrNotFound
	}
	var entry Entry
	err = json.Unmarshal(found[0].Value, &entry)
	return entry.Value, err
}

// fenced checks the token and acts in one transaction, so that no pause can fall between the two.
func (s *Shard) fenced(ctx context.Context, op clientv3.Op) (*clientv3.TxnResponse, error) {
	response, err := s.etcd.Txn(ctx).If(s.fenceIs("=")).Then(op).Commit()
	if err == nil && !response.Succeeded {
		return nil, ErrStale
	}
	return response, err
}

func (s *Shard) fenceIs(relation string) clientv3.Cmp {
	return clientv3.Compare(clientv3.Value(s.fenceKey()), relation, s.fence())
}

// fence is padded because etcd compares values as bytes.
func (s *Shard) fence() string { return fmt.Sprintf("%019d", s.token) }

func (s *Shard) fenceKey() string { return s.folder + "fence" }

func (s *Shard) dataKey(key string) string { return s.folder + "data/" + key }
