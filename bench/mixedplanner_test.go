package bench_test

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/bench/mixed"
	"github.com/coordinator/coordinator/coordination/searcher"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// BenchmarkMixedPlanner times the Go planner, from each change until it has settled, with workers that answer at once.
func BenchmarkMixedPlanner(b *testing.B) {
	atEachSize(b, func(b *testing.B, c *mixed.Cluster) {
		before := liveHeap()
		p := &mixedPlanner{Planner: scheduling.New(), tb: b, now: time.Now()}
		p.fill(c, func(name string, took time.Duration) { report(b, "cold-"+name, took) })
		reportMemory(b, "heap", liveHeap()-before)
		p.requirePlaced(c)

		const rounds = 9
		each := func(name string, change func(i int)) {
			report(b, name, medianOf(rounds, func(i int) time.Duration { return p.settle(func() { change(i) }) }))
		}
		// A join follows each departure, so that the smallest cluster keeps its size.
		var joins []time.Duration
		report(b, "leave", medianOf(rounds, func(i int) time.Duration {
			took := p.settle(func() { require.True(b, p.RemoveWorker(c.Workers[i].Name)) })
			joins = append(joins, p.settle(func() { p.PutWorker(c.NewWorker(), p.next()) }))
			return took
		}))
		report(b, "join", median(joins))
		sets, jobs, requests := make([]model.PartitionSet, rounds), make([]model.Job, rounds), make([]model.Reservation, rounds)
		for i := range rounds {
			sets[i], jobs[i], requests[i] = c.NewSet(), c.NewJob(), c.NewReservation()
		}
		each("add-set", func(i int) { p.PutSet(sets[i].WithDefaults(), p.next()) })
		each("delete-set", func(i int) { p.RemoveSet(sets[i].Name) })
		each("submit", func(i int) { p.submit(jobs[i]) })
		each("delete-job", func(i int) { p.RemoveJob(jobs[i].ID()) })
		each("reserve", func(i int) { p.reserve(requests[i]) })
		each("unreserve", func(i int) { p.RemoveReservation(requests[i].ID()) })
		each("change-queue", func(i int) { p.PutQueue(model.Queue{Name: "root.extra", Weight: float64(1 + i)}, p.next()) })
	})
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// A mixedPlanner is a planner in virtual time.
type mixedPlanner struct {
	*scheduling.Planner
	tb       testing.TB
	now      time.Time
	revision model.Incarnation
	accepted int // reservations
}

func (p *mixedPlanner) next() model.Incarnation {
	p.revision++
	return p.revision
}

func (p *mixedPlanner) submit(job model.Job) { p.PutJob(&model.Submission{Job: job}, p.next()) }

func (p *mixedPlanner) reserve(r model.Reservation) {
	revision := p.next()
	p.PutReservation(&model.Request{Reservation: r}, revision, revision)
}

// fill gives the planner a cluster, one kind of object after another.
func (p *mixedPlanner) fill(c *mixed.Cluster, timing func(kind string, took time.Duration)) {
	timing("sets", p.settle(func() {
		for _, w := range c.Workers {
			p.PutWorker(w, p.next())
		}
		for _, set := range c.Sets {
			p.PutSet(set.WithDefaults(), p.next())
		}
	}))
	timing("jobs", p.settle(func() {
		for _, q := range c.Queues {
			p.PutQueue(q, p.next())
		}
		for _, u := range c.Users {
			p.PutUser(u)
		}
		for _, job := range slices.Concat(c.Jobs, c.Backlog) {
			p.submit(job)
		}
	}))
	timing("reservations", p.settle(func() {
		for _, r := range c.Reservations {
			p.reserve(r)
		}
	}))
}

// requirePlaced holds the cluster to its name. A small one may have no room for a job or a reservation.
func (p *mixedPlanner) requirePlaced(c *mixed.Cluster) {
	require.GreaterOrEqual(p.tb, len(p.Assignments()), len(c.Workers)*(mixed.ReplicasEach+mixed.TasksEach*9/10))
	require.GreaterOrEqual(p.tb, p.accepted, len(c.Reservations)*8/10)
}

// settle makes a change, and runs cycles until nothing more follows from it. It leaves out the time that the workers' answers take to make.
func (p *mixedPlanner) settle(change func()) (spent time.Duration) {
	p.now = p.now.Add(time.Second)
	spent = timed(change)
	for {
		began := time.Now()
		var answers answers
		promotions, urgent, err := p.Failover(p.now)
		if require.NoError(p.tb, err); urgent {
			answers.toGrants(promotions)
		}
		result, err := p.Cycle(p.now)
		require.NoError(p.tb, err)
		answers.to(result)
		for _, status := range result.Reservations.Statuses {
			if status != nil && status.State == model.Accepted {
				p.accepted++
			}
		}
		if search := result.Jobs.Search; search != nil {
			p.Take(searcher.Run(p.tb.Context(), search, time.Duration(model.DefaultSearchTime)))
		}
		for _, r := range answers.reports {
			p.Observe(r)
		}
		for _, r := range answers.taskReports {
			p.ObserveTasks(r)
		}
		if spent += time.Since(began) - answers.making; len(answers.reports)+len(answers.taskReports) > 0 || result.Jobs.Search != nil {
			continue
		} else if result.Settled {
			return spent
		}
		require.False(p.tb, result.Wake.IsZero(), "it has not settled, and waits for nothing")
		p.now = result.Wake
	}
}

type answers struct {
	reports     []model.Report
	taskReports []model.TaskReport
	making      time.Duration
}

func (a *answers) toGrants(grants scheduling.Grants) {
	for page := range grants.Pages {
		a.making += timed(func() { a.reports = append(a.reports, mixed.Answer(page)) })
	}
}

func (a *answers) to(result scheduling.Result) {
	a.toGrants(result.Grants)
	for page := range result.Jobs.Pages {
		a.making += timed(func() { a.taskReports = append(a.taskReports, mixed.AnswerTasks(page)) })
	}
	for range result.Routes { //nolint:revive // reading them is the work
	}
}
