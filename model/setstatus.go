package model

import "time"

// Counts counts replicas by what they are doing.
type Counts struct {
	Ready    int `json:"ready"`
	Starting int `json:"starting"`
	Stopping int `json:"stopping"`
	// Moving counts the replicas, in any state, whose place another worker is taking.
	Moving int `json:"moving"`
	// Failing counts the replicas whose handler has failed lately.
	Failing  int `json:"failing"`
	Unplaced int `json:"unplaced"`
	// Stuck counts the stopping replicas whose handler will not return.
	Stuck int `json:"stuck"`
	// Parked counts the replicas that wait for their worker to come back.
	Parked int `json:"parked"`
}

// Add adds other counts to these.
func (c *Counts) Add(other Counts) {
	c.Ready += other.Ready
	c.Starting += other.Starting
	c.Stopping += other.Stopping
	c.Moving += other.Moving
	c.Failing += other.Failing
	c.Unplaced += other.Unplaced
	c.Stuck += other.Stuck
	c.Parked += other.Parked
}

// A SetStatus says how a set is doing.
type SetStatus struct {
	// Partitions and Replicas are what the set asks for, with the partitions that were added singly.
	Partitions int `json:"partitions"`
	Replicas   int `json:"replicas"`
	Counts
	// Settled means that all that can be assigned is ready, and nothing is moving.
	Settled bool `json:"settled"`
	// Reason says what the set waits for.
	Reason string `json:"reason,omitempty"`
	// Shunned workers get no new replicas of the set while others can take them.
	Shunned []Shun `json:"shunned,omitempty"`
	// HadState is the incarnation of a set with requireState, once any of its replicas has been ready.
	HadState Incarnation `json:"hadState,omitempty"`
}

// A Shun says that a set's replicas have failed on one incarnation of a worker.
type Shun struct {
	Worker      string      `json:"worker"`
	Incarnation Incarnation `json:"incarnation"`
	Until       time.Time   `json:"until"`
	Reason      string      `json:"reason"`
}
