package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

type dice struct{ *rand.Rand }

func newDice(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 0))} }

func (d dice) oneIn(n int) bool            { return d.IntN(n) == 0 }
func (d dice) between(least, most int) int { return least + d.IntN(most-least+1) }
func (d dice) scope() Scope                { return Scope(d.between(int(SlotScope), 1)) }

func (d dice) amounts(n, least, most int, unit model.Amount) (amounts []model.Amount) {
	for range n {
		amounts = append(amounts, model.Amount(d.between(least, most))*unit)
	}
	return amounts
}

func upTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

// smallProblem has every kind of rule, held tasks that may break them, and often workers and groups that are alike.
func smallProblem(seed int) *Problem {
	d := newDice(seed)
	p := &Problem{Resources: []string{"cpu", "memory"}, Labels: []Label{{Name: "zone"}, {Name: "rack"}}}
	unit, workers, jobs, rarity := model.Unit, d.between(1, 4), d.between(1, 3), d.between(3, 12)
	if d.oneIn(10) {
		unit = 1 << 59
	}
	for w := range workers {
		worker := Worker{Room: d.amounts(2, 2, 9, unit), Slots: []int{1, 2, 3, Unlimited}[d.IntN(4)]}
		if w > 0 && !d.oneIn(3) {
			worker = p.Workers[w-1]
		}
		p.Workers = append(p.Workers, worker)
		for l := range p.Labels {
			value := d.IntN(min(workers, 2+l))
			if d.oneIn(12) {
				value = Missing
			}
			p.Labels[l].Values = append(p.Labels[l].Values, value)
		}
	}
	p.Eligible = [][]int{upTo(workers), slices.DeleteFunc(upTo(workers), func(int) bool { return d.oneIn(3) })}
	for tasks := d.between(2, 7); tasks > 0; {
		g := Group{Name: fmt.Sprint("g", len(p.Groups)), Job: d.IntN(jobs), Count: d.IntN(min(tasks, 3) + 1), Size: d.amounts(d.IntN(3), 0, 4, unit)}
		if len(p.Groups) > 0 && d.oneIn(3) {
			g.Size = p.Groups[len(p.Groups)-1].Size
		} else if len(g.Size) > 0 && d.oneIn(4) {
			g.Size[0]++
		}
		d.bind(p, &g, rarity)
		p.Groups, tasks = append(p.Groups, g), tasks-g.Count
	}
	for d.oneIn(3) {
		d.take(p, d.IntN(workers), -1)
	}
	for !d.oneIn(2) {
		p.Apart = append(p.Apart, d.rule(p, d.between(2, 3)))
	}
	for d.oneIn(rarity) {
		p.Together = append(p.Together, d.rule(p, d.between(1, 3)))
	}
	return p
}

func (d dice) bind(p *Problem, g *Group, rarity int) {
	if d.oneIn(rarity) {
		g.Eligible = 1
	}
	for d.oneIn(rarity) {
		g.MaxPer = append(g.MaxPer, Limit{d.scope(), d.between(1, 2)})
	}
	for d.oneIn(rarity) {
		g.MinDomains = append(g.MinDomains, Limit{d.scope(), d.between(1, 3)})
	}
	for d.oneIn(rarity) {
		g.Held = append(g.Held, d.take(p, d.IntN(len(p.Workers)), g.Job)...)
	}
	for workers := d.Perm(len(p.Workers)); d.oneIn(rarity); {
		n := d.IntN(len(workers) + 1)
		ask := Ask{Name: "a rack", Workers: workers[:n], Count: d.IntN(3)}
		for _, w := range ask.Workers {
			if d.oneIn(2) {
				ask.Inner = append(ask.Inner, Ask{Name: "a worker", Workers: []int{w}, Count: d.IntN(3)})
			}
		}
		g.Strict, workers = append(g.Strict, ask), workers[n:]
	}
}

// take gives a job a slot, which may be beyond the worker's limit, unless another job has it.
func (d dice) take(p *Problem, w, job int) []Spot {
	slot, taken := TakenSlot{d.IntN(3), job}, &p.Workers[w].Taken
	if i := slices.IndexFunc(*taken, func(t TakenSlot) bool { return t.Slot == slot.Slot }); i < 0 {
		*taken = append(*taken, slot)
	} else if (*taken)[i] != slot {
		return nil
	}
	return []Spot{{w, slot.Slot}}
}

func (d dice) rule(p *Problem, entries int) Rule {
	rule := Rule{Scope: d.scope()}
	for range entries {
		rule.Groups = append(rule.Groups, d.IntN(len(p.Groups)))
	}
	return rule
}

// requireAgrees checks a result against the twin's verdict.
func requireAgrees(t *testing.T, p *Problem, feasible bool, got Result, seed int) {
	t.Helper()
	if !feasible {
		require.Equal(t, Infeasible, got.Verdict, "seed %d", seed)
		return
	}
	require.Equal(t, Placed, got.Verdict, "seed %d: %s", seed, got.Proof)
	require.NoError(t, audit(p, got.Spots), "seed %d", seed)
}

// tightProblem has a few more tasks, and only room and apart, which is what the bounds and the specialised methods work on.
func tightProblem(seed int) *Problem {
	d := newDice(seed)
	workers, resources := d.between(2, 3), d.IntN(3)
	p := packing(make([]int, workers))
	p.Resources = []string{"cpu", "memory"}
	for w := range p.Workers {
		p.Workers[w].Room = d.amounts(2, 20-seed%2*6, 20, model.Unit)
	}
	for tasks := 0; tasks < 3*workers-1; {
		g := Group{Name: fmt.Sprint("g", len(p.Groups)), Count: d.between(1, 2), Size: d.amounts(resources, 2, 11, model.Unit)}
		p.Groups, tasks = append(p.Groups, g), tasks+g.Count
	}
	for range d.IntN(9 - 3*resources) {
		p.Apart = append(p.Apart, Rule{WorkerScope, d.rule(p, 2+d.IntN(4)/3).Groups})
	}
	return p
}

func TestSmallProblemsGetTheVerdictOfBruteForce(t *testing.T) {
	for _, family := range []struct {
		name     string
		generate func(seed int) *Problem
		cases    int
	}{{"every rule", smallProblem, 2000}, {"tight", tightProblem, 200}} {
		t.Run(family.name, func(t *testing.T) {
			verdicts := map[Verdict]int{}
			for seed := range family.cases {
				p := family.generate(seed)
				feasible, got := newTwin(p).extend(0), Solve(t.Context(), p, 100_000)
				requireAgrees(t, p, feasible, got, seed)
				requireEachMethodIsSound(t, p, feasible, seed)
				require.Equal(t, family.generate(seed), p, "seed %d: the problem was changed", seed)
				verdicts[got.Verdict]++
			}
			require.Greater(t, min(verdicts[Placed], verdicts[Infeasible]), family.cases/4)
		})
	}
}

// requireEachMethodIsSound runs them alone, since in a race the quickest would hide the faults of the others.
func requireEachMethodIsSound(t *testing.T, p *Problem, feasible bool, seed int) {
	t.Helper()
	var in *instance
	b := newBudget(0)
	b.race(t.Context(), entrant{1, func(m *meter) finding {
		in = compile(p, m)
		return finding{}
	}})
	if slices.ContainsFunc(in.active, func(g int) bool { return len(in.groups[g].domain.workers) == 0 }) {
		return
	}
	for _, method := range in.entrants() {
		if found := newBudget(200).race(t.Context(), method); found.placed != nil {
			requireAgrees(t, p, feasible, Result{Verdict: Placed, Spots: found.placed.spots()}, seed)
		} else if found.proof != "" {
			requireAgrees(t, p, feasible, Result{Verdict: Infeasible, Proof: found.proof}, seed)
		}
	}
}
