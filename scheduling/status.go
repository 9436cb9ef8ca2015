package scheduling

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

func (p *Planner) flushStatuses() map[string]*model.SetStatus {
	statuses := make(map[string]*model.SetStatus, len(p.dirtySets))
	sets := lists.Take(&p.dirtySets)
	for _, s := range sets {
		s.dirty, s.respecified = false, false
	}
	for _, part := range p.dirty {
		p.touchSet(part.set) // the steps of this cycle have called for another
	}
	for _, s := range sets {
		s.keepRoles()
		status := p.statusOf(s)
		p.mustRoute = p.mustRoute || s.unsettled && status.Settled && len(s.routes.Pages) > promptRoutePages
		if status.Settled {
			s.motive = motive{restedAt: p.solves}
		}
		if delete(p.restless, s); !status.Settled || status.Reason != "" || len(s.inFlux) > 0 {
			p.restless[s] = true
		}
		p.unsettled += int(one(!status.Settled) - one(s.unsettled))
		if s.unsettled = !status.Settled; s.spec == nil && status.Settled {
			delete(p.sets, s.name)
			delete(p.wary, s)
			delete(p.cramped, s)
			delete(p.restless, s)
			status = nil
		}
		statuses[s.name] = status
	}
	p.solvesTold = p.solves
	return statuses
}

func (t *tally) awaiting(kind waits) int32 { return t.waiting[bits.TrailingZeros8(uint8(kind))] }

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
		// A partition that waits for its state has seats, but is down.
		status.Unplaced = min(status.Unplaced+int(t.awaiting(forState)), max(status.Unplaced, status.Replicas-status.Ready-status.Starting))
		if s.hadState && s.spec.RequireState {
			status.HadState = s.incarnation
		}
	}
	awaitsJoins := p.holding && s.spec != nil
	if awaitsJoins {
		reasons = append(reasons, "workers are joining; balancing waits until none has for "+joinQuiet.String())
	}
	for kind, n := range t.waiting {
		if n > 0 && 1<<kind != forEviction { // the example names the worker
			reasons = append(reasons, fmt.Sprintf("%s %s", words.Agree(int(n), "partition waits", "partitions wait"), p.whyWaiting(s, 1<<kind)))
		}
	}
	if example := p.example(s); example != "" {
		reasons = append(reasons, example)
	}
	for _, shun := range s.shuns[:min(len(s.shuns), 1)] {
		reasons = append(reasons, fmt.Sprintf("worker %s %s", shun.Worker, whyShunned(shun)))
	}
	// Room may yet be made by a move or a stop in another set.
	status.Settled = len(s.busy) == 0 && !awaitsJoins && (t.awaiting(forRoom) == 0 || p.departing == 0) && !s.dirty
	status.Reason = strings.Join(reasons, "; ")
	return status
}

// So many of a set's partitions are looked at for one that is held up by a replica.
const examplesTried = 256

// example tells of the partition that most deserves a look: one that is failing or stuck, or else one that is not settled.
func (p *Planner) example(s *set) string {
	candidates := s.busy[:min(len(s.busy), examplesTried)]
	if len(s.troubled) > 0 {
		candidates = []*partition{slices.MinFunc(slices.Collect(maps.Keys(s.troubled)), byIndex)}
	}
	for _, part := range candidates {
		if _, _, why := p.whyBusy(part); why != "" {
			return fmt.Sprintf("partition %q %s", part.name, why)
		}
	}
	return ""
}
