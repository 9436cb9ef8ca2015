package scheduling

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// Workers lists the live workers by name.
func (p *Planner) Workers() []model.Worker {
	workers := make([]model.Worker, 0, len(p.workers))
	for _, name := range slices.Sorted(maps.Keys(p.workers)) {
		workers = append(workers, p.workers[name].Worker)
	}
	return workers
}

// Size counts the live workers, and the sets that have not been deleted.
func (p *Planner) Size() (workers, sets int) { return len(p.workers), p.specified }

// Assignments lists what is granted now, by set, then in the set's order, then by replica number.
func (p *Planner) Assignments() []model.Assignment {
	assignments := []model.Assignment{}
	for _, name := range slices.Sorted(maps.Keys(p.sets)) {
		s := p.sets[name]
		for _, part := range s.partitions {
			assignments = p.appendAssignments(assignments, part)
		}
		for _, dropped := range slices.Sorted(maps.Keys(s.dropped)) {
			assignments = p.appendAssignments(assignments, s.dropped[dropped])
		}
	}
	return assignments
}

func (p *Planner) appendAssignments(assignments []model.Assignment, part *partition) []model.Assignment {
	first := len(assignments)
	for i := range part.copies {
		c := &part.copies[i]
		assignments = append(assignments, model.Assignment{
			Worker: p.workerName(c.Worker), Set: part.set.name, Partition: part.name, Replica: int(c.Replica),
			Role: c.Role(), Token: c.Token, State: c.State(), MovingTo: p.workerName(c.MovingTo), Error: c.Error,
		})
	}
	slices.SortFunc(assignments[first:], func(x, y model.Assignment) int {
		return cmp.Or(cmp.Compare(x.Replica, y.Replica), cmp.Compare(x.Token, y.Token))
	})
	return assignments
}

// Holds counts a live worker's replicas, and the primaries among them.
func (p *Planner) Holds(name string) (replicas, primaries int) {
	w := p.workers[name]
	for _, page := range w.pages {
		replicas += len(page.partitions)
		for _, part := range page.partitions {
			if handoff.On(part.copies, w.id).Primary {
				primaries++
			}
		}
	}
	return replicas, primaries
}
