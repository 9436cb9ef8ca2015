package bench_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// A solver keeps a placement in memory. Its methods say how long the solving took.
type solver interface {
	start() time.Duration
	apply(change) time.Duration
	seats() []seat
}

const solverTrials = 7

func changesOf(s shape) map[step]change {
	return map[step]change{join: joinOf(s.joiner()), leave: leaveOf(s.leaver())}
}

// BenchmarkSticky compares the solver with franz-go's. The two take turns, so that a busy spell slows both.
func BenchmarkSticky(b *testing.B) {
	for _, s := range []shape{
		{partitions: 100_000, replicas: 1, workers: 1000, sets: 1, zones: 1},
		{partitions: 100_000, replicas: 1, workers: 1000, sets: 100, zones: 1},
		{partitions: 1_000_000, replicas: 1, workers: 10_000, sets: 1, zones: 1},
		{partitions: 1_000_000, replicas: 1, workers: 10_000, sets: 100, zones: 1},
	} {
		for _, name := range []step{cold, join, leave} {
			b.Run(fmt.Sprint(s, "/", name), func(b *testing.B) {
				var ours, theirs []result
				for range solverTrials {
					ours = append(ours, solveOnce(b, s, &ourSolver{shape: s}, name))
					theirs = append(theirs, solveOnce(b, s, &stickySolver{shape: s, tb: b}, name))
				}
				compare(b, s, middle(ours), "franz-go", middle(theirs))
			})
		}
	}
}

// BenchmarkZones compares the solver with Gazette's.
func BenchmarkZones(b *testing.B) {
	s := shape{partitions: 100_000, replicas: 3, workers: 1000, sets: 1, zones: 3}
	gazette := medians(solverTrials, gazetteSolver(s))
	for _, name := range []step{cold, join, leave} {
		b.Run(fmt.Sprint(s, "/", name), func(b *testing.B) {
			var ours []result
			for range solverTrials {
				ours = append(ours, solveOnce(b, s, &ourSolver{shape: s}, name))
			}
			compare(b, s, middle(ours), "gazette", gazette(b, name))
		})
	}
}

// solveOnce starts a join or a leave from a cold result of its own.
func solveOnce(tb testing.TB, s shape, solver solver, name step) result {
	j := newJudge(tb, s)
	r := j.cold(solver.start(), solver.seats())
	if c, changes := changesOf(s)[name]; changes {
		r = j.after(c, solver.apply(c), solver.seats())
	}
	return r
}

// BenchmarkChurn shows whether a solver stays quick and even as it gets far from its cold result.
func BenchmarkChurn(b *testing.B) {
	for _, s := range []shape{
		{partitions: 100_000, replicas: 1, workers: 1000, sets: 1, zones: 1},
		{partitions: 100_000, replicas: 1, workers: 1000, sets: 100, zones: 1},
		{partitions: 100_000, replicas: 3, workers: 1000, sets: 1, zones: 3},
	} {
		b.Run(s.String(), func(b *testing.B) {
			if ours := churn(b, s, &ourSolver{shape: s}); s.replicas == 1 {
				compare(b, s, ours, "franz-go", churn(b, s, &stickySolver{shape: s, tb: b}))
			} else {
				show(b, "ours", s, ours)
			}
		})
	}
}

// churn has ten random workers leave one by one, then ten new ones join, over and over.
// It gives the mean time of a change, the sum of the moves, and the balance at the end.
func churn(tb testing.TB, s shape, solver solver) result {
	const changes, run = 100, 10
	var (
		j, random    = newJudge(tb, s), rand.New(rand.NewPCG(1, 2))
		last         = j.cold(solver.start(), solver.seats())
		total, worst time.Duration
	)
	for i, joiner := 0, s.joiner(); i < changes; i++ {
		c := leaveOf(j.workers[random.IntN(len(j.workers))])
		if i/run%2 == 1 {
			c = joinOf(joiner)
			joiner++
		}
		r := j.after(c, solver.apply(c), solver.seats())
		r.moves, r.minimum = r.moves+last.moves, r.minimum+last.minimum
		last, total, worst = r, total+r.took, max(worst, r.took)
	}
	last.took, last.note = total/changes, fmt.Sprintf("mean of %d changes, worst %.3f ms", changes, milliseconds(worst))
	return last
}
