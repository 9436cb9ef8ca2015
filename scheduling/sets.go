package scheduling

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A set lasts from its spec's arrival until the spec and the last of its replicas have gone.
type set struct {
	name        string
	spec        *model.PartitionSet // nil once deleted
	incarnation model.Incarnation
	target      *balance.Set

	partitions []*partition          // those of the spec, in its order
	dropped    map[string]*partition // those that the spec does not have, while they have replicas
	byName     map[string]*partition // an index of partitions, kept only until the next cycle

	tally     tally
	busy      []*partition // those that are not settled
	failing   map[*partition]bool
	unsettled bool
	stale     bool // the target is not of this spec
	dirty     bool
}

type partition struct {
	set    *set
	name   string
	copies []handoff.Copy
	tally  tally
	index  int32 // in the spec, or notInSpec
	busyAt int32 // one more than its position in set.busy, or 0
	dirty  bool
}

const notInSpec = -1

// PutSet adds or changes a set. The replicas of another incarnation of the name are stopped.
func (p *Planner) PutSet(spec model.PartitionSet, incarnation model.Incarnation) {
	s := p.set(spec.Name)
	s.incarnation = incarnation
	p.respecify(s, &spec)
}

// RemoveSet stops a set's replicas.
func (p *Planner) RemoveSet(name string) {
	if s := p.sets[name]; s != nil && s.spec != nil {
		p.respecify(s, nil)
	}
}

func (p *Planner) set(name string) *set {
	s := p.sets[name]
	if s == nil {
		s = &set{name: name, dropped: map[string]*partition{}, failing: map[*partition]bool{}}
		p.sets[name] = s
	}
	return s
}

func (p *Planner) respecify(s *set, spec *model.PartitionSet) {
	for _, part := range s.partitions {
		part.index, s.dropped[part.name] = notInSpec, part
		p.touch(part)
	}
	if s.spec != nil {
		p.specified--
	}
	s.spec, s.partitions, s.byName = spec, nil, nil
	if spec != nil {
		p.specified++
		s.partitions = make([]*partition, spec.Partitions.Len())
		for i := range s.partitions {
			name := spec.Partitions.At(i).Name
			part := s.dropped[name]
			if part == nil {
				part = &partition{set: s, name: name}
			}
			delete(s.dropped, name)
			part.index, s.partitions[i] = int32(i), part
		}
	}
	p.makeStale(s)
}

func (p *Planner) makeStale(s *set) {
	p.touchSet(s)
	if !s.stale {
		s.stale = true
		p.staleSets = append(p.staleSets, s)
	}
}

// partition finds a partition by name, and makes one to stop if the spec does not have it.
func (s *set) partition(name string) *partition {
	if s.byName == nil {
		s.byName = make(map[string]*partition, len(s.partitions))
		for _, part := range s.partitions {
			s.byName[part.name] = part
		}
	}
	part := cmp.Or(s.byName[name], s.dropped[name])
	if part == nil {
		part = &partition{set: s, name: name, index: notInSpec}
		s.dropped[name] = part
	}
	return part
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

// reseat gives the balancer a set's spec, and the seats that its grants stand for.
func (p *Planner) reseat(s *set) {
	if s.target != nil {
		p.balancer.RemoveSet(s.target)
	}
	s.target, s.byName, s.stale = nil, nil, false
	if s.spec == nil {
		return
	}
	partitions := make([]balance.Partition, len(s.partitions))
	for i, part := range s.partitions {
		partitions[i] = p.seatsOf(part, s.spec.ReplicasOf(s.spec.Partitions.At(i)))
	}
	s.target = p.balancer.AddSet(s.name, partitions)
	s.keepRoles()
}

// keepRoles stops the balancer from evening out primaries that would have to be restarted for it.
func (s *set) keepRoles() {
	if s.target != nil {
		s.target.KeepRoles(s.tally.roleBound > 0)
	}
}

// seatsOf reads the last target back from a partition's grants: first the targets of moves,
// so that a new leader finishes them, and then every replica that is still running.
func (p *Planner) seatsOf(part *partition, replicas int) balance.Partition {
	seated := balance.Partition{Replicas: replicas, Primary: balance.Nobody}
	if len(part.copies) == 0 {
		return seated
	}
	seats := slices.Repeat([]balance.Worker{balance.Nobody}, replicas)
	seat := func(number int32, w balance.Worker) {
		switch {
		case w == balance.Nobody || !p.byID[w].admitted || slices.Contains(seats, w):
		case int(number) >= replicas:
			seats = append(seats, w)
		case seats[number] == balance.Nobody:
			seats[number] = w
		}
	}
	// Newest first: if a move was only half written, its target shares a number with its source.
	copies := slices.DeleteFunc(slices.Clone(part.copies), func(c handoff.Copy) bool { return c.Set != part.set.incarnation })
	slices.SortFunc(copies, func(x, y handoff.Copy) int {
		return cmp.Or(cmp.Compare(y.Token, x.Token), cmp.Compare(x.Replica, y.Replica))
	})
	for _, c := range copies {
		seat(c.Replica, c.MovingTo)
	}
	for _, c := range copies {
		if c.Active() && (c.MovingTo == balance.Nobody || !p.byID[c.MovingTo].admitted) {
			seat(c.Replica, c.Worker)
		}
	}
	if primary := handoff.Primary(copies); primary != nil && slices.Contains(seats, primary.Worker) {
		seated.Primary = primary.Worker
	}
	seated.Seats = seats
	return seated
}

// fallBackToSources returns the seat of a move whose target has gone to the replica that still runs.
func (p *Planner) fallBackToSources(part *partition) {
	if part.index == notInSpec {
		return
	}
	target, index := part.set.target, int(part.index)
	for _, c := range part.copies {
		if c.Active() && c.Set == part.set.incarnation && p.byID[c.Worker].admitted {
			target.Reseat(index, int(c.Replica), c.Worker)
			if c.Primary && target.Primary(index) == balance.Nobody && slices.Contains(target.Seats(index), c.Worker) {
				target.Lead(index, c.Worker)
			}
		}
	}
}
