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
	Params  model.Params
	Workers Workers
	// StopFirst means that a replica stops before its replacement starts.
	StopFirst bool
	// Parks means that a place is kept for a worker that is away.
	Parks bool
	// Insist gives Primary the role even if handlers must be restarted for it.
	Insist bool
	// MayUpdate allows a ready replica to be restarted with Params.
	MayUpdate bool
	// Stateful, if set, says which workers may be made primary without being ready.
	Stateful    func(balance.Worker) bool
	KeepServing bool
}

// Workers is what a step needs to know of them.
type Workers interface {
	// Primaries counts a worker's primaries, to choose a stand-in when the target's is not ready.
	Primaries(balance.Worker) int
	// Away reports whether a worker is restarting, or has gone and is expected back.
	Away(balance.Worker) bool
}

// NoPage is the Page of a copy that Step has just granted.
const NoPage = -1

type step struct {
	*Target
	copies []Copy
	token  model.Token
}

// newStep drops the copies that have been released, but for those that keep a place for their workers.
func newStep(copies []Copy, target *Target, token model.Token) step {
	kept := copies[:0]
	for i := range copies {
		if c := &copies[i]; !c.Released {
			kept = append(kept, *c)
		} else if c.Parked && c.Set == target.Set && slices.Contains(target.Seats, c.Worker) && target.Workers.Away(c.Worker) {
			c.Park()
			kept = append(kept, *c)
		}
	}
	return step{target, kept, token}
}

// Step makes every change that is safe now, in place, and returns the copies.
// The token must be above all that were granted before.
func Step(copies []Copy, target *Target, token model.Token) []Copy {
	s := newStep(copies, target, token)
	s.absorbReports()
	s.start()
	s.retire()
	if s.Parks {
		s.park()
	}
	s.handOverPrimary()
	s.fillPrimary()
	s.renumber()
	s.update()
	return s.copies
}

// Settled reports whether a partition has reached its seats, with every replica ready.
func Settled(copies []Copy, target *Target) bool {
	s := step{Target: target, copies: copies}
	return len(copies) == s.seatsFilled() && s.seatsReady() == len(copies)
}

func (s *step) absorbReports() {
	for i := range s.copies {
		c := &s.copies[i]
		if c.Demoted && c.Acknowledged() {
			c.Demoted = false
		}
		if !c.OnErrand() || c.Voluntary == model.Repair && c.Error != "" {
			c.Voluntary = 0
		}
		if c.Active() && c.Set == s.Set {
			c.KeepServing = s.KeepServing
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

// start grants the seats that have no copy. A set that has been created again waits for its old replicas to stop.
func (s *step) start() {
	if s.StopFirst && len(s.copies) > 0 || slices.ContainsFunc(s.copies, func(c Copy) bool { return c.Set != s.Set }) {
		return
	}
	for number, w := range s.Seats {
		if w != balance.Nobody && On(s.copies, w) == nil {
			s.copies = append(s.copies, Copy{
				Worker: w, Page: NoPage,
				Grant: Grant{Set: s.Set, Token: s.token, Replica: int32(number), MovingTo: balance.Nobody, Params: s.Params, KeepServing: s.KeepServing},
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
		if c.Active() && s.canGo(c) && s.withdraw(c) {
			c.Deleted = spare
		}
	}
}

// withdraw takes a copy a step toward stopping, and reports whether it has been told to.
func (s *step) withdraw(c *Copy) bool {
	// A change of role is usually quicker than a stop, so the partition is without a primary for less long.
	if c.Primary && c.FollowsRoles && c.Steady() && s.Primary != c.Worker && s.steady(s.Primary) {
		s.demote(c)
	} else if !c.Demoted || !c.Serving() {
		c.Withdrawn = s.token
	}
	return !c.Active()
}

// park stops the seated copies of workers that are restarting. Each waits for another that is on its way
// to being ready, if none is.
func (s *step) park() {
	for i := range s.copies {
		c := &s.copies[i]
		if !c.Active() || !s.Workers.Away(c.Worker) || !slices.Contains(s.Seats, c.Worker) || s.anyUnknown() {
			continue
		}
		coming, sound := false, false
		for j := range s.copies {
			if other := &s.copies[j]; other.Active() && !s.Workers.Away(other.Worker) {
				coming, sound = coming || other.Error == "", sound || other.Sound()
			}
		}
		if (sound || !coming || !c.Ready) && s.withdraw(c) {
			c.Parked = true
		}
	}
}

// canGo reports whether a copy that has no seat is no longer needed.
func (s *step) canGo(c *Copy) bool {
	if s.anyUnknown() {
		return false
	}
	// A primary that is not ready may be restarting for its role, and replacing it would restart a second replica.
	// Or it may have the only state that there is.
	if !c.Ready && (!c.Primary || s.Stateful == nil && (c.Error != "" || !AnyServing(s.copies))) {
		return true
	}
	if s.StopFirst {
		if w := s.Seats[0]; w != balance.Nobody && s.Workers.Away(w) {
			return false // the partition would be down until that worker is back
		}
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

// update restarts copies whose params are out of date: at once if they are not ready,
// and otherwise one at a time, the primary last.
func (s *step) update() {
	var next *Copy
	busy := false
	for i := range s.copies {
		c := &s.copies[i]
		outdated := c.Params != s.Params && c.Active() && !c.Demoted && !c.Unknown && slices.Contains(s.Seats, c.Worker)
		if outdated && !c.Ready {
			c.Params, c.Token = s.Params, s.token
		} else if outdated && c.Steady() && (next == nil || next.Primary) {
			next = c
		}
		busy = busy || c.Voluntary != 0 || c.MovingTo != balance.Nobody
	}
	if next != nil && s.MayUpdate && !busy && !s.anyUnknown() && s.canRestart(next) {
		next.Params, next.Token, next.Voluntary = s.Params, s.token, model.Update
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

// steady reports whether a seated worker's copy is ready under its seat's number, has not failed lately, and is staying.
func (s *step) steady(w balance.Worker) bool {
	c := On(s.copies, w)
	return c != nil && c.Sound() && int(c.Replica) < len(s.Seats) && s.Seats[c.Replica] == w && !s.Workers.Away(w)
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
