package balance

import (
	"slices"
)

// placeAmply tries one flow for each kind of table, in which every replica counts as the largest that its worker
// could be given. If that leaves every worker room, limits have no say in the answer. Otherwise it is undone.
func (k *packing) placeAmply() (ample bool) {
	if !k.isMixed() || k.tooHardAt > 0 {
		return false
	}
	safe := slices.Repeat([]int32{unlimited}, k.fleet.ids())
	for _, l := range k.layouts {
		for _, w := range l.whole.members {
			safe[w] = min(safe[w], l.size.fitsEmpty(w))
		}
	}
	if slices.ContainsFunc(k.fleet.members, func(w Worker) bool { return k.replicas.load[w] > safe[w] }) {
		return false
	}
	groups, sized := k.byKind(), slices.ContainsFunc(k.fleet.members, func(w Worker) bool { return safe[w] < k.fleet.workers[w].most })
	var flows []*flow
	for _, group := range groups {
		f := k.replicas.begin(group.tables, group.kind, func(w Worker, held int32) int32 {
			return min(safe[w]-(k.replicas.load[w]-held)*count(safe[w] != unlimited), k.roomByCount(w, held))
		})
		if flows, ample = append(flows, f), (!f.crowded || !sized) && f.place(true); !ample {
			break
		}
		// One flow alone is exact within maxReplicas.
		if ample = !slices.ContainsFunc(f.workers, func(w Worker) bool {
			load, most := k.replicas.load[w], k.fleet.workers[w].most
			return load >= safe[w] && safe[w] < most || load >= most && most > 0 && len(groups) > 1
		}); !ample {
			break
		}
	}
	for _, f := range flows {
		if ample {
			f.finish()
		} else {
			f.undo()
		}
	}
	for _, s := range k.sets {
		s.moveCost = moveCost
	}
	return ample
}

// byKind groups the tables regardless of size, and makes the larger dearer to move.
func (k *packing) byKind() []class {
	groups := []class{{kind: weighed}, {kind: steady}, {kind: counted}}
	for rank, c := range k.classes {
		for _, t := range c.tables {
			group := &groups[2]
			if c.kind == weighed {
				group = &groups[0]
			} else if t.set.layout.Steady {
				group = &groups[1]
			}
			t.set.moveCost, group.tables = moveCost+sizeCost*int64(rank), append(group.tables, t)
		}
	}
	return slices.DeleteFunc(groups, func(c class) bool { return len(c.tables) == 0 })
}
