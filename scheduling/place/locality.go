package place

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// patience says how many of a group's tasks are kept from going anywhere, and for how long.
type patience struct {
	tasks int
	// until is when the first wait ends, and place is what it is for. They are zero if only strict asks keep tasks.
	until time.Time
	place *ask
}

func (p *patience) waitFor(a *ask, until time.Time) {
	if p.place == nil || until.Before(p.until) {
		p.place, p.until = a, until
	}
}

// fill places tasks on the workers that are asked for, then in the racks, and leaves in the group's patience
// those that must wait for either.
func (a *asks) fill(now time.Time, s standing) {
	g := a.group
	for _, w := range a.workers {
		if w.node != nil && w.left() > 0 && g.demand.Count > 0 && g.shape.view.standing(w.node) == s {
			g.seat(w.node, w.left())
		}
	}
	if g.demand.Count == 0 {
		return
	}
	workerWait, rackWait := g.job.spec.LocalityWait.Durations()
	forWorkers, kept := a.keepForWorkers(now, g.demand.Since.Add(time.Duration(workerWait)))
	forRacks := 0
	for _, r := range a.racks {
		nodes := g.job.cluster.labelled(model.RackLabel, r.Rack)
		g.fillAmong(nodes, s, max(r.strictlyLeft()-kept[r], min(r.wanted()-r.drawn-kept[r], g.demand.Count-forWorkers)))
		keep := max(kept[r], r.strictlyLeft())
		until := g.demand.Since.Add(time.Duration(rackWait))
		if slices.ContainsFunc(r.workers, a.worthWaiting) {
			until = until.Add(time.Duration(workerWait))
		}
		if left := r.wanted() - r.drawn; left > keep && a.waits(now, until) && slices.ContainsFunc(nodes, g.couldEverUse) {
			keep = left
			g.patient.waitFor(&r.ask, until)
		}
		forRacks += keep - kept[r]
	}
	if g.patient.tasks = min(g.demand.Count, forWorkers+forRacks); g.patient.tasks == 0 {
		g.patient = patience{}
	}
}

// keepForWorkers returns how many tasks wait for particular workers, in all and by rack.
func (a *asks) keepForWorkers(now, until time.Time) (total int, byRack map[*rackAsk]int) {
	byRack = map[*rackAsk]int{}
	for _, w := range a.workers {
		keep := w.strictlyLeft()
		if a.waits(now, until) && a.worthWaiting(w) {
			keep = w.left()
			a.group.patient.waitFor(&w.ask, until)
		}
		total += keep
		byRack[w.rack] += keep
	}
	return total, byRack
}

func (a *asks) waits(now, until time.Time) bool {
	return !a.group.demand.Since.IsZero() && now.Before(until)
}

func (a *asks) worthWaiting(w *workerAsk) bool {
	return !w.Strict && w.left() > 0 && w.node != nil && a.group.couldEverUse(w.node)
}

// couldEverUse reports whether one of the group's own workers would take a task if it were empty.
func (g *Group) couldEverUse(n *node) bool {
	return g.shape.view.standing(n) == owned && n.roomIfEmpty(*g.size, 1) > 0
}

// stuck reports whether some of the group's tasks lack a place for any other reason than a wait that will end.
func (g *Group) stuck() bool {
	return g.demand.Count > 0 && (g.patient.place == nil || g.demand.Count > g.patient.tasks)
}
