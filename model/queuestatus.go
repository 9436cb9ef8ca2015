package model

import "time"

// A Share says what a queue asks for and has of one pool. Each lists every resource that the pool has.
type Share struct {
	// FairShare is what it is due, given what every queue asks for and could start.
	FairShare Totals `json:"fairShare"`
	Used      Totals `json:"used"`
	// Demand is what is used, and what waiting tasks need.
	Demand Totals `json:"demand"`
	// Guarantee is its min, scaled down if its parent's share cannot hold those of all who ask. It lists what the min does.
	Guarantee Totals `json:"guarantee,omitempty"`
}

// A QueueStatus says how a queue's whole subtree is doing.
type QueueStatus struct {
	Name string `json:"name"`
	// Share is of the default pool, and Pools has the others in which it asks for something.
	Share
	Pools map[string]Share `json:"pools,omitempty"`
	// RunningJobs count toward maxRunningJobs, unless they run only on bookings. WaitingJobs are the others that have not ended.
	RunningJobs int `json:"runningJobs"`
	WaitingJobs int `json:"waitingJobs"`
	// Shortfalls are what it will preempt for, if they last.
	Shortfalls []Shortfall `json:"shortfalls,omitempty"`
}

// A UserStatus says how a user's jobs are doing.
type UserStatus struct {
	Name string `json:"name"`
	// Used is by pool.
	Used        map[string]Totals `json:"used,omitempty"`
	RunningJobs int               `json:"runningJobs"`
	WaitingJobs int               `json:"waitingJobs"`
}

// A Standing says where a job is among those that share the cluster with it.
type Standing struct {
	Queue string `json:"queue"`
	// Limit words the one that holds it, if any does.
	Limit string `json:"limit,omitempty"`
	// Line is nil if it waits for no place.
	Line *LinePlace `json:"line,omitempty"`
	// Preempts is from when it may stop other tasks, if its queue's shortfall or its priority lasts. If that has passed, none that it may stop makes room.
	Preempts time.Time `json:"preempts,omitzero"`
	// Asks is what its waiting tasks need, by the first of their pools.
	Asks map[string]Totals `json:"asks,omitempty"`
	// Headroom is how much more it could take now of each pool that it asks for or uses: what is free, within every max above it.
	Headroom map[string]Totals `json:"headroom,omitempty"`
}

// A LinePlace counts from 1.
type LinePlace struct {
	Place int `json:"place"`
	Of    int `json:"of"`
	// For says what the line is for: "room in queue root.a", or "a place under the maxRunningJobs of user ana".
	For string `json:"for"`
}
