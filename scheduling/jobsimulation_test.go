package scheduling_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// A worker keeps its capacity from one incarnation to the next, as a machine would.
func (c *cluster) joinForJobs(number int) {
	spec := model.Worker{
		Name: fmt.Sprint("w", number), Labels: map[string]string{"rack": fmt.Sprint("r", number%3)},
		Capacity: model.Resources{"memory": model.Amount(6 + 3*number)},
	}
	if number%2 == 0 {
		spec.Slots, spec.Devices = new(2+number), model.Devices{"gpu": {"a", "b", "c"}}
	}
	c.joinAs(spec.WithDefaults())
}

func (c *cluster) anyJob(number int) model.Job {
	n := c.random.IntN
	job := model.Job{
		Name: fmt.Sprint("j", number), Priority: n(2), Gang: (number%2 == 0) == (n(5) > 0), LongRunning: number == 4, Policy: []model.Policy{"", model.Pack, model.Spread}[n(3)],
		Grace: model.Duration(n(2)) * model.Duration(2*time.Second), Backoff: model.Duration(200 * time.Millisecond), Retention: model.MaxDuration,
	}
	if c.queued {
		job.Queue = randomQueues[n(len(randomQueues))]
	}
	if c.reserving && n(3) > 0 {
		job.Reservation, job.Queue = fmt.Sprint("r", n(2)), ""
	}
	for i := range 1 + n(3) {
		g := model.Group{Name: fmt.Sprint("g", i), Count: new(n(6)), Resources: model.Resources{"memory": model.Amount(n(5)), "gpu": model.Amount(n(5)/4) * model.Unit}}
		switch n(8) {
		case 0:
			g.MaxPer = map[model.Scope]int{[]model.Scope{"slot", "worker", "rack"}[n(3)]: 1 + n(2)}
		case 1:
			g.MinDomains = map[model.Scope]int{"rack": 2}
		case 2:
			g.Locality = []model.Ask{{Worker: fmt.Sprint("w", n(5))}, {Rack: "r1", Count: 2, Strict: g.Tasks() >= 2 && n(2) == 0}}
		case 3, 4:
			if i > 0 && !job.LongRunning {
				g.After = []string{"g0"}
			}
		}
		job.Groups = append(job.Groups, g)
	}
	other := model.GroupRef{Job: fmt.Sprint("j", n(5)), Group: "g0"}
	switch rule := []model.Rule{{Groups: []model.GroupRef{{Group: "g0"}, other}, Scope: []model.Scope{"worker", "rack"}[n(2)]}}; n(6) {
	case 0:
		job.Apart = rule
	case 1:
		job.Together = rule
	}
	return job
}

func (c *cluster) disturbJobs(cutOff map[string]*modelWorker) {
	n, often := c.random.IntN, func() bool { return c.random.IntN(4) > 0 }
	number := n(5)
	name, jobName := fmt.Sprint("w", number), fmt.Sprint("j", number)
	_, exists := c.jobs[c.jobID(jobName)]
	switch event, w := n(60), c.workers[name]; {
	case event < 6 && w == nil && cutOff[name] != nil && often():
		c.rejoin(cutOff[name])
		delete(cutOff, name)
	case event < 6 && w == nil:
		c.joinForJobs(number)
	case event < 9:
		if !exists || !often() {
			c.submit(c.anyJob(number))
		}
	case event == 9 && exists:
		[]func(string){c.cancel, c.deleteJob, c.rerun, c.rerun}[n(4)](jobName)
	case event == 10:
		spec := set(fmt.Sprint("s", number%2), n(4), 1+n(2))
		spec.Resources = model.Resources{"memory": model.Amount(1 + 2*(number%2))}
		c.apply(spec)
	case event < 13:
		c.cycle(often)
		c.failOver()
	case event < 15:
		c.answerSearch()
	case event < 17 && c.queued:
		c.putHastyQueue(randomQueues[n(len(randomQueues))])
	case event < 20 && c.reserving:
		c.disturbReservation(fmt.Sprint("r", number%2))
	case event < 32:
		c.now = c.now.Add(time.Duration(n(400)) * time.Millisecond)
		c.cycle(always)
	case w == nil:
	case event < 35:
		c.disturbWorker(w, cutOff)
	default:
		c.work(w, often)
	}
}

// disturbReservation books within the time that a history takes, or for so long that the bookings outlast it.
func (c *cluster) disturbReservation(name string) {
	n := c.random.IntN
	length := []time.Duration{time.Second, 4 * time.Second, 1000 * time.Hour}[n(3)]
	spec := c.window(name, time.Duration(n(4))*time.Second, 3*length+5*time.Second)
	spec.Prefer, spec.OnExpiry = model.Early, []model.Expiry{"", "", model.StopOnExpiry}[n(3)]
	spec.Order = []model.StageOrder{model.AllStages, model.AllStages, model.Sequence, model.AnyStage}[n(4)]
	for range 1 + n(2) {
		s := stage(1+n(6), model.Amount(n(5)), length)
		s.Gang, s.Resources["gpu"] = []int{1, s.Count}[n(2)], model.Amount(n(3)/2)*model.Unit
		spec.Stages = append(spec.Stages, s)
	}
	if n(5) == 0 {
		c.unreserve(spec.ID())
	} else {
		c.request(spec)
	}
}

// putHastyQueue puts one that preempts within the time that a history takes.
func (c *cluster) putHastyQueue(name string) {
	q, wait := c.anyQueue(name), new(model.Wait(300*time.Millisecond))
	q.Preemption.BelowMin, q.Preemption.BelowShare, q.Preemption.Priority = wait, wait, wait
	c.putQueues(q)
}

func (c *cluster) disturbWorker(w *modelWorker, cutOff map[string]*modelWorker) {
	switch n, name := c.random.IntN, w.spec.Name; n(6) {
	case 0:
		c.kill(name)
	case 1, 2:
		cutOff[name] = c.cutOff(name)
	case 3:
		c.restrict(name, model.Restriction{Draining: n(2) == 0, Deadline: c.now.Add(time.Second)})
	case 4:
		c.evict(name, model.Eviction{Incarnation: w.incarnation, TTL: model.Duration(time.Second)})
	default:
		c.leave(name)
	}
}

func TestJobsEndSafelyAfterRandomFaults(t *testing.T) {
	for seed := range seeds(300) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c, cutOff := newCluster(t, seed), map[string]*modelWorker{}
			c.defersUpdates = seed%2 == 0
			if c.queued = seed%4 >= 2; c.queued {
				for _, name := range randomQueues {
					c.putHastyQueue(name)
				}
			}
			if c.reserving = seed%3 == 0; c.reserving {
				plan := reservable(40)
				plan.Reservable.Capacity["gpu"], plan.Reservable.Grace = 6*model.Unit, model.Duration(2*time.Second)
				c.putQueues(plan)
			}
			for number := range 4 {
				c.joinForJobs(number)
			}
			for range 2 {
				c.outcome = func(*attempt) model.State {
					return []model.State{"", "", "", "", "", model.Succeeded, model.Succeeded, model.Failed, model.Lost}[c.random.IntN(9)]
				}
				for range 400 {
					c.disturbJobs(cutOff)
				}
				c.outcome = nil
				c.calmDown()
				c.awaitPreemptions()
				c.requireJobsAsReported()
				c.requireQuietAcrossFailover()
			}
			c.runJobsToTheirEnd()
		})
	}
}

func (c *cluster) requireJobsAsReported() {
	require.Len(c.t, c.jobStatuses, len(c.jobs))
	for id, stored := range c.jobs {
		status := c.jobStatuses[id]
		require.Equal(c.t, stored.spec.Run(stored.created), status.Run)
		require.Len(c.t, c.runningTasks(id.Name), status.Running, "%v: %+v", id, status)
		require.True(c.t, status.Waiting == 0 || (status.Cause == model.Infeasible || status.Cause == model.Limit && (c.queued || c.reserving)) && status.Reason != "", "%v: %+v", id, status)
		require.False(c.t, status.Repairing, "a gang holds a part: %+v", status)
		if !status.State.Ended() {
			require.Equal(c.t, stored.spec.Tasks(), status.Later+status.Waiting+status.Running+status.Succeeded, "%v: %+v", id, status)
		}
	}
}

func (c *cluster) requireQuietAcrossFailover() {
	if c.awaits("wait") {
		return // replicas whose plan cannot be carried out may be given another
	}
	writes := c.writes
	c.failOver()
	c.settle()
	require.Equal(c.t, writes, c.writes, "a settled cluster was written to")
}

func (c *cluster) runJobsToTheirEnd() {
	c.deleteJob("j4")
	for c.settle(); len(c.runningTasks("")) > 0; c.calmDown() {
		c.finish("", "", model.Succeeded)
	}
	c.requireJobsAsReported()
	for id, stored := range c.jobs {
		status := c.jobStatuses[id]
		require.True(c.t, status.State.Ended() || status.Waiting > 0 || status.Tasks == 0, "%v: %+v", id, status)
		if status.State == model.JobSucceeded {
			ran := 0
			for task := range c.succeeded {
				ran += len(slices.DeleteFunc([]ranTask{task}, func(task ranTask) bool { return task.JobID != id || task.run != stored.spec.Run(stored.created) }))
			}
			require.GreaterOrEqual(c.t, ran, status.Tasks, "%v is said to have succeeded", id)
		}
		c.deleteJob(id.Name)
	}
	c.settle()
	require.Zero(c.t, len(c.jobStatuses)+len(c.progress)+len(c.peers)+len(c.taskPages), "results were left behind")
}
