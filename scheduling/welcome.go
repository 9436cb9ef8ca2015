package scheduling

import (
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// welcomes tells the workers that ask when they have been granted their first share. From its grants alone,
// a worker cannot tell a share of nothing from one that is yet to come.
type welcomes struct {
	// newcomers have the partitions that they may still be owed.
	newcomers map[*worker]*queue
	// changedWelcomes are since the last cycle.
	changedWelcomes map[string]model.Incarnation
}

func newWelcomes() welcomes {
	return welcomes{newcomers: map[*worker]*queue{}, changedWelcomes: map[string]model.Incarnation{}}
}

func (p *Planner) expect(w *worker) {
	if w.registered.AwaitsWelcome && !w.welcomed && p.newcomers[w] == nil {
		p.newcomers[w] = &queue{}
	}
}

func (p *Planner) welcome(w *worker) {
	delete(p.newcomers, w)
	w.welcomed, p.changedWelcomes[w.Name] = true, w.incarnation
}

func (p *Planner) seeOff(w *worker) {
	if delete(p.newcomers, w); w.welcomed {
		w.welcomed, p.changedWelcomes[w.Name] = false, 0
	}
}

// Welcome takes in one that an earlier leader wrote.
func (t *Takeover) Welcome(name string, incarnation model.Incarnation) {
	if t.planner.isLive(name, incarnation) {
		t.planner.welcome(t.planner.workers[name])
	}
}

// noteOwed follows a step toward some seats.
func (p *Planner) noteOwed(part *partition, seats []balance.Worker) {
	if len(p.newcomers) == 0 {
		return
	}
	for _, id := range seats {
		if id != balance.Nobody && part.isToStartOn(id) {
			if owed := p.newcomers[p.byID[id]]; owed != nil {
				owed.add(part)
			}
		}
	}
}

// isToStartOn is for a worker that has a seat. It is false once that is granted, or if the partition has gone as far as it can.
func (part *partition) isToStartOn(id balance.Worker) bool {
	c := handoff.On(part.copies, id)
	granted := c != nil && c.Active() && c.Set == part.set.incarnation
	return !granted && (part.waits == 0 || part.waits&^settledWaits != 0)
}

func (part *partition) isOwedTo(id balance.Worker) bool {
	return part.inTarget() && slices.Contains(part.set.target.Seats(int(part.index)), id) && part.isToStartOn(id)
}

// flushWelcomes welcomes nobody while the target is about to change.
func (p *Planner) flushWelcomes() map[string]model.Incarnation {
	if !p.balancer.Pending() && !p.replan {
		for w, owed := range p.newcomers {
			for len(owed.order) > 0 && !owed.order[0].isOwedTo(w.id) {
				owed.pop()
			}
			if len(owed.order) == 0 && !w.waiting {
				p.welcome(w)
			}
		}
	}
	if len(p.changedWelcomes) == 0 {
		return nil
	}
	changed := p.changedWelcomes
	p.changedWelcomes = map[string]model.Incarnation{}
	return changed
}
