package reservation

import (
	"maps"
	"reflect"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A worker is kept for as long as it takes tasks, or has seats or pins.
type worker struct {
	name string
	// spec is nil while it is missing.
	spec *model.Worker
	pool string
	room model.Size
	// booked includes pins. slots is counted only if it has a limit on them.
	booked   timeline
	slots    curve
	bookings set[*Booking]
	pins     int
	tenants  map[model.JobID]*tenant
	lane     lane
	// sure says that it was sound when it last changed, and so still is.
	sure bool
}

func (b *Book) worker(name string) *worker {
	w := b.workers[name]
	if w == nil {
		w = &worker{name: name, bookings: set[*Booking]{}}
		b.workers[name], w.lane.worker = w, w
		b.absent.add(w)
	}
	return w
}

// PutWorker adds or updates one. room is its capacity less what replicas take. Neither may be changed afterwards.
// One that does not take tasks counts as missing. Putting one that has not changed is cheap.
func (b *Book) PutWorker(spec *model.Worker, room model.Resources) {
	if !spec.TakesTasks() {
		b.RemoveWorker(spec.Name)
		return
	}
	w := b.worker(spec.Name)
	alike := w.spec != nil && seatsAlike(w.spec, spec)
	if alike && (w.room.Is(room) || slices.Equal(w.room, room.Size())) {
		w.spec = spec
		return
	}
	was, size := w.room, room.Size()
	if alike {
		b.pools[w.pool].room.count(was, -1)
		b.pools[w.pool].room.count(size, +1)
		w.spec, w.room = spec, size
	} else {
		b.withdraw(w)
		b.enrol(w, spec, size)
	}
	if !alike || exceeds(was, size) {
		b.suspectWorker(w)
	}
	b.freed = b.freed || !alike || exceeds(size, was)
}

// RemoveWorker takes one away. Its seats wait for it, unless there is room for them elsewhere.
func (b *Book) RemoveWorker(name string) {
	if w := b.workers[name]; w != nil && w.spec != nil {
		b.withdraw(w)
		b.suspectWorker(w)
		b.pruneWorker(w)
	}
}

func seatsAlike(a, b *model.Worker) bool {
	return a == b || a.PoolName() == b.PoolName() && maps.Equal(a.Labels, b.Labels) && reflect.DeepEqual(a.Slots, b.Slots) &&
		maps.Equal(a.Capacity, b.Capacity) && maps.EqualFunc(a.Devices, b.Devices, slices.Equal)
}

func exceeds(size, other model.Size) bool {
	return slices.ContainsFunc(size, func(need model.Need) bool { return need.Amount > other.Of(need.Name) })
}

func (b *Book) enrol(w *worker, spec *model.Worker, room model.Size) {
	w.spec, w.pool, w.room = spec, spec.PoolName(), room
	p := b.pools[w.pool]
	if p == nil {
		p = newPool()
		b.pools[w.pool] = p
	}
	p.add(w)
	for _, t := range w.tenants {
		w.takeSlot(t.span, +1)
	}
	b.joined = true
	b.absent = b.absent.without(w)
	for k := range w.bookings {
		w.takeSlot(k.span, +1)
	}
}
