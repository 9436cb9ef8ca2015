package search

import (
	"cmp"
	"context"
)

// wordingSteps is what may be spent on a plainer proof, once a complete search has given its own.
const wordingSteps = 50_000

// Solve places all of the problem's tasks, or none. It gives up when ctx ends or, unless maxSteps is zero,
// after that many steps, which take about a microsecond each. The same problem and limit give the same result.
//
// A hard problem that is infeasible may never be proved so, and then only ctx and maxSteps end the search.
func Solve(ctx context.Context, p *Problem, maxSteps int64) Result {
	b := newBudget(maxSteps)

	// 1. Read the problem, and look for a quick proof.
	var in *instance
	found := b.race(ctx, entrant{1, func(m *meter) finding {
		in = compile(p, m)
		return in.refute(m)
	}})

	// 2. Let the methods take turns.
	if in != nil && !found.conclusive() {
		found = b.race(ctx, in.entrants()...)
	}

	// 3. Improve on the answer, which stands even if that is cut short.
	result := Result{Verdict: Unknown, Proof: found.proof}
	if found.placed != nil {
		b.race(ctx, entrant{1, found.placed.tidy})
		result.Verdict, result.Spots = Placed, found.placed.spots()
	} else if found.proof != "" {
		result.Verdict = Infeasible
	}
	if found.opaque {
		b.limit = min(b.limit, b.spent+wordingSteps*workPerStep)
		result.Proof = cmp.Or(b.race(ctx, entrant{1, in.findClique}).proof, found.proof)
	}
	result.Steps, result.Backtracks = b.steps(), b.backtracks
	return result
}

// A finding is a placement, a proof that there is none, or neither.
type finding struct {
	placed *state
	proof  string
	// opaque proofs are hard to check by hand.
	opaque bool
}

func (f finding) conclusive() bool { return f.placed != nil || f.proof != "" }

// smallTasks is the size up to which a complete search is as likely to answer as any other method.
const smallTasks = 64

// entrants are the methods that take turns. One that does not suit the instance drops out at once.
func (in *instance) entrants() []entrant {
	exhaustShare, tradeShare := int64(2), int64(3)
	if len(in.groupOf) <= smallTasks {
		exhaustShare = 8
	} else if len(in.resources) == 0 {
		exhaustShare = 4
	}
	if in.loadsPerWorker() <= fewLoads {
		tradeShare = 8
	}
	return []entrant{{8, in.repair}, {exhaustShare, in.exhaust}, {1, in.findClique}, {tradeShare, in.trade}, {12, in.paint}}
}
