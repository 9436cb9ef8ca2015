package search

import (
	"fmt"
	"slices"
	"testing"

	"github.com/coordinator/coordinator/model"
)

// A planting describes a gang that is cut from a valid placement.
type planting struct {
	workers, tasksPerWorker, groups, resources int
	// grain is how many different amounts a task may need of a resource.
	grain int
}

func (c planting) String() string {
	return fmt.Sprintf("%d workers, %d tasks each, %d groups, %d resources, grain %d", c.workers, c.tasksPerWorker, c.groups, c.resources, c.grain)
}

// problem scatters tasks, gives each worker 2% more than it then holds, and states the tightest rules that the tasks keep.
func (c planting) problem(seed int) *Problem {
	d := newDice(seed)
	p := &Problem{Resources: []string{"cpu", "memory", "disk"}[:c.resources], Eligible: [][]int{upTo(c.workers)}, Labels: []Label{{Name: "zone"}, {Name: "rack"}}}
	for g := range c.groups {
		p.Groups = append(p.Groups, Group{Name: fmt.Sprint("g", g), Size: d.amounts(c.resources, 1+c.grain/10, c.grain, model.Unit)})
	}
	// Some groups are foes from the start, or groups of many tasks would all meet somewhere.
	foes := map[[2]int]bool{}
	for range c.groups / 3 {
		g, h := d.IntN(c.groups), d.IntN(c.groups)
		if g != h {
			foes[[2]int{g, h}], foes[[2]int{h, g}] = true, true
			p.Apart = append(p.Apart, Rule{WorkerScope, []int{g, h}})
		}
	}
	t, next := newTwin(p), 0
	for w := range c.workers {
		rack := d.IntN(max(3, c.workers/8))
		p.Labels[0].Values, p.Labels[1].Values = append(p.Labels[0].Values, rack%3), append(p.Labels[1].Values, rack)
		room, here := make([]model.Amount, c.resources), []int(nil)
		for n := d.between((c.tasksPerWorker+1)/2, c.tasksPerWorker*3/2); len(here) < n; next++ {
			g := next
			if g >= c.groups {
				g = d.IntN(c.groups)
			}
			if slices.ContainsFunc(here, func(h int) bool { return foes[[2]int{g, h}] }) {
				continue
			}
			here, t.spots[g] = append(here, g), append(t.spots[g], Spot{Worker: w})
			p.Groups[g].Count++
			for r, size := range p.Groups[g].Size {
				room[r] += size * 102 / 100
			}
		}
		p.Workers = append(p.Workers, Worker{Room: room, Slots: Unlimited})
	}
	d.stateRules(t)
	d.Shuffle(len(p.Workers), func(i, j int) {
		p.Workers[i], p.Workers[j] = p.Workers[j], p.Workers[i]
		for _, l := range p.Labels {
			l.Values[i], l.Values[j] = l.Values[j], l.Values[i]
		}
	})
	return p
}

func (d dice) stateRules(t *twin) {
	for g := range t.Groups {
		group, most := &t.Groups[g], 0
		if scope := Scope(d.between(-1, 1)); group.Count > 1 && !d.oneIn(3) {
			for _, n := range t.tally(scope, t.spots[g]) {
				most = max(most, n)
			}
			group.MaxPer = []Limit{{scope, most}}
		}
		if scope := Scope(d.between(0, 1)); group.Count > 1 && d.oneIn(2) {
			group.MinDomains = []Limit{{scope, len(t.tally(scope, t.spots[g]))}}
		}
		h, scope := d.IntN(len(t.Groups)), Scope(d.between(-1, 1))
		if len(t.tally(scope, t.spots[g], t.spots[h])) == len(t.tally(scope, t.spots[g]))+len(t.tally(scope, t.spots[h])) {
			t.Apart = append(t.Apart, Rule{scope, []int{g, h}})
		}
	}
}

func TestGangsCutFromAPlacementArePlaced(t *testing.T) {
	for seed, c := range []planting{
		{6, 4, 24, 3, 100},
		{6, 16, 6, 3, 100},
		{20, 6, 24, 3, 100},
		{60, 3, 25, 3, 100},
		{60, 6, 360, 3, 100},
		{200, 6, 6, 2, 8},
		{200, 8, 40, 3, 100},
		{1000, 4, 6, 3, 100},
		{1000, 4, 4000, 2, 100},
	} {
		t.Run(c.String(), func(t *testing.T) {
			requirePlaced(t, c.problem(seed), 1_000_000)
		})
	}
}
