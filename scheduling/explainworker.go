package scheduling

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// ExplainWorker says what a worker has of each set and job, whether it could take more, and what it holds up. It is for a planner
// that has just taken over, and runs no cycle. The planner needs to know of no other worker's grants.
func (p *Planner) ExplainWorker(name string, now time.Time) model.WorkerExplanation {
	p.survey(now)
	var found findings
	e := model.WorkerExplanation{Sets: []model.SetOnWorker{}, Jobs: p.jobs.ExplainHost(name, found.add), Booked: p.reservations.Booked(name, now)}
	if w := p.workers[name]; w != nil {
		e.Sets = p.setsOn(w)
		for _, part := range slices.SortedFunc(w.partitions(), byIndex) {
			if kind, _, why := p.whyBusy(part); why != "" {
				found.add(model.Finding{Kind: kind, Set: part.set.name, Partition: part.name, Worker: name, Reason: why})
			}
		}
	}
	e.Findings, e.More = found.sorted(), found.more
	return e
}

func (p *Planner) setsOn(w *worker) []model.SetOnWorker {
	held := map[*set]model.SetOnWorker{}
	for part := range w.partitions() {
		c, on := handoff.On(part.copies, w.id), held[part.set]
		on.Replicas, on.Primaries = on.Replicas+int(one(!c.OnlyKeepsPlace())), on.Primaries+int(one(c.Primary))
		held[part.set] = on
	}
	sets := []model.SetOnWorker{}
	for _, s := range p.sets {
		on := held[s]
		if on.Set = s.name; s.spec != nil {
			on.Objection = p.refusal(s, p.rulesFor(s.spec), w)
		} else if on.Objection = objection(model.RuleState, "the set has been deleted"); on.Replicas == 0 {
			continue
		}
		sets = append(sets, on)
	}
	slices.SortFunc(sets, func(x, y model.SetOnWorker) int { return cmp.Or(y.Replicas-x.Replicas, cmp.Compare(x.Set, y.Set)) })
	return sets
}
