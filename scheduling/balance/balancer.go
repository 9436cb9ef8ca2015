// Package balance chooses which workers hold each partition's replicas, and which replica is primary.
//
// In order: no two replicas of a partition share a worker; loads are within one, in each set and
// over all sets; the fewest replicas move; primaries are as even as changes of role allow, over all
// sets and then in each.
//
// Both choices are minimum-cost flows, solved exactly by repairing the last answer. The answer
// depends on names and on what is held, never on the order in which the balancer heard of them.
package balance

import (
	"iter"
	"slices"
	"strings"
)

// A Balancer holds the last answer and repairs it when workers or sets change.
type Balancer struct {
	fleet     fleet
	sets      []*Set // in name order, once sorted
	unsorted  bool
	replicas  layer
	primaries layer
}

// New returns a balancer with no workers and no sets.
func New() *Balancer {
	b := &Balancer{}
	b.replicas.fleet, b.primaries.fleet = &b.fleet, &b.fleet
	return b
}

// Workers is the number of workers that can take replicas.
func (b *Balancer) Workers() int { return len(b.fleet.members) }

// AddWorker lets a worker take replicas. The caller chooses ids, and should keep them dense.
func (b *Balancer) AddWorker(w Worker, name string) {
	b.fleet.add(w, name)
	b.replicas.fleetChanged()
	b.primaries.fleetChanged()
}

// RemoveWorker empties a worker's seats and gives it no more.
func (b *Balancer) RemoveWorker(w Worker) {
	for _, s := range b.sets {
		s.replicas.evict(w)
		s.primaries.evict(w)
	}
	b.fleet.remove(w)
	b.replicas.fleetChanged()
	b.primaries.fleetChanged()
}

// Primaries is the number of primaries that a worker has in the current answer.
func (b *Balancer) Primaries(w Worker) int {
	if int(w) >= b.fleet.ids() {
		return 0
	}
	return int(b.primaries.load[w])
}

// AddSet adds a set whose partitions are numbered from 0 in the order given.
func (b *Balancer) AddSet(name string, partitions []Partition) *Set {
	s := newSet(b, name, partitions)
	b.sets = append(b.sets, s)
	b.unsorted = true
	return s
}

// RemoveSet forgets a set.
func (b *Balancer) RemoveSet(s *Set) {
	s.replicas.discard()
	s.primaries.discard()
	b.sets = slices.DeleteFunc(b.sets, func(other *Set) bool { return other == s })
}

// Pending reports whether anything has changed since the last Solve.
func (b *Balancer) Pending() bool { return b.replicas.dirty || b.primaries.dirty }

// Solve repairs the answer. It returns the partitions whose seats or primary may differ from
// what they were at the last Solve; the sequence is valid until the balancer is next changed.
func (b *Balancer) Solve() iter.Seq2[*Set, int] {
	if !b.Pending() {
		return func(func(*Set, int) bool) {}
	}
	b.fleet.sort()
	if b.unsorted {
		slices.SortFunc(b.sets, func(x, y *Set) int { return strings.Compare(x.name, y.name) })
		b.unsorted = false
	}

	if f := b.replicas.begin(b.sets, func(s *Set) *table { return s.replicas }); f != nil {
		f.placeReplicas()
		f.finish()
	}
	for _, s := range b.sets {
		s.reconcilePrimaries()
	}
	if f := b.primaries.begin(b.sets, func(s *Set) *table { return s.primaries }); f != nil {
		f.placePrimaries()
		f.finish()
	}

	var changed []*Set
	for _, s := range b.sets {
		if s.changed.len() > 0 {
			s.reported = s.changed.drain()
			changed = append(changed, s)
		}
	}
	return func(yield func(*Set, int) bool) {
		for _, s := range changed {
			for _, p := range s.reported {
				if !yield(s, int(p)) {
					return
				}
			}
		}
	}
}
