package state

import (
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// applyDirective takes in an operator's word on one partition or worker, or on the whole cluster.
// A record that has been deleted reads as the zero value, which takes the word back. One that is
// damaged changes nothing, and to a leader that never saw it whole it means whatever is most cautious.
func (s *State) applyDirective(r *record) (err error) {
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
			s.tellPin(r, pin.Worker)
			s.Planner.Pin(id, pin.Worker)
		}
	case records.Promotion:
		if decodes(&records.Header{}) {
			if r.Exists() {
				s.tell(r, id.Ref(), model.ActionAllowedEmpty, "", model.KindSet.Named(name))
			}
			s.Planner.AllowEmpty(id, r.Exists())
		}
	case records.Pause:
		decodes(&records.Header{})
		s.tell(r, model.Ref{Kind: model.KindCluster}, either(r, model.ActionPaused, model.ActionResumed), "")
		s.Planner.Pause(r.Exists())
	case records.Restriction:
		if record := (records.RestrictionRecord{}); decodes(&record) {
			s.tell(r, model.KindWorker.Named(name), restricting(record.Restriction), "")
			s.Planner.Restrict(name, record.Restriction)
		} else if unseen {
			s.Planner.Restrict(name, model.Restriction{Cordoned: true})
		}
	default:
		if record := (records.EvictionRecord{}); decodes(&record) {
			if r.Exists() {
				s.tell(r, model.KindWorker.Named(name), model.ActionEvicted, "what it holds goes to others "+record.TTL.String()+" after its lease ends")
			}
			s.Planner.Evict(name, record.Eviction)
		}
	}
	return err
}

func (s *State) tellPin(r *record, worker string) {
	partition, set := r.key.PartitionID().Ref(), model.KindSet.Named(r.key.Name)
	if worker == "" {
		s.tell(r, partition, model.ActionUnpinned, "", set)
	} else {
		s.tell(r, partition, model.ActionPinned, "its primary belongs on worker "+worker, set, model.KindWorker.Named(worker))
	}
}

func restricting(restriction model.Restriction) model.Action {
	switch {
	case restriction.Draining:
		return model.ActionDraining
	case restriction.Cordoned:
		return model.ActionCordoned
	default:
		return model.ActionUncordoned
	}
}

func (s *State) applyPartition(r *record, unseen bool) error {
	if !r.Exists() {
		s.tell(r, r.key.PartitionID().Ref(), model.ActionDeleted, "", model.KindSet.Named(r.key.Name))
		s.Planner.RemovePartition(r.key.PartitionID())
		return nil
	}
	partition, err := read[model.Partition](r)
	if err == nil {
		s.tell(r, r.key.PartitionID().Ref(), model.ActionApplied, "", model.KindSet.Named(r.key.Name))
		s.Planner.PutPartition(r.key.Name, partition)
	} else if unseen && s.takeover != nil {
		s.takeover.Damaged(r.key.PartitionID())
	}
	return err
}
