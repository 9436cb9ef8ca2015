package bench_test

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// BenchmarkJobs gives us and YuniKorn's core the same workers and jobs. Each row has the queues that suit the core best.
func BenchmarkJobs(b *testing.B) {
	for _, row := range []struct {
		name   string
		ours   func(workload) scenario
		load   workload
		fanOut int
	}{
		{"planner/plain", plannerAlone, newWorkload(5000, 100, 4, 250), 25},
		{"planner/rules", plannerAlone, newWorkload(5000, 100, 4, 250).withRules(), 25},
		{"live/4-jobs", startedLive, newWorkload(100, 4, 10, 250), 4},
		{"live/10000-jobs", startedLive, newWorkload(100, 10_000, 1, 1), 4},
	} {
		b.Run(row.name, func(b *testing.B) {
			rate := func(who string, run scenario) float64 {
				return showRate(b, who, medians(liveTrials, run)(b, cold).took, row.load.tasks(), len(row.load.Workers))
			}
			b.ReportMetric(rate("ours", row.ours(row.load))/rate("yunikorn", yuniKorn(row.load, row.fanOut)), "times-faster")
		})
	}
}

// showRate shows one side of a row, and returns its tasks a second.
func showRate(b *testing.B, who string, took time.Duration, tasks, workers int) float64 {
	perSecond := float64(tasks) / took.Seconds()
	report(b, who, took)
	fmt.Fprintf(b.Output(), "%-8s %10.3f ms; %d tasks on %d workers; %.0f a second\n", who, milliseconds(took), tasks, workers, perSecond)
	return perSecond
}

func plannerAlone(load workload) scenario {
	return func(tb testing.TB) map[step]result {
		assignments, took := load.plan(tb)
		load.requirePlaced(tb, assignments)
		return map[step]result{cold: {took: took}}
	}
}

// plan times a planner that knows its workers and queues, from the first PutJob until every page of grants has been read.
func (load workload) plan(tb testing.TB) (assignments []model.Assignment, took time.Duration) {
	p, now := scheduling.New(), time.Now()
	for w, spec := range load.Workers {
		p.PutWorker(spec, model.Incarnation(w+1))
	}
	for j := range load.Jobs {
		if queue := load.Jobs[j].Queue; queue != "" {
			p.PutQueue(model.Queue{Name: queue}, 1)
		}
	}
	_, err := p.Cycle(now)
	require.NoError(tb, err)

	tasks, assignments := make([]model.Task, 0, load.tasks()), make([]model.Assignment, 0, load.tasks())
	took = timedClean(func() {
		for j, job := range load.Jobs {
			p.PutJob(&model.Submission{Job: job}, model.Incarnation(len(load.Workers)+j+1))
		}
		cycle, err := p.Cycle(now)
		require.NoError(tb, err)
		for page := range cycle.Jobs.Pages {
			for _, g := range page.Grants {
				tasks = append(tasks, model.Task{User: g.User, Job: g.Name, Group: g.Group, Index: g.Index, Slot: g.Slot})
				assignments = append(assignments, model.Assignment{Worker: page.Worker, Task: &tasks[len(tasks)-1]})
			}
		}
	})
	return assignments, took
}

// startTaskWorkers runs real workers in this process, each with a client of its own, and returns once they have joined.
func startTaskWorkers(st store, specs []model.Worker, handler worker.Handler) (stop func()) {
	var stops []func()
	for _, spec := range specs {
		config := worker.Config{Client: st.Connect(st.Endpoints...), Name: spec.Name, Capacity: spec.Capacity}
		stops = append(stops, startWorker(st.tb, config, handler))
	}
	st.awaitWorkers(len(specs))
	return func() {
		var leaving sync.WaitGroup
		for _, stop := range stops {
			leaving.Go(stop)
		}
		leaving.Wait()
	}
}

type start struct {
	model.Assignment
	at time.Time
}

// announceStart is the handler of a task that succeeds once it may end.
func announceStart(starts chan<- start, mayEnd <-chan struct{}) worker.Handler {
	return func(ctx context.Context, a *worker.Assignment) error {
		starts <- start{model.Assignment{Worker: a.Worker, Task: &model.Task{User: a.User, Job: a.Job, Group: a.Group, Index: a.Index}}, time.Now()}
		select {
		case <-mayEnd:
		case <-ctx.Done():
		}
		return ctx.Err()
	}
}

// runJobs times jobs from the call that submits them until the last of their handlers has begun.
// No task ends before that. Then all may, and every job must succeed with no task started twice.
func (load workload) runJobs(st store, starts <-chan start, mayEnd chan<- struct{}) (took time.Duration) {
	ctx, cancel := context.WithTimeout(st.tb.Context(), harness.Patience)
	defer cancel()
	assignments := make([]model.Assignment, 0, load.tasks())
	began := time.Now()
	_, err := st.Admin.Submit(ctx, load.Jobs...)
	require.NoError(st.tb, err)
	for len(assignments) < cap(assignments) {
		select {
		case s := <-starts:
			assignments, took = append(assignments, s.Assignment), max(took, s.at.Sub(began))
		case <-ctx.Done():
			st.tb.Fatalf("only %d of %d tasks started", len(assignments), cap(assignments))
		}
	}
	load.requirePlaced(st.tb, assignments)

	for range assignments {
		mayEnd <- struct{}{}
	}
	for _, job := range load.Jobs {
		status, err := st.Admin.WaitForJob(ctx, job.ID())
		require.NoError(st.tb, err)
		require.Equal(st.tb, model.JobSucceeded, status.State)
	}
	require.Empty(st.tb, starts)
	return took
}

// startedLive has a fresh etcd and leader for each trial.
func startedLive(load workload) scenario {
	return func(tb testing.TB) map[step]result {
		st, starts, mayEnd := startStore(tb), make(chan start, load.tasks()), make(chan struct{}, load.tasks())
		defer startTaskWorkers(st, load.Workers, announceStart(starts, mayEnd))()
		runtime.GC()
		return map[step]result{cold: {took: load.runJobs(st, starts, mayEnd)}}
	}
}

// BenchmarkOneJob times a job of one task on an idle cluster. Samples alternate with those of etcd's own put-to-watch.
func BenchmarkOneJob(b *testing.B) {
	const samples = 200
	for _, members := range []int{1, 3} {
		b.Run(fmt.Sprint("members=", members), func(b *testing.B) {
			st := store{harness.StartCluster(b, harness.Options{Coordinators: members}), b}
			load, starts, mayEnd := newWorkload(10, samples, 1, 1), make(chan start, 1), make(chan struct{}, 1)
			defer startTaskWorkers(st, load.Workers, announceStart(starts, mayEnd))()
			putToWatch := watchProbe(b, st.Client, st.Connect(st.Endpoints...))

			var startTimes, floorTimes []time.Duration
			for j := range load.Jobs {
				require.NoError(b, st.Admin.Wait(b.Context()))
				floorTimes = append(floorTimes, putToWatch())
				startTimes = append(startTimes, workload{load.Workers, load.Jobs[j : j+1]}.runJobs(st, starts, mayEnd))
			}
			report(b, "start", median(startTimes))
			report(b, "put-to-watch", median(floorTimes))
			b.ReportMetric(float64(median(startTimes))/float64(median(floorTimes)), "ratio")
		})
	}
}
