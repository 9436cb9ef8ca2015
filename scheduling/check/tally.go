package check

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// counts leaves out zeros, so that its length is the number of keys in use.
type counts[K comparable] map[K]int

// add returns the new count.
func (c counts[K]) add(key K, n int) int {
	if n += c[key]; n == 0 {
		delete(c, key)
	} else {
		c[key] = n
	}
	return n
}

// A seat is a slot of a worker.
type seat struct {
	worker *worker
	slot   int
}

// A value is one of a scope's: a worker's name and a slot, a worker's name, or a label's value.
type value struct {
	name string
	slot int
}

func (v value) in(scope model.Scope) string {
	if scope == model.SlotScope {
		return fmt.Sprintf("slot %d of %s", v.slot, v.name)
	}
	return fmt.Sprintf("%s %q", scope, v.name)
}

// value reports false if the worker lacks the label.
func (s seat) value(scope model.Scope) (value, bool) {
	switch scope {
	case model.SlotScope:
		return value{s.worker.name, s.slot}, true
	case model.WorkerScope:
		return value{name: s.worker.name}, true
	default:
		name, has := s.worker.labels[string(scope)]
		return value{name: name}, has
	}
}

// A tally counts held tasks by the values of a scope.
type tally struct {
	scope model.Scope
	tasks counts[value]
}

func (t *tally) add(s seat, n int) {
	if v, has := s.value(t.scope); has {
		t.tasks.add(v, n)
	}
}

func (t *tally) addGroup(g *group) {
	for s, n := range g.seats {
		t.add(s, n)
	}
}

// at counts the tasks that share a seat's value.
func (t *tally) at(s seat) int {
	v, _ := s.value(t.scope)
	return t.tasks[v]
}

func (t *tally) describe(s seat) string {
	v, _ := s.value(t.scope)
	if t.scope == model.SlotScope {
		return fmt.Sprintf("slot %d", v.slot)
	}
	return fmt.Sprintf("%q %q", t.scope, v.name)
}

type group struct {
	job   *job
	name  string
	spec  *model.Group
	held  int
	seats counts[seat]
	// tallies are of its own tasks. rules has each rule as often as the rule lists the group.
	tallies []*tally
	rules   []*rule
}

// over returns the group's tally over a scope, which is kept up from the first time that it is asked for.
func (g *group) over(scope model.Scope) *tally {
	for _, t := range g.tallies {
		if t.scope == scope {
			return t
		}
	}
	t := &tally{scope, counts[value]{}}
	t.addGroup(g)
	g.tallies = append(g.tallies, t)
	return t
}

// count adds tasks to every tally that they are part of, or takes them off.
func (g *group) count(s seat, n int) {
	g.held += n
	g.seats.add(s, n)
	for _, t := range g.tallies {
		t.add(s, n)
	}
	for _, r := range g.rules {
		r.add(s, n)
	}
}
