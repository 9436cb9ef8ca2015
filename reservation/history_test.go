package reservation_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func (d dice) repeating(name string, now int) model.Reservation {
	r := d.request(name, now, d.between(1, 3))
	if r.Deadline = r.Deadline.Add(time.Duration(seconds(d.IntN(6)))); d.oneIn(4) {
		r.Every, r.Until = seconds(d.between(3, 9)), r.Arrival.Add(20*time.Second)
	}
	return r
}

// requestChange makes one change that can take nobody's capacity away.
func (d dice) requestChange(w *world) (name string) {
	name = pick(d, "p", "q", "r", "s", "t", "u")
	old, exists := w.requests[name]
	switch {
	case exists && d.oneIn(5):
		w.remove(name)
	case exists && d.oneIn(3):
		w.put(with(old.request.Reservation, func(r *model.Reservation) { r.OnExpiry = model.StopOnExpiry }))
	default:
		w.put(d.repeating(name, w.now))
	}
	return name
}

func (d dice) capacityChange(w *world) {
	switch name := pick(d, "a", "b", "c", "d"); d.IntN(10) {
	case 0, 1:
		w.putQueue(d.queue(pick(d, allQueues...), 1))
	case 2:
		if w.putUser(d.user()); d.oneIn(3) {
			w.removeQueue(pick(d, allQueues...))
		}
	case 3, 4, 5:
		if w.workers[name] != nil {
			w.removeWorker(name)
		}
	default:
		w.putWorker(with(d.worker(name), func(spec *model.Worker) { spec.Cordoned = d.oneIn(8) }))
	}
}

// requireSameAfterFailover returns the new leader's world, which has met the same request as the old one.
func (d dice) requireSameAfterFailover(w *world) *world {
	next := w.successor()
	next.advance(w.now)
	require.Equal(w.t, toJSON(w.t, w.statuses), toJSON(w.t, next.statuses))
	require.Empty(w.t, next.written)
	require.Equal(w.t, toJSON(w.t, w.book.Verdicts()), toJSON(w.t, next.book.Verdicts()))
	for name := range w.workers {
		require.Equal(w.t, w.book.Booked(name, time.Time{}), next.book.Booked(name, time.Time{}))
	}
	spec := d.repeating("v", w.now)
	w.submit(spec)
	next.submit(spec)
	require.Equal(w.t, toJSON(w.t, w.book.Verdicts()), toJSON(w.t, next.book.Verdicts()))
	return next
}

func TestRandomHistoriesKeepEveryPromise(t *testing.T) {
	eachSeed(t, 60, func(t *testing.T, d dice) {
		w := d.world(t, 1)
		for range 60 {
			switch before := w.holds(); d.IntN(10) {
			case 0, 1:
				d.capacityChange(w)
				w.advance(w.now)
			case 2, 3:
				w.advance(w.now + d.between(1, 3))
			case 4:
				w = d.requireSameAfterFailover(w)
			default:
				troubled := w.troubled()
				name := d.requestChange(w)
				if w.advance(w.now); !troubled {
					requireUnmoved(t, slices.DeleteFunc(before, func(h *hold) bool { return h.spec.Name == name }), w.holds())
					require.False(t, w.troubled())
				}
			}
			w.requireTruthfulStatuses()
		}
		w.book.Foresee()
		d.capacityChange(w)
		w.advance(w.now)
		for name, s := range w.statuses {
			require.Zero(t, s.ShortSince, "%s waits in a plan", name)
		}
		for _, name := range slices.Sorted(maps.Keys(w.requests)) {
			w.remove(name)
		}
		w.advance(w.now)
		require.Empty(t, w.statuses)
		require.Zero(t, w.outcome.Wake)
		require.NoError(t, w.book.Emptiness())
	})
}

func (w *world) troubled() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(w.statuses)), func(s *model.ReservationStatus) bool {
		return s.State == model.Dropped || !s.ShortSince.IsZero()
	})
}

func (w *world) requireTruthfulStatuses() {
	verdicts := w.book.Verdicts()
	require.Len(w.t, w.statuses, len(verdicts))
	for _, v := range verdicts {
		s := w.statuses[v.Name]
		require.Equal(w.t, toJSON(w.t, v), toJSON(w.t, s.Verdict(&w.requests[v.Name].request.Reservation)), "a change was not reported")
		if s.State == model.AtRisk || s.State == model.Dropped {
			require.NotEmpty(w.t, s.Reason)
		}
		if !s.ShortSince.IsZero() && w.queues[s.InForce.Queue].Reservable != nil {
			require.Less(w.t, w.now, secondOf(s.ShortSince)+inSeconds(w.terms(&s.InForce.Reservation).Grace), "%s has outstayed its grace", v.Name)
		}
	}
}
