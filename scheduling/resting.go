package scheduling

import (
	"slices"

	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// Inherit says, after a takeover, that the last leader had settled on these very specs and workers, or that this is no longer so.
// Where sizes differ or tasks have freed room, a fresh solve may find a slightly better answer than the one
// that it had repaired its way to. Nothing is moved for that until the balancer has another cause to run.
func (p *Planner) Inherit(settled bool) { p.inherited = settled }

// isAtRest reports whether nothing is on its way, or has been held back.
func (p *Planner) isAtRest() bool {
	for _, s := range p.sets {
		if len(s.shuns) > 0 || s.tally.starting+s.tally.stopping+s.tally.parked+s.tally.failing > 0 {
			return false
		}
	}
	return !p.paused && !p.altered && p.departing == 0
}

// rests reports whether a step would change nothing, if a partition's target is where its replicas are.
func (p *Planner) rests(part *partition) bool {
	s := part.set
	if part.index == notInSpec || p.hasPreferences(part) || len(part.copies) != s.spec.Replicas || part.waits != 0 || part.busyAt != 0 || part.vacancies != nil {
		return false
	}
	var primaries int32
	for i := range part.copies {
		c := &part.copies[i]
		plain := handoff.Grant{
			Set: s.incarnation, Token: c.Token, Params: s.spec.Params, Replica: c.Replica, MovingTo: balance.Nobody, Primary: c.Primary, KeepServing: s.spec.KeepServing,
		}
		if c.Grant != plain || !c.Sound() || c.Voluntary != 0 || c.Stuck || p.byID[c.Worker].away() {
			return false
		}
		primaries += one(c.Primary)
	}
	return primaries == 1 && part.route.fingerprint == p.fingerprint(part)
}

// isOnTarget reports whether each of a partition's replicas has its seat and its role.
func (part *partition) isOnTarget() bool {
	seats, primary := part.set.target.Seats(int(part.index)), part.set.target.Primary(int(part.index))
	for i := range part.copies {
		if c := &part.copies[i]; int(c.Replica) >= len(seats) || seats[c.Replica] != c.Worker || c.Primary != (c.Worker == primary) {
			return false
		}
	}
	return true
}

// keepSeats takes back a solve's changes to some partitions. It lets stand the seats of those that wait for their state,
// and new replicas that there is room for already: a task may have ended while there was no leader.
func (p *Planner) keepSeats(changed []*partition) {
	for _, part := range changed {
		held, target, index := p.seatsOf(part), part.set.target, int(part.index)
		// A replica that serves on where it may not stay would be stopped if it had no seat to wait for.
		displaced := slices.ContainsFunc(part.copies, func(c handoff.Copy) bool { return !slices.Contains(held.Seats, c.Worker) })
		if len(held.Seats) == 0 {
			held.Seats = slices.Repeat([]balance.Worker{balance.Nobody}, held.Replicas)
		}
		for _, id := range target.Seats(index) {
			vacant := slices.Index(held.Seats, balance.Nobody)
			if id == balance.Nobody || vacant < 0 || handoff.On(part.copies, id) != nil {
				continue
			}
			if w := p.byID[id]; displaced || p.lacksState(part) {
				held.Seats[vacant] = id
			} else if w.hasRoomFor(part.set.size) {
				held.Seats[vacant] = id
				p.claim(w, part.set.size, +1)
				defer p.claim(w, part.set.size, -1)
			}
		}
		if handoff.Primary(part.copies) == nil {
			held.Primary = target.Primary(index)
		}
		target.Put(index, held)
	}
	p.balancer.Accept()
}
