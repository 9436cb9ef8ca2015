package scheduling

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

const (
	// shunFor is how long a set keeps new replicas off a worker on which one has failed.
	shunFor = 10 * time.Minute
	// A partition that has failed on this many workers in a row is itself at fault, and stays on the next.
	maxHops = 2
)

func (part *partition) avoids(w *worker) bool {
	return part.notes != nil && slices.Contains(part.notes.avoided, w.Name)
}

func (s *set) isShunned(name string) bool {
	return slices.ContainsFunc(s.shuns, func(shun model.Shun) bool { return shun.Worker == name })
}

// judge gives up on workers where a replica keeps failing, or where a move's target is still not ready.
func (p *Planner) judge(part *partition, planned []balance.Worker) {
	sound := len(part.copies) > 0
	for i := range part.copies {
		c := &part.copies[i]
		sound = sound && c.Sound()
		switch w := p.byID[c.Worker]; {
		case !c.Active() || !slices.Contains(planned, c.Worker):
		case part.avoids(w) && c.Sound():
			part.notes.avoided = slices.DeleteFunc(part.notes.avoided, func(name string) bool { return name == w.Name })
			p.prefer(part)
		case part.avoids(w):
		case c.Persists && c.Error != "":
			p.giveUp(part, w, fmt.Sprintf("partition %q kept failing: %s", part.name, c.Error))
		case c.Voluntary != model.Update && c.OnErrand():
			p.timeMove(part, c)
		}
	}
	if sound && part.notes != nil {
		part.notes.hops = 0
	}
}

func (p *Planner) timeMove(part *partition, c *handoff.Copy) {
	timeout := time.Duration(cmp.Or(part.set.spec.MoveTimeout, model.DefaultMoveTimeout))
	// A token is the time of its grant, or just after.
	due := time.UnixMicro(int64(c.Token)).Add(timeout)
	switch {
	case p.now.Before(due):
		p.setAlarm(part.set, due)
	case c.Voluntary == model.Repair:
		p.change(part, func() { c.Voluntary = 0 }) // others have waited behind it long enough
	case part.hasSource(c.Worker) || p.now.Before(due.Add(max(timeout, time.Minute))):
		// A new leader may find the mark of a move that ended long ago.
		p.giveUp(part, p.byID[c.Worker], fmt.Sprintf("partition %q was not ready after %v", part.name, timeout))
	}
}

func (part *partition) hasSource(to balance.Worker) bool {
	return slices.ContainsFunc(part.copies, func(c handoff.Copy) bool { return c.Active() && c.MovingTo == to })
}

// giveUp leaves a failing replica where it is if that many workers are shunned already that the set must be at fault.
// A move can always be called off.
func (p *Planner) giveUp(part *partition, w *worker, reason string) {
	s := part.set
	shunned := s.isShunned(w.Name)
	hopeless := part.notes != nil && part.notes.hops >= maxHops || !shunned && 2*len(s.shuns)+2 > s.target.Workers()
	if hopeless && !part.hasSource(w.id) || p.needsState(part) && !handoff.AnyServing(part.copies) {
		return
	}
	n := part.note()
	n.avoided, n.hops = append(n.avoided, w.Name), n.hops+1
	if !shunned {
		s.shuns = append(s.shuns, model.Shun{Worker: w.Name, Incarnation: w.incarnation, Until: p.now.Add(shunFor).UTC(), Reason: reason})
		p.applyShuns(s)
	}
	p.decide(model.Decision{
		Subject: model.KindWorker.Named(w.Name), Action: model.ActionShunned, Detail: fmt.Sprintf("in partition set %s, %s", s.name, reason),
		Others: []model.Ref{model.KindSet.Named(s.name), part.id().Ref()},
	})
	p.replan = true
	p.touch(part)
}

func (p *Planner) liftShuns(w *worker) {
	for s := range p.wary {
		if s.isShunned(w.Name) {
			p.applyShuns(s)
		}
	}
}

// applyShuns drops those that are over, and gives the balancer the rest.
func (p *Planner) applyShuns(s *set) {
	s.shuns = slices.DeleteFunc(s.shuns, func(shun model.Shun) bool {
		over := !p.HasWorker(shun.Worker, shun.Incarnation) || !p.now.Before(shun.Until)
		if over {
			p.touchMentioning(shun.Worker)
		}
		return over
	})
	var shunned []balance.Worker
	for _, shun := range s.shuns {
		shunned = append(shunned, p.workers[shun.Worker].id)
		p.setAlarm(s, shun.Until)
	}
	if p.wary[s] = true; len(s.shuns) == 0 {
		delete(p.wary, s)
	}
	if p.touchSet(s); s.target != nil {
		s.target.Shun(shunned...)
	}
}
