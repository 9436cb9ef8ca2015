package place

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// A verdict is why a job's tasks have no place.
type verdict struct {
	cause model.Cause
	// At most one of these is set. With neither, the groups that wait speak for themselves.
	proof string
	short *Group // even on its own, at most fit of its tasks have room
	fit   int
}

// An outlook is as much of a job's state as is worth a new status.
type outlook struct {
	cause     model.Cause
	searching bool
	search    *model.SearchStats
	patience  int64
}

// rest notes that no task waits.
func (j *Job) rest() {
	j.verdict = verdict{}
	j.setWake(time.Time{})
	j.inquiry.forget()
}

// maxTrialsAlone is how many of the groups that the quick pass left short are tried on their own.
const maxTrialsAlone = 8

// disprove looks for a cheap proof that the job cannot be placed whole. It takes back what the quick pass placed.
func (j *Job) disprove(now time.Time) (v verdict, found bool) {
	var short []*Group
	for _, g := range j.queue {
		if g.demand.Count > 0 && len(short) < maxTrialsAlone {
			short = append(short, g)
		}
	}
	left := j.wanted
	j.undo(0)
	for _, g := range j.queue {
		if a := g.asks.value; a != nil && g.demand.Count > 0 && a.owed > g.demand.Count {
			return verdict{cause: model.Infeasible, short: g}, true
		}
	}
	for _, g := range short {
		wanted := g.demand.Count
		if len(j.queue) > 1 {
			for _, s := range j.cluster.standings() {
				g.fill(now, s)
			}
			left = g.demand.Count
			j.undo(0)
		}
		if left > 0 && g.patient.place == nil && (left == wanted || g.greedyIsExact()) {
			return verdict{cause: model.Infeasible, short: g, fit: wanted - left}, true
		}
	}
	return j.weigh()
}

// stillTooBig spares a gang that did not fit the quick pass, if a count shows that it still does not.
func (j *Job) stillTooBig() (v verdict, found bool) {
	if g := j.verdict.short; g != nil && g.waiting() > 0 {
		fit := g.shape.roomFor(g.demand.Count, g.policy, j.slotNeed())
		if fit == g.demand.Count && len(g.wide) > 0 {
			fit = g.mostAdmitted()
		}
		return verdict{cause: model.Infeasible, short: g, fit: fit}, fit < g.demand.Count
	}
	return j.weigh()
}

// mostAdmitted bounds how many of the waiting tasks fit, by what each worker admits alone and by one limit over a label.
func (g *Group) mostAdmitted() (most int) {
	limit := slices.IndexFunc(g.wide, func(c constraint) bool { return (c.kind == maxPer || c.kind == selfApart) && isLabel(c.tally.scope) })
	byValue := map[value]int{}
	for n := range g.candidates(*g.size) {
		room := g.room(n, g.demand.Count)
		if limit >= 0 && room > 0 {
			c := &g.wide[limit]
			v := n.value(c.tally.scope, 0)
			room = min(room, c.admits(g, n, 0)-byValue[v])
			byValue[v] += room
		}
		if most += room; most >= g.demand.Count {
			return g.demand.Count
		}
	}
	return most
}

// greedyIsExact reports whether the quick pass places as many of the group's tasks as any plan could.
// It does if the only limits are on sets of slots of which any two are nested or disjoint.
func (g *Group) greedyIsExact() bool {
	if a := g.asks.value; g.lacking() > 0 || a != nil && a.owed > 0 || slices.ContainsFunc(g.pooled, (*rule).adrift) {
		return false
	}
	var label *tally
	for _, c := range g.wide {
		if (c.kind == maxPer || c.kind == selfApart) && isLabel(c.tally.scope) {
			if label != nil && label != c.tally {
				return false
			}
			label = c.tally
		}
	}
	return true
}

// total is what all the waiting tasks need, up to the largest amount.
func (j *Job) total() size {
	needed := model.Resources{}
	for _, g := range j.queue {
		needed.Add(g.spec.Resources, g.demand.Count)
	}
	return needed.Size()
}

// weigh compares what the job needs with all that is free on the workers that could take any of its tasks.
func (j *Job) weigh() (v verdict, found bool) {
	smallest := map[*view]size{}
	for _, g := range j.queue {
		least, known := smallest[g.shape.view]
		if !known {
			least = slices.Clone(*g.size)
			smallest[g.shape.view] = least
		}
		for i, need := range *g.size {
			least[i].Amount = min(least[i].Amount, need.Amount)
		}
	}
	total := j.total()
	missing, seen := slices.Clone(total), map[*node]bool{}
	unmet := func(n model.Need) bool { return n.Amount > 0 }
	for _, g := range j.queue {
		least, pending := smallest[g.shape.view]
		if delete(smallest, g.shape.view); !pending {
			continue
		}
		for n := range g.candidates(least) {
			for i := 0; i < len(missing) && !seen[n]; i++ {
				missing[i].Amount = max(0, missing[i].Amount-n.free(missing[i].Name))
			}
			if seen[n] = true; !slices.ContainsFunc(missing, unmet) {
				return verdict{}, false
			}
		}
	}
	i := slices.IndexFunc(missing, unmet)
	if i < 0 {
		return verdict{}, false
	}
	needs := total[i].Amount.String()
	if total[i].Amount == math.MaxInt64 {
		needs = "over 8Pi"
	}
	proof := fmt.Sprintf("%s need %s %s in all, and the workers that could take any of them have %v free",
		words.Count(j.wanted, "task"), needs, total[i].Name.Value(), total[i].Amount-missing[i].Amount)
	return verdict{cause: model.Infeasible, proof: proof}, true
}
