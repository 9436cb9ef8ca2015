package model

import (
	"time"
)

// An Explanation says what keeps a set from being as it should be.
type Explanation struct {
	Name     string    `json:"name"`
	Status   SetStatus `json:"status"`
	Census   Census    `json:"census,omitzero"`
	Findings []Finding `json:"findings"`
	// More counts the findings that were left out.
	More int `json:"more"`
	// Events are the last few in the history that name it, oldest first.
	Events []Event `json:"events"`
	Extent
}

// A JobExplanation says what a job waits for, and what has gone wrong in it.
type JobExplanation struct {
	Name   string    `json:"name"`
	User   string    `json:"user"`
	Status JobStatus `json:"status"`
	// Standing is nil once the job has ended.
	Standing *Standing `json:"standing,omitempty"`
	// Censuses are of the groups whose tasks wait for a place, up to MaxGroupsInStatus.
	Censuses []Census  `json:"censuses"`
	Findings []Finding `json:"findings"`
	// More counts the findings that were left out.
	More int `json:"more"`
	// Events are the last few in the history that name it, oldest first.
	Events []Event `json:"events"`
	Extent
}

// A Placement is an assignment, with what speaks for its worker.
type Placement struct {
	Assignment Assignment `json:"assignment"`
	// Since is when it was granted on its present terms, by the leader's clock.
	Since time.Time `json:"since,omitzero"`
	Why   []string  `json:"why"`
}

// A PartitionExplanation says where a partition is and why, where else it could be, and what it waits for.
type PartitionExplanation struct {
	Set       string `json:"set"`
	Partition string `json:"partition"`
	// Wanted counts replicas. It is 0 for a partition that has been removed, and is still stopping.
	Wanted   int         `json:"wanted"`
	Pin      string      `json:"pin,omitempty"`
	Replicas []Placement `json:"replicas"`
	// LastMove is nil if each replica, and the primary's role, is where it was first placed.
	LastMove *LastMove `json:"lastMove,omitempty"`
	Census   Census    `json:"census,omitzero"`
	Findings []Finding `json:"findings"`
	Extent
}

// A TaskExplanation says where a task is and why, where else it could be, and what it waits for.
type TaskExplanation struct {
	GroupID
	Index     int  `json:"index"`
	Succeeded bool `json:"succeeded"`
	// Placement is nil unless it has a worker.
	Placement *Placement `json:"placement,omitempty"`
	// Setback is the last attempt to have ended without success.
	Setback *Setback `json:"setback,omitempty"`
	// Census is nil once the job has ended.
	Census   *Census   `json:"census,omitempty"`
	Findings []Finding `json:"findings"`
	Extent
}

// A WorkerExplanation says what a worker has, what it would be given, and what it holds up.
type WorkerExplanation struct {
	// Sets has every set, those that it has most of first.
	Sets []SetOnWorker `json:"sets"`
	Jobs []JobOnWorker `json:"jobs"`
	// Booked is the most that reservations will have of it at once.
	Booked   Resources `json:"booked,omitempty"`
	Findings []Finding `json:"findings"`
	// More counts the findings that were left out.
	More int `json:"more"`
	// Events are the last few in the history that name it, oldest first.
	Events []Event `json:"events"`
	Extent
}

// A SetOnWorker counts a worker's replicas of one set.
type SetOnWorker struct {
	Set       string `json:"set"`
	Replicas  int    `json:"replicas"`
	Primaries int    `json:"primaries"`
	// Objection is zero if the worker could take another.
	Objection Objection `json:"objection,omitzero"`
}

// A JobOnWorker counts a worker's tasks of one job.
type JobOnWorker struct {
	JobID
	Tasks int `json:"tasks"`
}

// A Finding is one thing that needs attention, or time.
type Finding struct {
	Kind FindingKind `json:"kind"`
	// Set and Job, which is user/name, are given where the explanation is of something else.
	Set       string `json:"set,omitempty"`
	Job       string `json:"job,omitempty"`
	Partition string `json:"partition,omitempty"`
	Group     string `json:"group,omitempty"`
	// Index is nil unless the finding is of one task.
	Index  *int   `json:"index,omitempty"`
	Worker string `json:"worker,omitempty"`
	Reason string `json:"reason"`
}

// A FindingKind says what is the matter.
type FindingKind string

// The kinds of finding.
const (
	FindingUnplaced FindingKind = "unplaced"
	FindingFailing  FindingKind = "failing"
	FindingStuck    FindingKind = "stuck"
	FindingWaiting  FindingKind = "waiting"
	FindingMoving   FindingKind = "moving"
)

// An Extent says how much an explanation has looked at.
type Extent struct {
	// Brief means that it leaves out what takes the whole fleet to work out, such as censuses.
	Brief bool `json:"brief,omitempty"`
}

// IsBrief is for code that takes any explanation.
func (e Extent) IsBrief() bool { return e.Brief }
