package mixed

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

func (c *Cluster) addJobs() {
	for left := c.size * TasksEach; left > 0; {
		if job := c.NewJob(); job.Tasks() <= left {
			c.Jobs, left = append(c.Jobs, job), left-job.Tasks()
		}
	}
	for range max(2, c.size/5) {
		job := c.NewJob()
		job.Queue = backlogQueue
		c.Backlog = append(c.Backlog, job)
	}
}

// NewJob has one task half of the time, and otherwise up to 256. Some are gangs, and some have selectors or rules.
func (c *Cluster) NewJob() model.Job {
	job := model.Job{Name: fmt.Sprint("job-", c.drawn.jobs), User: pick(c, c.Users...).Name, Queue: pick(c, c.leaves...), LongRunning: c.chance(0.3)}
	c.drawn.jobs++
	main := model.Group{Name: "main", Count: new(1), Resources: c.taskSize()}
	if c.chance(0.25) {
		main.Selector = c.selector()
	}
	if c.chance(0.5) {
		main.Count, job.Gang = new(c.upTo(min(256, c.size))), c.chance(0.3)
		if c.chance(0.3) {
			main.MaxPer = map[model.Scope]int{model.WorkerScope: 4}
		}
		if c.chance(0.2) {
			job.Groups = []model.Group{{Name: "driver", Count: new(1), Resources: cpuAndMemory(1, 2)}}
			job.Apart = []model.Rule{{Groups: []model.GroupRef{{Group: "driver"}, {Group: "main"}}}}
		}
	}
	job.Groups = append(job.Groups, main)
	return job
}
