package scheduling

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// Workers lists the live workers by name.
func (p *Planner) Workers() []model.Worker {
	workers := make([]model.Worker, 0, len(p.workers))
	for _, name := range slices.Sorted(maps.Keys(p.workers)) {
		if w := p.workers[name]; !w.gone {
			workers = append(workers, w.Worker)
		}
	}
	return workers
}

// Size counts the live workers, and the sets that have not been deleted.
func (p *Planner) Size() (workers, sets int) { return p.live, p.specified }

// Assignments lists what is granted now, by set, then in the set's order, then by replica number. Tasks follow.
func (p *Planner) Assignments() []model.Assignment {
	replicas := 0
	for _, w := range p.workers {
		replicas += int(w.replicas)
	}
	assignments := make([]model.Assignment, 0, replicas)
	for _, name := range slices.Sorted(maps.Keys(p.sets)) {
		for _, part := range p.sets[name].inOrder() {
			assignments = p.appendAssignments(assignments, part)
		}
	}
	return p.jobs.AppendAssignments(assignments)
}

func (p *Planner) appendAssignments(assignments []model.Assignment, part *partition) []model.Assignment {
	first := len(assignments)
	for i := range part.copies {
		c := &part.copies[i]
		if c.OnlyKeepsPlace() {
			continue
		}
		assignments = append(assignments, model.Assignment{
			Worker: p.workerName(c.Worker), Set: part.set.name, Partition: part.name, Replica: int(c.Replica),
			Role: c.Role(), Token: c.Token, State: c.State(), MovingTo: p.workerName(c.MovingTo), Error: c.Error,
			Stuck: c.Stuck, Load: shortest(c.Load),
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
	for part := range w.partitions() {
		if c := handoff.On(part.copies, w.id); !c.OnlyKeepsPlace() {
			replicas, primaries = replicas+1, primaries+int(one(c.Primary))
		}
	}
	return replicas, primaries
}

// shortest widens a number without the digits that its narrow form never had.
func shortest(narrow float32) float64 {
	if narrow == 0 {
		return 0
	}
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(narrow), 'g', -1, 32), 64) // it was just formatted
	return wide
}
