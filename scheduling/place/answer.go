package place

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/scheduling/internal/search"
)

// A bundle is the runs that a search put on one worker, by slot.
type bundle struct {
	runs []run
	kept []int32 // the slots that the job had there already
}

func (s *Search) bundles(spots [][]search.Spot) (bundles []bundle) {
	byWorker := make([][]run, len(s.nodes))
	for i, group := range spots {
		for k, spot := range group {
			runs := &byWorker[spot.Worker]
			if k > 0 && group[k-1] == spot {
				(*runs)[len(*runs)-1].count++
			} else {
				*runs = append(*runs, run{s.groups[i], s.nodes[spot.Worker], int32(spot.Slot), 1})
			}
		}
	}
	for i, runs := range byWorker {
		if len(runs) == 0 {
			continue
		}
		slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(a.slot, b.slot) })
		b := bundle{runs: runs}
		for _, taken := range s.problem.Workers[i].Taken {
			if taken.Job == 0 {
				b.kept = append(b.kept, int32(taken.Slot))
			}
		}
		bundles = append(bundles, b)
	}
	return bundles
}

// maxMovesPerBundle bounds the workers that are tried, on average, for each bundle that has lost its own.
const maxMovesPerBundle = 256

// seatPlan places the job whole as a search did, or not at all. The cluster may have changed since, so every task is
// checked. A bundle that its worker no longer takes moves whole to one that does, and the quick pass gets the rest.
func (j *Job) seatPlan(now time.Time, bundles []bundle) bool {
	if slices.ContainsFunc(j.queue, func(g *Group) bool { return g.hopeless() != nil }) {
		return false
	}
	displaced := slices.DeleteFunc(bundles, func(b bundle) bool { return j.seatBundle(b, b.runs[0].node) })
	moves := maxMovesPerBundle*len(displaced) + len(j.cluster.nodes)
	for _, b := range displaced {
		g := b.runs[0].group
		if g.waiting() == 0 {
			continue
		}
		for n := range g.candidates(*g.size) {
			if moves--; moves < 0 || j.seatBundle(b, n) {
				break
			}
		}
	}
	for _, s := range j.cluster.standings() {
		j.fill(now, s)
	}
	if j.wanted > 0 {
		j.undo(0)
	}
	return j.wanted == 0
}

// seatBundle puts all of a bundle that still waits on a worker, or none of it.
func (j *Job) seatBundle(b bundle, n *node) bool {
	before, slot := len(j.fresh), int32(0)
	for i, r := range b.runs {
		g, count := r.group, min(r.count, r.group.waiting())
		if i == 0 || r.slot != b.runs[i-1].slot {
			slot = j.slotFor(n, r.slot, n == r.node && slices.Contains(b.kept, r.slot))
		}
		switch {
		case count == 0:
		case g.shape.view.standing(n) != barred && slot < n.slots && g.admitted(g.narrow, n, slot, g.room(n, count)) == count:
			j.take(run{g, n, slot, count})
		default:
			j.undo(before)
			return false
		}
	}
	return true
}

// slotFor finds the slot that stands for one of a plan, which may be one that the job had. It is n.slots if there is none.
func (j *Job) slotFor(n *node, planned int32, kept bool) int32 {
	present := false
	for i, t := range n.tenants {
		if t.job == j && t.slot < n.slots {
			if present = true; n.alone(i) && (j.slotRules == 0 || kept && t.slot == planned) {
				return t.slot
			}
		}
	}
	if present && j.slotRules == 0 {
		return n.slots
	}
	return n.firstFreeSlot()
}
