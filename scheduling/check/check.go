// Package check holds each step of a partition, and each placement of tasks, against the hard rules before it is
// written, and audits a whole cluster. It shares no code with the packages that decide.
package check

import (
	"errors"
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// Step wraps one of these for each rule.
var (
	ErrOnePerWorker      = errors.New("two replicas on one worker")
	ErrOnePrimary        = errors.New("a primary was granted while another may be held")
	ErrTokensRise        = errors.New("new terms were granted without a higher token")
	ErrReleaseFirst      = errors.New("a grant was dropped or revived before its worker released it")
	ErrAddBeforeRemoving = errors.New("a ready replica was withdrawn before its place was taken")
)

// A Replica is one grant of a partition that its worker has not released, with what the worker has reported.
type Replica struct {
	Worker    int
	Number    int
	Primary   bool
	Demoted   bool
	Withdrawn bool
	// Parked means that it is withdrawn because its worker is restarting, which is not a move.
	Parked bool
	Token  model.Token

	Acknowledged bool
	Ready        bool
}

func (r Replica) mayBePrimary() bool {
	return r.Primary || r.Demoted && !r.Acknowledged
}

func (r Replica) serving() bool { return r.Ready && !r.Withdrawn }

// A Change is one step of a partition.
type Change struct {
	Before, After []Replica
	// Placed is how many replicas the partition is to have, or 0 if one may stop before another starts.
	Placed int
	// LastToken is the highest token granted before this step.
	LastToken model.Token
}

// Step returns an error if a change breaks a rule.
func Step(c Change) error {
	for i, now := range c.After {
		if _, twice := find(c.After[:i], now.Worker); twice {
			return ErrOnePerWorker
		}
		if err := c.grant(now); err != nil {
			return fmt.Errorf("replica %d: %w", now.Number, err)
		}
	}
	for _, was := range c.Before {
		if err := c.removal(was); err != nil {
			return fmt.Errorf("replica %d: %w", was.Number, err)
		}
	}
	return nil
}

func (c Change) grant(now Replica) error {
	was, existed := find(c.Before, now.Worker)
	if existed && was.Primary == now.Primary && was.Number == now.Number && was.Token == now.Token {
		return nil
	}
	if now.Token <= c.LastToken {
		return ErrTokensRise
	}
	if !now.Primary || existed && was.Primary {
		return nil
	}
	for _, replicas := range [...][]Replica{c.Before, c.After} {
		for _, other := range replicas {
			if other.Worker != now.Worker && other.mayBePrimary() {
				return ErrOnePrimary
			}
		}
	}
	return nil
}

func (c Change) removal(was Replica) error {
	now, kept := find(c.After, was.Worker)
	if !kept || was.Withdrawn && !now.Withdrawn || was.mayBePrimary() && !now.Primary && !now.Demoted {
		return ErrReleaseFirst
	}
	if !was.serving() || !now.Withdrawn || now.Parked || c.Placed == 0 {
		return nil
	}
	serving := 0
	for _, other := range c.After {
		if other.serving() {
			if other.Number == was.Number {
				return nil
			}
			serving++
		}
	}
	if serving < c.Placed {
		return ErrAddBeforeRemoving
	}
	return nil
}

func find(replicas []Replica, worker int) (Replica, bool) {
	for _, r := range replicas {
		if r.Worker == worker {
			return r, true
		}
	}
	return Replica{}, false
}
