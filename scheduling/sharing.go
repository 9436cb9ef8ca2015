package scheduling

import (
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
)

// Replicas and tasks share workers' capacity. The balancer is offered what running tasks leave,
// and tasks are placed in what the balancer's answer leaves. So a task's start never undoes that answer,
// and the balancer need not hear of it until it has to run anyway.
type sharing struct {
	sizes     map[string]map[model.Amount]int // counts the sets that ask for each amount of each resource
	unoffered map[*worker]bool
	uncounted bool // the ledgers leave tasks out while no set needs resources
	reshared  []*worker
	claims
	// withheld says that the balancer has room to hear of, which it will at nextOffer.
	withheld  bool
	nextOffer time.Time
}

// A share is what tasks have of a worker.
type share struct {
	tasks   model.Resources
	booked  model.Resources // the most that reservations will have at once
	offered model.Resources // the capacity that the balancer was last told of
	// claimed is room that tasks are to leave as they end, for replicas that have none.
	claimed model.Resources
	// reshared and unlisted say that placement, and the book of reservations, have yet to hear of a change.
	reshared, unlisted bool
}

func newSharing() sharing {
	return sharing{sizes: map[string]map[model.Amount]int{}, unoffered: map[*worker]bool{}}
}

func (p *Planner) countSize(size model.Resources, change int) {
	sized := len(p.sizes) > 0
	for name, amount := range size {
		if p.sizes[name] == nil {
			p.sizes[name] = map[model.Amount]int{}
		}
		if p.sizes[name][amount] += change; p.sizes[name][amount] == 0 {
			delete(p.sizes[name], amount)
		}
		if len(p.sizes[name]) == 0 {
			delete(p.sizes, name)
		}
	}
	if sized != (len(p.sizes) > 0) {
		p.reshareAll()
	}
	p.claimsStale = true
}

// takeTaskUse enters in the ledgers what tasks have taken and freed, and offers the balancer any room that it may have been short of.
func (p *Planner) takeTaskUse() {
	p.noteRebooked()
	changed := p.jobs.TakeChangedUse()
	if len(p.sizes) == 0 {
		p.uncounted, p.withheld = p.uncounted || len(changed) > 0, false
		return
	} else if p.uncounted {
		changed, p.uncounted = slices.Sorted(maps.Keys(p.workers)), false
	}
	for _, name := range changed {
		w := p.workers[name]
		if w == nil {
			continue
		}
		p.countTasks(w)
		p.free(w)
		p.doubtClaims()
		p.unoffered[w] = true
		p.withheld = p.withheld || w.admitted && !p.balancer.Pending() && p.wasShort(w)
	}
	if p.withheld && (len(p.clearing) > 0 || p.jobs.Open() == 0 || !p.now.Before(p.nextOffer)) {
		p.nextOffer = p.now.Add(offerPause)
		p.offerRoom()
	}
}

// offerPause keeps a full cluster's balancer from running each time that a task ends, when no replica waits for that.
const offerPause = 10 * time.Second

func (s *sharing) offerDue() time.Time {
	if !s.withheld {
		return s.claimsDue
	}
	return moment.Earliest(s.claimsDue, s.nextOffer)
}

func (p *Planner) countTasks(w *worker) {
	if tasks := p.jobs.Used(w.Name); len(tasks)+len(w.tasks) > 0 {
		w.use(w.tasks, -1)
		w.use(tasks, +1)
		w.tasks = tasks
	}
}

// wasShort reports whether a worker has more of a resource than it was offered with, and had too little for some replica then.
func (p *Planner) wasShort(w *worker) bool {
	for name, amounts := range p.sizes {
		if w.Capacity[name]-max(w.tasks[name], w.booked[name]) <= w.offered[name] {
			continue
		}
		_, used := p.balancer.Holds(w.id)
		for amount := range amounts {
			if amount > w.offered[name]-used[name] {
				return true
			}
		}
	}
	return false
}

// lessTasks leaves out what tasks have now, and what they are booked to have.
func (w *worker) lessTasks() *model.Worker {
	spec := w.Worker
	if len(w.tasks)+len(w.booked) > 0 && len(spec.Capacity) > 0 {
		spec.Capacity = maps.Clone(spec.Capacity)
		for name, amount := range spec.Capacity {
			spec.Capacity[name] = max(0, amount-max(w.tasks[name], w.booked[name]))
		}
	}
	return &spec
}

// hasRoomFor reports whether a replica could start now, beside those that are still stopping, and leave the bookings theirs.
func (w *worker) hasRoomFor(size model.Resources) bool {
	for name, amount := range size {
		if amount > 0 && amount > w.Capacity[name]-(w.used[name]-w.tasks[name])-w.booked[name] {
			return false
		}
	}
	return lacks(&w.Worker, int(w.replicas), w.used, size) == ""
}

// noteRebooked is takeTaskUse for what bookings have taken and freed.
func (p *Planner) noteRebooked() {
	for _, name := range p.reservations.TakeRebooked() {
		if w := p.workers[name]; w != nil {
			w.booked, p.unoffered[w] = p.reservations.Booked(name, p.now), true
			p.doubtClaims()
			if p.free(w); w.claimed != nil {
				p.claimsStale = true // the room may never be the replica's
			}
			if w.admitted && !p.balancer.Pending() && p.wasShort(w) {
				p.withheld, p.nextOffer = true, moment.Earliest(p.nextOffer, p.now)
			}
		}
	}
}

func (p *Planner) offer(w *worker) {
	spec := w.lessTasks()
	spec.Cordoned = spec.Cordoned || w.away()
	p.balancer.PutWorker(w.id, spec)
	w.offered = spec.Capacity
	delete(p.unoffered, w)
}

// offerRoom tells the balancer of all that tasks have changed, before it runs.
func (p *Planner) offerRoom() {
	for _, w := range slices.SortedFunc(maps.Keys(p.unoffered), byName) {
		if w.admitted {
			p.offer(w)
		}
	}
	clear(p.unoffered)
	p.withheld = false
}

// reshare has what a worker sets aside for replicas worked out again.
func (p *Planner) reshare(w *worker) {
	if !w.reshared {
		w.reshared = true
		p.reshared = append(p.reshared, w)
	}
	p.unlist(w)
}

func (p *Planner) reshareAll() {
	for _, w := range p.workers {
		p.reshare(w)
	}
}

// setAside tells placement what replicas need of each worker: what they should have and, unless this is a plan, what they have.
func (p *Planner) setAside(live bool) {
	p.reviewClaims()
	for _, w := range lists.Take(&p.reshared) {
		w.reshared = false
		p.jobs.SetAside(w.Name, p.asideOn(p.workers[w.Name], live))
	}
}

func (p *Planner) asideOn(w *worker, live bool) model.Resources {
	if w == nil || len(w.used) == 0 && len(p.sizes) == 0 {
		return nil
	} else if w.waiting && len(p.sizes) > 0 {
		return w.Capacity // until the balancer has had its pick
	}
	return p.replicasOn(w, w.claimed, live)
}

// replicasOn is what they should have of a worker, with some more, or if live what they have, where that is greater.
func (p *Planner) replicasOn(w *worker, more model.Resources, live bool) model.Resources {
	aside := model.Resources{}
	if w.admitted {
		_, planned := p.balancer.Holds(w.id)
		aside.Add(planned, 1)
		aside.Add(more, 1)
	}
	if live {
		for name, used := range (fleet{p}).Replicas(w.Name) {
			aside[name] = max(aside[name], used)
		}
	}
	return aside
}
