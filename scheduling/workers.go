package scheduling

import (
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

type worker struct {
	model.Worker
	id            balance.Worker
	incarnation   model.Incarnation
	pages         []*page // by number
	firstWithRoom int     // earlier pages are full
	admitted      bool    // the balancer may give it replicas
	waiting       bool    // at the join gate
}

// PutWorker adds or updates a worker. Another incarnation of the name is taken to have gone.
func (p *Planner) PutWorker(spec model.Worker, incarnation model.Incarnation) {
	w := p.workers[spec.Name]
	if w == nil || w.incarnation != incarnation {
		p.RemoveWorker(spec.Name)
		w = &worker{id: p.newWorkerID(), incarnation: incarnation}
		p.workers[spec.Name], p.byID[w.id] = w, w
	}
	w.Worker = spec
	if spec.Leaving {
		p.exclude(w)
	} else if !w.admitted {
		p.joins.add(w)
	}
}

// RemoveWorker says that a worker's lease has gone, so that it holds nothing any more.
// It reports whether there was such a worker.
func (p *Planner) RemoveWorker(name string) bool {
	w := p.workers[name]
	if w == nil {
		return false
	}
	p.exclude(w)
	for _, page := range w.pages {
		for _, part := range page.partitions {
			led := handoff.On(part.copies, w.id).Primary
			part.copies = slices.DeleteFunc(part.copies, func(c handoff.Copy) bool { return c.Worker == w.id })
			if led && handoff.AnyServing(part.copies) {
				p.orphans = append(p.orphans, part)
			}
			p.touch(part)
		}
		if page.dirty || len(page.partitions) > 0 {
			page.partitions = nil
			p.touchPage(page)
		}
	}
	delete(p.workers, name)
	// Grants may name the id as where they are moving to, until the next cycle.
	p.goneIDs = append(p.goneIDs, w.id)
	return true
}

// HasWorker reports whether the planner knows this incarnation of a worker.
func (p *Planner) HasWorker(name string, incarnation model.Incarnation) bool {
	w := p.workers[name]
	return w != nil && w.incarnation == incarnation
}

func (p *Planner) newWorkerID() balance.Worker {
	if last := len(p.freeIDs) - 1; last >= 0 {
		id := p.freeIDs[last]
		p.freeIDs = p.freeIDs[:last]
		return id
	}
	p.byID = append(p.byID, nil)
	return balance.Worker(len(p.byID) - 1)
}

func (p *Planner) admit(w *worker) {
	w.admitted, p.fleetChanged = true, true
	p.balancer.AddWorker(w.id, w.Name)
}

func (p *Planner) exclude(w *worker) {
	p.joins.remove(w)
	if !w.admitted {
		return
	}
	w.admitted, p.fleetChanged = false, true
	p.balancer.RemoveWorker(w.id)
	for _, page := range w.pages {
		for _, part := range page.partitions {
			p.touch(part)
		}
	}
}

func (p *Planner) workerName(id balance.Worker) string {
	if id == balance.Nobody {
		return ""
	}
	return p.byID[id].Name
}
