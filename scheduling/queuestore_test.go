package scheduling_test

import (
	"fmt"
	"time"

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

// pass lets time go by a second at a time.
func (c *cluster) pass(d time.Duration) {
	for end := c.now.Add(d); c.now.Before(end); {
		c.now = c.now.Add(800 * time.Millisecond)
		c.rounds(2)
	}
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
