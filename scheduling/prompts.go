package scheduling

import (
	"cmp"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A prompt is a cause, with the worker that it is about if there is just one. Nothing here sways a plan.
type prompt struct {
	cause model.EventCause
	by    string
}

// and sums up two changes that one solve will answer.
func (x prompt) and(y prompt) prompt {
	switch {
	case x.cause == "" || x == y:
		return y
	case x.cause == y.cause:
		return prompt{cause: x.cause}
	default:
		return prompt{cause: model.CauseWorkerChanged}
	}
}

// A motive remembers why the balancer is changing a set's target, which it does not know itself.
type motive struct {
	prompt      prompt // until the set has settled
	respecified bool   // since the last cycle
	// restedAt counts the solves until it last settled. A worker that has joined since is still being filled.
	restedAt int
}

// noteSpec is for a change to the set's spec, or to one of its partitions'.
func (s *set) noteSpec() { s.prompt, s.respecified = prompt{cause: model.CauseSpec}, true }

// noteAdmission is for a worker that the balancer is about to be given, or given again.
func (p *Planner) noteAdmission(w *worker) {
	why := cmp.Or(w.departure(), prompt{model.CauseWorkerChanged, w.Name})
	if w.joinedAt == 0 {
		w.joinedAt, why.cause = p.solves+1, model.CauseWorkerJoined
	}
	p.fleetPrompt = p.fleetPrompt.and(why)
}

// departure says why a worker is losing all that it has, if it is.
func (w *worker) departure() prompt {
	switch {
	case w.quarantined:
		return prompt{model.CauseWorkerEvicted, w.Name}
	case w.Draining && !w.gone:
		return prompt{model.CauseWorkerDraining, w.Name}
	case w.Leaving:
		return prompt{model.CauseWorkerLeft, w.Name}
	case w.gone:
		return prompt{model.CauseWorkerLost, w.Name}
	default:
		return prompt{}
	}
}

// promptFor is why a solve has changed a set's target. One that only goes on with an earlier answer keeps that one's.
func (p *Planner) promptFor(s *set) prompt {
	switch {
	case s.respecified:
		return prompt{cause: model.CauseSpec}
	case p.fleetPrompt.cause == "" && s.loads.weighedAt.Equal(p.now):
		return prompt{cause: model.CauseLoad}
	default:
		return cmp.Or(p.fleetPrompt, s.prompt)
	}
}

// whyTo says why a worker is given something, when nothing is wrong with the one that had it.
func (p *Planner) whyTo(part *partition, to *worker) prompt {
	switch s := part.set; {
	case part.notes != nil && p.pinOf(part) == to.Name:
		return prompt{model.CausePin, to.Name}
	case to.joinedAt > s.restedAt && s.prompt.cause != model.CauseLoad && s.prompt != prompt{cause: model.CauseWorkerJoined}:
		return prompt{model.CauseWorkerJoined, to.Name}
	default:
		return cmp.Or(s.prompt, prompt{cause: model.CauseBalance})
	}
}

// whyFrom says why a worker must give up a replica or its role, if it must.
func (p *Planner) whyFrom(part *partition, c *handoff.Copy) prompt {
	from := p.byID[c.Worker]
	if why := from.departure(); why.cause != "" || !c.Failed && !part.avoids(from) {
		return why
	}
	return prompt{model.CauseHandlerFailed, from.Name}
}
