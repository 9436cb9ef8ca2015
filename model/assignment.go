package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"time"
)

// A Role is what a replica does for its partition.
type Role string

// A partition has at most one primary at a time.
const (
	Primary Role = "primary"
	Standby Role = "standby"
)

// Validate checks that the role is one of the two.
func (r Role) Validate() error {
	if r != Primary && r != Standby {
		return fmt.Errorf("must be %s or %s, not %.32q", Primary, Standby, r)
	}
	return nil
}

// A Token is a fencing token. Each grant of a task, or of a partition's primary role, has a higher one than all before it.
type Token int64

// Time is about when the token was granted, since tokens follow the leader's clock for as long as that does not go back.
func (t Token) Time() time.Time { return time.UnixMicro(int64(t)).UTC() }

// An Incarnation tells apart objects that had the same name at different times.
type Incarnation int64

// A State is how far a replica or a task has got.
type State string

// An assignment is starting, ready or stopping. The others appear only in workers' reports.
const (
	Starting State = "starting"
	Ready    State = "ready"
	Stopping State = "stopping"
	// Succeeded means that a task's handler returned nil before it was told to stop.
	Succeeded State = "succeeded"
	// Failed means that the handler ended by itself otherwise. A replica's waits to be started again.
	Failed State = "failed"
	// Lost means that the worker could not renew its lease in time, and needs a new token to go on.
	Lost State = "lost"
)

// These stand for a number that an input left out.
const (
	AnyReplica = -1
	AnySlot    = -1
)

// An Assignment gives one replica or one task to one worker. Only live ones have the fields from Token on.
type Assignment struct {
	Worker string `json:"worker"`

	Set       string `json:"set,omitempty"`
	Partition string `json:"partition,omitempty"`
	Replica   int    `json:"replica"`
	Role      Role   `json:"role,omitempty"`

	// Task is nil for a replica.
	*Task

	Token    Token  `json:"token,omitempty"`
	State    State  `json:"state,omitempty"`
	MovingTo string `json:"movingTo,omitempty"`
	// Error is why the handler last failed, until it has run well for a while.
	Error string `json:"error,omitempty"`
	Stuck bool   `json:"stuck,omitempty"`
	// Load is the one that the handler reports.
	Load float64 `json:"load,omitempty"`
}

// A Task is the part of an Assignment that only tasks have. An input may leave out the user.
type Task struct {
	User    string  `json:"user,omitempty"`
	Job     string  `json:"job"`
	Group   string  `json:"group"`
	Index   int     `json:"index"`
	Slot    int     `json:"slot"`
	Attempt int     `json:"attempt,omitempty"`
	Devices Devices `json:"devices,omitempty"`
}

// TaskID names the task.
func (t *Task) TaskID() TaskID {
	return TaskID{GroupID{JobID{User: t.User, Name: t.Job}, t.Group}, t.Index}
}

// MarshalJSON leaves out a task's replica number.
func (a Assignment) MarshalJSON() ([]byte, error) {
	type fields Assignment
	if a.Task == nil {
		return json.Marshal(fields(a))
	}
	return json.Marshal(struct {
		fields
		Replica int `json:"replica,omitempty"`
	}{fields: fields(a)})
}

func (t *Task) validate() error {
	return cmp.Or(
		invalid(ValidateName(t.Job), "job"),
		invalid(ValidateName(cmp.Or(t.User, t.Job)), "user"),
		invalid(ValidateName(t.Group), "group"),
		invalid(validateRange(t.Index, 0, MaxTasksPerJob-1), "index"),
		invalid(validateRange(t.Slot, AnySlot, math.MaxInt32), "slot"),
	)
}

// Validate returns a *FieldError for the first invalid field.
func (a Assignment) Validate() error {
	if err := ValidateName(a.Worker); err != nil {
		return invalid(err, "worker")
	}
	if a.Task != nil {
		return a.validate()
	}
	if err := ValidateName(a.Set); err != nil {
		return invalid(err, "set")
	}
	if err := validateText(a.Partition); err != nil {
		return invalid(err, "partition")
	}
	if a.Replica != AnyReplica {
		if err := validateRange(a.Replica, 0, MaxReplicasPerPartition-1); err != nil {
			return invalid(err, "replica")
		}
	}
	if err := a.Role.Validate(); err != nil {
		return invalid(err, "role")
	}
	return nil
}
