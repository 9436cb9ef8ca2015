package place

import (
	"slices"
)

// lending puts off the jobs that would borrow from a pool until those that asked for it have had their turn.
type lending struct {
	lastOwner map[string]*Job // of each pool that lends; nil until it is needed
	borrowers []*Job
	open      bool // the borrowers' turn has come
}

// fill runs the quick pass on the job's own pools, and then on those that lend.
func (r *round) fill(j *Job) {
	j.fillBest(r.now, allStandings[:1])
	if !j.stuck() || len(r.cluster.lenders) == 0 {
		return
	}
	pools := slices.DeleteFunc(sortedKeys(r.cluster.lenders), func(pool string) bool {
		return !slices.ContainsFunc(j.queue, func(g *Group) bool { return g.stuck() && !slices.Contains(g.spec.PoolNames(), pool) })
	})
	switch {
	case len(pools) == 0:
	case r.open || len(r.borrowers) == 0 && !slices.ContainsFunc(pools, r.hasOwnerBehind):
		j.fillBest(r.now, allStandings)
	default:
		if j.spec.Gang {
			j.undo(0)
		}
		j.keep() // those behind it are about to find that room taken
		j.dirty, r.borrowers = true, append(r.borrowers, j)
	}
}

func (r *round) isPutOff(j *Job) bool {
	return !r.open && len(r.borrowers) > 0 && r.borrowers[len(r.borrowers)-1] == j
}

// hasOwnerBehind reports whether a job that asked for a pool has yet to have its turn.
func (r *round) hasOwnerBehind(pool string) bool {
	if r.lastOwner == nil {
		r.findOwners()
	}
	return r.lastOwner[pool] != nil && r.behind(r.lastOwner[pool])
}

func (r *round) findOwners() {
	r.lastOwner = map[string]*Job{}
	for _, j := range r.jobs {
		for _, g := range j.queue {
			if g.waiting() == 0 {
				continue
			}
			for _, pool := range g.spec.PoolNames() {
				if r.cluster.lenders[pool] {
					r.lastOwner[pool] = j
				}
			}
		}
	}
}

// lend gives the borrowers their turn.
func (r *round) lend() {
	r.open = true
	for _, j := range r.borrowers {
		j.turn = 0
	}
	for i := 0; i < len(r.borrowers) && !r.halted; i++ {
		r.turn(r.borrowers[i])
	}
}
