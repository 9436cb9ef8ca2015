package search

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func cpus(n int) []model.Amount { return []model.Amount{model.Amount(n) * model.Unit} }

// packing has a worker for each room, in zones 0 and 1 by turns, and a group of one task for each size.
func packing(rooms []int, sizes ...int) *Problem {
	p := &Problem{Resources: []string{"cpu"}, Eligible: [][]int{upTo(len(rooms))}, Labels: []Label{{Name: "zone"}}}
	for w, room := range rooms {
		p.Workers, p.Labels[0].Values = append(p.Workers, Worker{Room: cpus(room), Slots: Unlimited}), append(p.Labels[0].Values, w%2)
	}
	for g, size := range sizes {
		p.Groups = append(p.Groups, Group{Name: fmt.Sprint("g", g), Count: 1, Size: cpus(size)})
	}
	return p
}

// graphOf keeps the ends of each edge on different workers.
func graphOf(vertices, colours int, edges [][2]int) *Problem {
	p := packing(make([]int, colours), make([]int, vertices)...)
	for _, edge := range edges {
		p.Apart = append(p.Apart, Rule{WorkerScope, []int{edge[0], edge[1]}})
	}
	return p
}

// mycielski has no triangle, and yet needs one colour more than it is given.
func mycielski(colours int) *Problem {
	n, edges := 2, [][2]int{{0, 1}}
	for range colours - 1 {
		for _, e := range edges {
			edges = append(edges, [2]int{e[0], n + e[1]}, [2]int{e[1], n + e[0]})
		}
		for v := range n {
			edges = append(edges, [2]int{n + v, 2 * n})
		}
		n = 2*n + 1
	}
	return graphOf(n, colours, edges)
}

func requirePlaced(t *testing.T, p *Problem, maxSteps int64) Result {
	t.Helper()
	got := Solve(t.Context(), p, maxSteps)
	require.Equal(t, Placed, got.Verdict, got.Proof)
	require.NoError(t, audit(p, got.Spots))
	return got
}

func TestJ1AGangThatFitsOnlyOneWayIsPlaced(t *testing.T) {
	t.Run("the largest must go first", func(t *testing.T) {
		got := requirePlaced(t, packing([]int{4, 3}, 1, 2, 4), 100)
		require.Equal(t, [][]Spot{{{1, 0}}, {{1, 0}}, {{0, 0}}}, got.Spots)
	})
	t.Run("the largest first goes wrong", func(t *testing.T) {
		got := requirePlaced(t, packing([]int{10, 10}, 5, 4, 4, 3, 2, 2), 1000)
		require.NotEqual(t, got.Spots[0], got.Spots[1])
	})
}

func TestProofsNameWhatIsShort(t *testing.T) {
	for _, c := range []struct {
		problem *Problem
		change  func(p *Problem)
		proof   string
	}{
		{packing([]int{4}, 1), func(p *Problem) { p.Eligible[0] = nil }, "no worker is eligible for 1 task of g0"},
		{packing([]int{4, 3}, 5), nil, "a task of g0 needs 5 cpu, and none of its 2 eligible workers has that much free"},
		{packing([]int{4, 3}, 3, 3, 2), nil, "3 tasks of g0, g1 and g2 need 8 cpu, and the 2 eligible workers can give them 7 cpu"},
		{packing([]int{4, 9}, 3, 2, 1), func(p *Problem) {
			p.Eligible, p.Groups[0].Eligible, p.Groups[1].Eligible = append(p.Eligible, []int{0}), 1, 1
		}, "2 tasks of g0 and g1 need 5 cpu, and the 1 eligible worker can give them 4 cpu"},
		{packing([]int{9, 9}, 1), func(p *Problem) { p.Groups[0].Count, p.Groups[0].MaxPer = 3, []Limit{{WorkerScope, 1}} }, "there is room for only 2 of the 3 tasks of g0 on 2 eligible workers, given at most 1 per worker"},
		{packing([]int{9, 9, 9}, 1), func(p *Problem) { p.Groups[0].Count, p.Groups[0].MaxPer = 5, []Limit{{0, 2}} }, "with at most 2 per zone, there is room for only 4 of the 5 tasks of g0 in 2 values of zone"},
		{packing([]int{9, 0, 9}, 1), func(p *Problem) { p.Groups[0].Count, p.Groups[0].MinDomains = 2, []Limit{{0, 2}} }, "g0 must spread to 2 values of zone for its minDomains of 2, and only 1 can take a task of it"},
		{packing([]int{9, 1}, 1), func(p *Problem) {
			p.Groups[0].Count, p.Groups[0].Strict = 3, []Ask{{Name: "rack r1", Workers: []int{1}, Count: 2}}
		}, "g0 strictly asks for 2 tasks on rack r1, which has room for 1"},
		{packing([]int{9}, 1, 1), func(p *Problem) {
			p.Groups[1].Count, p.Groups[1].Held, p.Apart = 0, []Spot{{}}, []Rule{{0, []int{0, 1}}}
		}, "there is no room for 1 task of g0 on 1 eligible worker, given apart over zone with g1"},
		{packing([]int{4, 4}, 3, 2), func(p *Problem) { p.Together = []Rule{{0, []int{0, 1}}} }, "2 tasks of g0 and g1 must be together in one zone, and none can take them all; they need 5 cpu"},
		{packing([]int{9}, 1, 1), func(p *Problem) { p.Workers[0].Slots, p.Groups[1].Job = 1, 1 }, "2 tasks of g0 and g1 need 2 slots, since no two of these groups, being of different jobs, can share one; only 1 can take any of them"},
		{packing([]int{11, 11}, 4, 4, 4, 4, 5, 1), nil, "5 tasks of g0, g1, g2, g3 and g4 need at least 4 cpu each, and the 2 eligible workers can take only 4 that large"},
		{packing([]int{10, 10, 10}, 8, 8, 3, 4, 4), nil, "3 tasks of g2, g3 and g4 need 11 cpu, at least 3 cpu each, and the workers with that much free can give them 10 cpu once 2 tasks of g0 and g1, too large to share with them, have a worker each"},
		{graphOf(4, 2, [][2]int{{0, 1}, {1, 2}, {2, 3}, {1, 3}}), nil, "3 tasks of g1, g2 and g3 need 3 workers, since no two of these groups, being kept apart, can share one; only 2 can take any of them"},
		{mycielski(3), nil, "a complete search found no way to place 11 tasks on 3 workers"},
	} {
		if c.change != nil {
			c.change(c.problem)
		}
		got := Solve(t.Context(), c.problem, 100_000)
		require.Equal(t, Infeasible, got.Verdict)
		require.Contains(t, got.Proof, c.proof)
		require.Nil(t, got.Spots)
	}
}

func TestPricesProveWhatSearchWouldTakeTooLongTo(t *testing.T) {
	d, p := newDice(1), packing(make([]int, 25))
	p.Resources = []string{"cpu", "memory", "disk"}
	for w := range p.Workers {
		p.Workers[w].Room = d.amounts(3, 150, 150, model.Unit)
	}
	for g := range 54 {
		p.Groups = append(p.Groups, Group{Name: fmt.Sprint("g", g), Count: 1, Size: d.amounts(3, 20, 100, model.Unit)})
	}
	p.Eligible[0] = upTo(23)
	got := Solve(t.Context(), p, 500_000)
	require.Contains(t, got.Proof, "the best loads that the 23 workers could take")
	p.Eligible[0] = upTo(25)
	requirePlaced(t, p, 500_000)
}

func TestAlikeTasksAndWorkersAreSearchedOnce(t *testing.T) {
	// A ring of five groups, of four tasks that each need a worker, needs ten workers. No clique needs more than eight.
	p := graphOf(5, 9, [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 0}})
	for g := range p.Groups {
		p.Groups[g].Count, p.Groups[g].MaxPer = 4, []Limit{{WorkerScope, 1}}
	}
	got := Solve(t.Context(), p, 100_000)
	require.Contains(t, got.Proof, "a complete search")
}

func TestADenseGraphIsColoured(t *testing.T) {
	const vertices, colours = 150, 12
	d, edges := newDice(1), [][2]int(nil)
	for u := range vertices {
		for v := range u {
			if u%colours != v%colours && d.oneIn(2) {
				edges = append(edges, [2]int{u, v})
			}
		}
	}
	p := graphOf(vertices, colours, edges)
	found := newBudget(200_000).race(t.Context(), entrant{1, func(m *meter) finding { return compile(p, m).paint(m) }})
	require.NotNil(t, found.placed)
	require.NoError(t, audit(p, found.placed.spots()))
}

func TestSlotsAreSharedOutToTheLast(t *testing.T) {
	// Two groups need a slot for each task, and two more must make do with the one slot on each worker that is left.
	p := packing(slices.Repeat([]int{40}, 12), 1, 1, 1, 1)
	for w := range p.Workers {
		p.Workers[w].Slots = 9
	}
	for g, count := range []int{48, 48, 192, 192} {
		p.Groups[g].Count = count
	}
	p.Apart = []Rule{{SlotScope, []int{0, 0, 1, 1, 2}}, {SlotScope, []int{0, 1, 3}}}
	requirePlaced(t, p, 100_000)
}

func TestGroupsThatMustBeTogetherMoveAsOne(t *testing.T) {
	d, p := newDice(1), packing(make([]int, 60))
	for w := range p.Workers {
		for range 2 {
			sizes := []int{d.between(5, 40), d.between(5, 40)}
			p.Together = append(p.Together, Rule{WorkerScope, []int{len(p.Groups), len(p.Groups) + 1}})
			p.Groups = append(p.Groups, packing(nil, sizes...).Groups...)
			p.Workers[w].Room[0] += cpus(sizes[0] + sizes[1] + 1)[0]
		}
	}
	found := newBudget(200_000).race(t.Context(), entrant{1, func(m *meter) finding { return compile(p, m).repair(m) }})
	require.NotNil(t, found.placed)
	require.NoError(t, audit(p, found.placed.spots()))
}

func TestEarlierWorkersAreUsedFirst(t *testing.T) {
	p := packing(slices.Repeat([]int{4}, 200), 1)
	p.Groups[0].Count = 400
	spots := requirePlaced(t, p, 100_000).Spots[0]
	require.Equal(t, 99, spots[len(spots)-1].Worker)
}

func TestNothingToPlaceIsPlaced(t *testing.T) {
	require.Equal(t, Placed, Solve(t.Context(), &Problem{}, 0).Verdict)
}

func TestTheSameLimitGivesTheSameResult(t *testing.T) {
	c := planting{20, 8, 12, 2, 100}
	whole := requirePlaced(t, c.problem(1), 0)
	require.Equal(t, whole, Solve(t.Context(), c.problem(1), 0))
	require.Equal(t, whole, Solve(t.Context(), c.problem(1), whole.Steps+1))

	cut := Solve(t.Context(), c.problem(1), whole.Steps/2)
	require.Equal(t, Result{Verdict: Unknown, Steps: whole.Steps / 2, Backtracks: cut.Backtracks}, cut)
	require.Equal(t, cut, Solve(t.Context(), c.problem(1), whole.Steps/2))
}

func TestBeingStoppedAnywhereIsNeverAWrongAnswer(t *testing.T) {
	p := planting{6, 5, 8, 2, 8}.problem(1)
	for limit := range requirePlaced(t, p, 0).Steps {
		if got := Solve(t.Context(), p, limit+1); got.Verdict != Unknown {
			require.NoError(t, audit(p, got.Spots), "at %d steps", limit+1)
		}
	}
}

// A countdown is a context that ends once it has been asked often enough.
type countdown struct {
	context.Context //nolint:containedctx // It is one.
	left            int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestTheSearchEndsWithItsContext(t *testing.T) {
	goroutines := runtime.NumGoroutine()
	got := Solve(&countdown{t.Context(), 20}, mycielski(6), 0)
	require.Equal(t, Unknown, got.Verdict)
	require.Less(t, got.Steps, int64(22*workPerTurn/workPerStep))
	require.LessOrEqual(t, runtime.NumGoroutine(), goroutines)
}

func TestALargeProblemTakesLittleMemory(t *testing.T) {
	const workers, groups = 6000, 9000
	d, p := newDice(1), packing(slices.Repeat([]int{64}, workers), make([]int, groups)...)
	for g := range p.Groups {
		p.Groups[g].Count, p.Groups[g].Size, p.Groups[g].MaxPer = d.between(1, 14), cpus(d.between(1, 8)), []Limit{{WorkerScope, 2}}
	}
	for range 50_000 {
		p.Apart = append(p.Apart, Rule{WorkerScope, []int{d.IntN(groups), d.IntN(groups)}})
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := Solve(t.Context(), p, 1_000_000)
	runtime.ReadMemStats(&after)
	require.Equal(t, Placed, got.Verdict)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8*workers*groups/2))
}
