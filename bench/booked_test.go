package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// BenchmarkReservationFleet is about the number of workers, where the other rows are about time.
func BenchmarkReservationFleet(b *testing.B) {
	for _, workers := range []int{1000, 10_000} {
		v := openVenue(workers, 2*day, time.Second)
		b.Run(fmt.Sprint("admit/workers=", workers), func(b *testing.B) { admitWideGangs(b, v) })
		b.Run(fmt.Sprint("start/workers=", workers), func(b *testing.B) { startOnFullCluster(b, v) })
	}
}

// admitWideGangs fills a plan with gangs that each take 10% to 50% of the cluster.
func admitWideGangs(b *testing.B, v venue) {
	d, q, times := newDesk(b, v), newRequester(1, monthsUsers), kinds{}
	for range 100 {
		size := q.evenSize()
		s := q.stage(size, 1, 8*time.Hour)
		s.Count = int(v.capacity().share(q.between(0.1, 0.5)).cpu / size.cpu)
		s.Gang = s.Count
		refusal, took := d.ask(q.somewhere(v.span, model.AllStages, s))
		times.add(verdictOf(refusal == nil), took)
	}
	report(b, "admit", times[allRequests].mean())
	for _, kind := range times.names() {
		fmt.Fprintf(b.Output(), "%-8s %3d; %v\n", kind, len(times[kind]), times[kind])
	}
}

// startOnFullCluster books a quarter of a cluster that is full of other jobs' tasks, for one gang, and follows the planner's timers until that runs.
func startOnFullCluster(b *testing.B, v venue) {
	const perJob = 100
	size, r := eachWorker.share(0.25).resources(), newRig(b, v.workers, eachWorker.resources())
	r.declare(v.queue())
	for j := range 4 * v.workers / perJob {
		r.submit(model.Job{User: "borrower", Name: fmt.Sprint("j", j), Groups: []model.Group{{Name: "g", Count: new(perJob), Resources: size}}})
	}
	r.settle()
	require.InDelta(b, 1, r.fill(), 1e-9)

	phase := func(name string, do func()) {
		r.spent, r.longest = 0, 0
		timedClean(do)
		report(b, name, r.longest)
		fmt.Fprintf(b.Output(), "%-8s longest cycle %.1f ms; %.1f ms in all\n", name, milliseconds(r.longest), milliseconds(r.spent))
	}
	starts := r.now.Add(time.Hour)
	var gang *riggedJob
	phase("book", func() {
		written := r.nextRevision()
		r.planner.PutReservation(&model.Request{Reservation: model.Reservation{
			User: "owner", Name: "wide", Arrival: starts, Deadline: starts.Add(time.Hour),
			Stages: []model.Stage{{Resources: size, Count: v.workers, Gang: v.workers, Duration: model.Duration(time.Hour)}},
		}}, written, written)
		gang = r.submit(model.Job{User: "owner", Name: "wide", Reservation: "wide", Gang: true, Groups: []model.Group{{Name: "g", Count: &v.workers, Resources: size}}})
		r.settle()
	})
	phase("lead", func() { r.runUntil(func() bool { return r.preempted > 0 }, time.Hour) })
	ahead := starts.Sub(r.now)
	phase("start", func() { r.runUntil(func() bool { return gang.granted() > 0 }, ahead) })
	require.Equal(b, v.workers, gang.granted(), "the gang runs by its booking's start")
	fmt.Fprintf(b.Output(), "%d victims, minimum %d, told %v ahead; the gang started %v ahead\n", r.preempted, v.workers, ahead, starts.Sub(r.now))
}
