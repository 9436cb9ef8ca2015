package place

// A run is some tasks of a group in one slot.
type run struct {
	group *Group
	node  *node
	slot  int32
	count int
}

func (r run) seat() Seat {
	return Seat{Worker: r.node.id, Slot: r.slot, size: r.group.size, pool: r.node.pool}
}

// enter places the run's tasks, which wait, unchecked.
func (r run) enter() {
	g := r.group
	g.occupy(r.seat(), r.count)
	g.setCount(g.demand.Count - r.count)
	if g.job.quota != unlimited {
		g.job.quota -= r.count
	}
	if claim := r.node.pool.claim; claim.binds(g) && claim.covers(r.node) {
		claim.spend(r)
	}
}

// leave makes them wait again.
func (r run) leave() {
	r.count = -r.count
	r.enter()
}

func tasksIn(runs []run) (tasks int) {
	for _, r := range runs {
		tasks += r.count
	}
	return tasks
}

// take puts a run on trial.
func (j *Job) take(r run) {
	r.enter()
	j.fresh = append(j.fresh, r)
}

// undo takes back all but the first few of the runs on trial.
func (j *Job) undo(keep int) {
	for _, r := range j.fresh[keep:] {
		r.leave()
	}
	j.fresh = j.fresh[:keep]
}

// keep ends the trial.
func (j *Job) keep() {
	if len(j.kept) == 0 {
		j.kept, j.fresh = j.fresh, nil
	} else {
		j.kept, j.fresh = append(j.kept, j.fresh...), nil
	}
}

// redo replaces the runs on trial with some that it had before.
func (j *Job) redo(runs []run) {
	j.undo(0)
	for _, r := range runs {
		j.take(r)
	}
}
