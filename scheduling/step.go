package scheduling

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/check"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

func (p *Planner) targetOf(part *partition) handoff.Target {
	target := handoff.Target{Set: part.set.incarnation, Primary: balance.Nobody, Primaries: p.primaries}
	if part.index != notInSpec {
		target.Seats = part.set.target.Seats(int(part.index))
		target.Primary = part.set.target.Primary(int(part.index))
	}
	return target
}

// step advances one partition's handoff, and counts where that leaves it.
func (p *Planner) step(part *partition, token model.Token) error {
	part.dirty = false
	target := p.targetOf(part)
	if part.copies == nil {
		part.copies = make([]handoff.Copy, 0, min(len(target.Seats), p.balancer.Workers()))
	}
	if err := p.advance(part, target, token, handoff.Step); err != nil {
		return err
	}
	part.retally(handoff.Settled(part.copies, target))
	if part.set.tally.roleBound > 0 {
		p.acceptPrimary(part, target) // it cannot be moved without a restart
	}
	if part.index == notInSpec && len(part.copies) == 0 {
		delete(part.set.dropped, part.name)
	}
	return nil
}

type move func([]handoff.Copy, handoff.Target, model.Token) []handoff.Copy

// advance changes a partition's grants, checks the change, and brings the pages in line with it.
func (p *Planner) advance(part *partition, target handoff.Target, token model.Token, move move) error {
	p.before = append(p.before[:0], part.copies...)
	part.copies = move(part.copies, target, token)
	if err := p.check(part, target); err != nil {
		return fmt.Errorf("partition %q of set %q: %w", part.name, part.set.name, err)
	}
	p.repage(part, p.before)
	return nil
}

// acceptPrimary tells the balancer of a primary that is not where it wanted.
func (p *Planner) acceptPrimary(part *partition, target handoff.Target) {
	primary := handoff.Primary(part.copies)
	if primary != nil && primary.Worker != target.Primary && slices.Contains(target.Seats, primary.Worker) {
		part.set.target.Lead(int(part.index), primary.Worker)
	}
}

func (p *Planner) check(part *partition, target handoff.Target) error {
	p.change = check.Change{
		Before:    describe(p.change.Before[:0], p.before),
		After:     describe(p.change.After[:0], part.copies),
		LastToken: p.token,
	}
	// The replicas of a set that was deleted are not moving anywhere, even if it has been created again.
	if !slices.ContainsFunc(p.before, func(c handoff.Copy) bool { return c.Set != target.Set }) {
		p.change.Placed = min(len(target.Seats), p.balancer.Workers())
	}
	return check.Step(p.change)
}

func describe(replicas []check.Replica, copies []handoff.Copy) []check.Replica {
	for i := range copies {
		c := &copies[i]
		replicas = append(replicas, check.Replica{
			Worker: int(c.Worker), Number: int(c.Replica), Token: c.Token,
			Primary: c.Primary, Demoted: c.Demoted, Withdrawn: c.Withdrawn != 0,
			Acknowledged: c.Runs == c.Token, Ready: c.Ready, Released: c.Released,
		})
	}
	return replicas
}
