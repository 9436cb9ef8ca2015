package census

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A Set is a partition set, with where its replicas are.
type Set struct {
	admin.PartitionSet
	// Deleted marks one that has no spec, and is listed until its last replica has stopped.
	Deleted bool
	// InOrder has the spec's partitions, and then those that were added singly.
	InOrder []*Partition
	// ByHealth counts those.
	ByHealth [Healths]int

	census   *Census
	byName   map[string]*Partition
	added    map[string]model.Partition
	pins     map[string]string
	moving   map[*Partition]bool
	touched  []*Partition
	reshaped bool
}

// Partition returns nil unless the set asks for the partition, or some replica of it is still there.
func (s *Set) Partition(name string) *Partition { return s.byName[name] }

// Moving lists the partitions that have a move in flight.
func (s *Set) Moving() []*Partition {
	return slices.SortedFunc(maps.Keys(s.moving), func(x, y *Partition) int { return CompareNames(x.Name, y.Name) })
}

// set makes one up if need be, since grants and added partitions may outlast a spec.
func (c *Census) set(name string) *Set {
	s := c.Sets.Get(name)
	if s == nil {
		s = &Set{
			Deleted: true, census: c,
			byName: map[string]*Partition{}, added: map[string]model.Partition{}, pins: map[string]string{}, moving: map[*Partition]bool{},
		}
		s.Name = name
		c.Sets.put(name, s)
	}
	return s
}

func (s *Set) partition(name string) *Partition {
	p := s.byName[name]
	if p == nil {
		p = &Partition{Set: s, Name: name}
		s.byName[name] = p
	}
	return p
}

func (c *Census) noteSet(key records.Key, r mirror.Record) {
	s := c.set(key.Name)
	c.untidy[s] = true
	switch key.Kind {
	case records.SetSpec:
		s.reshaped = true
	case records.PartitionSpec:
		s.reshaped = true
		if delete(s.added, key.Partition); r.Exists() {
			s.added[key.Partition], _ = records.DecodePartition(key, r.Value) // it exists, even if it is damaged
		}
	case records.Pin:
		var pin records.PinRecord
		if delete(s.pins, key.Partition); r.Exists() && records.Decode(r.Value, &pin) == nil {
			s.pins[key.Partition] = pin.Worker
		}
	default:
	}
}

func (c *Census) readSets(ctx context.Context, client *admin.Client, stale *stale) error {
	// A status changes far more often than a spec, which may list thousands of partitions.
	reshaped := maps.Clone(stale.sets)
	maps.DeleteFunc(reshaped, func(name string, _ bool) bool { return !c.set(name).reshaped })
	found, err := readSome(ctx, reshaped, c.Sets.Len(), client.PartitionSets, client.PartitionSets(""))
	if err != nil {
		return err
	}
	resized := false
	take := func(spec admin.PartitionSet, deleted bool) {
		s := c.set(spec.Name)
		resized = resized || !maps.Equal(s.Resources, spec.Resources)
		s.PartitionSet, s.Deleted = spec, deleted
		delete(reshaped, spec.Name)
	}
	for _, spec := range found {
		take(spec, false)
	}
	for name := range reshaped {
		take(admin.PartitionSet{PartitionSet: model.PartitionSet{Name: name}}, true)
	}
	for name := range stale.sets {
		var status records.SetStatusRecord
		if c.set(name).Status = nil; records.Decode(c.all.Get(c.keys.Named(records.SetStatus, name)).Value, &status) == nil {
			c.set(name).Status = &status.SetStatus
		}
	}
	if resized {
		for name := range c.Workers.byID {
			stale.workers[name] = true
		}
	}
	return nil
}

// tidySets judges again the partitions that have changed.
func (c *Census) tidySets() {
	for s := range c.untidy {
		if s.reshaped {
			s.reshape()
		}
		for _, p := range s.touched {
			p.judge()
		}
		if s.touched = nil; s.Deleted && len(s.byName)+len(s.added)+len(s.pins) == 0 {
			c.Sets.remove(s.Name)
		}
	}
	clear(c.untidy)
}

func (s *Set) reshape() {
	for _, p := range s.InOrder {
		p.Wanted = 0
		p.touch()
	}
	s.InOrder, s.reshaped = make([]*Partition, 0, s.Partitions.Len()+len(s.added)), false
	want := func(name string, replicas int) {
		p := s.partition(name)
		if p.Wanted == 0 {
			s.InOrder = append(s.InOrder, p)
		}
		p.Wanted = int32(cmp.Or(replicas, s.Replicas, 1))
		p.touch()
	}
	for i := range s.Partitions.Len() {
		spec := s.Partitions.At(i)
		want(spec.Name, spec.Replicas)
	}
	for _, name := range slices.SortedFunc(maps.Keys(s.added), CompareNames) {
		want(name, s.added[name].Replicas)
	}
}
