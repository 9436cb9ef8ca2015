package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// ExplainJob is Explain for a job. It runs no search, and so gives the verdict of the leader's last.
func (c *Client) ExplainJob(ctx context.Context, id model.JobID) (none model.JobExplanation, _ error) {
	job, err := c.oneJob(ctx, id)
	if err != nil {
		return none, err
	}
	events := c.lately(ctx, id.Ref())
	if job.Status.State.Ended() {
		return model.JobExplanation{
			Name: id.Name, User: id.User, Status: job.Status, Censuses: []model.Census{}, Findings: obstacles(true, job.Error), Events: events,
		}, nil
	}
	return askOfJobs(ctx, c, func(p *scheduling.Planner, found []mirror.Record) (model.JobExplanation, error) {
		explanation, err := p.ExplainJob(id, time.Now())
		// The planner has taken steps of its own, which only a leader would make true.
		explanation.Status, explanation.Events = job.Status, events
		explanation.Findings = append(obstacles(c.isLed(found), job.Error), explanation.Findings...)
		return explanation, err
	})
}

// ExplainTask says where a task is and why, how its last attempt ended, what it waits for, and how many workers each rule turns away.
func (c *Client) ExplainTask(ctx context.Context, id model.TaskID) (none model.TaskExplanation, _ error) {
	job, err := c.oneJob(ctx, id.JobID)
	if err != nil {
		return none, err
	} else if job.Status.State.Ended() {
		return none, absenceError{fmt.Errorf("job %v has ended as %s, and keeps no record of single tasks", id.JobID, job.Status.State)}
	}
	return askOfJobs(ctx, c, func(p *scheduling.Planner, found []mirror.Record) (model.TaskExplanation, error) {
		explanation, exists, err := p.ExplainTask(id, time.Now())
		if err != nil || !exists {
			return none, cmp.Or(err, notFound("task", id.String()))
		}
		explanation.Findings = append(obstacles(c.isLed(found), job.Error), explanation.Findings...)
		return explanation, nil
	})
}

func (c *Client) oneJob(ctx context.Context, id model.JobID) (Job, error) {
	jobs, err := c.Job(id).Get(ctx)
	if err != nil || len(jobs) == 0 {
		return Job{}, cmp.Or(err, notFound("job", id.String()))
	}
	return jobs[0], nil
}

// WaitingJobs are some of the jobs that wait for something.
type WaitingJobs struct {
	// Oldest has up to ten, and More counts the others.
	Oldest []Waiting `json:"oldest"`
	More   int       `json:"more"`
}

const waitingJobsShown = 10

// waitingAmong picks from jobs that are in order of age.
func waitingAmong(jobs []Job, chosen func(*Job) bool) WaitingJobs {
	waiting := WaitingJobs{Oldest: []Waiting{}}
	for i := range jobs {
		switch j := &jobs[i]; {
		case j.Status.State.Ended() || j.Status.Reason == "" || !chosen(j):
		case len(waiting.Oldest) == waitingJobsShown:
			waiting.More++
		default:
			waiting.Oldest = append(waiting.Oldest, Waiting{Job: j.ID().String(), Cause: j.Status.Cause, Reason: j.Status.Reason, Settled: j.Status.Settled})
		}
	}
	return waiting
}

// A UserExplanation says what limits a user, where they may submit, and what their jobs wait for.
type UserExplanation struct {
	User
	// Queues are those that list them, or anyone, and are open.
	Queues       []string        `json:"queues"`
	Waiting      WaitingJobs     `json:"waiting"`
	Reservations []model.Verdict `json:"reservations"`
	Findings     []model.Finding `json:"findings"`
	// Events are the last few in the history that name it, oldest first.
	Events []model.Event `json:"events"`
}

// ExplainUser is Explain for a user, who may be anyone. It reads no other user's jobs.
func (c *Client) ExplainUser(ctx context.Context, name string) (none UserExplanation, _ error) {
	reads := c.allOf(records.Candidate, records.UserSpec, records.AcceptedUser, records.QueueSpec, records.Registration, records.GrantPage)
	for _, kind := range []records.Kind{
		records.JobSpec, records.AcceptedJob, records.JobStatus, records.Progress, records.ReservationSpec, records.ReservationStatus,
	} {
		reads = append(reads, folder(c.keys.Pages(kind, name)))
	}
	found, err := c.read(ctx, reads...)
	if err != nil {
		return none, err
	}
	return answer(c, c.forJobs(found), func(p *scheduling.Planner, found []mirror.Record) (UserExplanation, error) {
		e := UserExplanation{User: User{User: model.User{Name: name}}, Queues: []string{}, Reservations: []model.Verdict{}}
		users := c.users(p, found, name)
		if at := slices.IndexFunc(users, func(u User) bool { return u.Name == name }); at >= 0 {
			e.User = users[at]
		}
		queues, _ := c.queuesIn(found)
		for _, queue := range queues.Names() {
			if queues.Admit(&model.Job{User: name, Queue: queue}, true) == nil {
				e.Queues = append(e.Queues, queue)
			}
		}
		jobs, jobsErr := c.jobs(found)
		reservations, err := c.reservations(found)
		for _, r := range reservations {
			e.Reservations = append(e.Reservations, r.Verdict)
		}
		e.Waiting, e.Findings = waitingAmong(jobs, func(*Job) bool { return true }), obstacles(c.isLed(found), e.Error)
		e.Events = c.lately(ctx, model.KindUser.Named(name))
		return e, cmp.Or(jobsErr, err)
	})
}
