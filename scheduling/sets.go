package scheduling

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A set lasts from its spec's arrival until the spec and the last of its replicas have gone.
type set struct {
	name        string
	spec        *model.PartitionSet // nil once deleted
	size        model.Resources     // the spec's, which outlasts it
	incarnation model.Incarnation
	target      *balance.Set

	partitions []*partition          // those of the spec, in its order, and then those added singly; nil where one was removed
	holes      []int32               // in partitions
	byName     map[string]*partition // all that are not numbered, with those that have been removed and still have replicas
	spare      []handoff.Copy        // room for new partitions' copies, allocated together

	tally    tally
	busy     []*partition // those that are not settled
	troubled map[*partition]bool
	inFlux   map[*partition]bool // moving, or waiting to
	turns    [urgencies]queue    // for maxMoving
	routes   routeBook
	loads    loads
	shuns    []model.Shun
	hadState bool
	alarm    time.Time
	why      cachedReason

	unsettled bool
	stale     bool // the target is not of this spec
	dirty     bool
}

type partition struct {
	set    *set
	name   string
	copies []handoff.Copy
	notes  *notes // nil for most
	route  routeMark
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

// PutSet adds or changes a set. The replicas of another incarnation of the name are stopped.
func (p *Planner) PutSet(spec model.PartitionSet, incarnation model.Incarnation) {
	s, spec := p.set(spec.Name), spec.WithDefaults()
	p.respecify(s, &spec, incarnation)
}

// RemoveSet stops a set's replicas.
func (p *Planner) RemoveSet(name string) {
	if s := p.sets[name]; s != nil && s.spec != nil {
		p.respecify(s, nil, s.incarnation)
	}
}

func (p *Planner) set(name string) *set {
	s := p.sets[name]
	if s == nil {
		s = &set{name: name, byName: map[string]*partition{}, troubled: map[*partition]bool{}, inFlux: map[*partition]bool{}}
		p.sets[name] = s
	}
	return s
}

func (p *Planner) respecify(s *set, spec *model.PartitionSet, incarnation model.Incarnation) {
	p.makeStale(s)
	for _, part := range s.partitions {
		if part != nil {
			part.index, s.byName[part.name] = notInSpec, part
		}
	}
	old := slices.SortedFunc(maps.Values(s.byName), byIndex)
	for _, part := range old {
		p.account(part, -1)
		p.touch(part)
	}
	p.countSpec(s.spec, -1)
	p.countSpec(spec, +1)
	if spec == nil || s.spec != nil && spec.Params != s.spec.Params {
		s.shuns = nil // the params may have been at fault
	}
	if s.incarnation != incarnation {
		s.hadState, s.shuns = false, nil
		for _, part := range old {
			part.hadState, part.load, part.weighed, part.notes = false, 0, 0, nil
		}
	}
	if s.spec, s.incarnation, s.partitions, s.holes = spec, incarnation, nil, nil; spec != nil {
		s.size = spec.Resources
		p.listPartitions(s)
	}
	for _, part := range old {
		p.account(part, +1)
	}
	p.freeAll()
}

func (p *Planner) countSpec(spec *model.PartitionSet, change int) {
	if spec == nil {
		return
	}
	p.specified += change
	if p.graces[spec.Grace] += change; p.graces[spec.Grace] == 0 {
		delete(p.graces, spec.Grace)
	}
}

func (p *Planner) listPartitions(s *set) {
	listed := s.spec.Partitions
	s.partitions = make([]*partition, listed.Len())
	var (
		fresh   []partition
		numbers strings.Builder
		digits  [20]byte
	)
	numbers.Grow(listed.Count * len(strconv.Itoa(listed.Count)))
	for i := range s.partitions {
		var spec model.Partition
		if listed.Count == 0 {
			spec = listed.Named[i]
		} else {
			// Numbered names share their memory.
			start := numbers.Len()
			numbers.Write(strconv.AppendInt(digits[:0], int64(i), 10))
			spec.Name = numbers.String()[start:]
		}
		part := s.byName[spec.Name]
		if part == nil {
			if len(fresh) == 0 {
				fresh = make([]partition, min(len(s.partitions)-i, allocatedTogether))
			}
			part, fresh = &fresh[0], fresh[1:]
			part.set, part.name = s, spec.Name
		}
		if part.index, s.partitions[i] = int32(i), part; listed.Count == 0 {
			s.byName[spec.Name] = part
		} else if len(s.byName) > 0 {
			delete(s.byName, spec.Name)
		}
		part.specify(spec)
	}
	added := p.added[s.name]
	for _, name := range slices.Sorted(maps.Keys(added)) {
		p.addPartition(s, added[name])
	}
	for name := range p.pins[s.name] {
		if part := s.find(name); part != nil {
			part.note()
		}
	}
}

const allocatedTogether = 1024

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

func (p *Planner) makeStale(s *set) {
	p.touchSet(s)
	if !s.stale {
		s.stale = true
		p.staleSets = append(p.staleSets, s)
	}
}

func (p *Planner) touch(part *partition) {
	if !part.dirty {
		part.dirty = true
		p.dirty = append(p.dirty, part)
		p.touchSet(part.set)
	}
}

func (p *Planner) touchSet(s *set) {
	if !s.dirty {
		s.dirty = true
		p.dirtySets = append(p.dirtySets, s)
	}
}
