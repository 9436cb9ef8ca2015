package admin

import (
	"context"
	"fmt"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// AddPartition adds partitions to a set, each under a key of its own, and returns the outcome of each.
// One takes the place of any of its name, and stays when the set is applied again. All are checked before
// any is written. If a call with more than 120 fails part of the way, it returns the outcomes so far, and can be made again.
func (c *Client) AddPartition(ctx context.Context, set string, partitions ...model.Partition) ([]Outcome, error) {
	if err := checkPartitions(set, partitions); err != nil {
		return nil, err
	}
	specs := make([]spec, len(partitions))
	for i, p := range partitions {
		key := c.keys.Partition(records.PartitionSpec, model.PartitionID{Set: set, Partition: p.Name})
		specs[i] = putting(key, &records.PartitionRecord{Partition: p})
	}
	outcomes, err := c.store(ctx, specs, set)
	return outcomes, failed(err, "add partition")
}

func checkPartitions(set string, partitions []model.Partition) error {
	seen := make(map[string]bool, len(partitions))
	for i, p := range partitions {
		if err := p.Validate(); err != nil {
			return &InvalidError{Kind: records.SetSpec, Name: set, Index: i, Err: fmt.Errorf("partition %.64q: %w", p.Name, err)}
		} else if seen[p.Name] {
			return &InvalidError{Kind: records.SetSpec, Name: set, Index: i, Err: fmt.Errorf("partition %q is given twice", p.Name)}
		}
		seen[p.Name] = true
	}
	return nil
}

// A removal reads and deletes a key of each PerPartition kind, and etcd takes 128 of either in a transaction.
var removalsAtOnce = 120 / len(records.PerPartition)

// RemovePartition removes partitions from a set, with their pins. The outcome of each is Deleted, or Unchanged if it
// was not there. One that the set's own spec lists is taken off that list; one of a numbered set's own is refused.
// If a call with more than 40 fails part of the way, it returns the outcomes so far, and can be made again.
func (c *Client) RemovePartition(ctx context.Context, set string, names ...string) (outcomes []Outcome, err error) {
	partitions := make([]model.Partition, len(names))
	for i, name := range names {
		partitions[i].Name = name
	}
	if err := checkPartitions(set, partitions); err != nil {
		return nil, err
	}
	var checked *parsedSet
	for run := range slices.Chunk(names, removalsAtOnce) {
		reads := []clientv3.Op{c.setHead(set)}
		for _, name := range run {
			for _, kind := range records.PerPartition {
				reads = append(reads, clientv3.OpGet(c.keys.Partition(kind, model.PartitionID{Set: set, Partition: name})))
			}
		}
		done, err := update(ctx, c, reads, func(found snapshot) ([]Outcome, []clientv3.Op, error) {
			spec, err := c.setIn(ctx, found, set)
			if err == nil && spec != checked {
				checked, err = spec, spec.refuseNumbered(names[len(outcomes):])
			}
			if err != nil {
				return nil, nil, err
			}
			done, writes := c.removals(found, spec, run)
			return done, writes, nil
		})
		if err != nil {
			return outcomes, failed(err, "remove partition")
		}
		outcomes = append(outcomes, done...)
	}
	return outcomes, nil
}

func (s *parsedSet) refuseNumbered(names []string) error {
	for _, name := range names {
		if _, numbered := s.Partitions.Number(name); numbered {
			return fmt.Errorf("%q is one of the %d numbered partitions of set %q; apply a lower count, or a list of names",
				name, s.Partitions.Count, s.Name)
		}
	}
	return nil
}

func (c *Client) removals(found snapshot, set *parsedSet, names []string) (outcomes []Outcome, writes []clientv3.Op) {
	unlisted := map[string]bool{}
	for _, name := range names {
		id, outcome := model.PartitionID{Set: set.Name, Partition: name}, Unchanged
		if _, listed := set.listed[name]; listed {
			outcome, unlisted[name] = Deleted, true
		} else if found[c.keys.Partition(records.PartitionSpec, id)].Exists() {
			outcome = Deleted
		}
		outcomes = append(outcomes, outcome)
		for _, kind := range records.PerPartition {
			if key := c.keys.Partition(kind, id); found[key].Exists() {
				writes = append(writes, clientv3.OpDelete(key))
			}
		}
	}
	if len(unlisted) > 0 {
		record := records.SetRecord{PartitionSet: set.PartitionSet}
		record.Partitions.Named = slices.DeleteFunc(slices.Clone(set.Partitions.Named), func(p model.Partition) bool { return unlisted[p.Name] })
		writes = append(writes, clientv3.OpPut(c.keys.Named(records.SetSpec, set.Name), string(records.Encode(&record))))
	}
	return outcomes, writes
}
