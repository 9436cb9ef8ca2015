package place

import (
	"github.com/coordinator/coordinator/model"
)

// asks are a group's, with what has been drawn on them. They are good until a worker's spec changes.
type asks struct {
	group    *Group
	workers  []*workerAsk // the strict ones first
	racks    []*rackAsk   // likewise, and with those that workers imply
	byWorker map[string]*workerAsk
	byRack   map[string]*rackAsk
	// owed is the fewest tasks that would meet all the strict asks.
	owed int
	// workersOwed is the part that only particular workers can pay.
	workersOwed int
	// clash says that the group's tasks are too few for all, whichever racks its absent workers are in.
	clash bool
}

type ask struct {
	model.Ask // with the default Count filled in, or with none for a rack that is only implied
	drawn     int
}

func (a *ask) left() int { return max(0, a.Count-a.drawn) }

func (a *ask) strictlyLeft() int {
	if !a.Strict {
		return 0
	}
	return a.left()
}

type workerAsk struct {
	ask
	node *node    // nil if it is absent
	rack *rackAsk // nil if it has none, or is absent
}

type rackAsk struct {
	ask
	workers     []*workerAsk
	implied     int // the sum of their counts
	workersOwed int
}

func (r *rackAsk) owed() int { return max(r.strictlyLeft(), r.workersOwed) }

// wanted is how many tasks the rack should have, by its own ask or its workers'.
func (r *rackAsk) wanted() int { return max(r.Count, r.implied) }

// outstanding returns the group's asks, or nil if it has none.
func (g *Group) outstanding() *asks {
	if g.spec == nil || len(g.spec.Locality) == 0 {
		return nil
	}
	return g.asks.get(g.job.cluster.edition, func() *asks { return newAsks(g) })
}

func newAsks(g *Group) *asks {
	c, a := g.job.cluster, &asks{group: g, byWorker: map[string]*workerAsk{}, byRack: map[string]*rackAsk{}}
	for _, strict := range []bool{true, false} {
		for _, spec := range g.spec.Locality {
			if spec.Count = spec.Tasks(); spec.Strict != strict {
				continue
			} else if spec.Rack != "" {
				a.rack(spec.Rack).Ask = spec
			} else {
				w := &workerAsk{ask: ask{spec, g.demand.Done.Workers[spec.Worker]}, node: c.named[spec.Worker]}
				a.workers, a.byWorker[spec.Worker] = append(a.workers, w), w
			}
		}
	}
	absent := 0
	for _, w := range a.workers {
		if a.workersOwed += w.strictlyLeft(); w.node == nil {
			absent += w.strictlyLeft()
		}
		if w.node == nil || w.node.spec.Labels[model.RackLabel] == "" {
			a.owed += w.strictlyLeft()
			continue
		}
		w.rack = a.rack(w.node.spec.Labels[model.RackLabel])
		w.rack.workers = append(w.rack.workers, w)
		w.rack.implied += w.Count
		w.rack.workersOwed += w.strictlyLeft()
	}
	for _, r := range a.racks {
		a.owed += r.owed()
	}
	a.clash = a.owed-absent > g.spec.Tasks()
	for spot, count := range g.spots.counts {
		n, _ := c.locate(spot)
		a.draw(n, int(count))
	}
	return a
}

func (a *asks) rack(name string) *rackAsk {
	r := a.byRack[name]
	if r == nil {
		r = &rackAsk{ask: ask{model.Ask{Rack: name}, a.group.demand.Done.Racks[name]}}
		a.racks, a.byRack[name] = append(a.racks, r), r
	}
	return r
}

// at returns the asks that a task on a node counts toward. Either may be nil.
func (a *asks) at(n *node) (*workerAsk, *rackAsk) {
	return a.byWorker[n.spec.Name], a.byRack[n.spec.Labels[model.RackLabel]]
}

// draw counts tasks that have come to a node, or gone from it.
func (a *asks) draw(n *node, count int) {
	w, r := a.at(n)
	change := 0
	if w != nil {
		change -= w.strictlyLeft()
		w.drawn += count
		change += w.strictlyLeft()
		a.workersOwed += change
	}
	if r != nil {
		before := r.owed()
		r.drawn, r.workersOwed = r.drawn+count, r.workersOwed+change
		change = r.owed() - before
	}
	a.owed += change
}

// admits is how many of the waiting tasks a node may take: those that each pay off an ask, and those that no ask needs.
// When there are too few for all, a rack's ask still takes none that a worker's needs.
func (a *asks) admits(n *node, waiting int) int {
	if a.clash {
		return 0
	}
	w, r := a.at(n)
	toWorker, toRack := 0, 0
	if w != nil {
		toWorker = w.strictlyLeft()
	}
	if r != nil {
		toRack = r.owed() - r.workersOwed
	}
	return toWorker + min(toRack+max(0, waiting-a.owed), max(0, waiting-a.workersOwed))
}

// Locality says how the group's asks stand, or is nil if it has none. It leaves Elsewhere and Since to the caller.
func (g *Group) Locality() *model.LocalityStatus {
	a := g.outstanding()
	if a == nil {
		return nil
	}
	status := &model.LocalityStatus{}
	for _, w := range a.workers {
		status.OnWorker += w.Count - w.left()
	}
	for _, r := range a.racks {
		near := min(r.wanted(), r.drawn)
		for _, w := range r.workers {
			near -= w.Count - w.left()
		}
		status.InRack += max(0, near)
	}
	if g.waiting() > 0 {
		status.Pending = a.pending(func(*ask) bool { return true })
	}
	return status
}

// pending lists the first few outstanding asks that pass a test, with what is left of their counts.
func (a *asks) pending(passes func(*ask) bool) (pending []model.Ask) {
	for _, spec := range a.group.spec.Locality {
		var found *ask
		if spec.Rack != "" {
			found = &a.byRack[spec.Rack].ask
		} else {
			found = &a.byWorker[spec.Worker].ask
		}
		if spec.Count = min(found.left(), a.group.waiting()); spec.Count == 0 || !passes(found) {
			continue
		} else if pending = append(pending, spec); len(pending) == model.MaxAsksInStatus {
			break
		}
	}
	return pending
}
