// Package admin is the operator's client: it changes specs, and reads what the cluster is doing.
package admin

import (
	"context"
	"errors"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
)

// ErrNotFound means that there is no such object.
var ErrNotFound = errors.New("not found")

// An InvalidError says that a set cannot be stored, or that what is stored cannot be used.
type InvalidError struct {
	Name string
	// Index is the set's position among those given to Apply.
	Index int
	Err   error
}

func (e *InvalidError) Error() string { return fmt.Sprintf("partition set %q: %v", e.Name, e.Err) }
func (e *InvalidError) Unwrap() error { return e.Err }

// A Client works on one cluster.
type Client struct {
	etcd *clientv3.Client
	keys records.Keys
}

// New returns a client of the cluster under a prefix. An empty one means records.DefaultPrefix.
func New(etcd *clientv3.Client, prefix string) *Client {
	return &Client{etcd: etcd, keys: records.Under(prefix)}
}

// An Outcome is what Apply did to an object.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Changed   Outcome = "changed"
	Unchanged Outcome = "unchanged"
	Deleted   Outcome = "deleted"
)

type spec struct{ key, value string }

// Apply creates or replaces sets, and returns the outcome of each. It checks them all before it
// writes any. Up to 120 sets and 512 KiB are one transaction; if a larger Apply fails part of the way,
// it returns the outcomes so far, and can be run again.
func (c *Client) Apply(ctx context.Context, sets ...model.PartitionSet) ([]Outcome, error) {
	specs, err := c.encode(sets)
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, 0, len(sets))
	for run := range batch.Split(specs, func(s spec) int { return len(s.key) + len(s.value) }) {
		done, err := c.write(ctx, run)
		if err != nil {
			return outcomes, fmt.Errorf("apply: %w", err)
		}
		outcomes = append(outcomes, done...)
	}
	return outcomes, nil
}

func (c *Client) encode(sets []model.PartitionSet) ([]spec, error) {
	specs, seen := make([]spec, len(sets)), map[string]bool{}
	for i, set := range sets {
		value := records.Encode(&records.SetRecord{PartitionSet: set.WithDefaults()})
		err := set.Validate()
		if seen[set.Name] {
			err = errors.New("it is given twice")
		} else if len(value) > batch.MaxBytes {
			err = fmt.Errorf("partitions: the list takes %d bytes to store; the limit is %d", len(value), batch.MaxBytes)
		}
		if err != nil {
			return nil, &InvalidError{Name: set.Name, Index: i, Err: err}
		}
		specs[i], seen[set.Name] = spec{c.keys.Named(records.SetSpec, set.Name), string(value)}, true
	}
	return specs, nil
}

// write puts the specs that differ from what is stored, and tries again if that changes meanwhile.
func (c *Client) write(ctx context.Context, specs []spec) ([]Outcome, error) {
	reads := make([]clientv3.Op, len(specs))
	for i, s := range specs {
		reads[i] = clientv3.OpGet(s.key)
	}
	for {
		stored, err := c.read(ctx, reads...)
		if err != nil {
			return nil, err
		}
		var (
			outcomes []Outcome
			guards   []clientv3.Cmp
			puts     []clientv3.Op
		)
		byKey := index(stored)
		for _, s := range specs {
			old := byKey[s.key]
			guards = append(guards, clientv3.Compare(clientv3.ModRevision(s.key), "=", old.Modified))
			outcome := outcomeOf(old, s)
			if outcomes = append(outcomes, outcome); outcome != Unchanged {
				puts = append(puts, clientv3.OpPut(s.key, s.value))
			}
		}
		if len(puts) == 0 {
			return outcomes, nil
		}
		response, err := c.commit(ctx, guards, puts...)
		if err != nil || response.Succeeded {
			return outcomes, err
		}
	}
}

func outcomeOf(old mirror.Record, s spec) Outcome {
	switch {
	case !old.Exists():
		return Created
	case string(old.Value) != s.value:
		return Changed
	default:
		return Unchanged
	}
}

// DeleteSet deletes a set. Its replicas then stop.
func (c *Client) DeleteSet(ctx context.Context, name string) error {
	key := c.keys.Named(records.SetSpec, name)
	found, err := c.read(ctx, clientv3.OpGet(key))
	if err == nil && len(found) == 0 {
		err = ErrNotFound
	} else if err == nil {
		// An attempt that lands late must not delete a set that has been created since.
		_, err = c.commit(ctx, []clientv3.Cmp{clientv3.Compare(clientv3.CreateRevision(key), "=", found[0].Created)}, clientv3.OpDelete(key))
	}
	if err != nil {
		return fmt.Errorf("delete partition set %q: %w", name, err)
	}
	return nil
}

// commit tries until etcd answers, so the guards must make it safe for the writes to be sent twice.
func (c *Client) commit(ctx context.Context, guards []clientv3.Cmp, ops ...clientv3.Op) (response *clientv3.TxnResponse, err error) {
	err = retry.Do(ctx, nil, "", func(ctx context.Context) (err error) {
		response, err = c.etcd.Txn(ctx).If(guards...).Then(ops...).Commit()
		return err
	})
	return response, err
}

// read makes several reads at one revision.
func (c *Client) read(ctx context.Context, reads ...clientv3.Op) (found []mirror.Record, err error) {
	response, err := c.commit(ctx, nil, reads...)
	if err != nil {
		return nil, fmt.Errorf("read from etcd: %w", err)
	}
	for _, r := range response.Responses {
		found = append(found, mirror.Records(r.GetResponseRange().Kvs)...)
	}
	return found, nil
}

func index(found []mirror.Record) map[string]mirror.Record {
	byKey := make(map[string]mirror.Record, len(found))
	for _, r := range found {
		byKey[r.Key] = r
	}
	return byKey
}

func folder(prefix string) clientv3.Op { return clientv3.OpGet(prefix, clientv3.WithPrefix()) }
