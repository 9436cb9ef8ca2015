package scheduling

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

func objection(rule model.RuleName, reason string) model.Objection {
	return model.Objection{Rule: rule, Reason: reason}
}

var hasReplica = objection(model.RuleOnePerWorker, "with a replica of the same partition")

// Census counts the live workers by what keeps each from taking one more of a set's replicas.
// After a cycle it goes by what they should hold, and before the first by what they do.
func (p *Planner) Census(name string, now time.Time) model.Census {
	s := p.sets[name]
	if s == nil || s.spec == nil {
		return model.CensusOf(nil)
	}
	if p.survey(now); s.target != nil && s.target.Unplaced() > 0 {
		return model.CensusOf(p.objectionsToUnplaced(s))
	}
	return model.CensusOf(p.objections(s, nil))
}

// objectionsToUnplaced is for a replica that the balancer has found no worker for. Any that has no objection of its own must have the partition.
func (p *Planner) objectionsToUnplaced(s *set) map[model.Objection]int {
	workers := p.objections(s, nil)
	workers[model.Objection{}], workers[hasReplica] = 0, workers[model.Objection{}]
	return workers
}

// survey brings what is known of workers up to a time, without running the balancer.
func (p *Planner) survey(now time.Time) {
	p.now = now
	p.reviewAbsences()
	p.jobs.Advance(now)
	p.takeTaskUse()
}

// objections counts live workers by theirs to one more replica of a set, and of one partition unless that is nil.
func (p *Planner) objections(s *set, part *partition) map[model.Objection]int {
	r, workers := p.rulesFor(s.spec), map[model.Objection]int{}
	var open []*worker
	for _, w := range p.workers {
		switch refusal := p.refusal(s, r, w); {
		case w.gone:
		case part != nil && handoff.On(part.copies, w.id) != nil:
			workers[hasReplica]++
		case part != nil && refusal.Rule == "":
			open = append(open, w)
		default:
			workers[refusal]++
		}
	}
	if part != nil {
		p.weighOpen(part, open, workers)
	}
	return workers
}

// weighOpen counts those that the hard rules allow by the rules that rank next, which give way if they leave no worker.
func (p *Planner) weighOpen(part *partition, open []*worker, workers map[model.Objection]int) {
	shunned := func(w *worker) bool { return part.set.isShunned(w.Name) }
	if sound := slices.DeleteFunc(slices.Clone(open), shunned); len(sound) > 0 {
		workers[objection(model.RuleFailures, "on which the set's replicas have failed lately")], open = len(open)-len(sound), sound
	}
	label, least := part.set.spec.Spread, math.MaxInt
	held := p.spreadOf(part)
	for _, w := range open {
		least = min(least, held[domainOf(w, label)])
	}
	crowded := objection(model.RuleSpread, fmt.Sprintf("in a %s that has more of its replicas than another", label))
	for _, w := range open {
		if label != "" && held[domainOf(w, label)] > least {
			workers[crowded]++
		} else {
			workers[model.Objection{}]++
		}
	}
}

// spreadOf counts the replicas that are to stay by their domains.
func (p *Planner) spreadOf(part *partition) map[string]int {
	held := map[string]int{}
	for i := range part.copies {
		if c := &part.copies[i]; !isLeaving(c) {
			held[domainOf(p.byID[c.Worker], part.set.spec.Spread)]++
		}
	}
	return held
}

// refusal says why a worker cannot take one more of a set's replicas.
func (p *Planner) refusal(s *set, r *rules, w *worker) model.Objection {
	switch exclusion := r.exclusion(w); {
	case exclusion.Rule != "":
		return exclusion
	case w.Cordoned:
		return objection(model.RuleState, "cordoned")
	case w.away():
		return objection(model.RuleState, "restarting")
	case !w.admitted:
		return objection(model.RuleState, "joining")
	}
	replicas, used := p.holds(w)
	switch limit := lacks(w.lessTasks(), replicas, used, s.size); {
	case limit == "":
		return model.Objection{}
	case s.size[limit] == 0:
		return objection(model.RuleMaxReplicas, "at "+maxReplicas)
	case maps.Equal(w.claimed, s.size):
		return objection(model.RuleResources, "being cleared for one, as tasks end")
	case w.booked[limit] > w.tasks[limit]:
		return objection(model.RuleResources, fmt.Sprintf("with less than %v %s that reservations have not booked", s.size[limit], limit))
	default:
		return objection(model.RuleResources, fmt.Sprintf("with less than %v %s free", s.size[limit], limit))
	}
}

// holds gives the replicas that a worker should have or, until the balancer has run, those that it has.
func (p *Planner) holds(w *worker) (replicas int, used model.Resources) {
	if p.solves == 0 {
		return int(w.replicas), fleet{p}.Replicas(w.Name)
	}
	return p.balancer.Holds(w.id)
}
