package reservation_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

// Tests count time in seconds from origin.
var origin = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

const (
	planQueue  = "root.plan"
	hour, days = 3600, 24 * 3600
)

func at(second int) time.Time { return origin.Add(time.Duration(second) * time.Second) }

func secondOf(t time.Time) int { return int(t.Unix() - origin.Unix()) }

func seconds(n int) model.Duration { return model.Duration(time.Duration(n) * time.Second) }

func cpus(n int) model.Resources { return model.Resources{"cpu": model.Amount(n) * model.Unit} }

// tasks is a stage of tasks of one cpu.
func tasks(count, gang, duration int) model.Stage {
	return model.Stage{Resources: cpus(1), Count: count, Gang: gang, Duration: seconds(duration)}
}

// task is a stage of one task.
func task(cpu, duration int) model.Stage {
	return model.Stage{Resources: cpus(cpu), Duration: seconds(duration)}
}

func ask(name string, arrival, deadline int, stages ...model.Stage) model.Reservation {
	return model.Reservation{Name: name, User: "ana", Queue: planQueue, Arrival: at(arrival), Deadline: at(deadline), Stages: stages}
}

func with[T any](value T, change func(*T)) T {
	change(&value)
	return value
}

// A world is a book, and what a store would hold beside it.
type world struct {
	t        *testing.T
	book     *reservation.Book
	now      int
	revision model.Incarnation
	queues   map[string]model.Queue
	users    map[string]model.User
	workers  map[string]*model.Worker
	requests map[string]stored
	statuses map[string]*model.ReservationStatus
	// outcome gathers those of the last advance, and written names the statuses that it wrote.
	outcome reservation.Outcome
	written []string
	// unchecked is for plans that are too long to scan second by second.
	unchecked bool
}

type stored struct {
	request          *model.Request
	created, written model.Incarnation
}

func newWorld(t *testing.T) *world {
	return &world{
		t: t, book: reservation.New(), queues: map[string]model.Queue{}, users: map[string]model.User{}, workers: map[string]*model.Worker{},
		requests: map[string]stored{}, statuses: map[string]*model.ReservationStatus{},
	}
}

// cluster has workers named a, b and so on with some cpus each, and a queue that can book them all.
func cluster(t *testing.T, sizes ...int) *world {
	w, total := newWorld(t), 0
	for i, size := range sizes {
		w.putWorker(model.Worker{Name: string(rune('a' + i)), Capacity: cpus(size)})
		total += size
	}
	w.reservable(model.Reservable{Capacity: cpus(total), Grace: seconds(10)})
	return w
}

func (w *world) reservable(terms model.Reservable) {
	w.putQueue(model.Queue{Name: planQueue, Reservable: &terms})
}

func (w *world) putQueue(q model.Queue) {
	w.revision++
	w.queues[q.Name] = q
	w.book.PutQueue(q, w.revision)
}

func (w *world) removeQueue(name string) {
	delete(w.queues, name)
	w.book.RemoveQueue(name)
}

func (w *world) putUser(u model.User) {
	w.users[u.Name] = u
	w.book.PutUser(u)
}

func (w *world) removeUser(name string) {
	delete(w.users, name)
	w.book.RemoveUser(name)
}

func (w *world) putWorker(spec model.Worker) {
	w.workers[spec.Name] = &spec
	w.book.PutWorker(&spec, spec.Capacity)
}

func (w *world) removeWorker(name string) model.Worker {
	spec := *w.workers[name]
	delete(w.workers, name)
	w.book.RemoveWorker(name)
	return spec
}

func (w *world) put(spec model.Reservation) {
	require.NoError(w.t, spec.Validate())
	w.revision++
	s := stored{&model.Request{Reservation: spec}, w.revision, w.revision}
	if old, exists := w.requests[spec.Name]; exists && old.request.User == spec.User {
		s.created = old.created
	} else if exists {
		w.remove(spec.Name)
		w.advance(w.now)
	}
	w.requests[spec.Name] = s
	w.book.Put(s.request, s.created, s.written)
}

func (w *world) id(name string) model.ReservationID { return w.requests[name].request.ID() }

func (w *world) remove(name string) {
	w.book.Remove(w.id(name))
	delete(w.requests, name)
}

// advance also stores the statuses, and checks them.
func (w *world) advance(to int) {
	w.t.Helper()
	w.now, w.outcome, w.written = to, reservation.Outcome{Pending: true}, nil
	for calls := 0; w.outcome.Pending; calls++ {
		require.Less(w.t, calls, 1000, "it never settles")
		next := w.book.Advance(at(to))
		next.Decisions, next.Changed = append(w.outcome.Decisions, next.Decisions...), append(w.outcome.Changed, next.Changed...)
		next.Expired = append(w.outcome.Expired, next.Expired...)
		w.outcome = next
	}
	require.True(w.t, w.outcome.Wake.IsZero() || w.outcome.Wake.After(at(to)), "it wakes at %v", w.outcome.Wake)
	for id, status := range w.book.TakeStatuses() {
		if w.written = append(w.written, id.Name); status == nil {
			delete(w.statuses, id.Name)
		} else {
			w.statuses[id.Name] = status
		}
	}
	if !w.unchecked {
		require.NoError(w.t, w.check(), "at %d, after %+v", to, w.outcome.Decisions)
	}
}

func (w *world) submit(spec model.Reservation) *model.ReservationStatus {
	w.t.Helper()
	w.put(spec)
	w.advance(w.now)
	return w.statuses[spec.Name]
}

func (w *world) accept(specs ...model.Reservation) {
	w.t.Helper()
	for _, spec := range specs {
		require.Nil(w.t, w.submit(spec).Refusal)
	}
}

func (w *world) refuse(spec model.Reservation, cause model.Cause, reason string) *model.Refusal {
	w.t.Helper()
	refusal := w.submit(spec).Refusal
	require.NotNil(w.t, refusal, "%s was accepted", spec.Name)
	require.Contains(w.t, refusal.Reason, reason)
	require.Equal(w.t, cause, refusal.Cause, refusal.Reason)
	return refusal
}

// starts lists those of a reservation's bookings.
func (w *world) starts(name string) (starts []int) {
	for _, o := range w.statuses[name].Occurrences {
		for _, k := range o.Bookings {
			starts = append(starts, secondOf(k.Start))
		}
	}
	return starts
}

func (w *world) state(name string) model.ReservationState { return w.statuses[name].State }

func (w *world) occurrences(name string) []*reservation.Occurrence {
	r, _ := w.book.Find(w.id(name))
	return slices.Collect(r.Occurrences())
}

func (w *world) booking(name string) *reservation.Booking { return w.occurrences(name)[0].Bookings[0] }

func toJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

// successor is a new leader's world, before its first advance.
func (w *world) successor() *world {
	next := newWorld(w.t)
	next.now, next.unchecked, next.requests = w.now, w.unchecked, maps.Clone(w.requests)
	for _, s := range next.requests {
		next.book.Put(s.request, s.created, s.written)
	}
	for name, status := range w.statuses {
		next.statuses[name] = &model.ReservationStatus{}
		require.NoError(w.t, json.Unmarshal([]byte(toJSON(w.t, status)), next.statuses[name]))
		require.True(w.t, next.book.Restore(next.id(name), next.statuses[name]))
	}
	for _, q := range w.queues {
		next.putQueue(q)
	}
	for _, u := range w.users {
		next.putUser(u)
	}
	for _, spec := range w.workers {
		next.putWorker(*spec)
	}
	next.revision = w.revision
	return next
}
