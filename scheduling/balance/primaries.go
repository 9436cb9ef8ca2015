package balance

import "slices"

// placePrimaries makes the changes of role that plainly belong to a best answer.
func (f *flow) placePrimaries() {
	for _, t := range f.tables {
		for _, p := range t.pending {
			if t.holder[p] == Nobody {
				f.choosePrimary(t, p)
			}
		}
	}
	for _, t := range f.tables {
		for _, w := range t.under {
			f.claimPrimaries(t, w, func() bool { return f.surplus(t, w) < 0 })
		}
	}
	if !slices.ContainsFunc(f.fleet.members, f.workerCanTake) {
		return
	}
	for _, t := range f.tables {
		for _, w := range t.among.candidates() {
			f.claimPrimaries(t, w, func() bool { return f.canTake(t, w) })
		}
	}
}

func (f *flow) choosePrimary(t *flowTable, p int32) {
	best := Nobody
	for _, w := range t.among.holders(p) {
		if w != Nobody && f.canTake(t, w) && (best == Nobody || f.fuller(t, best, w)) {
			best = w
		}
	}
	if best != Nobody {
		f.take(t, p, best)
	}
}

// claimPrimaries promotes a worker's standbys, while it wants more, in place of primaries that can be spared.
func (f *flow) claimPrimaries(t *flowTable, w Worker, wantsMore func() bool) {
	if t.pinned || t.among.widest == 1 || !wantsMore() {
		return
	}
	for seat := range t.among.seatsOf(w) {
		p := t.among.partition[seat]
		if primary := t.holder[p]; primary != Nobody && primary != w && f.canGive(t, primary) {
			f.give(t, p, primary)
			f.take(t, p, w)
			if !wantsMore() {
				return
			}
		}
	}
}
