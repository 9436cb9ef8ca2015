package scheduling

import (
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

// directives are what operators have said of single partitions and workers. Each may come before what it names.
type directives struct {
	added        bySet[model.Partition]
	pins         bySet[string]
	promoted     map[model.PartitionID]bool
	restrictions map[string]model.Restriction
	evictions    map[string]model.Eviction
	paused       bool
}

// bySet holds something for some partitions, by the names of the set and then the partition.
type bySet[V comparable] map[string]map[string]V

// put deletes the entry if the value is zero.
func (b bySet[V]) put(id model.PartitionID, value V) {
	var zero V
	if b[id.Set] == nil {
		b[id.Set] = map[string]V{}
	}
	if b[id.Set][id.Partition] = value; value == zero {
		delete(b[id.Set], id.Partition)
	}
	if len(b[id.Set]) == 0 {
		delete(b, id.Set)
	}
}

func newDirectives() directives {
	return directives{
		added: bySet[model.Partition]{}, pins: bySet[string]{}, promoted: map[model.PartitionID]bool{},
		restrictions: map[string]model.Restriction{}, evictions: map[string]model.Eviction{},
	}
}

// PutPartition adds one partition to a set, or takes the place of one of the same name in its spec.
func (p *Planner) PutPartition(set string, spec model.Partition) {
	p.added.put(model.PartitionID{Set: set, Partition: spec.Name}, spec)
	if s := p.sets[set]; s != nil && s.spec != nil {
		part := p.addPartition(s, spec)
		if p.touch(part); p.solves == 0 {
			p.makeStale(s) // or a standby's tables would have another shape than those of one that loaded all at once
		}
		p.restate(part)
		s.noteDeclared(spec)
		s.noteSpec()
	}
}

func (p *Planner) addPartition(s *set, spec model.Partition) *partition {
	part := s.partition(spec.Name)
	if part.index == notInSpec {
		part.index = int32(len(s.partitions))
		if last := len(s.holes) - 1; last >= 0 {
			part.index, s.holes = s.holes[last], s.holes[:last]
		} else {
			s.partitions = append(s.partitions, nil)
		}
		s.partitions[part.index] = part
	}
	if part.specify(spec); p.pins[s.name][spec.Name] != "" {
		part.note()
	}
	return part
}

// RemovePartition undoes PutPartition.
func (p *Planner) RemovePartition(id model.PartitionID) {
	p.added.put(id, model.Partition{})
	part := p.find(id)
	if part == nil || part.index == notInSpec {
		return
	}
	s, index := part.set, int(part.index)
	s.noteSpec()
	if listed := s.spec.Partitions; index < listed.Len() {
		part.specify(listed.At(index))
		p.restate(part)
		s.noteDeclared(listed.At(index))
		return
	}
	s.noteDeclared(model.Partition{})
	if part.inTarget() {
		s.target.Put(index, balance.Partition{Primary: balance.Nobody})
		s.target.Pin(index, balance.Nobody)
		s.target.Avoid(index)
	}
	s.partitions[index], s.holes = nil, append(s.holes, part.index)
	part.index, part.hadState, part.load, part.weighed, part.vacancies = notInSpec, false, 0, 0, nil
	p.touch(part)
}

func (p *Planner) find(id model.PartitionID) *partition {
	if s := p.sets[id.Set]; s != nil {
		return s.find(id.Partition)
	}
	return nil
}

// Pin gives a worker a partition's primary whenever it can have it. An empty name unpins the partition.
func (p *Planner) Pin(id model.PartitionID, worker string) {
	p.pins.put(id, worker)
	if part := p.find(id); part != nil {
		part.note()
		p.touch(part)
	}
}

// AllowEmpty lets a partition of a set with requireState have a primary that has no state, or stops doing so.
func (p *Planner) AllowEmpty(id model.PartitionID, allow bool) {
	if p.promoted[id] = true; !allow {
		delete(p.promoted, id)
	}
	if part := p.find(id); part != nil {
		p.touch(part)
	}
}

// Pause holds back voluntary moves that have not begun, or lets them go on.
func (p *Planner) Pause(paused bool) {
	if p.paused == paused {
		return
	}
	p.paused = paused
	for _, part := range p.inFlux(func(*set) bool { return true }) {
		p.touch(part)
	}
}

// Paused reports whether voluntary moves are held back.
func (p *Planner) Paused() bool { return p.paused }

// Restrict cordons or drains the worker with a name, now or whenever it joins. The zero value lifts that.
func (p *Planner) Restrict(name string, restriction model.Restriction) {
	if p.restrictions[name] = restriction; restriction == (model.Restriction{}) {
		delete(p.restrictions, name)
	}
	if w := p.workers[name]; w != nil {
		p.refresh(w)
	}
	p.jobs.Refresh(name)
}

// Evict says that a worker may outlive its lease. The zero value takes that back.
func (p *Planner) Evict(name string, eviction model.Eviction) {
	if p.evictions[name] = eviction; eviction == (model.Eviction{}) {
		delete(p.evictions, name)
	}
}

// IsEvicted reports whether the worker that has a name now is to lose its lease.
func (p *Planner) IsEvicted(name string) bool {
	w := p.workers[name]
	return w != nil && p.isEvicted(name, w.incarnation)
}

// isEvicted includes earlier incarnations, since the record may have replaced one of theirs.
func (p *Planner) isEvicted(name string, incarnation model.Incarnation) bool {
	eviction, found := p.evictions[name]
	return found && incarnation <= eviction.Incarnation
}
