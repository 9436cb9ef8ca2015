package replay

import (
	"context"

	"github.com/coordinator/coordinator/model"
)

// A shape is all that decides whether a job can start on an idle cluster.
type shape struct {
	user, queue string
	tasks       int
	memory      model.Amount
}

// screen leaves out the jobs that could not start even if they had the cluster to themselves. It asks a planner of its own.
// They would wait for ever, and every figure about waiting would be about them.
func screen(ctx context.Context, w Workload, skipped *Skips) (startable []Outcome, err error) {
	idle, err := newCluster(ctx, w.Cluster)
	if err != nil {
		return nil, err
	}
	refusals := map[shape]*model.JobStatus{}
	for i := range w.Jobs {
		j := &w.Jobs[i]
		s := shape{j.User, j.Queue, j.Tasks, j.Memory}
		refusal, known := refusals[s]
		if !known {
			if refusal, err = idle.try(ctx, j); err != nil {
				return nil, err
			}
			refusals[s] = refusal
		}
		switch {
		case refusal == nil:
			startable = append(startable, Outcome{Job: j})
		case refusal.Cause == model.Limit:
			skipped.add(OverLimit, j.Line, refusal.Reason)
		default:
			skipped.add(TooLarge, j.Line, refusal.Reason)
		}
	}
	return startable, nil
}

// try submits a job and deletes it again. It returns the job's status, unless it started.
func (c *cluster) try(ctx context.Context, j *Job) (refusal *model.JobStatus, err error) {
	tried := c.submit(&Outcome{Job: j})
	if err := c.settle(ctx); err != nil {
		return nil, err
	}
	if tried.running == 0 {
		refusal = tried.status
	}
	c.remove(j.id())
	return refusal, c.settle(ctx)
}
