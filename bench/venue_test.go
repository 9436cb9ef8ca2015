package bench_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

const day = 24 * time.Hour

// origin is where virtual time starts.
var origin = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// A bulk is whole cpu and GiB, which keeps the baseline's table at 8 bytes a step.
type bulk struct{ cpu, memory int32 }

func bulkOf(r model.Resources) bulk {
	return bulk{int32(r["cpu"] / model.Unit), int32(r["memory"] / model.Unit >> 30)}
}

func (k bulk) resources() model.Resources { return cpuAndMemory(int(k.cpu), int(k.memory)) }
func (k bulk) plus(other bulk) bulk       { return bulk{k.cpu + other.cpu, k.memory + other.memory} }

func (k bulk) less(other bulk) bulk  { return bulk{k.cpu - other.cpu, k.memory - other.memory} }
func (k bulk) times(n int) bulk      { return bulk{k.cpu * int32(n), k.memory * int32(n)} }
func (k bulk) holds(other bulk) bool { return k.cpu >= other.cpu && k.memory >= other.memory }

func (k bulk) share(part float64) bulk {
	return bulk{int32(float64(k.cpu) * part), int32(float64(k.memory) * part)}
}

var eachWorker = bulk{16, 64}

// A venue is some workers, all of which the default queue may book, for a span from the origin.
type venue struct {
	workers              int
	span, step, window   time.Duration
	userMax, userAverage float64
	// merged makes one worker of them all, which is how the baseline sees them.
	merged bool
}

func openVenue(workers int, span, step time.Duration) venue {
	return venue{workers: workers, span: span, step: step, window: day, userMax: 1, userAverage: 1}
}

func (v *venue) capacity() bulk { return eachWorker.times(v.workers) }
func (v *venue) perUser() bulk  { return v.capacity().share(v.userMax) }

func (v *venue) queue() model.Queue {
	return model.Queue{Name: model.DefaultQueue, Reservable: &model.Reservable{
		Capacity: v.capacity().resources(), Step: model.Duration(v.step), UserMax: v.userMax, UserAverage: v.userAverage, Window: model.Duration(v.window),
	}}
}

// A promise is an accepted request, with its bookings.
type promise struct {
	*model.Reservation
	bookings []model.Booking
}

// promises are a plan, by the names of its requests.
type promises map[string]promise

// booked is the part of a venue's cpu that they take over its span.
func (plan promises) booked(v venue) (part float64) {
	for _, p := range plan {
		for _, k := range p.bookings {
			part += float64(bulkOf(p.Stages[k.Stage].Resources).times(k.Count).cpu) * k.End.Sub(k.Start).Seconds()
		}
	}
	return part / float64(v.capacity().cpu) / v.span.Seconds()
}

// A desk is our book, used through its public API, with the plan that its statuses give.
type desk struct {
	tb       testing.TB
	book     *reservation.Book
	revision model.Incarnation
	plan     promises
	statuses map[string]*model.ReservationStatus // of those in the plan
	// onChange, unless nil, is told of bookings that enter the plan, and with -1 of those that leave it.
	onChange func(r *model.Reservation, bookings []model.Booking, times int)
}

// newDesk takes over the reservations that some statuses have in force, as a new leader would.
func newDesk(tb testing.TB, v venue, stored ...*model.ReservationStatus) *desk {
	d := &desk{tb: tb, book: reservation.New(), revision: 1, plan: promises{}, statuses: map[string]*model.ReservationStatus{}}
	d.book.PutQueue(v.queue(), d.revision)
	for _, status := range stored {
		d.revision++
		status.Created, status.Judged = d.revision, d.revision
		d.book.Put(status.InForce, d.revision, d.revision)
		require.True(tb, d.book.Restore(status.InForce.ID(), status))
		d.note(map[model.ReservationID]*model.ReservationStatus{status.InForce.ID(): status})
	}
	workers, each := v.workers, eachWorker
	if v.merged {
		workers, each = 1, v.capacity()
	}
	for w := range workers {
		spec := model.Worker{Name: workerName(w), Capacity: each.resources()}.WithDefaults()
		d.book.PutWorker(&spec, spec.Capacity)
	}
	d.note(d.advance())
	require.Len(tb, d.plan, len(stored))
	return d
}

func (d *desk) advance() map[model.ReservationID]*model.ReservationStatus {
	for d.book.Advance(origin).Pending { //nolint:revive // each call does some of the work
	}
	return d.book.TakeStatuses()
}

// ask times a request until its status has been taken. One that is refused is removed again.
func (d *desk) ask(r *model.Reservation) (refusal *model.Refusal, took time.Duration) {
	require.NoError(d.tb, r.Validate())
	d.revision++
	request := &model.Request{Reservation: *r}
	var statuses map[model.ReservationID]*model.ReservationStatus
	took = timed(func() {
		d.book.Put(request, d.revision, d.revision)
		statuses = d.advance()
	})
	d.note(statuses)
	if refusal = statuses[r.ID()].Refusal; refusal != nil {
		d.remove(r)
	}
	return refusal, took
}

func (d *desk) remove(r *model.Reservation) {
	d.book.Remove(r.ID())
	d.note(d.advance())
}

// try leaves the book without the request.
func (d *desk) try(r *model.Reservation) (accepted bool, took time.Duration) {
	refusal, took := d.ask(r)
	if refusal == nil {
		d.remove(r)
	}
	return refusal == nil, took
}

func (d *desk) note(statuses map[model.ReservationID]*model.ReservationStatus) {
	for id, status := range statuses {
		d.tell(d.plan[id.Name], -1)
		delete(d.statuses, id.Name)
		if delete(d.plan, id.Name); status != nil && status.InForce != nil {
			spec := &status.InForce.Reservation
			d.plan[id.Name], d.statuses[id.Name] = promise{spec, status.Verdict(spec).Bookings}, status
			d.tell(d.plan[id.Name], 1)
		}
	}
}

func (d *desk) tell(p promise, times int) {
	if d.onChange != nil {
		d.onChange(p.Reservation, p.bookings, times)
	}
}

// A requester makes seeded requests, each with a name of its own.
type requester struct {
	*rand.Rand
	users, made int
}

func newRequester(seed uint64, users int) *requester {
	return &requester{Rand: rand.New(rand.NewPCG(seed, 6)), users: users}
}

// between is log-uniform, as the widths and lengths of jobs roughly are.
func (q *requester) between(least, most float64) float64 {
	return least * math.Pow(most/least, q.Float64())
}

// stage is one gang.
func (q *requester) stage(size bulk, widest int, longest time.Duration) model.Stage {
	tasks, lasts := int(q.between(1, float64(widest+1))), time.Duration(q.between(float64(10*time.Minute), float64(longest)))
	return model.Stage{Resources: size.resources(), Count: tasks, Gang: tasks, Duration: model.Duration(lasts.Round(time.Second))}
}

func (q *requester) request(order model.StageOrder, arrival, deadline time.Duration, stages ...model.Stage) *model.Reservation {
	q.made++
	return &model.Reservation{
		Name: "r" + strconv.Itoa(q.made), User: "u" + strconv.Itoa(q.IntN(q.users)), Order: order, Stages: stages,
		Arrival: origin.Add(arrival), Deadline: origin.Add(deadline),
	}
}

// somewhere has a window of 1 to 4 times the stages' length in all, that ends anywhere in a span.
func (q *requester) somewhere(span time.Duration, order model.StageOrder, stages ...model.Stage) *model.Reservation {
	var length time.Duration
	for _, s := range stages {
		length += time.Duration(s.Duration)
	}
	deadline := (length + time.Duration(q.Int64N(int64(span-length)))).Truncate(time.Second)
	window := time.Duration((1 + 3*q.Float64()) * float64(length)).Round(time.Second)
	return q.request(order, max(0, deadline-window), deadline, stages...)
}
