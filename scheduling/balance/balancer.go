// Package balance chooses which workers hold each partition's replicas, and which replica is primary.
//
// In order: the hard rules; a replica for every partition; the most replicas; pins; spread; each worker's
// weighted share of each set, and then even totals; the fewest moves; the least size moved; even primaries.
//
// Where replicas are of one size, or capacity is ample, that is a minimum-cost flow, solved exactly by
// repairing the last answer. Sets that compete for capacity in different sizes take turns (capacity.go)
// and shift replicas to make room for each other (shift.go), and a set whose partitions have loads is balanced by
// those (weigh.go). Many sets that differ are mended without a flow (mender.go).
// The answer depends on names and on what is held, not on the order in which the balancer heard of workers and sets.
package balance

import (
	"iter"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/model"
)

// A Balancer holds the last answer and repairs it when workers or sets change.
type Balancer struct {
	fleet      fleet
	layouts    map[string]*layout
	sets       []*Set // in name order
	cohorts    cohorts
	thresholds thresholds
	replicas   layer
	primaries  layer
	// tooHardAt is the replicas of a class on which the search gave up. It is not tried again on one of half that or more.
	tooHardAt int64
	// unfinished means that a solve which began from the last answer might place more.
	unfinished bool
}

// A layer is all the sets' replicas, or all their primaries.
type layer struct {
	fleet *fleet
	load  []int32 // by worker: the seats that it holds
	dirty bool
	spare spare
	directory
}

// New returns a balancer with no workers and no sets.
func New() *Balancer {
	b := &Balancer{thresholds: usualThresholds, layouts: map[string]*layout{}, fleet: fleet{stocks: map[string]*stock{}}}
	b.replicas.fleet, b.primaries.fleet = &b.fleet, &b.fleet
	return b
}

// Workers is the number of workers that have been put.
func (b *Balancer) Workers() int { return len(b.fleet.members) + len(b.fleet.joined) }

// PutWorker adds a worker, or takes in a change to it or to what Rules say of it. It reads the name,
// weight, capacity, maxReplicas and cordon. The caller chooses ids, and should keep them dense.
func (b *Balancer) PutWorker(w Worker, spec *model.Worker) {
	known := b.fleet.put(w, spec)
	b.replicas.load, b.primaries.load = extend(b.replicas.load, b.fleet.ids()), extend(b.primaries.load, b.fleet.ids())
	for _, l := range b.layouts {
		l.judge(w)
	}
	if b.cohorts.forget(w); known {
		b.review(w)
	}
	b.replicas.dirty = true
}

// RemoveWorker empties a worker's seats and gives it no more.
func (b *Balancer) RemoveWorker(w Worker) {
	b.fleet.remove(w)
	for _, l := range b.layouts {
		l.admit(w, false)
	}
	b.review(w)
	b.replicas.dirty = true
}

// review empties the seats that a worker may no longer hold, and has the others looked at again.
func (b *Balancer) review(w Worker) {
	for _, t := range slices.Collect(b.replicas.tablesOn(w)) {
		if t.open.all && t.set.Admits(w) {
			continue
		}
		for seat := range t.seatsOf(w) {
			p := t.partitionOf(seat)
			if t.open.add(p); !t.set.Admits(w) {
				t.set.vacate(p, w)
			}
		}
	}
}

// AddSet adds a set of partitions that are numbered from 0, and hold nothing yet.
func (b *Balancer) AddSet(name string, rules Rules, partitions, replicas int) *Set {
	l := b.layouts[rules.Key]
	if l == nil {
		l = newLayout(&b.fleet, rules)
		b.layouts[rules.Key] = l
		b.cohorts = cohorts{}
	}
	l.sets++
	s := newSet(b, name, l, partitions, replicas)
	at, _ := slices.BinarySearchFunc(b.sets, name, func(s *Set, name string) int { return strings.Compare(s.name, name) })
	b.sets = slices.Insert(b.sets, at, s)
	return s
}

// RemoveSet forgets a set.
func (b *Balancer) RemoveSet(s *Set) {
	s.replicas.discard()
	if s.primaries != nil {
		s.primaries.discard()
	}
	if s.layout.sets--; s.layout.sets == 0 {
		delete(b.layouts, s.layout.Key)
		b.fleet.release(s.layout.size)
		b.cohorts = cohorts{}
	}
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
	b.fleet.prepare()
	varied := b.isVaried()
	if b.replicas.dirty && (!varied || !b.mendReplicas()) {
		b.placeReplicas()
	}
	b.placePrimaries(varied)
	b.replicas.dirty, b.primaries.dirty = false, false

	var changed []*Set
	for _, s := range b.sets {
		if s.forgetHints(); !s.changed.empty() {
			s.reported = s.changed.drain()
			changed = append(changed, s)
		}
	}
	return func(yield func(*Set, int) bool) {
		for _, s := range changed {
			for p := range s.reported.each(s.replicas.len()) {
				if !yield(s, int(p)) {
					return
				}
			}
		}
	}
}

// Accept takes the seats as they have been put for the answer, until something else changes.
func (b *Balancer) Accept() {
	b.replicas.dirty, b.primaries.dirty, b.unfinished = false, false, false
}
