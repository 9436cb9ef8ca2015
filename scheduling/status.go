package scheduling

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/model"
)

func (p *Planner) flushStatuses() map[string]*model.SetStatus {
	statuses := make(map[string]*model.SetStatus, len(p.dirtySets))
	for _, s := range take(&p.dirtySets) {
		s.dirty = false
		s.keepRoles()
		status := p.statusOf(s)
		p.unsettled += int(one(!status.Settled) - one(s.unsettled))
		if s.unsettled = !status.Settled; s.spec == nil && status.Settled {
			delete(p.sets, s.name)
			delete(p.wary, s)
			delete(p.cramped, s)
			status = nil
		}
		statuses[s.name] = status
	}
	// A set whose partitions are to be looked at again stays marked.
	for _, part := range p.dirty {
		p.touchSet(part.set)
	}
	return statuses
}

func (t *tally) awaits(kind waits) bool { return t.waiting[bits.TrailingZeros8(uint8(kind))] > 0 }

func (p *Planner) statusOf(s *set) *model.SetStatus {
	t := &s.tally
	status := &model.SetStatus{Shunned: slices.Clone(s.shuns), Counts: model.Counts{
		Ready: int(t.ready), Starting: int(t.starting), Stopping: int(t.stopping),
		Moving: int(t.moving), Failing: int(t.failing), Stuck: int(t.stuck), Parked: int(t.parked),
	}}
	var reasons []string
	if s.target != nil {
		status.Partitions, status.Replicas = len(s.partitions)-len(s.holes), s.target.Wanted()
		if status.Unplaced = s.target.Unplaced(); status.Unplaced > 0 {
			reasons = append(reasons, p.whyUnplaced(s))
		}
		if s.hadState && s.spec.RequireState {
			status.HadState = s.incarnation
		}
	}
	awaitsJoins := p.holding && s.spec != nil
	if awaitsJoins {
		reasons = append(reasons, "workers are joining; balancing waits until none has for "+joinQuiet.String())
	}
	for kind, n := range t.waiting {
		if n > 0 {
			reasons = append(reasons, fmt.Sprintf("%s %s", counted(int(n), "partition waits", "partitions wait"), p.whyWaiting(s, 1<<kind)))
		}
	}
	if part := s.example(); part != nil {
		if _, _, why := p.whyBusy(part); why != "" {
			reasons = append(reasons, fmt.Sprintf("partition %q %s", part.name, why))
		}
	}
	// Room may yet be made by a move in another set.
	status.Settled = len(s.busy) == 0 && !awaitsJoins && (!t.awaits(forRoom) || p.underWay == 0) && (!s.dirtyAgain(p))
	status.Reason = strings.Join(reasons, "; ")
	return status
}

// dirtyAgain reports whether the steps of this cycle have called for another.
func (s *set) dirtyAgain(p *Planner) bool {
	return slices.ContainsFunc(p.dirty, func(part *partition) bool { return part.set == s })
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// example picks the partition that most deserves a look: one that is failing or stuck, or else one that is not settled.
func (s *set) example() (first *partition) {
	for part := range s.troubled {
		if first == nil || part.name < first.name {
			first = part
		}
	}
	if first == nil && len(s.busy) > 0 {
		return s.busy[0]
	}
	return first
}
