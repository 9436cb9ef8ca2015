package place

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
)

// A roster knows the jobs that are passed over for now, and what each is waiting for.
type roster struct {
	lots      map[string]*lot
	watched   []*lot // closed, or with sleepers
	opened    []*lot // in this round, and for one need
	stirred   []*Job
	undecided []*Job        // have been said to be without a verdict, and may get one without a turn
	timed     map[*Job]bool // those that have a wake
	// roused is when it last looked at what has been freed, and at the edition.
	roused, rousedEdition stamp
}

// stir has the job put in line afresh before the next turn.
func (j *Job) stir() {
	if !j.stirred {
		j.stirred, j.cluster.stirred = true, append(j.cluster.stirred, j)
	}
}

// soil also says that nothing which was found out about it may hold any longer.
func (j *Job) soil() {
	j.dirty, j.lingers = true, false
	j.stir()
}

// awaken gives the job a turn, once its lot is open.
func (j *Job) awaken() {
	if j.lot != nil {
		delete(j.lot.sleepers, j)
		j.share.Wait(j.home.name, j.lot.class)
	}
}

func (j *Job) sleep() {
	j.share.Sleep()
	j.lot.sleepers[j] = true
	j.cluster.watch(j.lot)
}

func (c *Cluster) close(l *lot, by *Claim) {
	if l.closed, l.wasClosed, l.heldBy = true, true, by; by == nil {
		l.since = c.clock
	}
	c.Queues.Open(l.class, false)
	c.watch(l)
}

func (c *Cluster) open(l *lot) {
	l.closed, l.heldBy = false, nil
	c.Queues.Open(l.class, true)
}

func (c *Cluster) watch(l *lot) {
	if !l.watched {
		l.watched, c.watched = true, append(c.watched, l)
	}
}

// rouse opens the lots, and wakes the jobs, that time or freed room may have helped. No task may be on trial.
func (c *Cluster) rouse(now time.Time) {
	var due []*Job
	for j := range c.timed {
		if !now.Before(j.wake) {
			j.endWaits()
			due = append(due, j)
		}
	}
	for _, share := range c.Queues.TakeRevised() {
		c.byShare[share].news, c.byShare[share].lingers, due = true, false, append(due, c.byShare[share])
	}
	slices.SortFunc(due, byID)
	for _, j := range due {
		j.stir()
	}

	revised := c.edition > c.rousedEdition
	if revised {
		c.Revive()
		c.reviseLots()
	}
	if revised || c.freed.last() > c.roused || len(c.watched) > 2*len(c.lots) {
		c.watched = slices.DeleteFunc(c.watched, func(l *lot) bool {
			if len(l.members) > 0 {
				c.rouseLot(l, revised)
			}
			l.watched = len(l.members) > 0 && (l.closed || len(l.sleepers) > 0)
			return !l.watched
		})
	}
	c.roused, c.rousedEdition = c.clock, c.edition
}

// reviseLots tells the queues of the jobs that a change of workers has made unfit, or fit.
func (c *Cluster) reviseLots() {
	for _, l := range c.lots {
		if unfit := !l.couldEverFit(c); unfit != l.unfit {
			l.unfit = unfit
			for j := range l.members {
				j.share.Unfit(unfit)
			}
		}
	}
}

// freedSince reports whether room that the lot's jobs may fit has been freed.
func (l *lot) freedSince(then stamp) bool {
	return l.partial || slices.ContainsFunc(l.needs, func(b bulk) bool { return b.shape.freedSince(then, l.slot) })
}

func (c *Cluster) rouseLot(l *lot, revised bool) {
	if !revised && !l.freedSince(c.roused) {
		return
	}
	if l.closed && len(l.needs) == 1 {
		c.opened = append(c.opened, l)
	}
	c.open(l)
	for j := range l.sleepers {
		if revised || !j.stirred && !j.isShutOut() && j.roomFreed() {
			j.awaken()
		}
	}
}

// roomFreed reports whether a worker that one of the job's tasks would fit has been freed since it was tried.
func (j *Job) roomFreed() bool {
	return j.cluster.freed.last() > j.tried &&
		slices.ContainsFunc(j.queue, func(g *Group) bool { return g.waiting() > 0 && g.shape.freedSince(j.tried, j.slotNeed()) })
}

// endWaits forgets the job's waits for locality with its wake. A job that gets no turn would otherwise seem to wait for ever.
func (j *Job) endWaits() {
	j.setWake(time.Time{})
	for _, g := range j.queue {
		g.patient = patience{}
	}
}

func (j *Job) setWake(at time.Time) {
	if !at.IsZero() {
		j.cluster.timed[j] = true
	} else if !j.wake.IsZero() {
		delete(j.cluster.timed, j)
	}
	j.wake = at
}

func (r *roster) nextWake() (first time.Time) {
	for j := range r.timed {
		first = moment.Earliest(first, j.wake)
	}
	return first
}
