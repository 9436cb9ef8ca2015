package admin

import (
	"context"
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// A Queue is a queue with its defaults and what it inherits, and how its subtree is doing.
type Queue struct {
	model.Queue
	// Declared is false for a queue that is only implied.
	Declared bool `json:"declared"`
	// ClosedBy names the nearest queue that is itself closed, from this one up.
	ClosedBy string            `json:"closedBy,omitempty"`
	Status   model.QueueStatus `json:"status"`
	// Error says why the stored spec cannot be used.
	Error string `json:"error,omitempty"`
}

// Queues lists a queue and all beneath it, each parent just before its subtree. An empty name means the root.
// It runs the leader's planner on what is in etcd, so it needs no leader.
func (c *Client) Queues(name string) List[Queue] {
	return planned(c, c.queues).Where(func(q Queue) bool { return name == "" || InQueue(q.Name, name) })
}

func (c *Client) queues(p *scheduling.Planner, found []mirror.Record) (queues []Queue) {
	specs, damage := c.queuesIn(found)
	statuses := map[string]model.QueueStatus{}
	for _, status := range p.Queues(time.Now()) {
		statuses[status.Name] = status
	}
	for _, name := range specs.Names() {
		q := Queue{Queue: specs.Resolved(name), Declared: specs.Declared(name) != nil, ClosedBy: closedBy(specs, name), Status: statuses[name], Error: damage[name]}
		q.Status.Name = name // the planner does not know one whose spec is damaged
		queues = append(queues, q)
	}
	return queues
}

// FindQueue returns an ErrNotFound, with the near match, for a queue that does not exist.
func (c *Client) FindQueue(ctx context.Context, name string) error {
	queues, err := c.DeclaredQueues(ctx)
	if err != nil {
		return err
	}
	return findQueue(queues, name)
}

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
func (c *Client) ExplainQueue(ctx context.Context, name string) (QueueExplanation, error) {
	return askOfJobs(ctx, c, func(p *scheduling.Planner, found []mirror.Record) (QueueExplanation, error) {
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
			return QueueExplanation{}, findQueue(specs, name)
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

func (c *Client) isLed(found []mirror.Record) bool {
	return slices.ContainsFunc(found, func(r mirror.Record) bool { return c.keys.Parse(r.Key).Kind == records.Candidate })
}
