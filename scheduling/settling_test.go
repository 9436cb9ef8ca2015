package scheduling_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestJ9QueuesThatEachSeemOverTheirShareSettle(t *testing.T) {
	c := newCluster(t, 1)
	c.joinAs(model.Worker{Name: "w", Capacity: model.Resources{"cpu": 9, "memory": 18}})
	c.putQueues(model.Queue{Name: "root", Preemption: model.Preemption{Threshold: new(1.0)}}, model.Queue{Name: "root.a"}, model.Queue{Name: "root.b"})
	c.fill(in("root.a", job("a", model.Group{Name: "g", Count: new(10), Resources: model.Resources{"cpu": 1, "memory": 4}})))
	c.fill(in("root.b", job("b", model.Group{Name: "g", Count: new(10), Resources: model.Resources{"cpu": 3, "memory": 1}})))
	c.requireStable()
	require.Len(t, c.tasksByJob(), 2)
}

// preemptsMore lets every wait run out, and reports whether anything was preempted.
func (c *cluster) preemptsMore() bool {
	before := c.preempted
	for range 3 {
		c.now = c.now.Add(2 * time.Minute)
		c.settle()
	}
	return c.preempted > before
}

func (c *cluster) awaitPreemptions() {
	for waits := 0; c.preemptsMore(); waits++ {
		require.Less(c.t, waits, 20, "preemption goes on for ever")
	}
}

// requireStable also checks that a new leader agrees.
func (c *cluster) requireStable() {
	c.awaitPreemptions()
	started := c.started
	c.failOver()
	c.settle()
	require.False(c.t, c.preemptsMore())
	require.Equal(c.t, started, c.started)
}

var randomQueues = []string{"root.a", "root.a.x", "root.a.y", "root.b", "root.c", "root.default"}

func (c *cluster) anyQueue(name string) model.Queue {
	n := c.random.IntN
	q := model.Queue{Name: name, Weight: float64(1 + n(3)), Order: []model.Order{model.DRF, model.FIFO}[n(2)], Preemption: model.Preemption{Threshold: new(float64(1+n(2)) / 2)}}
	q.Min = []model.Resources{nil, memory(model.Amount(n(16))), {"cpu": model.Amount(n(16))}, {"cpu": model.Amount(n(16)), "memory": model.Amount(n(16))}}[n(4)]
	if n(4) == 0 {
		q.Max = memory(q.Min["memory"] + model.Amount(n(16)))
	}
	if n(6) == 0 {
		q.MaxRunningJobs = new(n(4))
	}
	if n(4) == 0 {
		q.Pools = map[string]model.Bounds{"spot": {Min: memory(model.Amount(n(6)))}}
	}
	return q
}

func (c *cluster) anyContender(name string) model.Job {
	n := c.random.IntN
	spec := model.Job{Name: name, User: fmt.Sprint("u", n(2)), Queue: randomQueues[n(len(randomQueues))], Priority: n(5) / 2, Gang: n(3) == 0}
	for i := range 1 + n(4)/3 {
		g := model.Group{Name: fmt.Sprint("g", i), Count: new(1 + n(7)), Resources: model.Resources{"cpu": model.Amount(n(4)), "memory": model.Amount(n(5))}}
		switch n(10) {
		case 0:
			g.MaxPer = map[model.Scope]int{model.WorkerScope: 1 + n(2)}
		case 1:
			g.Pools = [][]string{{"spot"}, {"spot", model.DefaultPool}, {model.DefaultPool, "spot"}}[n(3)]
		case 2, 3:
			g.TimeLimit = model.Duration(1+n(9)) * model.Duration(24*time.Hour)
		}
		spec.Groups = append(spec.Groups, g)
	}
	return spec
}

func TestPreemptionAlwaysReachesAStableState(t *testing.T) {
	for seed := range seeds(150) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, seed)
			n := c.random.IntN
			for i := range 2 + n(4) {
				capacity := model.Resources{"cpu": model.Amount(4 + n(8)), "memory": model.Amount(4 + n(12))}
				c.joinAs(model.Worker{Name: fmt.Sprint("w", i), Pool: []string{"", "spot"}[i/3%2], Capacity: capacity})
			}
			for _, name := range randomQueues {
				c.putQueues(c.anyQueue(name))
			}
			for i := range 3 + n(10) {
				c.submit(c.anyContender(fmt.Sprint("j", i)))
				c.rounds(n(3))
			}
			for range 3 {
				c.requireStable()
				c.putQueues(c.anyQueue(randomQueues[n(len(randomQueues))]))
				if running := c.runningTasks(""); len(running) > 0 {
					c.finish(running[n(len(running))].Name, "", model.Succeeded)
				}
			}
		})
	}
}

// withRule binds a job to itself, to another, or to some worker.
func (c *cluster) withRule(spec model.Job) model.Job {
	n, g := c.random.IntN, &spec.Groups[0]
	rule := []model.Rule{{Scope: "rack", Groups: []model.GroupRef{{Group: "g0"}, {Job: fmt.Sprint("j", n(12)), Group: "g0"}}}}
	switch n(12) {
	case 0:
		spec.Apart = rule
	case 1:
		spec.Together = rule
	case 2:
		g.MinDomains = map[model.Scope]int{"rack": 2}
	case 3:
		g.Locality = []model.Ask{{Worker: fmt.Sprint("w", n(5)), Strict: n(2) == 0}}
	case 4:
		spec.LongRunning = true
	}
	return spec
}

func (c *cluster) disturbQueues() {
	n := c.random.IntN
	name, number := fmt.Sprint("j", n(12)), n(6)
	queue, worker, running := randomQueues[number], fmt.Sprint("w", number), c.runningTasks("")
	_, exists := c.jobs[c.jobID(name)]
	switch event := n(20); {
	case event < 7:
		spec := c.withRule(c.anyContender(name))
		spec.User, spec.Retention = fmt.Sprint("u", len(name)), model.MaxDuration
		c.submit(spec)
	case event < 11 && len(running) > 0:
		c.conclude(running[n(len(running))], []model.State{model.Succeeded, model.Succeeded, model.Failed}[n(3)])
	case event == 11 && exists:
		c.editJob(name, func(s *model.Submission) { s.Queue = queue })
	case event == 12 && exists:
		[]func(string){c.cancel, c.deleteJob, c.rerun}[n(3)](name)
	case event == 13:
		[]func(){func() { c.deleteQueue(queue) }, func() { c.putQueues(c.anyQueue(queue)) }}[min(1, n(4))]()
	case event == 14:
		c.putUser(model.User{Name: []string{"u2", model.AnyUser}[n(2)], MaxRunningJobs: new(1 + n(8)), Cap: model.Cap{Max: memory(model.Amount(n(40)))}})
	case event == 15 && c.workers[worker] != nil:
		c.kill(worker)
	case event == 16:
		c.deaf = func(a *attempt) bool { return a.Index == number }
	case event == 17:
		c.failOver()
	case c.workers[worker] == nil:
		c.joinAs(model.Worker{
			Name: worker, Pool: []string{"", "", "spot"}[number%3], Labels: map[string]string{"rack": fmt.Sprint(number % 2)},
			Capacity: model.Resources{"cpu": model.Amount(5 + number), "memory": model.Amount(14 - number)},
		})
	}
}

// Cycles run only when a leader would run them. Each is judged by the checker, and each start by the workers.
func TestQueuesComeToRestAfterAnyHistory(t *testing.T) {
	for seed := range seeds(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, seed)
			for _, name := range randomQueues {
				c.putQueues(c.anyQueue(name))
			}
			for range 100 {
				c.disturbQueues()
				c.pass([]time.Duration{0, time.Second, 11 * time.Second, 70 * time.Second}[c.random.IntN(4)])
			}
			c.deaf = nil
			c.pass(time.Hour)
			require.True(t, c.result.Settled)
			preempted := c.preempted
			c.pass(24 * time.Hour)
			require.Equal(t, preempted, c.preempted)
			for id, status := range c.jobStatuses {
				require.True(t, status.Waiting == 0 || status.Cause != "" && status.Reason != "", "%v: %+v", id, status)
			}
		})
	}
}

func TestADepartureLeavesAloneTheSetsThatItDoesNotTouch(t *testing.T) {
	c := newCluster(t, 1)
	for _, name := range []string{"a1", "a2", "b1"} {
		c.joinAs(model.Worker{Name: name, Pool: name[:1]})
	}
	c.apply(model.PartitionSet{Name: "touched", Pool: "a", Partitions: model.Partitions{Count: 4}})
	c.apply(model.PartitionSet{Name: "apart", Pool: "b", Partitions: model.Partitions{Count: 4}})
	c.apply(model.PartitionSet{Name: "short", Pool: "b", Partitions: model.Partitions{Count: 1}, Replicas: 2})
	c.settle()
	c.kill("a1")
	c.cycle(always)
	require.ElementsMatch(t, []string{"touched", "short"}, slices.Collect(maps.Keys(c.result.Statuses)))
	require.Contains(t, c.statuses["short"].Reason, "0 of 2 workers")
}
