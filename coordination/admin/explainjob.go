package admin

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// ExplainJob is Explain for a job. It runs no search, and so gives the verdict of the leader's last.
func (c *Client) ExplainJob(ctx context.Context, id model.JobID) (none model.JobExplanation, _ error) {
	job, own, err := c.readJob(ctx, id)
	if err != nil {
		return none, err
	}
	e := model.JobExplanation{Name: id.Name, User: id.User, Censuses: []model.Census{}}
	switch {
	case job.Status.State.Ended():
	case c.brief && c.statusSaysAll(&job, own):
		e.Standing, e.Brief = &model.Standing{Queue: cmp.Or(job.Status.AdmittedTo, job.RunsIn())}, true
	default:
		e, err = askOfJobs(ctx, c, func(p *scheduling.Planner, _ []mirror.Record) (model.JobExplanation, error) {
			return p.ExplainJob(id, time.Now())
		})
	}
	// The planner has taken steps of its own, which only a leader would make true.
	e.Status, e.Events = job.Status, c.lately(ctx, id.Ref())
	e.Findings = append(obstacles(c.isLed(own) || job.Status.State.Ended(), job.Error), e.Findings...)
	return e, err
}

// statusSaysAll reports whether a leader has settled a job, none of whose tasks has been tried before.
func (c *Client) statusSaysAll(job *Job, own []mirror.Record) bool {
	return c.isLed(own) && job.Status.Settled && job.Error == "" && len(c.mentioning(own, "setbacks", records.Progress)) == 0
}

// ExplainTask says where a task is and why, how its last attempt ended, what it waits for, and how many workers each rule turns away.
func (c *Client) ExplainTask(ctx context.Context, id model.TaskID) (none model.TaskExplanation, _ error) {
	job, own, err := c.readJob(ctx, id.JobID)
	if err != nil {
		return none, err
	} else if job.Status.State.Ended() {
		return none, absenceError{fmt.Errorf("job %v has ended as %s, and keeps no record of single tasks", id.JobID, job.Status.State)}
	}
	q := func(p *scheduling.Planner, _ []mirror.Record) (model.TaskExplanation, error) {
		e, exists, err := p.ExplainTask(id, time.Now())
		if err != nil || !exists {
			return none, cmp.Or(err, notFound("task", id.String()))
		}
		e.Findings = append(obstacles(c.isLed(own), job.Error), e.Findings...)
		return e, nil
	}
	if c.brief && c.isLed(own) {
		found, err := c.assignmentsOf("", id.JobID).read(ctx)
		if err != nil {
			return none, err
		}
		// Why a task has no place depends on the other jobs and workers.
		if e, err := answer(c, found, q); err != nil || e.Placement != nil || e.Succeeded {
			e.Census, e.Brief = nil, err == nil
			return e, err
		}
	}
	return askOfJobs(ctx, c, q)
}

// readJob also returns the records that it has read, which say whether there is a leader.
func (c *Client) readJob(ctx context.Context, id model.JobID) (none Job, own []mirror.Record, err error) {
	if own, err = c.read(ctx, append(c.jobReads(id), c.allOf(records.Candidate)...)...); err != nil {
		return none, nil, err
	}
	jobs, err := c.jobs(own)
	if err != nil || len(jobs) == 0 {
		return none, nil, cmp.Or(err, notFound("job", id.String()))
	}
	return jobs[0], own, nil
}

func askOfJobs[T any](ctx context.Context, c *Client, q question[T]) (none T, _ error) {
	found, err := c.readForJobs(ctx)
	if err != nil {
		return none, err
	}
	return answer(c, found, q)
}
