package place

import (
	"iter"
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
)

// Promised counts the job's tasks that have a seat as soon as others have left it. They count as held, and not as waiting.
func (j *Job) Promised() int { return tasksIn(j.promised) }

// PromisedOn yields the workers of those seats.
func (j *Job) PromisedOn() iter.Seq[Worker] {
	return func(yield func(Worker) bool) {
		for _, r := range j.promised {
			if !yield(r.node.id) {
				return
			}
		}
	}
}

func (r run) promise(sign int) {
	r.group.promised += sign * r.count
	r.node.promise(*r.group.size, sign*r.count)
}

func (n *node) promise(s size, tasks int) {
	for _, need := range s {
		n.stock(need.Name).promised += need.Amount * model.Amount(tasks)
	}
}

// Forgo gives up the job's promised seats, and has those tasks wait again.
func (j *Job) Forgo() {
	if len(j.promised) == 0 {
		return
	}
	runs := j.promised
	for _, r := range runs {
		r.leave()
		r.promise(-1)
	}
	j.promised, j.cluster.promising = nil, without(j.cluster.promising, j)
	j.free(runs)
	j.news, j.forgone = true, true
	j.soil()
}

// TakeForgone reports whether promised seats have been given up since it was last called. The job is then among a round's Blocked.
func (j *Job) TakeForgone() (forgone bool) {
	forgone, j.forgone = j.forgone, false
	return forgone
}

// forgoOn is for a node that is about to change.
func (c *Cluster) forgoOn(n *node) {
	for _, j := range slices.Clone(c.promising) {
		if slices.ContainsFunc(j.promised, func(r run) bool { return r.node == n }) {
			j.Forgo()
		}
	}
}

// forgoPromises is for a together that has, or may come to have, tasks in several values. Others must not join seats that may never be taken.
func (r *rule) forgoPromises() {
	for _, g := range r.groups {
		g.job.Forgo()
	}
}

// redeem seats the promised tasks whose room is free, before any job has its turn.
func (r *round) redeem() {
	c := r.cluster
	c.promising = slices.DeleteFunc(c.promising, func(j *Job) bool {
		if j.held == j.Promised() && j.share.Overruns() {
			return false // one of those that are stopping has its place
		}
		if j.spec.Gang || slices.ContainsFunc(j.promised, func(r run) bool { return len(r.group.spec.MinDomains) > 0 }) {
			if j.redeem(j.promised) {
				j.promised = nil
			}
		} else {
			j.promised = slices.DeleteFunc(j.promised, func(promised run) bool { return j.redeem([]run{promised}) })
		}
		if len(j.redeemed) > 0 {
			j.stir()
		}
		return len(j.promised) == 0
	})
}

// redeem checks all of some runs afresh, since anything may have changed, and keeps them all or none.
func (j *Job) redeem(runs []run) bool {
	if slices.ContainsFunc(runs, func(r run) bool { return r.node.isOverfull(*r.group.size) }) {
		return false
	}
	j.exempt = true // a claim has had its say
	for _, r := range runs {
		r.promise(-1)
		r.leave()
	}
	j.prepare()
	if !j.reseat(runs) {
		j.redo(runs)
		for _, r := range lists.Take(&j.fresh) {
			r.promise(+1)
		}
		return false
	}
	j.redeemed, j.fresh = append(j.redeemed, j.fresh...), nil
	return true
}

// reseat puts on trial as many tasks on each worker as some runs had, and reports whether it could.
func (j *Job) reseat(runs []run) bool {
	return !slices.ContainsFunc(runs, func(r run) bool {
		return r.group.shape.view.standing(r.node) == barred || r.group.hopeless() != nil || r.group.seat(r.node, r.count) < r.count
	})
}
