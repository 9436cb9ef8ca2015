package model

import "time"

// A JobState is how far a job has got.
type JobState string

// A job that is JobStopping has its Outcome, and waits for its last tasks to stop.
const (
	JobWaiting   JobState = "waiting"
	JobRunning   JobState = "running"
	JobStopping  JobState = "stopping"
	JobSucceeded JobState = "succeeded"
	JobFailed    JobState = "failed"
	JobCancelled JobState = "cancelled"
)

// Ended reports whether the state is final.
func (s JobState) Ended() bool { return s == JobSucceeded || s == JobFailed || s == JobCancelled }

// A Cause says why tasks that are due have no place.
type Cause string

// The causes.
const (
	// Infeasible is proved, as things stand.
	Infeasible Cause = "infeasible"
	// Unknown means that the search reached its limit.
	Unknown Cause = "unknown"
	// Limit is a queue's or a user's, or room that is held for another job.
	Limit Cause = "limit"
)

// SearchStats say what a search took.
type SearchStats struct {
	Steps      int64    `json:"steps"`
	Backtracks int64    `json:"backtracks"`
	Time       Duration `json:"time"`
}

// TaskCounts count tasks by what they are doing.
type TaskCounts struct {
	Tasks int `json:"tasks"`
	// Later tasks wait for other groups to succeed or for an occurrence, Waiting ones for a place, and Retrying ones for their back-off.
	Later     int `json:"later"`
	Waiting   int `json:"waiting"`
	Retrying  int `json:"retrying"`
	Starting  int `json:"starting"`
	Running   int `json:"running"`
	Stopping  int `json:"stopping"`
	Succeeded int `json:"succeeded"`
	// Failed tasks have used up their retries.
	Failed int `json:"failed"`
	// Attempts counts all that were ever granted.
	Attempts int `json:"attempts"`
}

// Add adds other counts to these.
func (c *TaskCounts) Add(other TaskCounts) {
	c.Tasks += other.Tasks
	c.Later += other.Later
	c.Waiting += other.Waiting
	c.Retrying += other.Retrying
	c.Starting += other.Starting
	c.Running += other.Running
	c.Stopping += other.Stopping
	c.Succeeded += other.Succeeded
	c.Failed += other.Failed
	c.Attempts += other.Attempts
}

// A JobStatus says how one run of a job is doing.
type JobStatus struct {
	Run   Incarnation `json:"run"`
	State JobState    `json:"state"`
	// Outcome is the state that the job has ended in, or will once its tasks have stopped.
	Outcome JobState `json:"outcome,omitempty"`
	TaskCounts
	// AdmittedTo is the queue that it is in, once it has started. It leaves that only for one that admits it.
	AdmittedTo string `json:"admittedTo,omitempty"`
	// Settled means that every task that can be placed is running, and none is starting, stopping or about to.
	Settled bool `json:"settled"`
	// Repairing marks a gang that has lost tasks, and is released if they cannot be placed.
	Repairing bool `json:"repairing,omitempty"`
	// Torn marks one of which a leader that died had granted only a part.
	Torn  bool  `json:"torn,omitempty"`
	Cause Cause `json:"cause,omitempty"`
	// Reason says what the job waits for, or why it failed.
	Reason string `json:"reason,omitempty"`
	// WaitingSince is when tasks began to wait for a place, while any does.
	WaitingSince time.Time `json:"waitingSince,omitzero"`
	// Claim is set while room is held for the gang.
	Claim *Claim `json:"claim,omitempty"`
	// Promised counts the waiting tasks whose room is held for them while others stop.
	Promised int `json:"promised,omitempty"`
	// Preempted counts the attempts that were stopped to make room for other jobs.
	Preempted int   `json:"preempted,omitempty"`
	Loss      *Loss `json:"loss,omitempty"`
	// Stranded is set by a restore. It is how long no task may start, since the old cluster's workers may still have it.
	Stranded Duration `json:"stranded,omitempty"`
	// Draw is set if it names a reservation.
	Draw *Draw `json:"draw,omitempty"`
	// Search is the last one.
	Search  *SearchStats `json:"search,omitempty"`
	Started time.Time    `json:"started,omitzero"`
	Ended   time.Time    `json:"ended,omitzero"`
	// Groups has up to MaxGroupsInStatus.
	Groups []GroupStatus `json:"groups,omitempty"`
}

// A Draw says what a run of a job has of its reservation.
type Draw struct {
	// Queue is the reservation's, in which a job runs that names none.
	Queue string `json:"queue,omitempty"`
	// Arrival and Deadline are those of the occurrence that the run is for, and Expires is when its last booking ends.
	Arrival  time.Time `json:"arrival,omitzero"`
	Deadline time.Time `json:"deadline,omitzero"`
	Expires  time.Time `json:"expires,omitzero"`
	// Tasks counts those that run on booked capacity, and so cannot be preempted.
	Tasks int `json:"tasks,omitempty"`
	// Held counts those for which room is held until their booking starts, or until others have stopped.
	Held int `json:"held,omitempty"`
	// NextRun is set once a run has ended, if the job is to run again for another occurrence. Its retention counts from when that was Dismissed.
	NextRun   time.Time `json:"nextRun,omitzero"`
	Dismissed time.Time `json:"dismissed,omitzero"`
	// After is a time after which the occurrence of a run that has yet to begin must arrive, and that of the next run once one has ended.
	After time.Time `json:"after,omitzero"`
}

// Limits that keep a status small.
const (
	MaxGroupsInStatus = 50
	MaxAsksInStatus   = 20
)

// A GroupStatus says how a group is doing.
type GroupStatus struct {
	Name string `json:"name"`
	TaskCounts
	// Locality is nil if the group has no asks.
	Locality *LocalityStatus `json:"locality,omitempty"`
}

// A LocalityStatus says how well a group's asks have been met.
type LocalityStatus struct {
	// Each task that runs or has succeeded counts once, at the closest level that it draws on.
	OnWorker  int `json:"onWorker"`
	InRack    int `json:"inRack"`
	Elsewhere int `json:"elsewhere"`
	// Pending has up to MaxAsksInStatus, with what is left of their counts. It is empty while no task waits.
	Pending []Ask `json:"pending,omitempty"`
	// Since is when the tasks that wait began to.
	Since time.Time `json:"since,omitzero"`
}
