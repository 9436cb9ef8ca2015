package state

import (
	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// applyDirective takes in an operator's word on one partition or worker, or on the whole cluster.
// A record that has been deleted reads as the zero value, which takes the word back. One that is
// damaged changes nothing, and to a leader that never saw it whole it means whatever is most cautious.
func (s *State) applyDirective(r record) (err error) {
	decodes := func(into records.Record) bool {
		if r.Exists() {
			err = records.Decode(r.Value, into)
		}
		return err == nil
	}
	id, name, unseen := r.key.PartitionID(), r.key.Name, s.inputs[r.Key] == 0
	switch r.key.Kind {
	case records.PartitionSpec:
		return s.applyPartition(r, unseen)
	case records.Pin:
		if pin := (records.PinRecord{}); decodes(&pin) {
			s.Logger.Info("pin changed", "set", name, "partition", hclog.Quote(id.Partition), "worker", pin.Worker)
			s.Planner.Pin(id, pin.Worker)
		}
	case records.Promotion:
		if decodes(&records.Header{}) {
			s.Logger.Info("promotion changed", "set", name, "partition", hclog.Quote(id.Partition), "may_start_empty", r.Exists())
			s.Planner.AllowEmpty(id, r.Exists())
		}
	case records.Pause:
		decodes(&records.Header{})
		s.Logger.Info("pause changed", "paused", r.Exists())
		s.Planner.Pause(r.Exists())
	case records.Restriction:
		if record := (records.RestrictionRecord{}); decodes(&record) {
			s.Logger.Info("restriction changed", "worker", name, "cordoned", record.Cordoned, "draining", record.Draining)
			s.Planner.Restrict(name, record.Restriction)
		} else if unseen {
			s.Planner.Restrict(name, model.Restriction{Cordoned: true})
		}
	default:
		if record := (records.EvictionRecord{}); decodes(&record) {
			s.Logger.Info("eviction changed", "worker", name, "ttl", record.TTL)
			s.Planner.Evict(name, record.Eviction)
		}
	}
	return err
}

func (s *State) applyPartition(r record, unseen bool) error {
	if !r.Exists() {
		s.Planner.RemovePartition(r.key.PartitionID())
		return nil
	}
	partition, err := records.DecodePartition(r.key, r.Value)
	if err == nil {
		s.Planner.PutPartition(r.key.Name, partition)
	} else if unseen && s.takeover != nil {
		s.takeover.Damaged(r.key.PartitionID())
	}
	return err
}
