package place

import "slices"

// A lot whose needs are rounded down often has room that none of its jobs fits. A job that has found so lingers: it goes to a
// lot that counts only the room freed since all of its jobs were last looked at. That is only for jobs that nothing else can
// keep from their turn, or one might miss it, and the room with it.

// mayLinger follows a turn that has found no place.
func (j *Job) mayLinger() bool {
	return j.lot.rounded && j.heldBy == nil && j.wake.IsZero() && !j.Searching() && j.verdict.cause != "" &&
		j.share.Unlimited() && !slices.ContainsFunc(j.queue, (*Group).isCapped) && j.lacksRoom()
}

func (j *Job) lacksRoom() bool {
	short := func(g *Group) bool {
		need := g.waiting()
		if !j.spec.Gang {
			need = 1
		}
		return g.shape.roomFor(need, g.policy, j.slotNeed()) < need
	}
	if j.spec.Gang {
		return slices.ContainsFunc(j.queue, short)
	}
	return !slices.ContainsFunc(j.queue, func(g *Group) bool { return !short(g) })
}

// hasNewRoom is hasRoom for a lot that lingers.
func (l *lot) hasNewRoom() bool { return l.freedSince(l.since) }

// nap passes over a job that lingers for the rest of the round.
func (r *round) nap(j *Job) {
	j.share.Sleep()
	if len(r.napping) == 0 {
		r.nappedAt = r.cluster.clock
	}
	r.napping = append(r.napping, j)
}

// endNaps also closes their lots, if every job has had its turn and nothing has been freed since.
func (r *round) endNaps() {
	for _, j := range r.napping {
		if j.awaken(); !r.Halted && r.cluster.freed.last() <= r.nappedAt && j.lot != nil && j.lot.lingers {
			r.cluster.close(j.lot, nil)
		}
	}
	r.napping = nil
}
