package place

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// maxGroupsInReason is how many of a job's waiting groups its reason speaks of.
const maxGroupsInReason = 3

// Why says what the job's tasks wait for, or is empty if none does.
func (j *Job) Why() string {
	if limit := j.Limit(); limit != "" {
		return limit
	}
	why := j.whyWaiting()
	if j.isOverShare() {
		why = j.share.Share() + "; " + why
	}
	for i := 0; i < len(j.queue) && j.verdict.cause != "" && j.wanted > 0; i++ {
		rules := j.queue[i].rules
		if at := slices.IndexFunc(rules, func(r *rule) bool { return r.owner != j }); at >= 0 {
			return fmt.Sprintf("%s; a rule of job %v binds it", why, rules[at].owner.ID())
		}
	}
	return why
}

func (j *Job) whyWaiting() string {
	v := j.verdict
	switch {
	case j.wanted == 0:
		return ""
	case len(j.cluster.named) == 0:
		return "there are no workers"
	case v.cause == model.Unknown && j.spec.Gang:
		return j.inquiry.gaveUp()
	case v.cause == model.Unknown:
		return j.inquiry.gaveUp() + "; " + j.whyGroups()
	case j.Searching():
		return "the quick pass found no place for every task, and a search is under way"
	case v.cause == "" && j.patience().IsZero():
		return "has yet to have its turn"
	case v.proof != "":
		return v.proof
	case v.short != nil && v.short.waiting() > 0:
		return v.short.titled(v.short.Why())
	}
	return j.whyGroups()
}

func (q *inquiry) gaveUp() string {
	return fmt.Sprintf("the search reached its limit after %s and %s, with neither a place for every task nor a proof that there is none",
		words.Count(int(q.stats.Steps), "step"), words.Count(int(q.stats.Backtracks), "backtrack"))
}

func (j *Job) whyGroups() string {
	// A gang that waits for locality is kept by just the groups that do.
	patient := j.spec.Gang && j.verdict.cause == ""
	var groups []*Group
	for _, g := range j.queue {
		if g.waiting() > 0 && (!patient || g.patient.place != nil) {
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b *Group) int { return cmp.Compare(a.position, b.position) })
	var reasons []string
	for _, g := range groups[:min(len(groups), maxGroupsInReason)] {
		reasons = append(reasons, g.titled(g.Why()))
	}
	if more := len(groups) - len(reasons); more > 0 {
		reasons = append(reasons, "and "+words.Count(more, "more group"))
	}
	return strings.Join(reasons, "; ")
}

func (g *Group) titled(reason string) string {
	if len(g.job.spec.Groups) == 1 {
		return reason
	}
	return "group " + g.name + ": " + reason
}

// nameFor is how a job's user would write the group's name.
func (g *Group) nameFor(reader *Job) string {
	ref := model.GroupRef{Group: g.name}
	if g.job != reader {
		ref.Job = g.job.spec.Name
	}
	if g.job.spec.User != reader.spec.User {
		ref.User = g.job.spec.User
	}
	return ref.String()
}

// Why says what the group's tasks wait for, or is empty if none does, or a limit holds its job.
func (g *Group) Why() string {
	if g.waiting() == 0 || g.job.Limit() != "" {
		return ""
	}
	g.prepare()
	if c := g.hopeless(); c != nil {
		return g.whyHopeless(c)
	} else if a := g.asks.value; a != nil && a.clash {
		return fmt.Sprintf("its strict asks are for workers and racks that need more than its %s", words.Count(g.spec.Tasks(), "task"))
	} else if p := g.patient; p.place != nil && (g.job.spec.Gang || !g.stuck()) {
		return fmt.Sprintf("waits for %s for %v", placeOf(p.place.Ask), p.until.Sub(g.demand.Since))
	}
	census := g.census()
	reason := census.String()
	if v := g.job.verdict; v.short == g && v.fit > 0 {
		room := fmt.Sprintf("there is room for at most %d of its %d tasks%s", v.fit, g.waiting(), g.limits())
		if reason = room + "; for the first, " + reason; len(census.refused) == 0 {
			reason = room
		}
	}
	if a := g.asks.value; a != nil && a.owed > 0 {
		ask := a.pending(func(a *ask) bool { return a.Strict })[0]
		if c := g.job.cluster; c.named[ask.Worker] == nil && (ask.Rack == "" || len(c.labelled(model.RackLabel, ask.Rack)) == 0) {
			return fmt.Sprintf("strictly asks for %s, which is not there", placeOf(ask))
		}
		reason = fmt.Sprintf("strictly asks for %s; %s", placeOf(ask), reason)
	}
	return reason
}

func (g *Group) whyHopeless(c *constraint) string {
	scope := c.tally.scope
	rule := fmt.Sprintf("minDomains needs %s of %s", words.Count(c.n, "value"), scope.Value())
	if g.spec.Tasks() < c.n {
		return fmt.Sprintf("%s, and the group has %s", rule, words.Count(g.spec.Tasks(), "task"))
	}
	return fmt.Sprintf("%s, and the eligible workers have %d", rule, g.shape.view.valuesOf(scope))
}

// limits words what each of the group's tasks needs, and how many may share a value.
func (g *Group) limits() string {
	var limits []string
	for _, need := range *g.size {
		limits = append(limits, fmt.Sprintf("%v %s each", need.Amount, need.Name.Value()))
	}
	for _, kind := range []refusalKind{maxPer, selfApart} {
		for c := range g.each(kind) {
			limits = append(limits, fmt.Sprintf("%d per %s", c.n, c.tally.scope.Value()))
		}
	}
	if len(limits) == 0 {
		return ""
	}
	return ", at " + strings.Join(slices.Compact(limits), " and ")
}

func placeOf(a model.Ask) string {
	if a.Rack != "" {
		return "rack " + a.Rack
	}
	return "worker " + a.Worker
}
