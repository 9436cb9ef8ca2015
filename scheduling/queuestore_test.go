package scheduling_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

func memory(amount model.Amount) model.Resources { return model.Resources{"memory": amount} }

func guaranteed(name string, amount model.Amount) model.Queue {
	return model.Queue{Name: name, Bounds: model.Bounds{Min: memory(amount)}}
}

func in(queue string, job model.Job) model.Job {
	job.Queue = queue
	return job
}

func (c *cluster) putQueues(specs ...model.Queue) {
	for _, spec := range specs {
		require.NoError(c.t, spec.Validate())
		c.revision++
		written := c.revision
		c.direct("queue "+spec.Name, func(p *scheduling.Planner) { p.PutQueue(spec, written) })
	}
}

func (c *cluster) deleteQueue(name string) {
	delete(c.directives, "queue "+name)
	c.planner.RemoveQueue(name)
}

func (c *cluster) putUser(spec model.User) {
	require.NoError(c.t, spec.Validate())
	c.direct("user "+spec.Name, func(p *scheduling.Planner) { p.PutUser(spec) })
}

// succeed ends a job's tasks, and waits for what follows.
func (c *cluster) succeed(job string) {
	c.finish(job, "", model.Succeeded)
	c.round()
	c.settle()
}

// pass lets time go by. Like a leader, it runs a cycle only after a change and when the last has asked for one.
func (c *cluster) pass(d time.Duration) {
	end := c.now.Add(d)
	for cycles := 0; ; cycles++ {
		require.Less(c.t, cycles, 2000, "it never comes to rest")
		writes, revision, reports := c.writes, c.revision, maps.Clone(c.taskReports)
		c.now = c.now.Add(time.Millisecond)
		c.answerSearch()
		c.cycle(always)
		for _, name := range slices.Repeat(c.workerNames(), 2) {
			c.work(c.workers[name], always)
		}
		if c.writes != writes || c.revision != revision || c.search != nil || !reflect.DeepEqual(reports, c.taskReports) {
			continue
		} else if !c.now.Before(end) {
			return
		}
		next := moment.Earliest(end, c.result.Wake, c.nextEnd())
		c.now = c.now.Add(max(0, next.Sub(c.now)))
	}
}

// nextEnd is when outcome is next to be asked.
func (c *cluster) nextEnd() time.Time {
	if c.outcome == nil {
		return time.Time{}
	}
	return c.now.Add(time.Second)
}

// tasksByJob counts the running tasks of each job that has some.
func (c *cluster) tasksByJob() map[string]int {
	counts := map[string]int{}
	for _, a := range c.runningTasks("") {
		counts[a.Name]++
	}
	return counts
}

func (c *cluster) queue(name string) (status model.QueueStatus) {
	c.inspect(func(p *scheduling.Planner) {
		for _, s := range p.Queues(c.now) {
			if s.Name == name {
				status = s
			}
		}
	})
	return status
}

func (c *cluster) standing(name string) (standing *model.Standing) {
	c.inspect(func(p *scheduling.Planner) {
		explanation, err := p.ExplainJob(c.jobID(name), c.now)
		require.NoError(c.t, err)
		standing = explanation.Standing
	})
	return standing
}

func (c *cluster) submitSmall(prefix string, count int, queue func(i int) string) {
	for i := range count {
		c.submit(in(queue(i), job(fmt.Sprint(prefix, i), group("g", 1, 1))))
	}
}
