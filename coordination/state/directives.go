package state

import (
	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// applyDirective takes in an operator's word on one partition or worker, or on the whole cluster.
// A record that has been deleted reads as the zero value, which takes the word back.
func (s *State) applyDirective(r record) (err error) {
	decode := func(into records.Record, apply func()) {
		if r.Exists() {
			err = records.Decode(r.Value, into)
		}
		if err == nil {
			apply()
		}
	}
	switch id, name := r.key.PartitionID(), r.key.Name; r.key.Kind {
	case records.PartitionSpec:
		return s.applyPartition(r)
	case records.Pin:
		var pin records.PinRecord
		decode(&pin, func() { s.Planner.Pin(id, pin.Worker) })
	case records.Promotion:
		decode(&records.Header{}, func() { s.Planner.AllowEmpty(id, r.Exists()) })
	case records.Pause:
		decode(&records.Header{}, func() { s.Planner.Pause(r.Exists()) })
	case records.Restriction:
		var restriction records.RestrictionRecord
		decode(&restriction, func() { s.Planner.Restrict(name, restriction.Restriction) })
	default:
		var eviction records.EvictionRecord
		decode(&eviction, func() { s.Planner.Evict(name, eviction.Eviction) })
	}
	if err == nil {
		s.Logger.Info("directive changed", "key", hclog.Quote(r.Key), "exists", r.Exists())
	}
	return err
}

// applyPartition takes a damaged record for a partition with its set's defaults, if nothing better is known,
// so that a new leader does not stop its replicas.
func (s *State) applyPartition(r record) error {
	if !r.Exists() {
		s.Planner.RemovePartition(r.key.PartitionID())
		return nil
	}
	partition, err := records.DecodePartition(r.key, r.Value)
	if err == nil {
		s.Planner.PutPartition(r.key.Name, partition)
	} else if !s.inputs[r.Key] {
		s.Planner.PutPartition(r.key.Name, model.Partition{Name: r.key.Partition})
	}
	return err
}
