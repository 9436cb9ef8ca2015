package search

import (
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/internal/words"
)

// refute looks for the proofs that take little more than reading the problem.
func (in *instance) refute(m *meter) finding {
	c := &counter{state: newState(in, m), seen: newMarks(len(in.Workers)), sums: make([]int, len(in.Workers))}
	for _, attempt := range []func() string{c.noWorker, c.volume, c.groupSeats, c.lawCounts, c.jobSlots, c.largeTasks} {
		if proof := attempt(); proof != "" {
			return finding{proof: proof}
		}
	}
	return finding{}
}

// A counter proves things of a state that has only the held tasks.
type counter struct {
	*state
	seen marks
	sums []int
}

func (c *counter) noWorker() string {
	for _, g := range c.active {
		d := c.groups[g].domain
		if c.spend(4 + len(c.resources)); len(d.workers) == 0 {
			return "no worker is eligible for " + c.tasks(g)
		}
		for r, need := range c.size(g) {
			if need > d.largest[r] {
				return fmt.Sprintf("a task of %s needs %s, and none of its %s has that much free",
					c.names([]int{g}), c.resources[r].amount(float64(need)), words.Count(len(d.workers), "eligible worker"))
			}
		}
	}
	return ""
}

// seats bounds how many of a group's tasks some workers can take, and stops counting at enough.
func (c *counter) seats(g int, workers []int, enough int) (seats int) {
	for _, w := range workers {
		if seats >= enough {
			break
		} else if c.groups[g].domain.has(w) {
			seats += c.headroom(g, w, enough)
		}
	}
	return seats
}

func (c *counter) groupSeats() string {
	for _, g := range c.active {
		own := &c.groups[g]
		if seats := c.seats(g, own.domain.workers, own.count); seats < own.count {
			return fmt.Sprintf("%s on %s, given %s", c.roomFor(seats, g), words.Count(len(own.domain.workers), "eligible worker"), c.obstacles(g))
		}
	}
	return ""
}

// obstacles names what keeps the workers from taking all of a group's tasks.
func (c *counter) obstacles(g int) string {
	var found []string
	note := func(name string) {
		if len(found) <= listed && !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	workers := c.groups[g].domain.workers
	for r, need := range c.size(g) {
		if slices.ContainsFunc(workers, func(w int) bool { return need > 0 && c.room(w)[r]/need <= int64(c.headroom(g, w, c.groups[g].count)) }) {
			note(c.resources[r].amount(float64(need)) + " for each")
		}
	}
	for _, id := range c.groups[g].laws {
		if l := &c.laws[id]; l.limits(g) || slices.ContainsFunc(l.groups, func(h int) bool { return len(c.Groups[h].Held) > 0 }) || l.kind == strict {
			if others := slices.DeleteFunc(slices.Clone(l.groups), func(h int) bool { return h == g }); len(others) > 0 {
				note(c.lawName(l) + " with " + c.names(others))
			} else {
				note(c.lawName(l))
			}
		}
	}
	perSlot := func(id int) bool { return c.laws[id].scope == SlotScope && c.laws[id].limits(g) }
	if slices.ContainsFunc(c.groups[g].laws, perSlot) || slices.ContainsFunc(workers, func(w int) bool { return c.freeSlots[w] == 0 }) {
		note("the slots that are free")
	}
	return list(found)
}

func (c *counter) lawCounts() string {
	for _, g := range c.active {
		for _, b := range c.bonds[g] {
			proof, l := "", &c.laws[b.laws[0]]
			switch t := b.tally.(type) {
			case *crowdTally:
				if t.own == nil && b.scope >= 0 {
					proof = c.crowdSeats(g, b.scope, t)
				}
			case *spreadTally:
				proof = c.newValues(g, l, t)
			case *strictTally:
				if t.needed <= t.count {
					proof = c.askSeats(g, c.Groups[g].Strict)
				}
			}
			if proof != "" {
				return proof
			}
		}
	}
	for i := range c.laws {
		proof, l := "", &c.laws[i]
		if l.kind == crowd && len(l.groups) > 1 {
			proof = c.cliqueProof(l.scope, c.withTasks(l.groups), func([]int) string { return "kept apart" })
		} else if l.kind == huddle {
			proof = c.huddleRoom(l)
		}
		if proof != "" {
			return proof
		}
	}
	return ""
}

func (c *counter) withTasks(groups []int) []int {
	return slices.DeleteFunc(slices.Clone(groups), func(g int) bool { return c.groups[g].count == 0 })
}

func (c *counter) crowdSeats(g int, scope Scope, t *crowdTally) string {
	seats, values, count := 0, 0, c.groups[g].count
	c.seen.reset()
	for _, w := range c.groups[g].domain.workers {
		v := c.Labels[scope].Values[w]
		if c.seen.first(v) {
			c.sums[v] = int(max(0, t.limit-t.all.get(v)))
			values++
		}
		if c.spend(2); c.sums[v] > 0 {
			more := c.headroom(g, w, c.sums[v])
			c.sums[v] -= more
			if seats += more; seats >= count {
				return ""
			}
		}
	}
	return fmt.Sprintf("with at most %d per %s, %s in %s", t.limit, c.scopeName(scope), c.roomFor(seats, g), c.values(values, scope))
}

func (c *counter) newValues(g int, l *law, t *spreadTally) string {
	needed, found := int(min(t.needed, t.count)), 0
	c.seen.reset()
	for _, w := range c.groups[g].domain.workers {
		if found >= needed {
			break
		}
		if at, legal := c.legalSpot(g, w); legal && l.scope == SlotScope {
			found += c.slotsLeft[w] + len(c.openOn[w])
		} else if legal && t.used.get(c.value(l.scope, at)) == 0 && c.seen.first(c.value(l.scope, at)) {
			found++
		}
	}
	if found >= needed {
		return ""
	}
	return fmt.Sprintf("%s must spread to %s for its minDomains of %d, and only %d can take a task of it",
		c.Groups[g].Name, c.values(needed, l.scope), l.n, found)
}

func (c *counter) askSeats(g int, asks []Ask) string {
	for _, ask := range asks {
		if seats := c.seats(g, ask.Workers, ask.Count); seats < ask.Count {
			return fmt.Sprintf("%s strictly asks for %s on %s, which has room for %d", c.Groups[g].Name, words.Count(ask.Count, "task"), ask.Name, seats)
		} else if proof := c.askSeats(g, ask.Inner); proof != "" {
			return proof
		}
	}
	return ""
}

// huddleRoom looks for a value that could take all of the tasks that must be together.
func (c *counter) huddleRoom(l *law) string {
	if slices.ContainsFunc(l.groups, func(g int) bool { return len(c.Groups[g].Held) > 0 }) {
		return ""
	}
	groups, scope := c.withTasks(l.groups), max(l.scope, WorkerScope)
	for _, workers := range c.byValue(scope) {
		short := func(g int) bool { return c.seats(g, workers, c.groups[g].count) < c.groups[g].count }
		if !slices.ContainsFunc(groups, short) && c.shortage(groups, workers) == "" {
			return ""
		}
	}
	var needs []string
	for r, res := range c.resources {
		if demand := c.demandOf(groups, r); demand > 0 {
			needs = append(needs, res.amount(demand))
		}
	}
	proof := fmt.Sprintf("%s must be together in one %s, and none can take them all", c.tasks(groups...), c.scopeName(l.scope))
	if len(needs) > 0 {
		proof += "; they need " + list(needs)
	}
	return proof
}

// jobSlots counts the slots that the jobs need between them.
func (c *counter) jobSlots() string {
	if !c.slotsBind || c.jobs < 2 {
		return ""
	}
	neediest := map[int]int{}
	for _, g := range c.active {
		if h, found := neediest[c.Groups[g].Job]; !found || c.valuesNeeded(g, SlotScope) > c.valuesNeeded(h, SlotScope) {
			neediest[c.Groups[g].Job] = g
		}
	}
	groups := slices.DeleteFunc(slices.Clone(c.active), func(g int) bool { return neediest[c.Groups[g].Job] != g })
	return c.cliqueProof(SlotScope, groups, func([]int) string { return "of different jobs" })
}
