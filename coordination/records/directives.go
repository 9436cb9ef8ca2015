package records

import (
	"github.com/coordinator/coordinator/model"
)

// A PartitionRecord is a PartitionSpec: a partition that was added to its set by itself.
// It takes the place of one of the same name in the set's spec.
type PartitionRecord struct {
	Header
	model.Partition
}

// DecodePartition reads a PartitionSpec.
func DecodePartition(key Key, value []byte) (model.Partition, error) {
	var record PartitionRecord
	if err := Decode(value, &record); err != nil {
		return record.Partition, err
	}
	return record.Partition, sameName(key.Partition, record.Name)
}

// A PinRecord is a Pin. It takes the place of the pin in the partition's spec.
type PinRecord struct {
	Header
	Worker string `json:"worker"`
}

// Validate checks the worker's name.
func (r PinRecord) Validate() error { return model.ValidateName(r.Worker) }

// A RestrictionRecord is a Restriction.
type RestrictionRecord struct {
	Header
	model.Restriction
}

// An EvictionRecord is an Eviction.
type EvictionRecord struct {
	Header
	model.Eviction
}

// A KnownWorkerRecord is a KnownWorker.
type KnownWorkerRecord struct {
	Header
	model.KnownWorker
}

// A WelcomeRecord is a Welcome.
type WelcomeRecord struct {
	Header
	Incarnation model.Incarnation `json:"incarnation"`
}
