package search

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// cliqueGroups is how many groups, the hardest to place, are searched for cliques.
	cliqueGroups = 1500
	// cliqueRounds is how many cliques are grown from each.
	cliqueRounds = 4
)

// implies reports whether tasks that differ in one scope must differ in another.
func implies(coarse, fine Scope) bool {
	return coarse == fine || fine == SlotScope || fine == WorkerScope && coarse >= 0
}

// valuesNeeded is no more than the number of values that a group's new tasks must use.
func (c *counter) valuesNeeded(g int, scope Scope) int {
	own, needed := &c.groups[g], 1
	most := own.count
	if scope < 0 {
		most = timesFitting(c.size(g), own.domain.largest, most)
	}
	c.spend(4 + len(c.bonds[g]))
	for _, b := range c.bonds[g] {
		if t, isCrowd := b.tally.(*crowdTally); isCrowd && t.own == nil && implies(b.scope, scope) {
			most = min(most, int(t.limit))
		} else if t, isSpread := b.tally.(*spreadTally); isSpread && implies(b.scope, scope) {
			needed = max(needed, int(min(t.needed, t.count)))
		}
	}
	return max(needed, (own.count-1)/max(most, 1)+1)
}

// cliqueProof counts the values that are open to some groups, no two of which can share one.
func (c *counter) cliqueProof(scope Scope, groups []int, why func([]int) string) string {
	needed, found := 0, 0
	for _, g := range groups {
		needed += c.valuesNeeded(g, scope)
	}
	c.seen.reset()
	for _, w := range c.usable {
		if found >= needed {
			break
		}
		c.spend(len(groups) / 4)
		open := slices.ContainsFunc(groups, func(g int) bool { return c.groups[g].domain.has(w) && c.headroom(g, w, 1) > 0 })
		if open && scope == SlotScope {
			found += c.slotsLeft[w] + len(c.openOn[w])
		} else if open && c.seen.first(c.value(scope, spot{worker: w})) {
			found++
		}
	}
	if found >= needed {
		return ""
	}
	return fmt.Sprintf("%s need %s, since no two of these groups, being %s, can share one; only %d can take any of them",
		c.tasks(groups...), c.values(needed, scope), why(groups), found)
}

// A graph joins the groups that cannot share a value of a scope.
type graph struct {
	*counter
	scope  Scope
	groups []int
	edges  []bitset
	needs  []int
}

// findClique looks, in each scope, for groups that cannot share values and need more than there are.
func (in *instance) findClique(m *meter) finding {
	c := &counter{state: newState(in, m), seen: newMarks(len(in.Workers))}
	scopes := []Scope{WorkerScope}
	for _, l := range in.laws {
		if (l.kind == feud || l.kind == crowd) && !slices.Contains(scopes, l.scope) {
			scopes = append(scopes, l.scope)
		}
	}
	var graphs []*graph
	for round := range cliqueRounds {
		for i, scope := range scopes {
			if round == 0 {
				graphs = append(graphs, c.newGraph(scope))
			}
			if proof := graphs[i].search(round); proof != "" {
				return finding{proof: proof}
			}
		}
	}
	return finding{}
}

func (gr *graph) search(round int) string {
	for seed := range gr.groups {
		if clique := gr.grow(seed, round); len(clique) > 1 {
			if proof := gr.cliqueProof(gr.scope, clique, gr.whyApart); proof != "" {
				return proof
			}
		}
	}
	return ""
}

// whyApart gives the reasons that hold between the groups of a clique.
func (gr *graph) whyApart(clique []int) string {
	var reasons []string
	for i, g := range clique {
		gr.spend(i * (1 + len(gr.resources)))
		for _, h := range clique[:i] {
			reason := "kept apart"
			if gr.scope == SlotScope && gr.Groups[g].Job != gr.Groups[h].Job {
				reason = "of different jobs"
			} else if gr.scope < 0 && gr.tooLarge(g, h) {
				reason = "too large"
			}
			if !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
	}
	return strings.Join(reasons, " or ")
}

func (c *counter) newGraph(scope Scope) *graph {
	groups := c.hardestFirst()
	gr := &graph{counter: c, scope: scope, groups: groups[:min(len(groups), cliqueGroups)]}
	vertex := slices.Repeat([]int{none}, len(c.groups))
	for i, g := range gr.groups {
		vertex[g], gr.edges, gr.needs = i, append(gr.edges, newBitset(len(gr.groups))), append(gr.needs, c.valuesNeeded(g, scope))
	}
	for i, g := range gr.groups {
		for _, id := range c.groups[g].laws {
			if l := &c.laws[id]; (l.kind == feud || l.kind == crowd) && implies(l.scope, scope) {
				c.spend(2 * len(l.groups))
				for _, h := range l.groups {
					gr.join(i, vertex[h])
				}
			}
		}
		c.spend(i * (1 + len(c.resources)))
		for j, h := range gr.groups[:i] {
			if scope < 0 && c.tooLarge(g, h) || scope == SlotScope && c.slotsBind && c.Groups[g].Job != c.Groups[h].Job {
				gr.join(i, j)
			}
		}
	}
	return gr
}

func (gr *graph) join(i, j int) {
	if j != none && j != i {
		gr.edges[i].add(j)
		gr.edges[j].add(i)
	}
}

func (c *counter) tooLarge(g, h int) bool {
	mine, theirs, other := c.groups[g].domain.largest, c.groups[h].domain.largest, c.size(h)
	for r, need := range c.size(g) {
		if need > min(mine[r], theirs[r])-other[r] {
			return true
		}
	}
	return false
}

// grow adds the group that leaves the most to choose from, with more chance in it the later the round.
func (gr *graph) grow(seed, round int) []int {
	clique, candidates := []int{gr.groups[seed]}, slices.Clone(gr.edges[seed])
	for {
		best, most := none, 0.0
		for v := range candidates.all() {
			gr.spend(4 + len(candidates)/2)
			promise := float64(gr.needs[v]+candidates.common(gr.edges[v])) * (1 + 0.1*float64(round)*gr.rng.Float64())
			if promise > most {
				best, most = v, promise
			}
		}
		if best == none {
			slices.Sort(clique)
			return clique
		}
		clique = append(clique, gr.groups[best])
		candidates.keep(gr.edges[best])
	}
}
