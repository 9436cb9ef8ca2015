package search

import (
	"fmt"
	"slices"
)

// A twin tries every spot for every task, and reads the rules straight from the problem.
type twin struct {
	*Problem
	spots [][]Spot
}

func newTwin(p *Problem) *twin { return &twin{p, make([][]Spot, len(p.Groups))} }

// audit replays a placement, and returns its first fault.
func audit(p *Problem, spots [][]Spot) error {
	t := newTwin(p)
	for g, group := range p.Groups {
		for _, at := range spots[g] {
			if !t.allows(g, at) {
				return fmt.Errorf("%s may not go to %v", group.Name, at)
			}
			t.spots[g] = append(t.spots[g], at)
		}
		if len(spots[g]) != group.Count || !t.satisfied(g) {
			return fmt.Errorf("%s is not satisfied with %v", group.Name, spots[g])
		}
	}
	return nil
}

func (t *twin) extend(g int) bool {
	if g == len(t.Groups) {
		return true
	}
	placed := t.spots[g]
	if len(placed) == t.Groups[g].Count {
		return t.satisfied(g) && t.extend(g+1)
	}
	for _, w := range t.Eligible[t.Groups[g].Eligible] {
		if len(placed) > 0 && w < placed[len(placed)-1].Worker {
			continue
		}
		for _, slot := range t.slots(g, w) {
			if !t.allows(g, Spot{w, slot}) {
				continue
			}
			if t.spots[g] = append(placed, Spot{w, slot}); t.extend(g) {
				return true
			}
			t.spots[g] = placed
		}
	}
	return false
}

// owners gives the job of each slot in use on a worker.
func (t *twin) owners(w int) map[int]int {
	owners := map[int]int{}
	for _, taken := range t.Workers[w].Taken {
		owners[taken.Slot] = taken.Job
	}
	for g, spots := range t.spots {
		for _, spot := range spots {
			if spot.Worker == w {
				owners[spot.Slot] = t.Groups[g].Job
			}
		}
	}
	return owners
}

// slots lists those of the group's job, and the first that is free.
func (t *twin) slots(g, w int) (slots []int) {
	owners, free := t.owners(w), 0
	for slot, job := range owners {
		if job == t.Groups[g].Job {
			slots = append(slots, slot)
		}
	}
	for _, taken := owners[free]; taken; _, taken = owners[free] {
		free++
	}
	slices.Sort(slots)
	return append(slots, free)
}

// value returns a Worker of Missing if there is none.
func (t *twin) value(scope Scope, at Spot) Spot {
	switch scope {
	case SlotScope:
		return at
	case WorkerScope:
		return Spot{Worker: at.Worker}
	default:
		return Spot{Worker: t.Labels[scope].Values[at.Worker]}
	}
}

func (t *twin) tally(scope Scope, lists ...[]Spot) map[Spot]int {
	counts := map[Spot]int{}
	for _, spot := range slices.Concat(lists...) {
		if value := t.value(scope, spot); value.Worker != Missing {
			counts[value]++
		}
	}
	return counts
}

// allows reports whether one more task of a group may go to a spot.
func (t *twin) allows(g int, at Spot) bool {
	group := &t.Groups[g]
	if job, taken := t.owners(at.Worker)[at.Slot]; taken && job != group.Job || at.Slot >= t.Workers[at.Worker].Slots {
		return false
	}
	for _, limit := range slices.Concat(group.MaxPer, group.MinDomains) {
		if t.value(limit.Scope, at).Worker == Missing {
			return false
		}
	}
	for _, limit := range group.MaxPer {
		if t.tally(limit.Scope, group.Held, t.spots[g])[t.value(limit.Scope, at)] >= limit.N {
			return false
		}
	}
	return slices.Contains(t.Eligible[group.Eligible], at.Worker) && t.hasRoom(g, at.Worker) && t.keepsApart(g, at) && t.keepsTogether(g, at)
}

func (t *twin) hasRoom(g, w int) bool {
	for r, size := range t.Groups[g].Size {
		room := amountAt(t.Workers[w].Room, r)
		for h, spots := range t.spots {
			for _, spot := range spots {
				if spot.Worker == w {
					room -= amountAt(t.Groups[h].Size, r)
				}
			}
		}
		if int64(size) > room {
			return false
		}
	}
	return true
}

func (t *twin) keepsApart(g int, at Spot) bool {
	for _, rule := range t.Apart {
		own, value := slices.Index(rule.Groups, g), t.value(rule.Scope, at)
		for i, h := range rule.Groups {
			if own >= 0 && (value.Worker == Missing || i != own && t.tally(rule.Scope, t.Groups[h].Held, t.spots[h])[value] > 0) {
				return false
			}
		}
	}
	return true
}

func (t *twin) keepsTogether(g int, at Spot) bool {
	for _, rule := range t.Together {
		if !slices.Contains(rule.Groups, g) {
			continue
		}
		var held, placed [][]Spot
		for _, h := range rule.Groups {
			held, placed = append(held, t.Groups[h].Held), append(placed, t.spots[h])
		}
		used, value := t.tally(rule.Scope, held...), t.value(rule.Scope, at)
		if len(used) == 0 {
			used = t.tally(rule.Scope, placed...)
		}
		if value.Worker == Missing || len(used) > 0 && used[value] == 0 {
			return false
		}
	}
	return true
}

// satisfied reports whether a group whose tasks are all placed has spread and met its asks.
func (t *twin) satisfied(g int) bool {
	group := &t.Groups[g]
	for _, limit := range group.MinDomains {
		if len(t.tally(limit.Scope, group.Held, t.spots[g])) < min(limit.N, len(t.tally(limit.Scope, group.Held))+group.Count) {
			return false
		}
	}
	return owedAfter(group.Strict, t.spots[g]) <= max(0, owedAfter(group.Strict, nil)-group.Count)
}

func owedAfter(asks []Ask, spots []Spot) (owed int) {
	for _, ask := range asks {
		count := ask.Count
		for _, spot := range spots {
			if slices.Contains(ask.Workers, spot.Worker) {
				count--
			}
		}
		owed += max(count, owedAfter(ask.Inner, spots))
	}
	return owed
}
