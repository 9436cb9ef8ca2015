package model

import (
	"cmp"
	"time"
)

// BlockSize is the number of a group's tasks whose Progress, or Peers, are stored together.
const BlockSize = 256

// A BlockID names the tasks of a group whose index over BlockSize is Number.
type BlockID struct {
	GroupID
	Number int
}

// Progress is what grants do not say of a block's tasks: chiefly, what has become of the attempts that have ended.
type Progress struct {
	Run Incarnation `json:"run"`
	// Succeeded has the first and last index of each stretch of tasks that have.
	Succeeded [][2]int `json:"succeeded,omitempty"`
	// Setbacks are of the tasks that have been tried, and have not succeeded.
	Setbacks []Setback `json:"setbacks,omitempty"`
	// Attempts counts all that have ended.
	Attempts int   `json:"attempts"`
	Draws    Draws `json:"draws,omitzero"`
	// Covered are the tasks under way that run on booked capacity.
	Covered []Covered `json:"covered,omitempty"`
}

// A Cover is what a booking of its job's reservation gives a task: it cannot be preempted.
type Cover struct {
	// Stage and Start are the booking's.
	Stage int       `json:"stage"`
	Start time.Time `json:"start"`
	// Until is zero for a task that is in one of the booking's seats, and so is covered to its end.
	Until time.Time `json:"until,omitzero"`
}

// Compare orders covers by their start.
func (c Cover) Compare(other Cover) int {
	return cmp.Or(c.Start.Compare(other.Start), cmp.Compare(c.Stage, other.Stage), c.Until.Compare(other.Until))
}

// Covered lists the tasks of a block that have the same cover.
type Covered struct {
	Cover
	Indexes []int `json:"indexes"`
}

// A Setback tells of the last attempt at a task to have ended.
type Setback struct {
	Index   int    `json:"index"`
	Attempt int    `json:"attempt"`
	Worker  string `json:"worker"`
	// Failures leaves out the attempts that were lost or stopped.
	Failures int `json:"failures,omitempty"`
	// Error is the last failure's.
	Error   string    `json:"error,omitempty"`
	RetryAt time.Time `json:"retryAt,omitzero"`
}

// Draws count the tasks that have succeeded by where they ran, for a group that has asks.
type Draws struct {
	Workers map[string]int `json:"workers,omitempty"`
	Racks   map[string]int `json:"racks,omitempty"`
}

// Peers gives, for each task of a gang's block, the address of the worker that it was last granted to.
type Peers struct {
	Run       Incarnation `json:"run"`
	Addresses []string    `json:"addresses"`
}
