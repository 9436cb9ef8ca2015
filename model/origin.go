package model

import (
	"cmp"
	"time"
)

// An Origin says why a replica came to be on its worker, or to be primary there, in place of another. It is kept in the grant.
type Origin struct {
	Cause EventCause `json:"cause"`
	// By is the worker that the Cause is about, if there is just one.
	By string `json:"by,omitempty"`
	// From is the worker that had the replica, or the role, before.
	From string `json:"from,omitempty"`
	// Promoted means that the replica was there already, and only the primary's role moved.
	Promoted bool `json:"promoted,omitempty"`
	// At is the token of that grant.
	At Token `json:"at"`
}

// Validate checks that the workers' names are names.
func (o Origin) Validate() error {
	return cmp.Or(
		invalid(validateLength(len(o.Cause), MaxNameBytes), "cause"),
		invalid(ValidateName(cmp.Or(o.By, "none")), "by"),
		invalid(ValidateName(cmp.Or(o.From, "none")), "from"),
	)
}

// Time is when it was decided, since tokens follow the clock.
func (o Origin) Time() time.Time { return o.At.Time() }

// Why says the cause in words that may follow "because".
func (o Origin) Why() string { return o.Cause.Clause(o.By) }

// A LastMove is the latest change of worker among a partition's replicas and its primary's role.
type LastMove struct {
	Origin
	To      string `json:"to"`
	Replica int    `json:"replica"`
}
