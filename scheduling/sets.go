package scheduling

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
	"github.com/coordinator/coordinator/scheduling/internal/paging"
)

// A set lasts from its spec's arrival until the spec and the last of its replicas have gone.
type set struct {
	name        string
	spec        *model.PartitionSet // nil once deleted
	size        model.Resources     // the spec's, which outlasts it
	formerSize  model.Resources     // the most of each that an earlier incarnation took
	incarnation model.Incarnation
	target      *balance.Set

	partitions []*partition          // those of the spec, in its order, and then those added singly; nil where one was removed
	holes      []int32               // in partitions
	byName     map[string]*partition // all that are not numbered, with those that have been removed and still have replicas
	spare      []handoff.Copy        // room for new partitions' copies, allocated together

	tally       tally
	busy        []*partition // those that are not settled
	troubled    map[*partition]bool
	inFlux      map[*partition]bool // moving, or waiting to
	turns       [urgencies]queue    // for maxMoving
	routes      paging.Book[*set, *partition]
	loads       loads
	shuns       []model.Shun
	hadState    bool
	unsheltered time.Time // when no worker last had room
	alarm       time.Time
	why         cachedReason
	motive

	unsettled bool
	stale     bool // the target is not of this spec
	dirty     bool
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
		s.routes.Owner, p.sets[name] = s, s
	}
	return s
}

func (p *Planner) respecify(s *set, spec *model.PartitionSet, incarnation model.Incarnation) {
	p.makeStale(s)
	s.noteSpec()
	s.restedAt = p.solves + 1
	old := s.inOrder()
	for _, part := range old {
		part.index, s.byName[part.name] = notInSpec, part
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
		s.rememberSize(s.size)
		for _, part := range old {
			if part.notes != nil {
				p.unmention(part)
			}
			part.hadState, part.load, part.weighed, part.notes, part.vacancies = false, 0, 0, nil, nil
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

func (s *set) rememberSize(size model.Resources) {
	for name, amount := range size {
		if s.formerSize == nil {
			s.formerSize = model.Resources{}
		}
		s.formerSize[name] = max(s.formerSize[name], amount)
	}
}

func (p *Planner) countSpec(spec *model.PartitionSet, change int) {
	if spec == nil {
		return
	}
	p.specified += change
	p.countSize(spec.Resources, change)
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
		if !s.unsettled {
			s.restedAt = p.solvesTold
		}
	}
}

// restlessSets lists by name those that have changed, are changing, or wait for something. What else there is to know of the others is in the balancer.
func (p *Planner) restlessSets() []*set {
	sets := slices.AppendSeq(slices.Clone(p.dirtySets), maps.Keys(p.restless))
	slices.SortFunc(sets, func(x, y *set) int { return strings.Compare(x.name, y.name) })
	return slices.Compact(sets)
}
