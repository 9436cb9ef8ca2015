package place

import "slices"

// dealing says how much a job is given in one turn. Shares are of tasks one by one, but a job is placed better and
// sooner all at once, and the order makes no difference while everything fits. So a round gives each job all that it
// asks for until something is left out. Then it takes back what was given ahead of rivals, and deals strictly.
type dealing struct {
	strict    bool
	overdrawn []*Job
}

// helping is one task, but more for a job whose every turn takes long, so that its cost does not grow with the square of its size.
func (j *Job) helping() int {
	const partsPerTask = 16
	parts := len(j.queue)
	for _, g := range j.queue {
		parts += len(g.spec.Locality) + len(g.spec.Prefer) + len(g.spec.Avoid)
	}
	return max(1, parts/partsPerTask)
}

// account follows the quick pass. It reports whether it has taken that back, to deal strictly.
func (r *round) account(j *Job, rivalled bool) (undone bool) {
	if rivalled && !r.strict && tasksIn(j.fresh) > 1 {
		r.overdrawn = append(r.overdrawn, j)
	}
	if !j.stuck() || len(r.overdrawn) == 0 {
		return false
	}
	j.undo(0)
	return r.beStrict()
}

// beStrict is called when a job is about to be left out. It reports whether anything has been taken back, which may let it in.
func (r *round) beStrict() (undone bool) {
	if len(r.overdrawn) == 0 {
		return false
	}
	for _, j := range r.overdrawn {
		j.kept, j.fresh = nil, j.kept
		j.surrender()
	}
	r.strict, r.overdrawn = true, nil
	r.cluster.rouse(r.now)
	return true
}

// dealAgain follows a repack, which lets in whole jobs in the order of the line. If it has left others out, the room that
// it has won is taken back from those that have rivals, and dealt strictly.
func (r *round) dealAgain(members []*member) {
	left, counted := r.cluster.Queues.Waiting(), map[*Job]bool{}
	for _, m := range members {
		if j := m.group.job; j.lot != nil && j.wanted == 0 && !counted[j] {
			left, counted[j] = left-1, true
		}
	}
	for _, m := range members {
		j, won := m.group.job, m.waited-m.group.demand.Count
		if left == 0 || won <= 0 {
			continue
		}
		if byQueues, byJobs := j.share.Contested(); byQueues || byJobs && !j.spec.Gang && m.waited > 1 {
			r.strict = true
			j.giveBack(m.group, won)
		}
	}
}

// giveBack takes back the last few of a group's tasks that the round has placed, or all of a gang's.
func (j *Job) giveBack(g *Group, tasks int) {
	for i, r := range slices.Backward(j.kept) {
		if j.spec.Gang || r.group == g && tasks >= r.count {
			j.kept, j.fresh, tasks = slices.Delete(j.kept, i, i+1), append(j.fresh, r), tasks-r.count
		}
	}
	j.surrender()
}

// surrender takes back the fresh runs, and tells those who have found them in their way.
func (j *Job) surrender() {
	given := slices.Clone(j.fresh)
	j.undo(0)
	j.free(given)
	j.soil()
}

// free says that runs which others have found in their way have been taken back.
func (j *Job) free(runs []run) {
	for _, r := range runs {
		j.cluster.noteFreed(r.node)
		j.share.Relieve(r.node.pool.name)
	}
}
