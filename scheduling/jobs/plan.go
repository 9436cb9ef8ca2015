package jobs

import (
	"math"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A Searcher runs a search, within whatever limits of time it keeps.
type Searcher func(*place.Search) place.Answer

// A JobPlan says how many of a job's tasks would have a place, and why the others would not.
type JobPlan struct {
	Name   string `json:"name"`
	User   string `json:"user"`
	Queue  string `json:"queue"`
	Placed int    `json:"placed"`
	// Preempted counts its tasks that run now, and would be stopped to make room for other jobs.
	Preempted int `json:"preempted,omitempty"`
	// Waiting tasks are due, and Later ones wait for other groups to succeed.
	Waiting int                `json:"waiting"`
	Later   int                `json:"later,omitempty"`
	Cause   model.Cause        `json:"cause,omitempty"`
	Reason  string             `json:"reason,omitempty"`
	Search  *model.SearchStats `json:"search,omitempty"`
	// Tasks is how that differs from what runs now. The book leaves it to the planner.
	Tasks model.Change `json:"tasks"`
}

// planToken marks the grants that a plan has made.
const planToken = math.MaxInt64

// Latest is the highest revision that a job is known to have been created at.
func (b *Book) Latest() (latest model.Incarnation) {
	for _, j := range b.jobs {
		if latest = max(latest, j.status.Run); j.next != nil {
			latest = max(latest, j.next.run)
		}
	}
	return latest
}

// Suppose lays jobs over those that the book has, as if they were applied in order at a revision.
func (b *Book) Suppose(specs []model.Job, written model.Incarnation) {
	for i, spec := range specs {
		submission, created := &model.Submission{Job: spec, Order: i}, written
		if j := b.jobs[spec.ID()]; j != nil && j.spec != nil {
			submission.Order, submission.Cancelled, created = j.spec.Order, j.spec.Cancelled, j.status.Run
		}
		b.PutJob(submission, created)
		b.jobs[spec.ID()].supposed = true
	}
}

// Foresee begins a plan: every task that is to stop has stopped, and every wait is over. The book is of no other use afterwards.
func (b *Book) Foresee(now time.Time) {
	b.planning, b.token = true, planToken
	b.Advance(now)
	for _, j := range b.jobs {
		for _, g := range j.groups {
			g.stale = true
			for i := range g.entries {
				b.timers.cancel(&g.entries[i].rest)
			}
		}
		j.status.Preempted = 0
		b.touch(j)
	}
	for b.reviewAll(); b.endStopping(); {
		b.reviewAll()
	}
}

func (j *job) queueName() string {
	if j.unmoved != nil {
		return j.status.AdmittedTo
	}
	return j.askedQueue()
}

func (j *job) askedQueue() string {
	if j.spec == nil {
		return model.DefaultQueue
	}
	return j.spec.QueueWith(j.status.Draw)
}

func (b *Book) endStopping() (ended bool) {
	for _, h := range b.byID {
		if h == nil {
			continue
		}
		for t := range h.tasks() {
			if t.Withdrawn != 0 || t.Adrift > 0 {
				b.doom(t, model.Lost, "")
			}
		}
	}
	ended = len(b.ending) > 0
	b.Advance(b.now)
	return ended
}

// Plan follows Foresee, and places all that can be placed. It also counts the tasks that ran before, and would start on another worker.
// Before each round it calls setAside, for whatever comes before tasks.
func (b *Book) Plan(search Searcher, setAside func()) (plans []JobPlan, moves int, err error) {
	for more := true; more; {
		setAside()
		b.reviewAll()
		if b.place(); len(b.result.Refused) > 0 {
			return nil, 0, b.result.Refused[0]
		}
		if more = b.result.Search != nil; more {
			b.Take(search(b.result.Search))
			b.result.Search = nil
		} else {
			more = b.endStopping() || b.stirred
		}
	}
	b.cluster.Queues.Divide()
	b.flushStatuses()
	plans = []JobPlan{}
	for _, j := range b.inOrder() {
		switch {
		case j.placed != nil:
			j.staleWhy = true
			j.describe()
		case j.supposed:
			j.status.Reason = "it has ended as " + string(j.status.State) + ", and applying it would not run it again"
		default:
			continue
		}
		s := &j.status
		plans = append(plans, JobPlan{
			Name: j.id.Name, User: j.id.User, Queue: j.queueName(), Preempted: s.Preempted,
			Placed: j.held, Waiting: s.Waiting, Later: s.Later, Cause: s.Cause, Reason: s.Reason, Search: s.Search,
		})
		for _, g := range j.groups {
			for _, e := range g.entries {
				moves += one(e.task != nil && e.task.Token == planToken && e.setback != nil && e.setback.Worker != e.task.page.Owner.spec.Name)
			}
		}
	}
	return plans, moves, nil
}
