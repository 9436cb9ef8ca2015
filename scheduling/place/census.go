package place

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/model"
)

// A refusal is why a worker does not take a task. What it is about is a label, a resource, a scope or a rule.
type refusal struct {
	kind  refusalKind
	about string
}

type refusalKind int

// The kinds from maxPer on are also those of constraints.
const (
	accepted refusalKind = iota
	otherPool
	noJobs
	closed
	lacksLabel
	otherLabel
	wholeDevices
	shortOf
	noSlot
	notAsked
	failing
	maxPer
	selfApart
	minDomains
	apart
	together
	pinned
)

// A wording is for one worker and for several. %s stands for what the refusal is about.
type wording struct {
	rule      model.RuleName
	one, many string
}

var wordings = map[refusalKind]wording{
	otherPool:    {model.RulePool, "is in another pool", "are in other pools"},
	noJobs:       {model.RuleAccepts, "accepts no jobs", "accept no jobs"},
	closed:       {model.RuleState, "is cordoned, draining or leaving", "are cordoned, draining or leaving"},
	lacksLabel:   {model.RuleLabel, "lacks label %s", "lack label %s"},
	otherLabel:   {model.RuleSelector, "has another value of label %s", "have another value of label %s"},
	wholeDevices: {model.RuleDevices, "hands out %s only as whole devices", "hand out %s only as whole devices"},
	shortOf:      {model.RuleResources, "short of %s", "short of %s"},
	noSlot:       {model.RuleSlots, "has no free slot", "have no free slot"},
	notAsked:     {model.RuleLocality, "is not asked for", "are not asked for"},
	failing:      {model.RuleFailures, "keeps failing its tasks", "keep failing its tasks"},
	maxPer:       {model.RuleMaxPer, "at the limit of maxPer %s", "at the limit of maxPer %s"},
	selfApart:    {model.RuleApart, "would put two of its tasks in one %s", "would put two of its tasks in one %s"},
	minDomains:   {model.RuleMinDomains, "adds no %s for minDomains", "add no %s for minDomains"},
	apart:        {model.RuleApart, "ruled out by apart %s", "ruled out by apart %s"},
	together:     {model.RuleTogether, "ruled out by together %s", "ruled out by together %s"},
}

// maxRefusals is how many kinds of refusal a reason lists.
const maxRefusals = 6

// A census sorts all workers by the first reason for which each refuses a task.
type census struct {
	size     size
	fit      []*node
	refused  map[refusal]int
	supplies map[string]supply // by resource
	text     string
}

// A supply is the most of a resource on any worker that is short of it.
type supply struct{ free, butForReplicas, capacity model.Amount }

func (s supply) with(of stock) supply {
	return supply{max(s.free, of.free()), max(s.butForReplicas, of.capacity-of.used), max(s.capacity, of.capacity)}
}

func (s supply) word(needed model.Amount) string {
	switch {
	case s.capacity == 0:
		return fmt.Sprintf("needs %v, none listed", needed)
	case s.capacity < needed:
		return fmt.Sprintf("needs %v, largest capacity %v", needed, s.capacity)
	case s.butForReplicas >= needed:
		return fmt.Sprintf("needs %v, most free %v after what replicas hold or wait for", needed, s.free)
	}
	return fmt.Sprintf("needs %v, most free %v", needed, s.free)
}

func (s *shape) takeCensus(slot slotNeed) *census {
	c := &census{size: s.size, refused: map[refusal]int{}, supplies: map[string]supply{}}
	eligible := s.view.roll()
	maps.Copy(c.refused, eligible.refused)
	short, supplies := make([]int, len(s.size)), make([]supply, len(s.size))
	for _, n := range eligible.nodes {
		if i := slices.IndexFunc(s.size, func(need model.Need) bool { return n.free(need.Name) < need.Amount }); i >= 0 {
			short[i], supplies[i] = short[i]+1, supplies[i].with(n.find(s.size[i].Name))
		} else if slot == needsSlot && !n.hasFreeSlot() {
			c.refused[refusal{kind: noSlot}]++
		} else {
			c.fit = append(c.fit, n)
		}
	}
	for i, need := range s.size {
		if resource := need.Name.Value(); short[i] > 0 {
			c.refused[refusal{shortOf, resource}], c.supplies[resource] = short[i], supplies[i]
		}
	}
	return c
}

// census is that of the group's shape, with its own rules applied to the workers that are left.
func (g *Group) census() *census {
	slot := g.job.slotNeed()
	shared := g.shape.census[slot].get(g.job.cluster.clock, func() *census { return g.shape.takeCensus(slot) })
	if len(shared.fit) == 0 || slot == needsSlot && len(g.shared)+len(g.demand.Bar) == 0 && g.asks.value == nil {
		return shared
	}
	own := &census{size: shared.size, refused: maps.Clone(shared.refused), supplies: shared.supplies}
	blamed := map[*constraint]int{}
	for _, n := range shared.fit {
		if c := g.blame(n); c != nil {
			blamed[c]++
		} else if g.bars(n) {
			own.refused[refusal{kind: failing}]++
		} else if g.fit(n, 1) == 0 {
			own.refused[refusal{kind: notAsked}]++
		} else if _, admitted := g.openSlot(n, 0, 1); admitted == 0 {
			own.refused[refusal{kind: noSlot}]++
		} else {
			own.fit = append(own.fit, n)
		}
	}
	for c, workers := range blamed {
		own.refused[refusal{c.kind, c.about(g)}] += workers
	}
	return own
}

// blame returns the first constraint that keeps the group off a worker, if it is not for want of a slot.
func (g *Group) blame(n *node) *constraint {
	for i := range g.wide {
		if g.wide[i].admits(g, n, 0) <= 0 {
			return &g.wide[i]
		}
	}
	if _, admitted := g.openSlot(n, 0, 1); admitted == 0 && n.hasFreeSlot() {
		for i := range g.narrow {
			if g.narrow[i].admits(g, n, n.firstFreeSlot()) <= 0 {
				return &g.narrow[i]
			}
		}
	}
	return nil
}

func (c *constraint) about(g *Group) string {
	scope := c.tally.scope.Value()
	if c.kind == maxPer {
		return fmt.Sprintf("%s (%d)", scope, c.n)
	} else if c.rule == nil {
		return scope
	}
	var names []string
	for _, member := range c.rule.groups[:min(len(c.rule.groups), maxGroupsInReason)] {
		names = append(names, member.nameFor(g.job))
	}
	if len(names) < len(c.rule.groups) {
		names = append(names, "…")
	}
	return fmt.Sprintf("[%s] over %s", strings.Join(names, " "), scope)
}

func (c *census) String() string {
	if c.text == "" {
		c.text = c.word()
	}
	return c.text
}

func (c *census) word() string {
	refusals := slices.SortedFunc(maps.Keys(c.refused), func(a, b refusal) int {
		return cmp.Or(cmp.Compare(c.refused[b], c.refused[a]), cmp.Compare(a.kind, b.kind), cmp.Compare(a.about, b.about))
	})
	var parts []string
	workers, others := len(c.fit), 0
	for i, why := range refusals {
		count := c.refused[why]
		if workers += count; i >= maxRefusals {
			others += count
			continue
		}
		parts = append(parts, fmt.Sprint(count, " ", c.objection(why).Reason))
	}
	if others > 0 {
		parts = append(parts, fmt.Sprint(others, " for other reasons"))
	}
	if workers == 0 {
		return "there are no workers"
	}
	return strings.TrimSuffix(fmt.Sprintf("%d of %d workers fit: %s", len(c.fit), workers, strings.Join(parts, ", ")), ": ")
}

func (c *census) objection(why refusal) model.Objection {
	words := wordings[why.kind]
	reason := words.many
	if c.refused[why] == 1 {
		reason = words.one
	}
	if reason = strings.Replace(reason, "%s", why.about, 1); why.kind == shortOf {
		needed := c.size[slices.IndexFunc(c.size, func(n model.Need) bool { return n.Name.Value() == why.about })]
		reason += " (" + c.supplies[why.about].word(needed.Amount) + ")"
	}
	return model.Objection{Rule: words.rule, Reason: reason}
}

// Census counts the workers by what keeps each from taking one more of the group's tasks.
func (g *Group) Census() model.Census {
	waiting := g.demand.Count
	g.demand.Count = max(1, waiting) // no worker fits a task that is not wanted
	g.prepare()
	taken := g.census()
	g.demand.Count = waiting
	workers := map[model.Objection]int{{}: len(taken.fit)}
	for why, count := range taken.refused {
		workers[taken.objection(why)] += count
	}
	census := model.CensusOf(workers)
	census.Of = g.name
	return census
}
