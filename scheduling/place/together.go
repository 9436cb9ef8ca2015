package place

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
)

// maxPinTrials is how many of the most promising values are tried for a together.
const maxPinTrials = 4

// fill is the quick pass for a job, over the workers of one standing.
func (j *Job) fill(now time.Time, s standing) {
	for _, g := range j.queue {
		g.fill(now, s)
	}
}

// stuck reports whether some task lacks a place for any other reason than a wait for locality.
func (j *Job) stuck() bool { return j.wanted > 0 && slices.ContainsFunc(j.queue, (*Group).stuck) }

// patience is when the first of the job's waits for locality ends, or zero.
func (j *Job) patience() (until time.Time) {
	for _, g := range j.queue {
		if g.demand.Count > 0 {
			until = moment.Earliest(until, g.patient.until)
		}
	}
	return until
}

// fillBest starts the job's turn afresh, on the workers of some standings, and reports whether it has placed all of a quota.
func (j *Job) fillBest(now time.Time, standings []standing, quota int) (sated bool) {
	try := func() int {
		for _, s := range standings {
			j.fill(now, s)
		}
		return j.wanted
	}
	j.undo(0)
	rules := j.adrift()
	j.choosePins(rules, standings, try)
	j.quota = quota
	try()
	sated, j.quota = j.quota == 0, unlimited
	for _, r := range rules {
		r.pin = noValue
	}
	return sated
}

// choosePins is for togethers whose first task will settle their value. If that would leave tasks out, it tries values that have more room.
func (j *Job) choosePins(rules []*rule, standings []standing, try func() (left int)) {
	if len(rules) == 0 {
		return
	}
	fewest, stuck := try(), j.stuck()
	if j.undo(0); !stuck {
		return
	}
	for _, r := range rules {
		best := noValue
		for _, r.pin = range j.promising(r, standings) {
			if left := try(); left < fewest {
				best, fewest = r.pin, left
			}
			if j.undo(0); fewest == 0 {
				break
			}
		}
		if r.pin = best; fewest == 0 {
			return
		}
	}
}

// IsTogether reports whether a together names the group.
func (g *Group) IsTogether() bool {
	return slices.ContainsFunc(g.pooled, func(r *rule) bool { return r.together })
}

// adrift lists the togethers over waiting groups that may still choose their value.
func (j *Job) adrift() (rules []*rule) {
	seen := map[*rule]bool{}
	for _, g := range j.queue {
		for _, r := range g.pooled {
			if r.adrift() && !seen[r] {
				seen[r], rules = true, append(rules, r)
			}
		}
	}
	return rules
}

// A prospect is what one value of a together might hold.
type prospect struct {
	value value
	tasks int // with each group on its own, and no more than it wants
	room  int // likewise, whatever it wants, which tells where they would also fit side by side
}

// promising returns the values of a together that seem to have room for the most of the job's tasks.
func (j *Job) promising(r *rule, standings []standing) (values []value) {
	var prospects []prospect
	positions := map[value]int{}
	for _, g := range j.queue {
		if !slices.Contains(g.pooled, r) {
			continue
		}
		counted := map[value]int{}
		for n := range g.candidates(*g.size) {
			room := g.fit(n, unlimited)
			if room == 0 || !slices.Contains(standings, g.shape.view.standing(n)) {
				continue
			}
			v := n.value(r.pinScope(), 0)
			if _, known := positions[v]; !known {
				positions[v], prospects = len(prospects), append(prospects, prospect{value: v})
			}
			p, more := &prospects[positions[v]], min(room, g.demand.Count-counted[v])
			counted[v], p.tasks, p.room = counted[v]+more, p.tasks+more, p.room+n.room(*g.size, unlimited)
		}
	}
	slices.SortStableFunc(prospects, func(a, b prospect) int { return cmp.Or(cmp.Compare(b.tasks, a.tasks), cmp.Compare(b.room, a.room)) })
	for _, p := range prospects[:min(len(prospects), maxPinTrials)] {
		values = append(values, p.value)
	}
	return values
}
