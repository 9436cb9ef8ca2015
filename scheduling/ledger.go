package scheduling

import (
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A ledger is what a worker really holds, where the balancer knows only what it should. It counts
// replicas that are stopping or parked, and those that will start as soon as their sources have stopped.
// What is used counts tasks too.
type ledger struct {
	replicas  int32
	primaries int32
	arriving  int32 // by voluntary moves and restarts
	departing int32
	repairing int32 // standbys that are being made again after an outage
	used      model.Resources
}

// A tally counts a set's replicas by what they are doing.
type tally struct {
	ready, starting, stopping, moving, failing, stuck, parked int32
	// roleBound counts those whose handler is ready and does not follow changes of role.
	roleBound int32
	// underWay counts what maxMoving limits.
	underWay int32
	// waiting counts partitions, by what they wait for.
	waiting [waitKinds]int32
}

// change keeps the sums right through a change to a partition's copies, and has the next cycle look at it.
func (p *Planner) change(part *partition, change func()) {
	p.account(part, -1)
	change()
	p.account(part, +1)
	p.touch(part)
}

// sight is a change that takes no room and frees none.
func (p *Planner) sight(part *partition, c *handoff.Copy, seen handoff.Sighting) {
	part.accountStates(-1)
	c.Sighting = seen
	part.accountStates(+1)
	p.touch(part)
}

// account adds a partition to the sums of its set and its workers, or takes it out.
func (p *Planner) account(part *partition, sign int32) {
	part.accountStates(sign)
	for i := range part.copies {
		c := &part.copies[i]
		w := p.byID[c.Worker]
		p.claim(w, part.set.sizeOf(c), sign)
		departing := sign * one(c.MovingTo != balance.Nobody || !c.Active() && !c.Parked)
		w.departing, p.departing = w.departing+departing, p.departing+departing
		w.primaries += sign * one(c.Primary && c.Active())
		w.repairing += sign * one(c.Voluntary == model.Repair)
		if c.TakesTurn() || c.MovingTo != balance.Nobody {
			p.accountMove(part, c, sign)
		}
	}
}

// accountStates does the sums that a report can change, which are all the set's.
func (part *partition) accountStates(sign int32) {
	s, troubled, inFlux := part.set, false, part.waits != 0
	for i := range part.copies {
		c := &part.copies[i]
		s.tally.count(c, sign)
		inFlux = inFlux || c.Voluntary != 0 || c.MovingTo != balance.Nobody
		troubled = troubled || c.Error != "" || c.Stuck
	}
	for kind := 0; part.waits>>kind != 0; kind++ {
		s.tally.waiting[kind] += sign * int32(part.waits>>kind&1)
	}
	list(s.troubled, part, troubled, sign)
	list(s.inFlux, part, inFlux, sign)
}

// resize keeps the sums right through a change to what a set's replicas take.
func (p *Planner) resize(s *set, change func()) {
	all := s.inOrder()
	for _, part := range all {
		p.account(part, -1)
	}
	change()
	for _, part := range all {
		p.account(part, +1)
	}
}

func (s *set) sizeOf(c *handoff.Copy) model.Resources {
	if c.Set != s.incarnation && s.formerSize != nil {
		return s.formerSize
	}
	return s.size
}

func list(members map[*partition]bool, part *partition, belongs bool, sign int32) {
	if belongs && sign > 0 {
		members[part] = true
	} else if belongs {
		delete(members, part)
	}
}

// accountMove counts a move once, from when its source is marked until its target is ready and the source has gone.
func (p *Planner) accountMove(part *partition, c *handoff.Copy, sign int32) {
	to := c.Worker
	for i := range part.copies {
		if other := &part.copies[i]; other.MovingTo == c.MovingTo && c.MovingTo != balance.Nobody {
			if other != c {
				return // the first of two sources counts
			}
			to = c.MovingTo
			break
		} else if other.MovingTo == c.Worker && c.MovingTo == balance.Nobody {
			return
		}
	}
	if handoff.On(part.copies, to) == nil {
		p.claim(p.byID[to], part.set.size, sign)
	}
	p.byID[to].arriving += sign
	part.set.tally.underWay += sign
}

func (p *Planner) claim(w *worker, size model.Resources, sign int32) {
	if w.replicas += sign; len(size) > 0 {
		w.use(size, int(sign))
		p.reshare(w)
	}
}

func (l *ledger) use(size model.Resources, times int) {
	if l.used == nil {
		l.used = model.Resources{}
	}
	l.used.Add(size, times)
}

// lacks names a limit that one more replica of a size would exceed, or returns "".
func lacks(w *model.Worker, replicas int, used, size model.Resources) (limit string) {
	if w.MaxReplicas != nil && replicas >= *w.MaxReplicas {
		return maxReplicas
	}
	for name, amount := range size {
		if amount > 0 && amount > w.Capacity[name]-used[name] && (limit == "" || name < limit) {
			limit = name
		}
	}
	return limit
}

const maxReplicas = "maxReplicas"

func (t *tally) count(c *handoff.Copy, sign int32) {
	switch state := c.State(); {
	case c.OnlyKeepsPlace():
		t.parked += sign
	case state == model.Stopping:
		t.stopping += sign
	case state == model.Ready:
		t.ready += sign
	default:
		t.starting += sign
	}
	t.moving += sign * one(c.MovingTo != balance.Nobody)
	t.failing += sign * one(c.Error != "")
	t.stuck += sign * one(c.Stuck)
	t.roleBound += sign * one(c.Ready && !c.FollowsRoles)
}

func one(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}

func (part *partition) setBusy(busy bool) {
	if s := part.set; busy && part.busyAt == 0 {
		s.busy = append(s.busy, part)
		part.busyAt = int32(len(s.busy))
	} else if !busy && part.busyAt > 0 {
		last := s.busy[len(s.busy)-1]
		s.busy[part.busyAt-1], last.busyAt = last, part.busyAt
		s.busy, part.busyAt = s.busy[:len(s.busy)-1], 0
	}
}
