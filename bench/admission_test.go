package bench_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// A plan of this many reservations has this many workers for 30 days. One of another size has the same workers for longer or shorter.
const monthsPlan, monthsWorkers, monthsUsers = 10_000, 100, 50

func (q *requester) evenSize() bulk { return bulk{1, 4}.times(1 << q.IntN(3)) }

// routine is what fills a plan.
func (q *requester) routine(span time.Duration) *model.Reservation {
	return q.somewhere(span, model.AllStages, q.stage(q.evenSize(), 128, 8*time.Hour))
}

// monthLong has 1 to 3 stages in sequence, each up to the whole cluster for a day, and all the venue's span as its window.
func (q *requester) monthLong(v venue) *model.Reservation {
	stages := make([]model.Stage, 1+q.IntN(3))
	for i := range stages {
		size := q.evenSize()
		stages[i] = q.stage(size, int(v.capacity().cpu/size.cpu), day)
	}
	return q.request(model.Sequence, 0, v.span, stages...)
}

// contendedPlan takes routine requests until so many have been accepted.
func contendedPlan(b *testing.B, reservations int, merged bool) (venue, *desk, *requester) {
	v := openVenue(monthsWorkers, 30*day/monthsPlan*time.Duration(reservations), time.Second)
	v.merged = merged
	d, q := newDesk(b, v), newRequester(1, monthsUsers)
	took := timed(func() {
		for len(d.plan) < reservations {
			d.ask(q.routine(v.span))
		}
	})
	fmt.Fprintf(b.Output(), "a plan of %d, from %d requests in %.1f s; %.1f%% of %v days is booked\n",
		reservations, q.made, took.Seconds(), 100*d.plan.booked(v), v.span.Hours()/24)
	runtime.GC()
	return v, d, q
}

type timings []time.Duration

func (t timings) mean() (mean time.Duration) {
	for _, took := range t {
		mean += took
	}
	return mean / time.Duration(len(t))
}

func (t timings) over(other timings) float64 { return float64(t.mean()) / float64(other.mean()) }

func (t timings) String() string {
	return fmt.Sprintf("mean %.3f ms, median %.3f, longest %.3f", milliseconds(t.mean()), milliseconds(median(t)), milliseconds(slices.Max(t)))
}

const allRequests = "all"

// kinds has the times of all requests, and of each kind apart.
type kinds map[string]timings

func (k kinds) add(kind string, took time.Duration) {
	k[kind], k[allRequests] = append(k[kind], took), append(k[allRequests], took)
}

func (k kinds) names() []string { return slices.Sorted(maps.Keys(k)) }

func verdictOf(accepted bool) string {
	if accepted {
		return "accepted"
	}
	return "refused"
}

// BenchmarkReservationWindow gives both planners the same plan, and requests whose window is the whole of it. Each is taken out again.
func BenchmarkReservationWindow(b *testing.B) {
	b.Run("workers", func(b *testing.B) { raceOverAMonth(b, false) })
	b.Run("merged", func(b *testing.B) { raceOverAMonth(b, true) })
}

func raceOverAMonth(b *testing.B, merged bool) {
	v, d, q := contendedPlan(b, monthsPlan, merged)
	g := newGreedy(v)
	for _, p := range d.plan {
		g.enter(p.Reservation, p.bookings, 1)
	}
	requests := make([]*model.Reservation, 1000)
	accepted, took := make([]bool, len(requests)), make(timings, len(requests))
	for i := range requests {
		requests[i] = q.monthLong(v)
		accepted[i], took[i] = d.try(requests[i])
	}
	runtime.GC() // each side has the caches to itself, and the baseline pays for none of our garbage
	ours, theirs := kinds{}, kinds{}
	for i, r := range requests {
		var bookings []model.Booking
		scanned := timed(func() { bookings = g.admit(r) })
		g.enter(r, bookings, -1)
		kind := kindOfAnswers(r, accepted[i], bookings)
		ours.add(kind, took[i])
		theirs.add(kind, scanned)
	}
	for _, kind := range ours.names() {
		fmt.Fprintf(b.Output(), "%-28s %4d requests; ours %v; greedy %v; %.3g times faster\n", kind, len(ours[kind]), ours[kind], theirs[kind], theirs[kind].over(ours[kind]))
	}
	report(b, "ours", ours[allRequests].mean())
	report(b, "greedy", theirs[allRequests].mean())
	b.ReportMetric(theirs[allRequests].over(ours[allRequests]), "times-faster")
}

func kindOfAnswers(r *model.Reservation, oursAccepts bool, greedys []model.Booking) string {
	switch {
	case !oursAccepts && greedys == nil:
		return "both refuse"
	case !oursAccepts:
		return "only greedy accepts"
	case greedys == nil:
		return "only ours accepts"
	case greedys[0].End.Equal(r.Deadline) && isUnbroken(greedys):
		return "both accept, at the deadline"
	}
	return "both accept, further back"
}

// repeated lays copies of a plan end to end.
func repeated(d *desk, span time.Duration, copies int) (statuses []*model.ReservationStatus) {
	for n := range copies {
		later := time.Duration(n) * span
		for _, name := range slices.Sorted(maps.Keys(d.statuses)) {
			status := *d.statuses[name]
			r, o := *status.InForce, status.Occurrences[0]
			r.Name, r.Arrival, r.Deadline = fmt.Sprint(name, "-", n), r.Arrival.Add(later), r.Deadline.Add(later)
			o.Arrival, o.Deadline, o.Bookings = r.Arrival, r.Deadline, slices.Clone(o.Bookings)
			for i, k := range o.Bookings {
				o.Bookings[i].Start, o.Bookings[i].End = k.Start.Add(later), k.End.Add(later)
			}
			status.InForce, status.Occurrences = &r, []model.Occurrence{o}
			statuses = append(statuses, &status)
		}
	}
	return statuses
}

// BenchmarkReservationScale gives the same requests to a plan of 1,000, and to one of 100 copies of that, each to a copy at random.
func BenchmarkReservationScale(b *testing.B) {
	v, original, _ := contendedPlan(b, 1000, false)
	measure := func(side string, copies int) kinds {
		d, q, times := newDesk(b, v, repeated(original, v.span, copies)...), newRequester(2, monthsUsers), kinds{}
		runtime.GC()
		for range 500 {
			r, later := q.routine(v.span), time.Duration(q.Float64()*float64(copies))*v.span
			r.Arrival, r.Deadline = r.Arrival.Add(later), r.Deadline.Add(later)
			accepted, took := d.try(r)
			times.add(verdictOf(accepted), took)
		}
		report(b, side, times[allRequests].mean())
		return times
	}
	small, large := measure("small", 1), measure("large", 100)
	for _, kind := range small.names() {
		require.NotEmpty(b, large[kind], kind)
		fmt.Fprintf(b.Output(), "%-8s small: %4d, %v; large: %4d, %v; ratio %.1f\n", kind, len(small[kind]), small[kind], len(large[kind]), large[kind], large[kind].over(small[kind]))
	}
	b.ReportMetric(large[allRequests].over(small[allRequests]), "ratio")
}
