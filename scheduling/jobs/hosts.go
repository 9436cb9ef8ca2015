package jobs

import (
	"iter"
	"reflect"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/internal/paging"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A host is a worker's name. It outlasts an incarnation for as long as that may have tasks running.
type host struct {
	spec        *model.Worker // as registered, with what operators have said of it
	registered  model.Worker
	id          place.Worker
	incarnation model.Incarnation
	gone        bool

	grants   paging.Book[*host, *task]
	held     int
	devices  map[device]int // counts the tasks that hold each
	aside    model.Resources
	keepers  []*job // the gangs that have room kept on it
	deadline *timer

	dirty      bool
	useChanged bool
}

type device struct{ resource, id string }

type roster struct {
	hosts      map[string]*host
	byID       []*host
	freeIDs    []place.Worker
	dirtyHosts []*host
	changedUse []*host
}

func (h *host) tasks() iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for _, pg := range h.grants.Pages {
			for _, t := range pg.Items {
				if t.fate == "" && !yield(t) {
					return
				}
			}
		}
	}
}

// HasWorker reports whether this incarnation of a worker is live.
func (b *Book) HasWorker(name string, incarnation model.Incarnation) bool {
	h := b.hosts[name]
	return h != nil && !h.gone && h.incarnation == incarnation
}

// PutWorker adds or updates a worker. Another incarnation of the name is taken to have gone.
func (b *Book) PutWorker(spec model.Worker, incarnation model.Incarnation) {
	if !b.HasWorker(spec.Name, incarnation) {
		b.RemoveWorker(spec.Name)
	}
	h := b.host(spec.Name)
	if h.gone {
		for t := range h.tasks() {
			b.dirtyPages.Add(t.page) // the newcomer may be the same process, and still have it
		}
	}
	h.registered, h.incarnation, h.gone = spec, incarnation, false
	b.Refresh(spec.Name)
}

func (b *Book) host(name string) *host {
	h := b.hosts[name]
	if h != nil {
		return h
	}
	h = &host{registered: model.Worker{Name: name}, gone: true}
	h.id, h.grants.Owner, b.hosts[name] = lists.Enrol(&b.byID, &b.freeIDs, h), h, h
	return h
}

// Refresh acts on a change to the Fleet's restriction of a worker.
func (b *Book) Refresh(name string) {
	h := b.hosts[name]
	if h == nil {
		return
	}
	spec := h.registered.Under(b.fleet.Restriction(name))
	spec.OnDisk, spec.Leaving = nil, spec.Leaving || h.gone
	if b.touchHost(h); !reflect.DeepEqual(h.spec, &spec) {
		b.dropEarmarks()
		b.retryBookings()
		h.spec = &spec
		b.cluster.PutWorker(h.id, h.spec)
		b.checker.PutWorker(h.spec)
		b.doubtClaims()
		for t := range h.tasks() {
			if t.seat.Pool() != spec.PoolName() {
				t.group.placed.Release(t.seat)
				t.seat = t.group.placed.Hold(h.id, t.Slot, t.Resources)
			}
		}
		b.stir()
	}
}

// RemoveWorker says that a worker's lease has gone.
func (b *Book) RemoveWorker(name string) {
	h := b.hosts[name]
	if h == nil || h.gone {
		return
	}
	h.gone = true
	for t := range h.tasks() {
		b.orphan(t, h.incarnation)
	}
	b.Refresh(name)
}

func (b *Book) touchHost(h *host) {
	if !h.dirty {
		h.dirty = true
		b.dirtyHosts = append(b.dirtyHosts, h)
	}
}

// reviewHost clears a worker that is draining, leaving or evicted, and forgets one that has gone and has nothing left.
func (b *Book) reviewHost(h *host) {
	h.dirty = false
	b.timers.cancel(&h.deadline)
	b.stir()
	if h.gone && h.held == 0 {
		b.dropEarmarks()
		b.cluster.RemoveWorker(h.id)
		b.checker.RemoveWorker(h.spec.Name)
		delete(b.hosts, h.spec.Name)
		b.byID[h.id], b.freeIDs = nil, append(b.freeIDs, h.id)
		return
	}
	for _, j := range h.keepers {
		b.touch(j)
	}
	deadline := b.fleet.Restriction(h.spec.Name).Deadline
	draining := !h.gone && h.spec.Draining
	overdue := !h.gone && h.spec.Leaving || draining && !deadline.IsZero() && !b.now.Before(deadline)
	for t := range h.tasks() {
		if t.isEvicted() || overdue {
			b.withdraw(t, model.StopMoved)
		} else if draining && t.group.job.isLongRunning() {
			b.enlist(t)
		}
	}
	if draining && !overdue && !deadline.IsZero() && h.held > 0 {
		h.deadline = b.timers.set(deadline, func() { b.touchHost(h) })
	}
}
