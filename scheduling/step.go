package scheduling

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/check"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// scratch is kept so that a step allocates nothing.
type scratch struct {
	target   handoff.Target
	seats    []balance.Worker
	errands  []errand // of the seats that may be started
	aligned  []balance.Worker
	before   []handoff.Copy
	judged   check.Change
	holdings map[model.PartitionID]*model.Holding
}

type errand struct {
	worker balance.Worker
	why    model.Errand
}

// targetOf is valid until it is next called.
func (p *Planner) targetOf(part *partition) *handoff.Target {
	s, target := part.set, &p.target
	*target = handoff.Target{Set: s.incarnation, Primary: balance.Nobody, Workers: &p.byID}
	if part.index == notInSpec {
		return target
	}
	target.Seats, target.Primary = p.align(part, s.target.Seats(int(part.index))), s.target.Primary(int(part.index))
	target.Params, target.KeepServing, target.Parks = part.params(), s.spec.KeepServing, s.spec.Grace > 0
	target.StopFirst = len(target.Seats) == 1 && !s.spec.WarmUp && !s.spec.RequireState
	target.Insist = part.notes != nil && target.Primary != balance.Nobody && p.pinOf(part) == p.workerName(target.Primary)
	if p.needsState(part) {
		target.Stateful = func(w balance.Worker) bool { return p.hasOnDisk(part, w) }
	}
	return target
}

// align gives a replica that stays the number that it has, if the balancer took its seat away and gave it back.
func (p *Planner) align(part *partition, seats []balance.Worker) []balance.Worker {
	for i := range part.copies {
		c := &part.copies[i]
		if !c.Active() || int(c.Replica) >= len(seats) || seats[c.Replica] == c.Worker {
			continue
		}
		at, occupant := slices.Index(seats, c.Worker), handoff.On(part.copies, seats[c.Replica])
		if at >= 0 && (occupant == nil || occupant.Replica != c.Replica) {
			p.aligned = append(p.aligned[:0], seats...)
			seats = p.aligned
			seats[at], seats[c.Replica] = seats[c.Replica], c.Worker
		}
	}
	return seats
}

// step advances one partition's handoff, as far as the limits on moves allow, and counts where that leaves it.
func (p *Planner) step(part *partition, token model.Token) error {
	part.dirty = false
	target := p.targetOf(part)
	if part.copies == nil {
		part.copies = part.set.roomFor(min(len(target.Seats), p.live))
	}
	planned, primary := target.Seats, target.Primary
	p.account(part, -1)
	if part.waits, p.errands = 0, p.errands[:0]; part.index != notInSpec {
		p.narrow(part, target)
	}
	if err := p.advance(part, target, token, handoff.Step); err != nil {
		return err
	}
	part.setBusy(!handoff.Settled(part.copies, target) || part.waits&^settledWaits != 0)
	part.closeSeats(len(planned))
	p.noteOwed(part, planned)
	p.clock(part, p.now)
	p.reroute(part)
	if part.index == notInSpec {
		p.dropIfEmpty(part)
		return nil
	}
	if part.set.tally.roleBound > 0 && !target.Insist {
		p.acceptPrimary(part, planned, primary) // it cannot be moved without a restart
	}
	p.judge(part, planned)
	return nil
}

func (s *set) roomFor(copies int) []handoff.Copy {
	if len(s.spare) < copies {
		s.spare = make([]handoff.Copy, copies*min(len(s.partitions)/16+1, allocatedTogether/copies+1))
	}
	room := s.spare[:0:copies]
	s.spare = s.spare[copies:]
	return room
}

func (p *Planner) dropIfEmpty(part *partition) {
	if len(part.copies) == 0 && part.set.byName[part.name] == part {
		if delete(part.set.byName, part.name); part.notes != nil {
			p.unmention(part)
		}
	}
}

type move func([]handoff.Copy, *handoff.Target, model.Token) []handoff.Copy

// advance changes the grants of a partition that the ledgers do not count, counts it again,
// checks the change, and brings the pages in line with it.
func (p *Planner) advance(part *partition, target *handoff.Target, token model.Token, move move) error {
	p.before = append(p.before[:0], part.copies...)
	part.copies = move(part.copies, target, token)
	for _, e := range p.errands {
		if c := handoff.On(part.copies, e.worker); c != nil && c.Page == handoff.NoPage {
			c.Voluntary = e.why
		}
	}
	p.account(part, +1)
	if err := p.check(part, target); err != nil {
		return fmt.Errorf("partition %q of set %q: %w", part.name, part.set.name, err)
	}
	p.trace(part, p.before, token)
	p.repage(part, p.before)
	return nil
}

// acceptPrimary tells the balancer of a primary that is not where it wanted, unless that is only until a worker is back.
func (p *Planner) acceptPrimary(part *partition, seats []balance.Worker, wanted balance.Worker) {
	primary := handoff.Primary(part.copies)
	if primary == nil || primary.Worker == wanted || !slices.Contains(seats, primary.Worker) {
		return
	}
	if wanted == balance.Nobody || !p.byID[wanted].away() || part.set.tally.roleBound > 0 {
		part.set.target.Lead(int(part.index), primary.Worker)
	}
}

func (p *Planner) check(part *partition, target *handoff.Target) error {
	p.judged.Before, p.judged.After = describe(p.judged.Before[:0], p.before), describe(p.judged.After[:0], part.copies)
	p.judged.LastToken, p.judged.Placed = p.token, 0
	// The replicas of a set that was deleted are not moving anywhere, even if it has been created again.
	if !target.StopFirst && !slices.ContainsFunc(p.before, func(c handoff.Copy) bool { return c.Set != target.Set }) {
		for _, w := range target.Seats {
			p.judged.Placed += int(one(w != balance.Nobody))
		}
	}
	for i := range part.copies {
		if c := &part.copies[i]; c.Page == handoff.NoPage {
			w := p.byID[c.Worker]
			if err := check.Start(part.set.spec, &w.Worker, int(w.replicas), w.used); err != nil {
				return err
			}
		}
	}
	return check.Step(p.judged)
}

// describe leaves out the copies that have been released, which hold nothing.
func describe(replicas []check.Replica, copies []handoff.Copy) []check.Replica {
	for i := range copies {
		if c := &copies[i]; !c.Released {
			replicas = append(replicas, check.Replica{
				Worker: int(c.Worker), Number: int(c.Replica), Token: c.Token,
				Primary: c.Primary, Demoted: c.Demoted, Withdrawn: c.Withdrawn != 0, Parked: c.Parked,
				Acknowledged: c.Runs == c.Token, Ready: c.Ready,
			})
		}
	}
	return replicas
}
