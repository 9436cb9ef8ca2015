// Package admin is the operator's client: it changes specs, and reads what the cluster is doing.
package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/model"
)

// ErrNotFound means that there is no such object.
var ErrNotFound = errors.New("not found")

func notFound(what, name string) error { return fmt.Errorf("%s %q: %w", what, name, ErrNotFound) }

// An InvalidError says that a set or one of its partitions cannot be stored, or that what is stored cannot be used.
type InvalidError struct {
	Name string
	// Index is the position of the set, or the partition, among those given.
	Index int
	Err   error
}

func (e *InvalidError) Error() string { return fmt.Sprintf("partition set %q: %v", e.Name, e.Err) }
func (e *InvalidError) Unwrap() error { return e.Err }

// A Client works on one cluster, and may be used by many goroutines. Its changes are safe beside other
// writers, and one that has been reported as done cannot land a second time.
type Client struct {
	etcd  *clientv3.Client
	keys  records.Keys
	specs sync.Map // the *parsedSet last read, by name
}

// New returns a client of the cluster under a prefix. An empty one means records.DefaultPrefix.
func New(etcd *clientv3.Client, prefix string) *Client {
	return &Client{etcd: etcd, keys: records.Under(prefix)}
}

// An Outcome is what was done to an object.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Changed   Outcome = "changed"
	Unchanged Outcome = "unchanged"
	Deleted   Outcome = "deleted"
)

// A spec is what a key should hold. An empty value means that the key should not exist.
type spec struct{ key, value string }

// over gives the write, if any, that turns what is stored into the spec.
func (s spec) over(found snapshot) (Outcome, []clientv3.Op) {
	switch old := found[s.key]; {
	case old.Exists() && s.value == "":
		return Deleted, []clientv3.Op{clientv3.OpDelete(s.key)}
	case string(old.Value) == s.value:
		return Unchanged, nil
	case old.Exists():
		return Changed, []clientv3.Op{clientv3.OpPut(s.key, s.value)}
	default:
		return Created, []clientv3.Op{clientv3.OpPut(s.key, s.value)}
	}
}

// Apply creates or replaces sets, and returns the outcome of each. It checks them all before it
// writes any. Up to 120 sets and 512 KiB are one transaction; if a larger Apply fails part of the way,
// it returns the outcomes so far, and can be run again.
func (c *Client) Apply(ctx context.Context, sets ...model.PartitionSet) ([]Outcome, error) {
	specs, err := c.encode(sets)
	if err != nil {
		return nil, err
	}
	outcomes, err := c.store(ctx, specs)
	return outcomes, failed(err, "apply")
}

// store puts the specs that differ from what is stored, provided that some sets exist.
func (c *Client) store(ctx context.Context, specs []spec, inSets ...string) (outcomes []Outcome, err error) {
	for run := range batch.Split(specs, func(s spec) int { return len(s.key) + len(s.value) }) {
		var reads []clientv3.Op
		for _, s := range run {
			reads = append(reads, clientv3.OpGet(s.key))
		}
		for _, set := range inSets {
			reads = append(reads, c.setHead(set))
		}
		done, err := update(ctx, c, reads, func(found snapshot) (done []Outcome, writes []clientv3.Op, err error) {
			for _, set := range inSets {
				if !found[c.keys.Named(records.SetSpec, set)].Exists() {
					return nil, nil, notFound("partition set", set)
				}
			}
			for _, s := range run {
				outcome, put := s.over(found)
				done, writes = append(done, outcome), append(writes, put...)
			}
			return done, writes, nil
		})
		if err != nil {
			return outcomes, err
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

// DeleteSet deletes a set, with the partitions that were added to it and its pins. Its replicas then stop.
func (c *Client) DeleteSet(ctx context.Context, name string) error {
	key := c.keys.Named(records.SetSpec, name)
	var incarnation int64
	_, err := update(ctx, c, []clientv3.Op{head(key)}, func(found snapshot) (Outcome, []clientv3.Op, error) {
		if incarnation = cmp.Or(incarnation, found[key].Created); incarnation == 0 {
			return "", nil, ErrNotFound
		} else if incarnation != found[key].Created {
			return Deleted, nil, nil // it has gone meanwhile, and a new set of its name must stay
		}
		writes := []clientv3.Op{clientv3.OpDelete(key)}
		for _, kind := range records.PerPartition {
			writes = append(writes, clientv3.OpDelete(c.keys.Pages(kind, name), clientv3.WithPrefix()))
		}
		return Deleted, writes, nil
	})
	c.specs.Delete(name)
	return failed(err, "delete partition set %q", name)
}

// failed names the action of an error, if there is one.
func failed(err error, action string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(action, args...), err)
}
