package handoff

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// Promote is the part of Step that fills a vacant primary role. It needs no up-to-date target.
func Promote(copies []Copy, target *Target, token model.Token) []Copy {
	s := newStep(copies, target, token)
	if AnyServing(s.copies) {
		s.fillPrimary()
	}
	return s.copies
}

func (s *step) demote(c *Copy) {
	c.Primary, c.Demoted, c.Token = false, true, s.token
}

// handOverPrimary demotes a primary whose handler has failed, if a standby can take over, and one
// whose role belongs elsewhere, if that needs no restart.
func (s *step) handOverPrimary() {
	primary := Primary(s.copies)
	if primary == nil {
		return
	}
	if primary.Failed && primary.Acknowledged() && AnyServing(s.copies) {
		s.demote(primary)
		return
	}
	heir := On(s.copies, s.Primary)
	if heir != primary && s.steady(s.Primary) && (heir.FollowsRoles && primary.FollowsRoles || s.Insist && s.canRestart(primary)) && primary.Steady() {
		s.demote(primary)
	}
}

// heirIsReady reports whether the target's primary can take the role now, or is not worth waiting for.
func (s *step) heirIsReady() bool {
	heir := On(s.copies, s.Primary)
	return heir == nil || heir.Error != "" || s.steady(s.Primary) && (heir.FollowsRoles || s.canRestart(heir))
}

// fillPrimary promotes the best copy, once no worker may still believe that it is primary.
func (s *step) fillPrimary() {
	if slices.ContainsFunc(s.copies, func(c Copy) bool { return c.Primary || c.Demoted }) {
		return
	}
	var best *Copy
	for i := range s.copies {
		c := &s.copies[i]
		if hasState := c.Ready || s.Stateful == nil || s.Stateful(c.Worker); c.Active() && hasState && (best == nil || s.outranks(c, best)) {
			best = c
		}
	}
	if best != nil {
		best.Primary, best.Token = true, s.token
	}
}

// outranks prefers, in order: a copy that is ready; one that is not failing; one whose worker is staying; the target's primary;
// one that has a seat; the worker with fewer primaries.
func (s *step) outranks(x, y *Copy) bool {
	merits := func(c *Copy) [5]bool {
		return [...]bool{c.Ready, c.Error == "", !s.Workers.Away(c.Worker), c.Worker == s.Primary, slices.Contains(s.Seats, c.Worker)}
	}
	ofY := merits(y)
	for i, merit := range merits(x) {
		if merit != ofY[i] {
			return merit
		}
	}
	return s.Workers.Primaries(x.Worker) < s.Workers.Primaries(y.Worker)
}
