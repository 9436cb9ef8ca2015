package place

import "slices"

// lending puts off the jobs that would borrow from a pool until those that asked for it have had their turn.
type lending struct {
	borrowers []*Job
	open      bool // the borrowers' turn has come
}

// putOff is for a job that its own pools have no room for. It reports whether its turn is over for now.
func (r *round) putOff(j *Job, rivalled bool) bool {
	owned, lends := false, false
	for name := range r.cluster.lenders {
		if slices.ContainsFunc(j.queue, func(g *Group) bool { return g.stuck() && !slices.Contains(g.spec.PoolNames(), name) }) {
			lends, owned = true, owned || r.cluster.pool(name).askers > j.groupsAsking(name)
		}
	}
	if !lends || r.open || len(r.borrowers) == 0 && !owned {
		return false
	} else if r.account(j, rivalled) {
		return true
	}
	if j.spec.Gang {
		j.undo(0)
	}
	j.keep() // those behind it are about to find that room taken
	j.file()
	j.share.Sleep()
	j.dirty, r.borrowers = true, append(r.borrowers, j)
	return true
}

func (j *Job) groupsAsking(pool string) (groups int) {
	for _, g := range j.queue {
		if g.waiting() > 0 && slices.Contains(g.spec.PoolNames(), pool) {
			groups++
		}
	}
	return groups
}

// lend puts the borrowers back in line, and reports whether there are any.
func (r *round) lend() bool {
	for _, j := range r.borrowers {
		j.awaken()
	}
	some := len(r.borrowers) > 0
	r.open, r.borrowers = true, nil
	return some
}
