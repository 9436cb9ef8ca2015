package search

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
)

// Work is counted in units of a few nanoseconds, such as one comparison of a size with a room.
const (
	workPerStep = 256
	workPerTurn = 128 * workPerStep
)

// A budget is the work that all methods together may do.
type budget struct{ spent, limit, backtracks int64 }

func newBudget(maxSteps int64) *budget {
	if maxSteps <= 0 || maxSteps > math.MaxInt64/workPerStep {
		return &budget{limit: math.MaxInt64}
	}
	return &budget{limit: maxSteps * workPerStep}
}

func (b *budget) steps() int64 { return (min(b.spent, b.limit) + workPerStep - 1) / workPerStep }

// An entrant is a method, and its share of the work.
type entrant struct {
	share int64
	run   func(*meter) finding
}

// A meter is one method's view of the budget. The method runs as a coroutine, which the meter suspends
// between turns and unwinds when the race is over, so that being stopped can never pass for having finished.
type meter struct {
	*budget
	rng *rand.Rand
	// granted is the work of all its turns so far, and left is what remains of it.
	granted, left int64
	yield         func(struct{}) bool
}

type raceOver struct{}

func (m *meter) spend(work int) {
	if m.left -= int64(work); m.left < 0 {
		m.wait()
	}
}

func (m *meter) used() int64 { return m.granted - m.left }

func (m *meter) wait() {
	if !m.yield(struct{}{}) {
		panic(raceOver{})
	}
}

type runner struct {
	entrant
	meter
	found  finding
	resume func() (struct{}, bool)
}

func (r *runner) turns(yield func(struct{}) bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (raceOver{}) {
			panic(cause)
		}
	}()
	r.yield = yield
	r.found = r.run(&r.meter)
}

// race gives turns to the entrants until one concludes, all drop out, the budget is spent or ctx ends.
func (b *budget) race(ctx context.Context, entrants ...entrant) finding {
	var runners []*runner
	for _, e := range entrants {
		r := &runner{entrant: e, meter: meter{budget: b, rng: rand.New(rand.NewPCG(1, 0))}} //nolint:gosec // The search must be repeatable.
		resume, stop := iter.Pull(r.turns)
		defer stop()
		r.resume, runners = resume, append(runners, r)
	}
	for len(runners) > 0 && b.spent < b.limit && ctx.Err() == nil {
		next := 0
		for i, r := range runners {
			if r.used()/r.share < runners[next].used()/runners[next].share {
				next = i
			}
		}
		r, turn := runners[next], min(workPerTurn, b.limit-b.spent)
		r.granted, r.left = r.used()+turn, turn
		_, running := r.resume()
		b.spent += turn - r.left
		if r.found.conclusive() {
			return r.found
		} else if !running {
			runners = slices.Delete(runners, next, next+1)
		}
	}
	return finding{}
}
