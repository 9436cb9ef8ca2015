package bench_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// BenchmarkPreemption times a queue winning its guarantee back on 1,000 full workers, for tasks of 4 cpu.
func BenchmarkPreemption(b *testing.B) {
	for _, row := range []struct {
		name        string
		jobs, tasks int
	}{{"1-task", 1, 1}, {"gang-of-1000", 1, 1000}, {"1000-jobs", 1000, 1}} {
		b.Run(row.name, func(b *testing.B) {
			r := medians(liveTrials, winBack(row.jobs, row.tasks))(b, cold)
			report(b, "planner", r.took)
			b.ReportMetric(float64(r.moves)/float64(r.minimum), "victims/minimum")
			fmt.Fprintf(b.Output(), "%10.3f ms; %d victims, minimum %d; %s\n", milliseconds(r.took), r.moves, r.minimum, r.note)
		})
	}
}

// winBack times all that the planner does from the first PutJob until the last task has been reported ready, and skips the wait.
// Half of the cpu is in tasks of the claimants' size and none is larger, so the minimum is one victim each. The youngest are the smallest.
func winBack(jobs, tasks int) scenario {
	const workers, size, perJob = 1000, 4, 100
	return func(tb testing.TB) map[step]result {
		r := newRig(tb, workers, cpuAndMemory(16, 16))
		r.declare(model.Queue{Name: "root.owner", Bounds: model.Bounds{Min: cpuAndMemory(size*jobs*tasks, size*jobs*tasks)}})
		submit := func(queue string, cpu, count int, policy model.Policy) *riggedJob {
			return r.submit(model.Job{
				User: "bench", Name: fmt.Sprint("j", len(r.jobs)), Queue: queue, Gang: queue != "" && count > 1, Policy: policy,
				Groups: []model.Group{{Name: "g", Count: &count, Resources: cpuAndMemory(cpu, cpu)}},
			})
		}
		for _, cpu := range []int{4, 4, 2, 2, 1, 1, 1, 1} {
			for range workers / perJob {
				submit("", cpu, perJob, model.Spread)
				r.settle()
				r.now = r.now.Add(time.Second)
			}
		}
		require.InDelta(tb, 1, r.fill(), 1e-9)

		var claimants []*riggedJob
		won := func() bool {
			return !slices.ContainsFunc(claimants, func(j *riggedJob) bool { return j.granted() < tasks })
		}
		asked := r.now
		r.spent, r.longest = 0, 0
		timedClean(func() {
			for range jobs {
				claimants = append(claimants, submit("root.owner", size, tasks, ""))
			}
			r.runUntil(won, time.Hour)
		})
		require.True(tb, won(), "the guarantee is won back")
		outcome := result{took: r.spent, moves: r.preempted, minimum: jobs * tasks}
		outcome.note = fmt.Sprintf("longest cycle %.1f ms; won after %v of virtual time", milliseconds(r.longest), r.now.Sub(asked))

		r.runUntil(func() bool { return r.preempted > outcome.moves }, 10*time.Minute)
		require.Equal(tb, outcome.moves, r.preempted, "preemption has settled")
		return map[step]result{cold: outcome}
	}
}
