package bench_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/bench/mixed"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

// BenchmarkMixedBook times the book of reservations alone, from each change until its statuses have been taken.
func BenchmarkMixedBook(b *testing.B) {
	atEachSize(b, func(b *testing.B, c *mixed.Cluster) {
		before := liveHeap()
		k := newMixedBook(c)
		k.putWorkers(c.Workers...)
		report(b, "cold", k.settle(func() { k.reserve(c.Reservations...) }))
		require.GreaterOrEqual(b, k.accepted(), len(c.Reservations)*8/10)
		b.ReportMetric(float64(liveHeap()-before)/(1<<20), "heap-MiB")

		heir := newMixedBook(c)
		report(b, "takeover", heir.settle(func() {
			for id, status := range k.statuses {
				heir.Put(k.requests[id], status.Created, status.Judged)
				heir.Restore(id, status)
			}
			heir.putWorkers(c.Workers...)
		}))
		require.Empty(b, heir.statuses)

		const rounds = 9
		each := func(name string, change func(i int)) {
			report(b, name, medianOf(rounds, func(i int) time.Duration { return k.settle(func() { change(i) }) }))
		}
		// Workers are booked in the order of their names, so those that leave are the ones with the most bookings.
		byName := slices.SortedFunc(slices.Values(c.Workers), func(x, y model.Worker) int { return strings.Compare(x.Name, y.Name) })
		var joins []time.Duration
		report(b, "leave", medianOf(rounds, func(i int) time.Duration {
			took := k.settle(func() { k.leave(byName[i], byName[i+1:]) })
			joins = append(joins, k.settle(func() { k.putWorkers(c.NewWorker()) }))
			return took
		}))
		report(b, "join", median(joins))
		requests := make([]model.Reservation, rounds)
		for i := range requests {
			requests[i] = c.NewReservation()
		}
		each("reserve", func(i int) { k.reserve(requests[i]) })
		each("unreserve", func(i int) { k.Remove(requests[i].ID()) })
		each("change-min", func(i int) {
			queue := c.Queues[0]
			queue.Min = maps.Clone(queue.Min)
			queue.Min["cpu"] += model.Amount(1+i) * model.Unit
			k.PutQueue(queue, k.next())
		})
	})
}

// A mixedBook is a book whose workers have given half of their capacity to replicas.
type mixedBook struct {
	*reservation.Book
	now      time.Time
	revision model.Incarnation
	rooms    map[string]model.Resources
	requests map[model.ReservationID]*model.Request
	statuses map[model.ReservationID]*model.ReservationStatus
}

func newMixedBook(c *mixed.Cluster) *mixedBook {
	k := &mixedBook{
		Book: reservation.New(), now: time.Now(), rooms: map[string]model.Resources{},
		requests: map[model.ReservationID]*model.Request{}, statuses: map[model.ReservationID]*model.ReservationStatus{},
	}
	for _, q := range c.Queues {
		k.PutQueue(q, k.next())
	}
	for _, u := range c.Users {
		k.PutUser(u)
	}
	return k
}

func (k *mixedBook) next() model.Incarnation {
	k.revision++
	return k.revision
}

func (k *mixedBook) putWorkers(workers ...model.Worker) {
	for _, w := range workers {
		k.rooms[w.Name] = bulkOf(w.Capacity).share(0.5).resources()
		k.PutWorker(new(w.WithDefaults()), k.rooms[w.Name])
	}
}

// leave gives each of a worker's replicas to another, spread over some, where that has room that is not booked.
func (k *mixedBook) leave(gone model.Worker, others []model.Worker) {
	k.RemoveWorker(gone.Name)
	replica := model.Resources{"cpu": gone.Capacity["cpu"] / 2 / mixed.ReplicasEach, "memory": gone.Capacity["memory"] / 2 / mixed.ReplicasEach}
	for i := range mixed.ReplicasEach {
		w := others[i*len(others)/mixed.ReplicasEach]
		room := maps.Clone(k.rooms[w.Name])
		room.Add(replica, -1)
		if booked := k.Booked(w.Name, k.now); booked["cpu"] <= room["cpu"] && booked["memory"] <= room["memory"] {
			k.rooms[w.Name] = room
			k.PutWorker(new(w.WithDefaults()), room)
		}
	}
}

func (k *mixedBook) reserve(specs ...model.Reservation) {
	for _, spec := range specs {
		revision := k.next()
		k.requests[spec.ID()] = &model.Request{Reservation: spec}
		k.Put(k.requests[spec.ID()], revision, revision)
	}
}

func (k *mixedBook) settle(change func()) time.Duration {
	k.now = k.now.Add(time.Second)
	return timed(func() {
		for change(); k.Advance(k.now).Pending; { //nolint:revive // each call does some of the work
		}
		k.TakeRebooked()
		maps.Copy(k.statuses, k.TakeStatuses())
	})
}

func (k *mixedBook) accepted() (count int) {
	for _, status := range k.statuses {
		if status.State == model.Accepted {
			count++
		}
	}
	return count
}
