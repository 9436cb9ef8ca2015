package model

import (
	"cmp"
	"time"
)

// Preemption says when a queue takes capacity back, and how long its own tasks get to stop. Nil means as the parent says.
type Preemption struct {
	// BelowMin is how long it may be short of its guarantee.
	BelowMin *Wait `json:"belowMin,omitempty"`
	// BelowShare is how long it may have less than Threshold times its fair share.
	BelowShare *Wait    `json:"belowShare,omitempty"`
	Threshold  *float64 `json:"threshold,omitempty"`
	// Priority is how long a job waits for those of a lower priority in the queue.
	Priority    *Wait     `json:"priority,omitempty"`
	StopTimeout *Duration `json:"stopTimeout,omitempty"`
}

// DefaultPreemption is what the root inherits.
func DefaultPreemption() Preemption {
	return Preemption{
		BelowMin: new(Wait(10 * time.Second)), BelowShare: new(Wait(time.Minute)), Threshold: new(0.5),
		Priority: new(Wait(10 * time.Second)), StopTimeout: new(Duration(10 * time.Second)),
	}
}

// Or fills in from another what this leaves out.
func (p Preemption) Or(other Preemption) Preemption {
	return Preemption{
		BelowMin: cmp.Or(p.BelowMin, other.BelowMin), BelowShare: cmp.Or(p.BelowShare, other.BelowShare), Threshold: cmp.Or(p.Threshold, other.Threshold),
		Priority: cmp.Or(p.Priority, other.Priority), StopTimeout: cmp.Or(p.StopTimeout, other.StopTimeout),
	}
}

func (p Preemption) validate() error {
	p = p.Or(DefaultPreemption())
	return cmp.Or(
		invalid(p.BelowMin.validate(), "belowMin"),
		invalid(p.BelowShare.validate(), "belowShare"),
		invalid(validateNumber(*p.Threshold, 0, 1), "threshold"),
		invalid(p.Priority.validate(), "priority"),
		invalid(p.StopTimeout.validatePositive(), "stopTimeout"),
	)
}

// A Shortfall says since when a queue has had too little of a pool. A time that is zero means that it has enough.
type Shortfall struct {
	Pool string `json:"pool"`
	// Own makes it of the queue's own jobs, as against those of its children.
	Own        bool      `json:"own,omitempty"`
	BelowMin   time.Time `json:"belowMin,omitzero"`
	BelowShare time.Time `json:"belowShare,omitzero"`
}

// A Claim is a gang's on the room that tasks free.
type Claim struct {
	Pool string `json:"pool"`
	// Since is when the gang was first passed over. Tasks that have started since then have their room on loan.
	Since time.Time `json:"since"`
	// Until is when the time limits of the tasks in its way run out. It is zero if some have none.
	Until time.Time `json:"until,omitzero"`
}

// A Loss tells of the last time that a job was preempted, or else lost room that had been promised to it.
type Loss struct {
	At  time.Time `json:"at"`
	To  JobID     `json:"to,omitzero"`
	Why string    `json:"why,omitempty"`
	// Answered says that it has preempted others since. Comebacks counts the times before that it did so, and lost again.
	Answered  bool `json:"answered,omitempty"`
	Comebacks int  `json:"comebacks,omitempty"`
}
