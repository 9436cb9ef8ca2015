// Package handoff takes a partition from the replicas that it has toward those it should have,
// one safe step at a time.
//
// A step rests only on what workers have reported, never on another change made in the same step.
// So any part of a step may be written without the rest.
package handoff

import (
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

// A Target is where a partition should end up. A deleted partition has no seats.
type Target struct {
	Set model.Incarnation
	// Seats holds a worker, or balance.Nobody, for each replica number.
	Seats   []balance.Worker
	Primary balance.Worker
	// Primaries counts a worker's primaries, to choose a stand-in when Primary is not ready.
	Primaries func(balance.Worker) int
}

// NoPage is the Page of a copy that Step has just granted.
const NoPage = -1

type step struct {
	Target
	copies []Copy
	token  model.Token
}

func newStep(copies []Copy, target Target, token model.Token) step {
	return step{target, slices.DeleteFunc(copies, func(c Copy) bool { return c.Released }), token}
}

// Step makes every change that is safe now, in place, and returns the copies.
// The token must be above all that were granted before.
func Step(copies []Copy, target Target, token model.Token) []Copy {
	s := newStep(copies, target, token)
	s.absorbReports()
	s.start()
	s.retire()
	s.handOverPrimary()
	s.fillPrimary()
	s.renumber()
	return s.copies
}

// Settled reports whether a partition has reached its seats, with every replica ready.
func Settled(copies []Copy, target Target) bool {
	s := step{Target: target, copies: copies}
	return len(copies) == s.seatsFilled() && s.seatsReady() == len(copies)
}

func (s *step) absorbReports() {
	for i := range s.copies {
		c := &s.copies[i]
		if c.Demoted && c.Acknowledged() {
			c.Demoted = false
		}
		switch {
		case !c.Active():
		case c.Set != s.Set || len(s.Seats) == 0:
			c.Withdrawn, c.Deleted = s.token, true
		case c.Lost && c.Acknowledged():
			c.Token = s.token
		}
	}
}

// start grants the seats that have no copy. A partition of one replica waits for the old one to stop,
// and so does a set that has been created again.
func (s *step) start() {
	if len(s.Seats) == 1 && len(s.copies) > 0 || slices.ContainsFunc(s.copies, func(c Copy) bool { return c.Set != s.Set }) {
		return
	}
	for number, w := range s.Seats {
		if w != balance.Nobody && On(s.copies, w) == nil {
			s.copies = append(s.copies, Copy{
				Worker: w, Page: NoPage,
				Grant: Grant{Set: s.Set, Token: s.token, Replica: int32(number), MovingTo: balance.Nobody},
			})
		}
	}
}

// retire marks the copies that have no seat with their successors, and withdraws those that can go.
func (s *step) retire() {
	for i := range s.copies {
		c := &s.copies[i]
		c.MovingTo = balance.Nobody
		if c.Set != s.Set || slices.Contains(s.Seats, c.Worker) {
			continue
		}
		spare := int(c.Replica) >= len(s.Seats)
		if !spare {
			c.MovingTo = s.Seats[c.Replica]
		}
		if !c.Active() || !s.canGo(c) {
			continue
		}
		// A change of role is usually quicker than a stop, so the partition is without a primary for less long.
		if c.Primary && c.FollowsRoles && c.Steady() && s.steady(s.Primary) {
			s.demote(c)
		} else if !c.Demoted || !c.Serving() {
			c.Withdrawn, c.Deleted = s.token, spare
		}
	}
}

// canGo reports whether a copy that has no seat is no longer needed.
func (s *step) canGo(c *Copy) bool {
	if s.anyUnknown() {
		return false
	}
	// A primary that is not ready may be restarting for its role, and replacing it would restart a second replica.
	if !c.Ready && (!c.Primary || c.Error != "" || !AnyServing(s.copies)) {
		return true
	}
	if len(s.Seats) == 1 {
		if successor := On(s.copies, s.Seats[0]); successor == nil || !successor.Active() {
			return true
		}
	}
	if c.Primary && !s.heirIsReady() {
		return false
	}
	return s.seatsReady() == s.seatsFilled() || s.steady(c.MovingTo) ||
		slices.ContainsFunc(s.copies, func(other Copy) bool {
			return other.Worker != c.Worker && other.Replica == c.Replica && other.Steady() && !slices.Contains(s.Seats, other.Worker)
		})
}

// renumber restarts a copy whose seat has another number, as when a set's replicas are lowered.
func (s *step) renumber() {
	for number, w := range s.Seats {
		c := On(s.copies, w)
		if c != nil && c.Active() && c.Replica != int32(number) && !c.Demoted && !s.anyUnknown() && (!c.Ready || s.canRestart(c)) {
			c.Replica, c.Token = int32(number), s.token
		}
	}
}

// canRestart reports whether a copy would be the only seated one that is starting.
func (s *step) canRestart(c *Copy) bool {
	return !slices.ContainsFunc(s.copies, func(other Copy) bool {
		promotionDue := other.Demoted || other.Primary && !other.Active()
		starting := other.Active() && !other.Steady() && other.Error == "" && slices.Contains(s.Seats, other.Worker)
		return other.Worker != c.Worker && (promotionDue || starting)
	})
}

func (s *step) anyUnknown() bool {
	return slices.ContainsFunc(s.copies, func(c Copy) bool { return c.Unknown })
}

// steady reports whether a seated worker's copy is ready under its seat's number, and has not failed lately.
func (s *step) steady(w balance.Worker) bool {
	c := On(s.copies, w)
	return c != nil && c.Steady() && c.Error == "" && int(c.Replica) < len(s.Seats) && s.Seats[c.Replica] == w
}

func (s *step) seatsFilled() int {
	return countFunc(s.Seats, func(w balance.Worker) bool { return w != balance.Nobody })
}

func (s *step) seatsReady() int { return countFunc(s.Seats, s.steady) }

func countFunc(workers []balance.Worker, counts func(balance.Worker) bool) (n int) {
	for _, w := range workers {
		if counts(w) {
			n++
		}
	}
	return n
}
