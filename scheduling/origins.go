package scheduling

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// trace counts what a step has done to a partition's replicas, and gives those that have taken another's place their origin.
func (p *Planner) trace(part *partition, before []handoff.Copy, token model.Token) {
	for i := range part.copies {
		c := &part.copies[i]
		was, on := handoff.On(before, c.Worker), p.byID[c.Worker]
		switch {
		case c.Page == handoff.NoPage:
			p.traceStart(part, c, before, token)
		case c.Primary && !was.Primary:
			p.tracePromotion(part, c, before, token)
		case was.Active() && !c.Active() && c.Deleted:
			p.count(part, model.ActionReplicasStopped, prompt{cause: model.CauseUnwanted}, "", on.Name)
		case was.Active() && !c.Active() && !c.Parked && !isReplaced(part, c):
			p.count(part, model.ActionReplicasStopped, cmp.Or(p.whyFrom(part, c), part.set.prompt), "", on.Name)
		case c.Params != was.Params || c.Replica != was.Replica:
			p.count(part, model.ActionReplicasRestarted, prompt{cause: model.CauseSpec}, "", on.Name)
		case c.Token != was.Token && was.Lost:
			p.count(part, model.ActionReplicasRestarted, prompt{model.CauseLeaseLapsed, on.Name}, "", on.Name)
		}
	}
	for i := range before {
		if was := &before[i]; was.Released && handoff.On(part.copies, was.Worker) == nil {
			p.vacateCopy(part, was, false)
		}
	}
}

func isReplaced(part *partition, c *handoff.Copy) bool {
	return c.MovingTo != balance.Nobody || slices.ContainsFunc(part.copies, func(other handoff.Copy) bool { return other.Active() && other.Replica == c.Replica })
}

func (p *Planner) traceStart(part *partition, c *handoff.Copy, before []handoff.Copy, token model.Token) {
	to, place := p.byID[c.Worker], part.takeSeat(c.Replica)
	if c.Primary {
		part.takeRole()
	}
	if source := predecessor(before, c); source != nil {
		if place = (&vacancy{why: p.whyFrom(part, source), from: p.byID[source.Worker].Name}); source.Worker == c.Worker {
			c.Origin = source.Origin
		}
	}
	switch {
	case place == nil:
		p.count(part, model.ActionReplicasPlaced, p.whyTo(part, to), "", to.Name)
	case place.from == to.Name:
		p.count(part, model.ActionReplicasPlaced, prompt{model.CauseWorkerReturned, to.Name}, "", to.Name)
	default:
		why := cmp.Or(place.why, p.whyTo(part, to))
		c.Origin = p.share(model.Origin{Cause: why.cause, By: why.by, From: place.from, At: token})
		p.count(part, model.ActionReplicasMoved, why, place.from, to.Name)
	}
}

// predecessor finds the replica whose place a new one takes: the one on its own worker, or else the newest with its number.
func predecessor(before []handoff.Copy, c *handoff.Copy) (source *handoff.Copy) {
	for i := range before {
		switch was := &before[i]; {
		case was.Set != c.Set || was.Deleted:
		case was.Worker == c.Worker && was.Parked:
			return was
		case was.Worker != c.Worker && was.Replica == c.Replica && (source == nil || was.Token > source.Token):
			source = was
		}
	}
	return source
}

func (p *Planner) tracePromotion(part *partition, c *handoff.Copy, before []handoff.Copy, token model.Token) {
	to, place := p.byID[c.Worker], cmp.Or(part.takeRole(), &vacancy{})
	if at := slices.IndexFunc(before, func(was handoff.Copy) bool { return was.Primary || was.Demoted }); at >= 0 {
		place = &vacancy{why: p.whyFrom(part, &before[at]), from: p.byID[before[at].Worker].Name}
	}
	// A replica that has come in place of the primary was always to have its role, and that is one move.
	arriving := c.Origin != nil && !c.Origin.Promoted && c.Origin.From == place.from && c.Origin.At == handoff.On(before, c.Worker).Token
	if place.from == to.Name || arriving {
		return
	}
	why := cmp.Or(place.why, p.whyTo(part, to))
	c.Origin = p.share(model.Origin{Cause: why.cause, By: why.by, From: place.from, Promoted: true, At: token})
	p.count(part, model.ActionPrimariesMoved, why, place.from, to.Name)
}

// share gives the replicas that move together one origin between them. It is nil for the zero value.
func (p *Planner) share(origin model.Origin) *model.Origin {
	if origin.At == 0 {
		return nil
	}
	shared := p.origins[origin]
	if shared == nil {
		if p.origins == nil {
			p.origins = map[model.Origin]*model.Origin{}
		}
		shared = new(origin)
		p.origins[origin] = shared
	}
	return shared
}

// LastMove says when and why one of a partition's replicas, or its primary's role, last went from one worker to another.
// It reports false if each is where it was first placed. The answer is kept in the grants, and so outlasts leaders and the history.
func (p *Planner) LastMove(id model.PartitionID) (last model.LastMove, moved bool) {
	part := p.find(id)
	if part == nil {
		return last, false
	}
	for i := range part.copies {
		if c := &part.copies[i]; c.Origin != nil && (c.Origin.At > last.At || c.Origin.At == last.At && c.Primary) {
			last, moved = model.LastMove{Origin: *c.Origin, To: p.workerName(c.Worker), Replica: int(c.Replica)}, true
		}
	}
	return last, moved
}
