package scheduling

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

type partition struct {
	set       *set
	name      string
	copies    []handoff.Copy
	notes     *notes // nil for most
	route     routeMark
	vacancies *vacancy
	// Its load as last reported, and as the balancer has it.
	load, weighed float32
	index         int32 // in the set, or notInSpec
	busyAt        int32 // one more than its position in set.busy, or 0
	waits         waits
	// hadState means that a replica has been ready, or may have been under an earlier leader.
	hadState bool
	dirty    bool
}

// notes are what sets a partition apart.
type notes struct {
	spec    model.Partition
	params  model.Params // the spec's, laid over the set's
	avoided []string     // workers, for as long as the set shuns them
	hops    int          // since it was last sound
}

const notInSpec = -1

func (part *partition) note() *notes {
	if part.notes == nil {
		part.notes = &notes{params: part.params()}
	}
	return part.notes
}

func (part *partition) spec() (spec model.Partition) {
	if part.notes != nil {
		return part.notes.spec
	}
	return spec
}

func (part *partition) replicas() int {
	if part.notes != nil {
		return part.set.spec.ReplicasOf(part.notes.spec)
	}
	return part.set.spec.Replicas
}

func (part *partition) params() model.Params {
	if part.notes != nil || part.set.spec == nil {
		return cmp.Or(part.notes, &notes{}).params
	}
	return part.set.spec.Params
}

func (part *partition) id() model.PartitionID {
	return model.PartitionID{Set: part.set.name, Partition: part.name}
}

// inTarget reports whether the balancer has the partition, under the set's present spec.
func (part *partition) inTarget() bool { return part.index != notInSpec && !part.set.stale }

func (part *partition) specify(spec model.Partition) {
	if spec.Name = ""; spec != (model.Partition{}) || part.notes != nil {
		n := part.note()
		n.spec, n.params = spec, part.set.spec.Params.With(spec.Params)
	}
}

// find returns nil unless the set has the partition, or still runs it.
func (s *set) find(name string) *partition {
	if s.spec != nil {
		if i, numbered := s.spec.Partitions.Number(name); numbered {
			return s.partitions[i]
		}
	}
	return s.byName[name]
}

// partition finds a partition by name, and makes one to stop if the set does not have it.
func (s *set) partition(name string) *partition {
	part := s.find(name)
	if part == nil {
		part = &partition{set: s, name: name, index: notInSpec}
		s.byName[name] = part
	}
	return part
}

// inOrder lists the partitions of the spec in its order, and then all others by name.
func (s *set) inOrder() []*partition {
	listed := 0
	if s.spec != nil {
		listed = s.spec.Partitions.Len()
	}
	others := slices.DeleteFunc(slices.Collect(maps.Values(s.byName)), func(part *partition) bool {
		return part.index != notInSpec && int(part.index) < listed
	})
	slices.SortFunc(others, func(x, y *partition) int { return cmp.Compare(x.name, y.name) })
	return append(slices.Clip(s.partitions[:listed]), others...)
}
