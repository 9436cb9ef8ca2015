package search

import (
	"cmp"
	"slices"
)

// A law is a rule of the problem, brought to one of a few kinds. Every kind is such that taking tasks away
// never breaks it, so a placement is legal if each of its tasks was legal when it was added.
type law struct {
	kind  lawKind
	scope Scope
	// groups are in ascending order, each once.
	groups []int
	// n is a crowd's limit, or the number of values that a spread needs.
	n int
	// exempt are the groups of a crowd, in ascending order, whose tasks do not count against each other.
	exempt []int
}

type lawKind int

const (
	// A crowd limits the tasks in each value: maxPer, and apart but for pairs.
	crowd lawKind = iota
	// A feud keeps two groups apart.
	feud
	// A spread is minDomains.
	spread
	// A huddle is together.
	huddle
	// A strict law is all of a group's strict asks.
	strict
)

// limits reports whether the law allows at most n of a group's tasks in each value.
func (l *law) limits(g int) bool {
	_, exempt := slices.BinarySearch(l.exempt, g)
	return l.kind == crowd && !exempt
}

// local reports whether what the law allows on one worker is independent of the other workers.
func (l *law) local() bool { return l.scope < 0 && (l.kind == crowd || l.kind == feud) }

// draftLaws returns, for each group, the labels that its workers must have.
func (in *instance) draftLaws(m *meter) (labels [][]Scope) {
	labels = make([][]Scope, len(in.Groups))
	in.laws = make([]law, 0, len(in.Apart)+len(in.Together)+len(in.active))
	enact := func(l law, binds bool) {
		m.spend(16 * len(l.groups))
		binds = binds && slices.ContainsFunc(l.groups, func(g int) bool { return in.groups[g].count > 0 })
		for _, g := range l.groups {
			if l.scope >= 0 && !slices.Contains(labels[g], l.scope) {
				labels[g] = append(labels[g], l.scope)
			}
			if own := &in.groups[g]; binds {
				own.laws, own.slotted = append(own.laws, len(in.laws)), own.slotted || l.scope == SlotScope
			}
		}
		if binds {
			in.laws = append(in.laws, l)
		}
	}
	for _, g := range in.active {
		own, alone := &in.Groups[g], []int{g}
		for _, limit := range own.MaxPer {
			enact(law{kind: crowd, scope: limit.Scope, groups: alone, n: limit.N}, limit.N < in.population(g))
		}
		for _, limit := range own.MinDomains {
			enact(law{kind: spread, scope: limit.Scope, groups: alone, n: limit.N}, limit.N > 1)
		}
		enact(law{kind: strict, scope: WorkerScope, groups: alone}, len(own.Strict) > 0)
	}
	for _, rule := range in.Apart {
		enact(in.apartLaw(rule), len(rule.Groups) > 1)
	}
	for _, rule := range in.Together {
		enact(law{kind: huddle, scope: rule.Scope, groups: slices.Compact(slices.Sorted(slices.Values(rule.Groups)))}, true)
	}
	return labels
}

// population counts a group's tasks, held and new.
func (in *instance) population(g int) int { return in.Groups[g].Count + len(in.Groups[g].Held) }

func (in *instance) apartLaw(rule Rule) law {
	entries := slices.Clone(rule.Groups)
	slices.Sort(entries)
	if len(entries) == 2 && entries[0] != entries[1] {
		return law{kind: feud, scope: rule.Scope, groups: entries}
	}
	l := law{kind: crowd, scope: rule.Scope, n: 1}
	for i, g := range entries {
		if i > 0 && entries[i-1] == g {
			continue
		}
		l.groups = append(l.groups, g)
		if twice := i+1 < len(entries) && entries[i+1] == g; !twice && in.population(g) > 1 {
			l.exempt = append(l.exempt, g)
		}
	}
	return l
}

// rival is the other group of a feud.
func (l *law) rival(g int) int { return l.groups[0] + l.groups[1] - g }

// A spot is a worker and, where slots bind, the id of a slot there.
type spot struct{ worker, slot int }

func (s spot) compare(other spot) int {
	return cmp.Or(cmp.Compare(s.worker, other.worker), cmp.Compare(s.slot, other.slot))
}

const none = -1

// value is negative for a held task that has none.
func (in *instance) value(scope Scope, at spot) int {
	switch scope {
	case WorkerScope:
		return at.worker
	case SlotScope:
		return at.slot
	default:
		return in.Labels[scope].Values[at.worker]
	}
}
