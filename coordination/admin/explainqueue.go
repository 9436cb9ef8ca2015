package admin

import (
	"context"
	"time"

	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// A QueueExplanation says what a queue is due, what limits it, and when it will take capacity back.
type QueueExplanation struct {
	Queue
	// Ancestors begin with the root. Their limits hold for this queue too.
	Ancestors []Queue `json:"ancestors"`
	Children  []Queue `json:"children"`
	// Grievances are the status's shortfalls, one for each wait that is running.
	Grievances []Grievance `json:"grievances"`
	// Waiting is of the jobs in it, or beneath it.
	Waiting  WaitingJobs     `json:"waiting"`
	Findings []model.Finding `json:"findings"`
	// Events are the last few in the history that name it, oldest first.
	Events []model.Event `json:"events"`
}

// A Grievance is one way in which a queue has too little of a pool.
type Grievance struct {
	Pool string `json:"pool"`
	// Own makes it of the queue's own jobs, as against those of its children.
	Own bool `json:"own,omitempty"`
	// Below is "min" or "share".
	Below string    `json:"below"`
	Since time.Time `json:"since"`
	// Preempts is from when it may stop others' tasks. It is zero if it never may.
	Preempts time.Time `json:"preempts,omitzero"`
}

// ExplainQueue is Explain for a queue.
func (c *Client) ExplainQueue(ctx context.Context, name string) (none QueueExplanation, _ error) {
	found, err := c.readForQueues(ctx)
	if err != nil {
		return none, err
	}
	return answer(c, found, func(p *scheduling.Planner, found []mirror.Record) (QueueExplanation, error) {
		e := QueueExplanation{Ancestors: []Queue{}, Children: []Queue{}}
		for _, q := range c.queues(p, found) {
			switch {
			case q.Name == name:
				e.Queue = q
			case InQueue(name, q.Name):
				e.Ancestors = append(e.Ancestors, q)
			case model.ParentQueue(q.Name) == name:
				e.Children = append(e.Children, q)
			}
		}
		if e.Name == "" {
			specs, _ := c.queuesIn(found)
			return none, findQueue(specs, name)
		}
		jobs, err := c.jobs(found)
		e.Waiting = waitingAmong(jobs, func(j *Job) bool { return InQueue(j.RunsIn(), name) })
		e.Grievances, e.Findings, e.Events = e.grievances(), obstacles(c.isLed(found), e.Error), c.lately(ctx, model.KindQueue.Named(name))
		return e, err
	})
}

func (q *Queue) grievances() []Grievance {
	all := []Grievance{}
	for _, s := range q.Status.Shortfalls {
		add := func(below string, since time.Time, wait model.Wait) {
			g := Grievance{Pool: s.Pool, Own: s.Own, Below: below, Since: since}
			if wait != model.Never {
				g.Preempts = since.Add(time.Duration(wait))
			}
			if !since.IsZero() {
				all = append(all, g)
			}
		}
		add("min", s.BelowMin, *q.Preemption.BelowMin)
		add("share", s.BelowShare, *q.Preemption.BelowShare)
	}
	return all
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
