package place

import (
	"slices"
)

// Lift takes one of the group's tasks off its seat for a while, to see what would fit without it.
// No round may run until it has been restored or released.
func (g *Group) Lift(s Seat) { g.shift(s, -1) }

// Restore undoes Lift.
func (g *Group) Restore(s Seat) { g.shift(s, +1) }

// shift leaves a task counting toward its togethers, which must not choose another value while it is still there.
func (g *Group) shift(s Seat, count int) {
	g.occupy(s, count)
	for _, r := range g.pooled {
		if r.together {
			r.all.add(g.job.cluster.nodes[s.Worker], s.Slot, -count)
		}
	}
}

// LeansOn reports whether the end of another group's task could void the trial's promise, by a together that is in several values.
func (t *Trial) LeansOn(other *Group) bool {
	return slices.ContainsFunc(other.shared, func(r *rule) bool { return r.together && len(r.all.counts) > 1 && t.isUnder(r) })
}

func (t *Trial) isUnder(r *rule) bool {
	return slices.ContainsFunc(r.groups, func(g *Group) bool { return g.job == t.job })
}

// keepsApart reports whether an apart names another job's group, and one of the trial's.
func (t *Trial) keepsApart(other *Group) bool {
	return slices.ContainsFunc(other.shared, func(r *rule) bool { return !r.together && t.isUnder(r) })
}

// A Holding is a task that a job has.
type Holding struct {
	Group *Group
	Seat  Seat
}

// MakeWay follows the restoring of some tasks. It moves the trial's that they are in the way of, and reports whether
// it has found a seat for each. If not it changes nothing, and they are to be lifted again.
func (t *Trial) MakeWay(restored []Holding) bool {
	j := t.job
	var moved []run
	for _, n := range t.crowded(restored) {
		moved, t.runs[n] = append(moved, t.runs[n]...), nil
	}
	for _, r := range moved {
		r.leave()
	}
	t.tasks -= tasksIn(moved)
	made := !slices.ContainsFunc(moved, func(r run) bool {
		j.quota = r.count
		r.group.seat(r.node, r.count)
		if j.quota > 0 && !r.group.IsTogether() {
			r.group.fill(afterAllWaits, owned)
		}
		return j.quota > 0
	})
	if j.quota = unlimited; !made || t.exceedsMax() {
		made = false
		j.redo(moved)
	}
	t.absorb()
	return made
}

// crowded lists the trial's workers where some other tasks may be in its way.
func (t *Trial) crowded(others []Holding) (nodes []*node) {
	for _, other := range others {
		if t.keepsApart(other.Group) {
			return t.nodes
		} else if n := t.job.cluster.nodes[other.Seat.Worker]; len(t.runs[n]) > 0 {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (t *Trial) exceedsMax() bool {
	if t.capped == nil {
		t.capped = slices.DeleteFunc(append([]*Group{}, t.groups...), func(g *Group) bool { return !g.isCapped() })
	}
	return slices.ContainsFunc(t.capped, func(g *Group) bool {
		return g.held > 0 && slices.ContainsFunc(g.shape.view.homes, func(p *pool) bool { return t.job.share.Exceeds(p.name, *g.size) })
	})
}
