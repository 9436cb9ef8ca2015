package model

import "time"

// A Restriction is what an operator has said of a worker. It goes by name, and so outlasts a restart.
type Restriction struct {
	Cordoned bool `json:"cordoned,omitempty"`
	Draining bool `json:"draining,omitempty"`
	// Deadline is when a draining worker's tasks are stopped and placed again. Zero lets them all finish.
	Deadline time.Time `json:"deadline,omitzero"`
}

// Validate returns a *FieldError if the deadline is out of range.
func (r Restriction) Validate() error { return invalid(validateTime(r.Deadline), "deadline") }

// An Eviction says that an operator is about to revoke a worker's lease. The worker may go on
// believing in the lease for one TTL, so what it held is given to nobody for that long.
type Eviction struct {
	Incarnation Incarnation `json:"incarnation"`
	TTL         Duration    `json:"ttl"`
}

// Validate returns a *FieldError if the TTL is out of range.
func (e Eviction) Validate() error { return invalid(e.TTL.validate(), "ttl") }

// A KnownWorker is what the leader keeps of a worker, so that it can hold places for it once its registration has gone.
type KnownWorker struct {
	Worker
	Incarnation Incarnation `json:"incarnation"`
	// Gone is when its lease was found to have ended, or zero if it has not.
	Gone time.Time `json:"gone,omitzero"`
}
