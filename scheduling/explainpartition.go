package scheduling

import (
	"fmt"
	"math"
	"time"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// ExplainPartition says where a partition is and why, and what keeps each worker from taking it. It is for a planner that has
// just taken over, and runs no cycle. It reports false if there is no such partition.
func (p *Planner) ExplainPartition(id model.PartitionID, now time.Time) (model.PartitionExplanation, bool) {
	e := model.PartitionExplanation{
		Set: id.Set, Partition: id.Partition, Replicas: []model.Placement{}, Census: model.CensusOf(nil), Findings: []model.Finding{},
	}
	p.survey(now)
	part := p.find(id)
	if part == nil || part.index == notInSpec && len(part.copies) == 0 {
		return e, false
	}
	if part.index != notInSpec {
		e.Wanted, e.Pin, e.Census = part.replicas(), p.pinOf(part), model.CensusOf(p.objections(part.set, part))
	}
	if move, moved := p.LastMove(id); moved {
		e.LastMove = &move
	}
	for _, a := range p.appendAssignments(nil, part) {
		e.Replicas = append(e.Replicas, model.Placement{Assignment: a, Since: a.Token.Time(), Why: p.whyHere(part, p.workers[a.Worker])})
	}
	return e, true
}

// Waits is Explain for one partition.
func (p *Planner) Waits(id model.PartitionID, now time.Time) ([]model.Finding, error) {
	var found findings
	_, err := p.Cycle(now)
	if part := p.find(id); err == nil && part != nil {
		p.explain(part, p.noPlace(part.set), found.add)
	}
	return found.sorted(), err
}

func isLeaving(c *handoff.Copy) bool {
	return c.MovingTo != balance.Nobody || !c.Active() && !c.Parked
}

// whyHere lists what speaks for a replica's worker, or against it, in the order in which the balancer weighs that.
func (p *Planner) whyHere(part *partition, w *worker) (why []string) {
	s, c := part.set, handoff.On(part.copies, w.id)
	if part.index == notInSpec || c.Set != s.incarnation || c.Deleted {
		return []string{"the set no longer asks for it"}
	}
	r := p.rulesFor(s.spec)
	if exclusion := r.exclusion(w); exclusion.Rule != "" {
		return []string{"it is to leave, since its worker is " + exclusion.Reason}
	} else if c.MovingTo != balance.Nobody {
		return []string{"it is giving way to its replacement on " + p.workerName(c.MovingTo)}
	}
	if p.pinOf(part) == w.Name {
		why = append(why, "the partition is pinned to this worker")
	}
	if label := s.spec.Spread; label != "" && !isLeaving(c) {
		why = append(why, whySpread(w, label, p.spreadOf(part)[domainOf(w, label)]))
	}
	why = append(why, p.whyBalanced(s, r, w))
	if p.hasOnDisk(part, w.id) {
		why = append(why, "the worker has it on disk")
	}
	return why
}

func whySpread(w *worker, label string, replicas int) string {
	domain := "on workers without the label " + label
	if value, has := w.Labels[label]; has {
		domain = fmt.Sprintf("in %s=%s", label, value)
	}
	if replicas == 1 {
		return "it is the only replica " + domain
	}
	return fmt.Sprintf("it is one of %d replicas %s", replicas, domain)
}

// whyBalanced sets what a worker has of a set beside its share by weight alone.
func (p *Planner) whyBalanced(s *set, r *rules, w *worker) string {
	var (
		weights                float64
		eligible, wanted, held int
		byLoad                 bool
	)
	for _, other := range p.workers {
		if !other.gone && r.admits(other) {
			weights, eligible = weights+float64(other.Share()), eligible+1
		}
	}
	for _, part := range s.partitions {
		if part != nil {
			wanted, byLoad = wanted+part.replicas(), byLoad || part.load > 0 || part.spec().Load > 0
		}
	}
	for part := range w.partitions() {
		held += int(one(part.set == s && !isLeaving(handoff.On(part.copies, w.id))))
	}
	has := fmt.Sprintf("the worker has %d of the set's %s", held, words.Count(wanted, "replica"))
	switch {
	case eligible <= 1:
		return "no other worker is eligible"
	case byLoad:
		return has + ", which are balanced by load"
	default:
		share := float64(wanted) * float64(w.Share()) / weights
		if has = fmt.Sprintf("%s, and its share among %d eligible workers is %.1f", has, eligible, share); math.Abs(float64(held)-share) >= 1 {
			return has + " by weight alone, which comes after spread, pins and limits"
		}
		return has
	}
}
