package place

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
)

// A Round is what one call of Place decided. It is valid until the next.
type Round struct {
	// Placed tasks are held already. A job's placements are adjacent.
	Placed []Placement
	// Blocked lists the jobs that still wait, and whose verdict or demand has changed.
	Blocked []*Job
	// Search is to be run, and its answer given to Take. No other is handed out until then.
	Search *Search
	// Moot says that the search which is running is of no account any longer, and may be stopped.
	Moot bool
	// Wake is when to call Place again even if nothing changes, or zero.
	Wake time.Time
}

// A Placement is new seats for tasks of one group.
type Placement struct {
	Job   *Job
	Group *Group
	Seats []Seat
}

// round is the state of one call of Place. Its slices are used again by the next.
type round struct {
	Round
	cluster *Cluster
	number  int64 // of the pass over the jobs, which is made again after a repack
	now     time.Time
	jobs    []*Job
	lending
	halted bool // by a first search
	work   int  // spent on repacking
	seats  []Seat
}

// Place finds seats for waiting tasks. It must be given every job that has some, the best first.
func (c *Cluster) Place(now time.Time, jobs iter.Seq[*Job]) Round {
	r := &c.round
	clear(r.jobs)
	clear(r.Placed)
	clear(r.Blocked)
	*r = round{
		Round: Round{Placed: r.Placed[:0], Blocked: r.Blocked[:0]}, seats: r.seats[:0], jobs: r.jobs[:0],
		cluster: c, number: r.number + 1, now: now,
	}
	for j := range jobs {
		if j.wanted > 0 {
			r.jobs = append(r.jobs, j)
		}
	}
	r.takeTurns()
	for more := true; more && r.repack(); {
		more = r.halted // then jobs may come to have their first turn, and be left out
		r.number, r.lending, r.halted, r.Wake = r.number+1, lending{}, false, time.Time{}
		r.takeTurns()
	}
	r.handOutSearch()
	for _, j := range r.jobs {
		r.publish(j)
	}
	return r.Round
}

func (r *round) takeTurns() {
	for _, j := range r.jobs {
		if r.turn(j); r.halted {
			return
		}
	}
	if r.lend(); !r.halted {
		r.cluster.heldSince = time.Time{}
	}
}

// turn tries a job, unless nothing has happened that could help it.
func (r *round) turn(j *Job) {
	if j.turn == r.number {
		return
	}
	j.turn = r.number
	if j.wanted == 0 {
		return
	}
	if j.dirty || r.cluster.edition > j.tried {
		j.inquiry.basis = nil
		r.try(j)
	} else if j.inquiry.answer != nil || !j.wake.IsZero() && !r.now.Before(j.wake) || j.roomFreed() {
		r.try(j)
	}
	r.haltBehind(j)
}

// roomFreed reports whether a worker that one of the job's tasks would fit has been freed since it was tried.
func (j *Job) roomFreed() bool {
	return j.cluster.freed.last() > j.tried &&
		slices.ContainsFunc(j.queue, func(g *Group) bool { return g.waiting() > 0 && g.shape.freedSince(j.tried, j.slotNeed()) })
}

// try places what it can of a job, and gives a verdict on the rest.
func (r *round) try(j *Job) {
	j.prepare()
	j.wake = time.Time{}
	if !j.seatAnswer(r.now) && !j.ruledOut() {
		if r.fill(j); r.isPutOff(j) {
			return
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
}

// ruledOut gives a job its verdict if that is plain without the quick pass.
func (j *Job) ruledOut() bool {
	switch q := &j.inquiry; {
	case q.state == running && j.covered():
		return true
	case !j.spec.Gang:
		mayFit := func(g *Group) bool { return g.asks.value != nil || !g.shape.knownFull(j.slotNeed()) }
		if j.Searching() || slices.ContainsFunc(j.queue, mayFit) {
			return false
		}
		j.conclude(verdict{cause: cmp.Or(q.doubt(), model.Infeasible)})
		return true
	case j.covered():
		j.conclude(q.verdict)
		return true
	case j.verdict.cause != model.Infeasible:
		return false
	}
	v, found := j.stillTooBig()
	if found {
		j.conclude(v)
	}
	return found
}

// judge decides about a job that the quick pass has not placed whole.
func (r *round) judge(j *Job) {
	j.wake = j.patience()
	holdsOnlyFresh := j.held == tasksIn(j.fresh)
	switch {
	case !j.wake.IsZero() && (j.spec.Gang || !j.stuck()):
		if j.conclude(verdict{}); j.spec.Gang {
			j.undo(0)
		}
	case j.spec.Gang:
		if v, found := j.disprove(r.now); found {
			j.conclude(v)
		} else {
			j.inquire(r.now)
		}
	case !j.wake.IsZero() || !holdsOnlyFresh || len(j.fresh) == 0 || j.inquiry.ended:
		j.conclude(verdict{cause: cmp.Or(j.inquiry.doubt(), model.Infeasible)})
	default:
		greedy := slices.Clone(j.fresh)
		if _, found := j.disprove(r.now); found {
			j.redo(greedy)
			j.conclude(verdict{cause: model.Infeasible})
		} else {
			j.inquire(r.now)
		}
	}
}

// publish adds to the round what has become of a job.
func (r *round) publish(j *Job) {
	if len(j.kept) > 0 {
		slices.SortStableFunc(j.kept, func(a, b run) int { return cmp.Compare(a.group.position, b.group.position) })
		start := len(r.seats)
		for i, run := range j.kept {
			for range run.count {
				r.seats = append(r.seats, Seat{run.node.id, run.slot, run.group.size})
			}
			if i+1 == len(j.kept) || j.kept[i+1].group != run.group {
				r.Placed, start = append(r.Placed, Placement{j, run.group, slices.Clip(r.seats[start:])}), len(r.seats)
			}
		}
		j.kept, j.news = nil, true
	}
	if j.wanted == 0 || j.turn != r.number {
		return
	}
	r.Wake = moment.Earliest(r.Wake, j.wake)
	if now := (outlook{j.verdict.cause, j.Searching(), j.inquiry.stats, j.wake.UnixNano()}); j.news || now != j.told {
		j.told, j.news, r.Blocked = now, false, append(r.Blocked, j)
	}
}
