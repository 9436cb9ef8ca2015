package reservation

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

func (b *Book) pruneWorker(w *worker) {
	if w.spec == nil && len(w.bookings)+w.pins == 0 && b.workers[w.name] == w {
		delete(b.workers, w.name)
		delete(b.absent, w)
	}
}

func (b *Book) withdraw(w *worker) {
	if w.spec == nil {
		return
	}
	p := b.pools[w.pool]
	if p.remove(w); len(p.workers) == 0 {
		delete(b.pools, w.pool)
	}
	w.spec, w.room, w.slots, b.strained = nil, nil, curve{}, true
	b.absent.add(w)
}

func (b *Book) suspectWorker(w *worker) {
	b.strained = true
	if w.sure = w.spec != nil && w.sound(); w.sure {
		return
	}
	for k := range w.bookings {
		b.suspects.add(k.entry())
		k.short = k.short || w.spec != nil && w.pool != k.seatOn(w.name).pool // so that no search moves it before its review
	}
}

// sound reports whether all that is booked on it still may be.
func (w *worker) sound() bool {
	for k := range w.bookings {
		if s := k.seatOn(w.name); w.pool != s.pool || !w.suits(k.stage()) {
			return false
		}
	}
	return w.spareSlots(allTime) >= 0 && !slices.ContainsFunc(w.booked.resources, func(r resource) bool { return w.room.Of(r) < w.booked.peak(r, allTime) })
}

func (w *worker) takeSlot(over span, sign int) {
	if w.spec != nil && w.spec.Slots != nil {
		w.slots.add(over, widen(model.Amount(sign)))
	}
}

func (w *worker) spareSlots(over span) int {
	if w.spec.Slots == nil {
		return math.MaxInt32
	}
	return *w.spec.Slots - int(w.slots.peak(over).lo)
}

func (w *worker) suits(s *stage) bool {
	return w.spec != nil && slices.Contains(s.PoolNames(), w.pool) && s.Selector.Matches(w.spec.Labels) && !w.splitsDevice(s.size)
}

func (w *worker) splitsDevice(size model.Size) bool {
	return len(w.spec.Devices) > 0 && slices.ContainsFunc(size, func(need model.Need) bool {
		return need.Amount%model.Unit != 0 && len(w.spec.Devices[need.Name.Value()]) > 0
	})
}

// roomFor is how many tasks fit on it throughout a span, up to some number, counting some that are booked there already.
func (w *worker) roomFor(size model.Size, over span, own, most int) int {
	return w.booked.fitting(w.room, size, over, own, most)
}

// vacancies is how many tasks of a new booking it can seat, if it matches their selector. Over no time, that is in an empty plan.
func (w *worker) vacancies(size model.Size, over span, most int) int {
	if w.splitsDevice(size) || w.spareSlots(over) <= 0 {
		return 0
	}
	return w.roomFor(size, over, 0, most)
}

// Booked is the most of each resource that is booked or pinned on a worker at any instant from some time on.
// It works by name, even before PutWorker and Advance.
func (b *Book) Booked(worker string, from time.Time) model.Resources {
	w := b.workers[worker]
	if w == nil {
		return nil
	}
	var most model.Resources
	for _, r := range w.booked.resources {
		if peak := w.booked.peak(r, allTime.from(max(b.now, instantOf(from)))); peak > 0 {
			if most == nil {
				most = model.Resources{}
			}
			most[r.Value()] = peak
		}
	}
	return most
}

// TakeRebooked names the workers whose Booked may have changed since it was last called.
func (b *Book) TakeRebooked() []string {
	if len(b.rebooked) == 0 || b.replanning() { // the seats of what is parked are not free
		return nil
	}
	names := slices.Sorted(maps.Keys(b.rebooked))
	b.rebooked = set[string]{}
	return names
}

// noteWorker notes that what is booked on a worker has changed.
func (b *Book) noteWorker(w *worker) {
	b.rebooked.add(w.name)
	b.pruneWorker(w)
}
