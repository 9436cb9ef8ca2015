package place

import (
	"iter"
	"slices"
	"unique"
)

// A constraint is what one rule asks of one group.
type constraint struct {
	kind refusalKind
	// tally is the group's own, but for apart and together, where it is of the tasks to keep from or with.
	tally *tally
	own   *tally // the group's part of that, if it has one
	n     int
	rule  *rule
}

// unbind notes that the group's spec or rules have changed.
func (g *Group) unbind() {
	g.shape, g.wide, g.narrow = nil, nil, nil
	g.job.sorted = false
	g.job.soil()
}

// bind works out the group's constraints and shape, if they are not known.
func (g *Group) bind() {
	if g.shape != nil {
		return
	}
	var labels []string
	add := func(scope name, c constraint) {
		if scope == slotScope {
			g.narrow = append(g.narrow, c)
		} else {
			g.wide = append(g.wide, c)
		}
	}
	require := func(scope name) name {
		if isLabel(scope) && !slices.Contains(labels, scope.Value()) {
			labels = append(labels, scope.Value())
		}
		return scope
	}
	for _, key := range sortedKeys(g.spec.MaxPer) {
		scope := require(unique.Make(string(key)))
		add(scope, constraint{kind: maxPer, tally: g.tallyOver(scope), n: g.spec.MaxPer[key]})
	}
	for _, key := range sortedKeys(g.spec.MinDomains) {
		scope := require(unique.Make(string(key)))
		add(scope, constraint{kind: minDomains, tally: g.tallyOver(scope), n: g.spec.MinDomains[key]})
	}
	for _, r := range g.rules {
		if require(r.scope); r.together {
			add(r.scope, constraint{kind: together, tally: r.all, rule: r})
			add(r.pinScope(), constraint{kind: pinned, rule: r})
		} else {
			g.bindApart(r, add)
		}
	}
	slices.Sort(labels)
	g.shape, g.policy = g.job.cluster.shapeOf(g.spec, *g.size, labels), policyOf(g.job.spec.Policy, *g.size)
}

func (g *Group) bindApart(r *rule, add func(name, constraint)) {
	if slices.Contains(r.twice, g) {
		add(r.scope, constraint{kind: selfApart, tally: g.tallyOver(r.scope), n: 1})
	}
	if r.all != nil {
		add(r.scope, constraint{kind: apart, tally: r.all, own: g.tallyOver(r.scope), rule: r})
	} else if other := r.groups[len(r.groups)-1-slices.Index(r.groups, g)]; other != g {
		add(r.scope, constraint{kind: apart, tally: other.tallyOver(r.scope), rule: r})
	}
}

// separates reports whether the constraint is one that keeps tasks out of values that have others.
func (c *constraint) separates() bool {
	return c.kind == maxPer || c.kind == selfApart || c.kind == apart
}

// lacking is how many more values a minDomains needs.
func (c *constraint) lacking(g *Group) int {
	return min(c.n, g.held+g.demand.Count) - len(c.tally.counts)
}

// admits is how many more of the group's tasks the constraint lets into a slot. It never rises as tasks are placed,
// so one pass over the workers leaves no room unused, and a plan that is valid can be seated in any order.
func (c *constraint) admits(g *Group, n *node, slot int32) int {
	switch c.kind {
	case maxPer, selfApart:
		return c.n - c.tally.at(n, slot)
	case minDomains:
		lacking := c.lacking(g)
		spare := max(0, g.demand.Count-lacking)
		if g.opening && lacking > 0 {
			spare = 0
		}
		return spare + 1 - min(1, c.tally.at(n, slot))
	case apart:
		if all := c.tally.at(n, slot); all > 0 && (c.own == nil || all > c.own.at(n, slot)) {
			return 0
		}
	case together:
		if len(c.tally.counts) > 0 && c.tally.at(n, slot) == 0 {
			return 0
		}
	default:
		if c.rule.pin != noValue && c.rule.pin != n.value(c.rule.pinScope(), slot) {
			return 0
		}
	}
	return unlimited
}

// admitted is how many tasks, up to some number, all of some constraints let into a slot.
func (g *Group) admitted(constraints []constraint, n *node, slot int32, most int) int {
	for i := 0; i < len(constraints) && most > 0; i++ {
		most = min(most, constraints[i].admits(g, n, slot))
	}
	return max(0, most)
}

// room is how many of the group's waiting tasks, up to some number, an eligible worker may take if it has the slots.
func (g *Group) room(n *node, most int) int { return g.allowed(n, g.fit(n, most)) }

// fit is room without regard to what the job is allowed.
func (g *Group) fit(n *node, most int) int {
	if g.bars(n) || g.job.isSplit(n) {
		return 0
	}
	most = g.admitted(g.wide, n, 0, n.room(*g.size, min(most, g.demand.Count)))
	if a := g.asks.value; a != nil && a.owed > 0 && most > 0 {
		most = min(most, a.admits(n, g.demand.Count))
	}
	return most
}

func (g *Group) bars(n *node) bool { return slices.Contains(g.demand.Bar, n.spec.Name) }

// openSlot finds the first slot of a worker, from some number on, that admits a task: one that the job has,
// or else a free one. It returns how many it admits, up to some number.
func (g *Group) openSlot(n *node, from int32, most int) (slot int32, admitted int) {
	j, present := g.job, false
	for i := 0; j.held > 0 && i < len(n.tenants); i++ {
		if t := &n.tenants[i]; t.job == j && t.slot < n.slots {
			if present = true; t.slot < from || !n.alone(i) {
				continue
			} else if admitted = g.admitted(g.narrow, n, t.slot, most); admitted > 0 {
				return t.slot, admitted
			}
		}
	}
	if slot = n.firstFreeSlot(); slot >= n.slots || present && j.slotRules == 0 {
		return 0, 0
	}
	return slot, g.admitted(g.narrow, n, slot, most)
}

// seat places up to some number of waiting tasks on an eligible worker, and returns how many.
func (g *Group) seat(n *node, most int) (seated int) {
	for slot := int32(0); seated < most; {
		count := g.room(n, most-seated)
		if count > 0 {
			slot, count = g.openSlot(n, slot, count)
		}
		if count == 0 {
			break
		}
		g.job.take(run{g, n, slot, count})
		if seated += count; len(g.narrow) == 0 {
			break
		}
	}
	return seated
}

// each yields the group's constraints of one kind.
func (g *Group) each(kind refusalKind) iter.Seq[*constraint] {
	return func(yield func(*constraint) bool) {
		for _, constraints := range [...][]constraint{g.wide, g.narrow} {
			for i := range constraints {
				if constraints[i].kind == kind && !yield(&constraints[i]) {
					return
				}
			}
		}
	}
}

// lacking is the most values that any of the group's minDomains still needs.
func (g *Group) lacking() (most int) {
	if len(g.spec.MinDomains) > 0 {
		for c := range g.each(minDomains) {
			most = max(most, c.lacking(g))
		}
	}
	return most
}

// hopeless returns a minDomains that keeps the group from starting, since it could never be met.
func (g *Group) hopeless() *constraint {
	if g.held == g.promised && len(g.spec.MinDomains) > 0 {
		for c := range g.each(minDomains) {
			if g.spec.Tasks() < c.n || g.shape.view.valuesOf(c.tally.scope) < min(c.n, g.held+g.demand.Count) {
				return c
			}
		}
	}
	return nil
}
