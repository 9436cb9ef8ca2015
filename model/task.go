package model

import (
	"strconv"
)

// A GroupID names a group among all jobs'.
type GroupID struct {
	JobID
	Group string `json:"group"`
}

// A TaskID names a task among all jobs'.
type TaskID struct {
	GroupID
	Index int
}

func (id TaskID) String() string {
	return id.JobID.String() + "/" + id.Group + "/" + strconv.Itoa(id.Index)
}

// Work is what a group asked of its tasks when some were granted. Their grants share it, and it never changes.
type Work struct {
	GroupID
	// Run is the job's incarnation. It rises when the job is created again, or run again.
	Run       Incarnation `json:"run"`
	GroupSize int         `json:"groupSize"`
	Resources Resources   `json:"resources,omitempty"`
	Params    Params      `json:"params,omitzero"`
	TimeLimit Duration    `json:"timeLimit,omitempty"`
	Grace     Duration    `json:"grace,omitempty"`
	Gang      bool        `json:"gang,omitempty"`
}

// TaskTerms say on what terms a worker has a task. Only those from Withdrawn on change under one token.
type TaskTerms struct {
	*Work
	Token Token `json:"token"`
	// Attempt counts from 1.
	Attempt int `json:"attempt"`
	Slot    int `json:"slot"`
	// Lent is the Since, in microseconds, of the Claim that the task has its room on loan from.
	Lent int64 `json:"lent,omitempty"`
	// Booked marks a task that was started on a reservation's booking, and so took no place under a maxRunningJobs.
	Booked bool `json:"booked,omitempty"`
	// Withdrawn is the token of the page that first told the worker to stop the task.
	Withdrawn Token      `json:"withdrawn,omitempty"`
	Why       StopReason `json:"why,omitempty"`
	// StopTimeout is how long a task that is preempted has to stop.
	StopTimeout Duration `json:"stopTimeout,omitempty"`
	// Adrift marks a task that was granted to an incarnation that has gone, and is how long it may outlive that.
	// It must not be started. A worker that still has it says so, and has it back when the mark is lifted.
	Adrift Duration `json:"adrift,omitempty"`
	// From is that incarnation. The process that it was can say that it never started the task, and so end the wait.
	From Incarnation `json:"from,omitempty"`
}

// A StopReason says why a task is withdrawn.
type StopReason string

// The reasons.
const (
	StopDeleted   StopReason = "deleted"   // the job has gone, or no longer asks for the task
	StopCancelled StopReason = "cancelled" // by its user, or because another task has failed for good
	StopMoved     StopReason = "moved"     // its worker is draining or leaving
	StopReleased  StopReason = "released"  // its gang cannot be made whole
	StopPreempted StopReason = "preempted" // its room is another job's
)

// A TaskGrant is the leader's word on one attempt at a task.
type TaskGrant struct {
	TaskTerms
	Index   int
	Devices Devices
}

// ID names the grant's task.
func (g TaskGrant) ID() TaskID { return TaskID{g.GroupID, g.Index} }

// A TaskPage is to tasks what a Page is to replicas. The two are numbered apart.
type TaskPage struct {
	PageID
	Incarnation Incarnation
	Token       Token
	Grants      []TaskGrant
	// Labels are those of a worker that has gone, since its tasks that are adrift still count toward rules.
	Labels map[string]string
}

// A TaskHolding is a worker's word on one attempt.
type TaskHolding struct {
	GroupID
	Index int   `json:"-"`
	Token Token `json:"token"`
	// State is Succeeded, Failed or Lost once the handler has returned without being withdrawn, and until the grant has gone.
	State State  `json:"state"`
	Error string `json:"error,omitempty"`
	Stuck bool   `json:"stuck,omitempty"`
}

// ID names the holding's task.
func (h TaskHolding) ID() TaskID { return TaskID{h.GroupID, h.Index} }

// A TaskReport is a worker's answer to a TaskPage.
type TaskReport struct {
	PageID
	Incarnation Incarnation
	Seen        Token
	Holdings    []TaskHolding
}
