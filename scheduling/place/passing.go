package place

import (
	"maps"
	"slices"
)

// Despair keeps the job from claiming, until workers change or Revive is called.
func (j *Job) Despair() {
	j.hopeless, j.cluster.hopeless[j] = true, true
	j.stir()
}

// Despairs reports whether Despair holds, for a gang that would fit on workers that had nothing.
func (j *Job) Despairs() bool { return j.hopeless && j.lot != nil && !j.lot.unfit }

// Revive says that a gang which would not have fitted once all tasks had ended may do so now.
func (c *Cluster) Revive() {
	if len(c.hopeless) == 0 {
		return
	}
	for _, j := range slices.SortedFunc(maps.Keys(c.hopeless), byID) {
		j.hopeless = false
		j.stir()
	}
	c.hopeless = map[*Job]bool{}
}

// passesOver gives the pool's claim to a gang, if the job is about to take room from behind one. It reports whether the turn is off.
func (r *round) passesOver(j *Job) bool {
	c := r.cluster
	if j.home.claim != nil || j.share.Terms().Urgent {
		return false
	}
	gang := c.byShare[j.share.PassesOver()]
	if at := slices.IndexFunc(r.failed, func(f *Job) bool { return f.home == j.home && f != j && f.wanted > 0 && !f.hopeless }); gang == nil && at >= 0 {
		gang = r.failed[at]
	}
	if gang == nil || gang.claim() != nil || !gang.share.MayStart() || gang.share.Outranked() || !j.lot.hasRoom() {
		return false
	} else if !gang.lot.couldEverFit(c) {
		gang.Despair()
		return true
	}
	r.Claims = append(r.Claims, gang.Claim(j.home.name))
	// Without time limits there is nothing to work out before others borrow, and a round that goes on can look further ahead.
	r.Paused = c.timeLimited > 0
	r.Halted = r.Paused
	return r.Paused
}
