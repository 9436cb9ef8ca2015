package place

import "slices"

// turn gives a job something, or has it passed over from now on.
func (r *round) turn(j *Job) {
	c, l := r.cluster, j.lot
	switch {
	case j.share.Capped():
		if !r.beStrict() {
			j.share.Defer()
		}
		return
	case (l.gang || l.wasClosed || l.lingers) && !l.hasRoom():
		if !r.beStrict() {
			r.closeFull(j)
		}
		return
	case l.lingers && j.lacksRoom():
		if !r.beStrict() {
			r.nap(j)
		}
		return
	case r.passesOver(j):
		return
	}
	j.lingers = false
	if r.list(j); j.dirty || c.edition > j.tried {
		j.inquiry.basis = nil
	} else if j.halting && j.inquiry.answer == nil && !j.roomFreed() {
		r.passOver(j)
		return
	}
	over := r.try(j)
	if j.file(); over && j.wanted > 0 {
		r.passOver(j)
	}
}

// maxSweeps is how often in a round all the lots that have been opened are looked at.
const maxSweeps = 4

// closeFull closes a job's lot. What was freed has gone, so others are likely to be full too, and it is quicker to ask each than to wait for its turn.
func (r *round) closeFull(j *Job) {
	c := r.cluster
	if c.close(j.lot, nil); len(j.lot.needs) > 1 {
		j.file() // it may be short in another pool now
	}
	if r.sweeps++; r.sweeps > maxSweeps {
		return
	}
	c.opened = slices.DeleteFunc(c.opened, func(l *lot) bool {
		if len(l.members) > 0 && !l.closed && !l.hasRoom() {
			c.close(l, nil)
		}
		return len(l.members) == 0 || l.closed
	})
}

// passOver follows a turn that has left a job waiting.
func (r *round) passOver(j *Job) {
	c := r.cluster
	if !j.lot.hasRoom() {
		c.close(j.lot, nil)
		return
	}
	if j.lingers = j.mayLinger(); j.lingers {
		j.file()
		r.nap(j)
	} else {
		j.sleep()
	}
	if j.heldBy != nil {
		j.heldBy.refuse(j)
	} else if j.spec.Gang && !j.hopeless && j.patience().IsZero() {
		r.failed = append(r.failed, j)
	}
	r.haltBehind(j)
}

// try places what it can of a job. It reports false if the job may get more in this round, and else gives a verdict on the rest.
func (r *round) try(j *Job) (over bool) {
	j.endWaits()
	j.begin()
	if !j.seatAnswer(r.now) && !j.ruledOut() {
		if !r.fill(j) {
			return false
		} else if j.wanted > 0 {
			r.judge(j)
		}
	}
	if j.keep(); j.wanted == 0 {
		j.rest()
	}
	for _, g := range j.queue {
		if g.demand.Count > 0 {
			g.shape.noteIfFull(g.policy, j.slotNeed())
		}
	}
	j.dirty, j.tried = false, r.cluster.clock
	return true
}

// begin readies the job to be given seats.
func (j *Job) begin() {
	j.prepare()
	j.cluster.turns++
	exempt := slices.ContainsFunc(j.cluster.claims, func(cl *Claim) bool { return j.share.Terms().Urgent || j.share.Needier(cl.Job.share, cl.Pool()) })
	j.exempt, j.heldBy, j.halting, j.turn = exempt || j.booked, nil, false, j.cluster.turns
}

// fill runs the quick pass on the job's own pools, and then on those that lend. It reports false if its turn has been cut short.
func (r *round) fill(j *Job) (whole bool) {
	rivalled := !j.spec.Gang && j.wanted > 1 && !j.Searching() && j.share.Rivalled()
	helping := unlimited
	if rivalled && r.strict {
		helping = j.helping()
	}
	sated := j.fillBest(r.now, allStandings[:1], helping)
	if !sated && j.stuck() && len(r.cluster.lenders) > 0 {
		if r.putOff(j, rivalled) {
			return false
		}
		sated = j.fillBest(r.now, allStandings, helping)
	}
	if sated && j.wanted > 0 {
		j.keep()
		return false
	}
	return !r.account(j, rivalled)
}
