package scheduling

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// retarget brings the balancer up to date, and marks the partitions whose target has changed.
func (p *Planner) retarget() {
	keep := p.inherited && p.isAtRest()
	p.inherited = keep
	p.takeTaskUse()
	if p.fleetChanged || p.replan {
		// A move that has not begun is only a plan, and must not be taken for a replica that is there.
		for _, s := range p.restlessSets() {
			p.touchSet(s)
		}
		for _, part := range p.inFlux(func(*set) bool { return true }) {
			p.restate(part)
		}
	}
	p.reseatStale()
	for _, s := range p.dirtySets {
		if s.loads.declared && s.target != nil {
			s.weigh()
		}
	}
	for _, part := range p.dirty {
		p.prefer(part)
	}
	p.fleetChanged, p.replan = false, false
	if !p.balancer.Pending() {
		return
	}
	p.offerRoom()
	p.solves++
	var (
		s       *set
		changed []*partition
	)
	for target, index := range p.balancer.Solve() {
		if s == nil || s.target != target {
			s = p.sets[target.Name()]
			p.touchSet(s)
			s.noteMoves(p.now)
			s.prompt = p.promptFor(s)
		}
		if part := s.partitions[index]; part != nil && (part.dirty || !p.rests(part) || !part.isOnTarget()) {
			if p.touch(part); keep {
				changed = append(changed, part)
			}
		}
	}
	if keep {
		p.keepSeats(changed)
	}
	p.reshareReloaded()
}

// reshareReloaded follows a solve, which has changed what some workers should hold.
func (p *Planner) reshareReloaded() {
	p.claimsStale = true
	for _, id := range p.balancer.TakeReloaded() {
		if w := p.byID[id]; len(p.sizes) > 0 && p.workers[w.Name] == w {
			p.reshare(w)
		}
	}
}

func (p *Planner) reseatStale() {
	if len(p.staleSets)+len(p.unseated) > 0 {
		p.offerRoom() // or a worker that once seemed too small for a set would lose its replicas
	}
	for _, part := range lists.Take(&p.unseated) {
		if part.inTarget() {
			part.set.target.Put(int(part.index), p.seatsOf(part))
		}
	}
	for _, s := range lists.Take(&p.staleSets) {
		p.reseat(s)
	}
}

// inFlux lists the partitions of some sets that are moving or waiting to, in an order that is the same every time.
func (p *Planner) inFlux(chosen func(*set) bool) (partitions []*partition) {
	for _, s := range p.restlessSets() {
		if chosen(s) {
			partitions = slices.AppendSeq(partitions, maps.Keys(s.inFlux))
		}
	}
	slices.SortFunc(partitions, byIndex)
	return partitions
}

func byIndex(x, y *partition) int {
	if x.index != y.index {
		return cmp.Compare(x.index, y.index)
	}
	return cmp.Or(cmp.Compare(x.set.name, y.set.name), cmp.Compare(x.name, y.name))
}

// reseat gives the balancer a set's spec, and the seats that its grants stand for.
func (p *Planner) reseat(s *set) {
	if s.target != nil {
		p.balancer.RemoveSet(s.target)
	}
	if s.target, s.stale = nil, false; s.spec == nil {
		return
	}
	p.dirty, s.busy = slices.Grow(p.dirty, len(s.partitions)), slices.Grow(s.busy, max(0, len(s.partitions)-len(s.busy)))
	usual := s.spec.Replicas
	for _, part := range s.partitions {
		if part != nil {
			usual = min(usual, part.replicas())
		}
	}
	s.target = p.balancer.AddSet(s.name, p.rulesOf(s.spec), len(s.partitions), usual)
	for i, part := range s.partitions {
		switch {
		case part == nil:
			s.target.Put(i, balance.Partition{Primary: balance.Nobody})
		case len(part.copies) > 0 && !p.hasPreferences(part):
			s.target.Put(i, p.seatsOf(part)) // the solve marks it, unless it rests
		case len(part.copies) > 0 || part.notes != nil || usual != s.spec.Replicas:
			p.restate(part)
		case len(p.onDisk) > 0:
			p.touch(part)
		}
	}
	p.adjust(s)
}

// adjust tells the balancer what a set's reports and status have shown.
func (p *Planner) adjust(s *set) {
	s.keepRoles()
	p.applyShuns(s)
	s.takeReports()
}

// restate tells the balancer what a partition wants, and where it really is.
func (p *Planner) restate(part *partition) {
	if part.inTarget() {
		part.set.target.Put(int(part.index), p.seatsOf(part))
		p.touch(part)
	}
}

// keepRoles stops the balancer from evening out primaries that would have to be restarted for it.
func (s *set) keepRoles() {
	if s.target != nil {
		s.target.KeepRoles(s.tally.roleBound > 0)
	}
}

// seatsOf reads the last target back from a partition's grants: first the targets of moves,
// so that a new leader finishes them, and then every replica that is still running, or parked.
func (p *Planner) seatsOf(part *partition) balance.Partition {
	seated := balance.Partition{Replicas: part.replicas(), Primary: balance.Nobody}
	if len(part.copies) == 0 {
		return seated
	}
	seats := slices.Repeat([]balance.Worker{balance.Nobody}, seated.Replicas)
	seat := func(number int32, w balance.Worker) {
		switch {
		case !part.set.target.Admits(w) || slices.Contains(seats, w):
		case int(number) >= seated.Replicas:
			seats = append(seats, w)
		case seats[number] == balance.Nobody:
			seats[number] = w
		}
	}
	// Newest first: if a move was only half written, its target shares a number with its source.
	copies := slices.DeleteFunc(slices.Clone(part.copies), func(c handoff.Copy) bool { return c.Set != part.set.incarnation })
	slices.SortFunc(copies, func(x, y handoff.Copy) int {
		return cmp.Or(cmp.Compare(y.Token, x.Token), cmp.Compare(x.Replica, y.Replica))
	})
	for _, c := range copies {
		if p.stillWanted(part, c.MovingTo) {
			seat(c.Replica, c.MovingTo)
		}
	}
	for _, avoided := range [...]bool{false, true} {
		for _, c := range copies {
			if (c.Active() || c.Parked) && !p.stillWanted(part, c.MovingTo) && part.avoids(p.byID[c.Worker]) == avoided {
				seat(c.Replica, c.Worker)
			}
		}
	}
	if primary := handoff.Primary(copies); primary != nil && slices.Contains(seats, primary.Worker) {
		seated.Primary = primary.Worker
	}
	seated.Seats = seats
	return seated
}

// stillWanted reports whether a move to a worker should be seen through.
func (p *Planner) stillWanted(part *partition, to balance.Worker) bool {
	return to != balance.Nobody && part.set.target.Admits(to) && !p.byID[to].away() && !part.avoids(p.byID[to])
}
