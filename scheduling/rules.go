package scheduling

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

// rulesOf shares rules between sets that differ only in name, unless workers' patterns tell the names apart.
func (p *Planner) rulesOf(spec *model.PartitionSet) balance.Rules {
	r := p.rulesFor(spec)
	rules := balance.Rules{
		Key:       fmt.Sprintf("%q %q %d %q %q %q", r.pool, r.selector, r.grace, r.patterns, spec.Spread, spec.Resources),
		Admits:    func(w balance.Worker) bool { return r.admits(p.byID[w]) },
		Resources: spec.Resources,
		// Other sets move at each restart, and a rolling deploy is to copy nothing of this one.
		Steady: spec.Grace > 0,
	}
	if label := spec.Spread; label != "" {
		rules.Zone = func(w balance.Worker) string { return domainOf(p.byID[w], label) }
	}
	return rules
}

// domainOf is a worker's value of the label that a set is spread over.
func domainOf(w *worker, label string) string {
	if value, has := w.Labels[label]; has {
		return value
	}
	return "\x00" // no label can have this value
}

type rules struct {
	pool     string
	selector model.Selector
	grace    model.Duration
	patterns []string // those that accept the set
}

func (p *Planner) rulesFor(spec *model.PartitionSet) *rules {
	r := &rules{pool: spec.PoolName(), selector: spec.Selector, grace: spec.Grace}
	for pattern := range p.patterns {
		if model.MatchName(pattern, spec.Name) {
			r.patterns = append(r.patterns, pattern)
		}
	}
	slices.Sort(r.patterns)
	return r
}

func (r *rules) admits(w *worker) bool { return r.exclusion(w).Rule == "" }

// exclusion says why a worker may not hold a set's replicas.
func (r *rules) exclusion(w *worker) model.Objection {
	switch {
	case w.PoolName() != r.pool:
		return objection(model.RulePool, "not in pool "+r.pool)
	case !r.selector.Matches(w.Labels):
		return objection(model.RuleSelector, "not matching the selector")
	case w.Accepts.Sets != nil && !slices.ContainsFunc(w.Accepts.Sets, func(pattern string) bool { return slices.Contains(r.patterns, pattern) }):
		return objection(model.RuleAccepts, "not accepting the set")
	case w.Draining:
		return objection(model.RuleState, "draining")
	case w.away() && r.grace <= w.awayFor, w.Leaving && !w.Restarting:
		return objection(model.RuleState, "leaving")
	default:
		return model.Objection{}
	}
}

// countPatterns has the sets that a new pattern accepts judged apart from the others.
func (p *Planner) countPatterns(accepts model.Accepts, change int) {
	for _, pattern := range accepts.Sets {
		if p.patterns[pattern] == 0 {
			for _, s := range p.sets {
				if model.MatchName(pattern, s.name) {
					p.makeStale(s)
				}
			}
		}
		if p.patterns[pattern] += change; p.patterns[pattern] == 0 {
			delete(p.patterns, pattern)
		}
	}
}
