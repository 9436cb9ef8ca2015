package scheduling

import (
	"fmt"
	"strings"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A tally counts the replicas of a partition, or of a set, by what they are doing.
type tally struct {
	ready, starting, stopping, moving, failing int32
	// roleBound counts those whose handler is ready and does not follow changes of role.
	roleBound int32
}

func (t *tally) add(other tally, sign int32) {
	t.ready += sign * other.ready
	t.starting += sign * other.starting
	t.stopping += sign * other.stopping
	t.moving += sign * other.moving
	t.failing += sign * other.failing
	t.roleBound += sign * other.roleBound
}

func (t *tally) count(c *handoff.Copy) {
	switch c.State() {
	case model.Stopping:
		t.stopping++
	case model.Ready:
		t.ready++
	default:
		t.starting++
	}
	if c.MovingTo != balance.Nobody {
		t.moving++
	}
	if c.Error != "" {
		t.failing++
	}
	if c.Ready && !c.FollowsRoles {
		t.roleBound++
	}
}

// retally counts a partition's replicas again, and brings its set's sums and lists up to date.
func (part *partition) retally(settled bool) {
	s, was := part.set, part.tally
	part.tally = tally{}
	for i := range part.copies {
		part.tally.count(&part.copies[i])
	}
	s.tally.add(was, -1)
	s.tally.add(part.tally, +1)

	if part.tally.failing > 0 {
		s.failing[part] = true
	} else if was.failing > 0 {
		delete(s.failing, part)
	}
	if !settled && part.busyAt == 0 {
		s.busy = append(s.busy, part)
		part.busyAt = int32(len(s.busy))
	} else if settled && part.busyAt > 0 {
		last := s.busy[len(s.busy)-1]
		s.busy[part.busyAt-1], last.busyAt = last, part.busyAt
		s.busy, part.busyAt = s.busy[:len(s.busy)-1], 0
	}
}

func (p *Planner) flushStatuses() map[string]*model.SetStatus {
	statuses := make(map[string]*model.SetStatus, len(p.dirtySets))
	for _, s := range take(&p.dirtySets) {
		s.dirty = false
		s.keepRoles()
		status := p.statusOf(s)
		if s.unsettled {
			p.unsettled--
		}
		if s.unsettled = !status.Settled; s.unsettled {
			p.unsettled++
		}
		if s.spec == nil && status.Settled {
			delete(p.sets, s.name)
			status = nil
		}
		statuses[s.name] = status
	}
	return statuses
}

func (p *Planner) statusOf(s *set) *model.SetStatus {
	status := &model.SetStatus{Counts: model.Counts{
		Ready: int(s.tally.ready), Starting: int(s.tally.starting), Stopping: int(s.tally.stopping),
		Moving: int(s.tally.moving), Failing: int(s.tally.failing),
	}}
	var reasons []string
	if s.target != nil {
		if status.Unplaced = s.target.Unplaced(); status.Unplaced > 0 {
			reasons = append(reasons, p.whyUnplaced(s))
		}
	}
	awaitsJoins := p.holding && s.spec != nil
	if awaitsJoins {
		reasons = append(reasons, "workers are joining; balancing waits until none has for "+joinQuiet.String())
	}
	if part := s.example(); part != nil {
		reasons = append(reasons, fmt.Sprintf("partition %q %s", part.name, p.whyBusy(part)))
	}
	status.Settled = len(s.busy) == 0 && !awaitsJoins
	status.Reason = strings.Join(reasons, "; ")
	return status
}

func (p *Planner) whyUnplaced(s *set) string {
	unplaced := fmt.Sprintf("%d of %d replicas unplaced", s.target.Unplaced(), s.target.Wanted())
	if p.balancer.Workers() == 0 {
		return unplaced + ": there is no worker"
	}
	return fmt.Sprintf("%s: a partition of %d replicas needs as many workers, and the cluster has %d",
		unplaced, s.target.Widest(), p.balancer.Workers())
}

// example picks the partition that most deserves a look: a failing one, or else one that is not settled.
func (s *set) example() (first *partition) {
	for part := range s.failing {
		if first == nil || part.name < first.name {
			first = part
		}
	}
	if first == nil && len(s.busy) > 0 {
		return s.busy[0]
	}
	return first
}

func (p *Planner) whyBusy(part *partition) string {
	causes := []struct {
		applies func(c *handoff.Copy) bool
		format  string
	}{
		{func(c *handoff.Copy) bool { return c.Error != "" }, "is failing on worker %s"},
		{func(c *handoff.Copy) bool { return !c.Active() }, "waits for its handler on worker %s to return"},
		{func(c *handoff.Copy) bool { return c.Ready && !c.Acknowledged() }, "waits for worker %s to acknowledge a change of role"},
		{func(c *handoff.Copy) bool { return !c.Ready }, "waits for its handler on worker %s to be ready"},
	}
	for _, cause := range causes {
		for i := range part.copies {
			if c := &part.copies[i]; cause.applies(c) {
				return strings.TrimSuffix(fmt.Sprintf(cause.format+": %s", p.workerName(c.Worker), c.Error), ": ")
			}
		}
	}
	return "is being moved"
}
