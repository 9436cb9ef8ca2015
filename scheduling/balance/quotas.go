package balance

import (
	"math/rand/v2"
	"slices"
)

// roundQuotas decides which workers hold one more than the base in each table. It changes only
// what it must: first so that each table's quotas add up, then so that the workers' totals are even.
func (f *flow) roundQuotas() {
	needy := newRanking(f.fleet.members, func(w Worker) int32 {
		return count(f.workerCanTake(w)) * (f.share + 1 - f.inflow[w])
	})
	for _, t := range f.tables {
		if short := t.extras() - t.above; short > 0 {
			f.roundUp(t, needy, int(short))
		} else if short < 0 {
			f.roundDown(t, int(-short))
		}
	}
	for _, t := range f.tables {
		if needy.atLeast[1] == 0 || !f.workerCanTake(needy.entries[0].worker) {
			return
		}
		f.tradeExtras(t, needy)
	}
}

// roundUp gives up to n extras to the neediest workers.
func (f *flow) roundUp(t *flowTable, needy *ranking, n int) {
	var chosen []int32
	for at, w := range needy.neediest(rand.NewPCG(t.set.seed, uint64(len(t.under)))) {
		if len(chosen) == n || !f.workerCanTake(w) {
			break
		}
		if f.canRoundUp(t, w) {
			if f.surplus(t, w) == 0 {
				t.under = append(t.under, w)
			}
			f.round(t, w, +1)
			chosen = append(chosen, at)
		}
	}
	slices.Sort(chosen)
	for _, at := range slices.Backward(chosen) {
		needy.meet(at)
	}
}

// roundDown takes up to n extras from the fullest workers.
func (f *flow) roundDown(t *flowTable, n int) {
	candidates := t.candidates()
	for n > 0 {
		var fullest int32
		for _, w := range candidates {
			if f.inflow[w] > fullest && f.canRoundDown(t, w) {
				fullest = f.inflow[w]
			}
		}
		if fullest == 0 {
			return
		}
		for _, w := range candidates {
			if f.inflow[w] == fullest && f.canRoundDown(t, w) {
				f.takeExtra(t, w)
				if n--; n == 0 {
					return
				}
			}
		}
	}
}

// tradeExtras passes a table's extras from workers that have too many in all to those with too few.
func (f *flow) tradeExtras(t *flowTable, needy *ranking) {
	takers := f.countTakers(t, needy)
	if takers == 0 {
		return
	}
	traded := 0
	for _, w := range t.candidates() {
		if f.canRoundDown(t, w) {
			f.takeExtra(t, w)
			if traded++; traded == takers {
				break
			}
		}
	}
	f.roundUp(t, needy, traded)
}

// countTakers counts the workers that could take an extra, up to as many as the table has.
func (f *flow) countTakers(t *flowTable, needy *ranking) int {
	takers, fromHub := int32(0), -f.hub
	for _, entry := range needy.entries[:needy.atLeast[1]] {
		viaHub := count(entry.need == 1)
		if takers == t.extras() || viaHub > 0 && fromHub <= 0 {
			break
		}
		if f.canRoundUp(t, entry.worker) {
			takers, fromHub = takers+1, fromHub-viaHub
		}
	}
	return int(takers)
}

func (f *flow) takeExtra(t *flowTable, w Worker) {
	if f.surplus(t, w) == 0 {
		t.over = append(t.over, w)
	}
	f.round(t, w, -1)
}
