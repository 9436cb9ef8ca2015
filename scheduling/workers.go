package scheduling

import (
	"iter"
	"reflect"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/internal/paging"
)

type worker struct {
	model.Worker // as registered, with what operators have said of it
	registered   model.Worker
	id           balance.Worker
	incarnation  model.Incarnation
	endpoint     fingerprint

	grants paging.Book[*worker, *partition]
	ledger
	share
	absence
	gate

	joinedAt int  // the solve that first had it, or 0
	admitted bool // the balancer has it
	waiting  bool // at the join gate
	welcomed bool // this incarnation has been told that it has its share
	known    bool // the results have a record of it
}

// A roster is the workers by id.
type roster []*worker

func (r *roster) Primaries(id balance.Worker) int { return int((*r)[id].primaries) }
func (r *roster) Away(id balance.Worker) bool     { return (*r)[id].away() }

func (w *worker) partitions() iter.Seq[*partition] {
	return func(yield func(*partition) bool) {
		for _, page := range w.grants.Pages {
			for _, part := range page.Items {
				if !yield(part) {
					return
				}
			}
		}
	}
}

// PutWorker adds or updates a worker. Another incarnation of the name is taken to have gone.
func (p *Planner) PutWorker(spec model.Worker, incarnation model.Incarnation) {
	p.jobs.PutWorker(spec, incarnation)
	p.putWorker(spec, incarnation)
	p.reshare(p.workers[spec.Name])
}

func (p *Planner) putWorker(spec model.Worker, incarnation model.Incarnation) {
	if !p.isLive(spec.Name, incarnation) {
		p.removeWorker(spec.Name)
	}
	w := p.workers[spec.Name]
	switch {
	case w == nil:
		w = p.newWorker(spec.Name, incarnation)
		p.live++
	case w.quarantined:
		w.successor = &model.KnownWorker{Worker: spec, Incarnation: incarnation}
		return
	case w.gone:
		p.welcomeBack(w, incarnation)
	case reflect.DeepEqual(w.registered, spec):
		return // a worker writes its registration again to fence its reports
	}
	p.register(w, spec)
}

func (p *Planner) newWorker(name string, incarnation model.Incarnation) *worker {
	w := &worker{incarnation: incarnation}
	w.Name, w.id, w.grants.Owner, p.workers[name] = name, lists.Enrol(&p.byID, &p.freeIDs, w), w, w
	w.booked = p.reservations.Booked(name, p.now)
	p.countTasks(w)
	return w
}

func (p *Planner) register(w *worker, spec model.Worker) {
	p.countPatterns(spec.Accepts, +1)
	p.countPatterns(w.registered.Accepts, -1)
	p.noteDisk(w, spec.OnDisk)
	w.registered, w.endpoint = spec, endpointPrint(model.Endpoint{Worker: spec.Name, Address: spec.Address})
	p.expect(w)
	p.refresh(w)
}

// refresh acts on a change to anything that says what a worker may hold.
func (p *Planner) refresh(w *worker) {
	was := w.Worker
	w.Worker = w.registered.Under(p.restrictions[w.registered.Name])
	if w.quarantined {
		w.Leaving, w.Restarting = true, false
	}
	if was.OnDisk = w.OnDisk; w.admitted && !w.gone && reflect.DeepEqual(was, w.Worker) {
		return
	}
	p.reshare(w)
	for part := range w.partitions() {
		p.touch(part)
	}
	p.remember(w)
	p.free(w)
	switch {
	case w.Draining || w.Leaving && !w.Restarting:
		p.exclude(w)
	case w.admitted || w.replicas > 0:
		p.admit(w)
	default:
		p.joins.add(w)
	}
}

// HasWorker reports whether this incarnation of a worker is registered.
func (p *Planner) HasWorker(name string, incarnation model.Incarnation) bool {
	return p.jobs.HasWorker(name, incarnation)
}

// isLive leaves out a worker whose evicted predecessor may still have replicas.
func (p *Planner) isLive(name string, incarnation model.Incarnation) bool {
	w := p.workers[name]
	return w != nil && w.incarnation == incarnation && !w.gone
}

func (p *Planner) admit(w *worker) {
	p.joins.remove(w)
	p.noteAdmission(w)
	w.admitted, p.fleetChanged = true, true
	p.offer(w)
	p.reshare(w)
	p.touchPreferring(w)
}

func (p *Planner) exclude(w *worker) {
	p.fleetChanged = true // reasons count it, even if the balancer does not
	if p.joins.remove(w); w.admitted {
		w.admitted, p.fleetPrompt = false, p.fleetPrompt.and(w.departure())
		p.balancer.RemoveWorker(w.id)
		p.touchPreferring(w)
	}
}

// forget drops a worker that has gone, and whatever was kept for it.
func (p *Planner) forget(w *worker) {
	p.exclude(w)
	p.release(w, func(*partition) bool { return false })
	p.countPatterns(w.registered.Accepts, -1)
	p.remember(w)
	delete(p.workers, w.Name)
	delete(p.absent, w)
	p.reshare(w)
	// Grants may name the id as where they are moving to, until the next cycle.
	p.goneIDs = append(p.goneIDs, w.id)
	if next := w.successor; next != nil {
		p.putWorker(next.Worker, next.Incarnation)
	}
}

func (p *Planner) workerName(id balance.Worker) string {
	if id == balance.Nobody {
		return ""
	}
	return p.byID[id].Name
}
