package jobs

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A line is the state of the rounds in which jobs take turns.
type line struct {
	// stirred means that placement may have something to do, and staleReasons that it may have something else to say.
	stirred, staleReasons bool
	reasonsAt             time.Time
	reasonsPace           pace
	nextRound             *timer
	turns                 int  // counts the times that rounds have been run to their end
	halted                bool // the last round left jobs without their turn
}

func (b *Book) stir() { b.stirred = true }

func older(x, y *job) int {
	if first := cmp.Or(cmp.Compare(x.status.Run, y.status.Run), cmp.Compare(x.order(), y.order())); first != 0 {
		return first
	}
	return x.id.Compare(y.id)
}

func (j *job) order() int {
	if j.spec == nil {
		return 0
	}
	return j.spec.Order
}

// rank tells the queues what has changed of a job, but for its spec. A gang that holds a part, or a claim, goes first.
func (j *job) rank() {
	share := j.placed.Share()
	terms := share.Terms()
	terms.Age, terms.Urgent = fairshare.Age{Run: j.status.Run, Order: j.order()}, j.status.Repairing || j.claim != nil
	if terms.Started = terms.Started || j.held > 0 || j.hasTried(); terms != share.Terms() {
		share.Update(terms)
	}
	if terms.Started && j.status.AdmittedTo == "" {
		j.status.AdmittedTo = j.askedQueue()
	}
}

// isBusy reports whether a job has tasks that were not booked, or has its place and only waits to try some again.
func (j *job) isBusy() bool {
	return j.held > j.booked || j.status.Outcome == "" && (j.pact == nil || j.placed.Share().HasPlace()) &&
		slices.ContainsFunc(j.groups, func(g *group) bool { return g.tally.resting > 0 })
}

// Take hands over the answer to a Search. The next cycle checks it against the cluster as it then is.
func (b *Book) Take(answer place.Answer) {
	b.cluster.Take(answer)
	b.stir()
}

// place keeps bookings, grants all else that has room, and then makes room for those that are owed some.
func (b *Book) place() {
	b.keep(true)
	b.resume()
	for _, c := range b.claims {
		c.stale = c.stale || b.stirred
	}
	if b.rounds(); len(b.toKeep) > 0 {
		b.keep(false)
		b.rounds()
	}
	if !b.halted && b.preempt() {
		b.rounds()
	}
}

func (b *Book) rounds() {
	b.turns++
	for again := b.reviewClaims() || b.stirred; again; {
		again = b.round()
		again = b.reviewClaims() || again
	}
}

// round runs one of placement, and grants what it finds. It reports whether another is due at once.
func (b *Book) round() (again bool) {
	b.stirred, b.staleReasons, b.appeals.due = false, true, true
	round := b.cluster.Place(b.now)
	for _, made := range round.Claims {
		b.stake(b.jobs[made.Job.ID()], made)
	}
	for _, c := range b.claims {
		c.stale = c.stale || len(round.Placed) > 0 // it may have new borrowers
	}
	for placed := round.Placed; len(placed) > 0; {
		n := 1
		for n < len(placed) && placed[n].Job == placed[0].Job {
			n++
		}
		b.seat(b.jobs[placed[0].Job.ID()], placed[:n], false)
		placed = placed[n:]
	}
	for _, blocked := range round.Blocked {
		j := b.jobs[blocked.ID()]
		if j.staleWhy = true; blocked.TakeForgone() {
			b.forfeit(j)
		}
		b.touch(j)
	}
	if round.Search != nil {
		b.result.Search = round.Search
	}
	b.result.Moot, b.halted = round.Moot && b.result.Search == nil, round.Halted
	if b.timers.cancel(&b.nextRound); !round.Wake.IsZero() {
		b.nextRound = b.timers.set(round.Wake, b.stir)
	}
	again = round.Paused
	for _, j := range b.dirtyJobs {
		b.releaseIfBroken(j)
		// A job keeps its place among those that run from one task to the next, unless that has no room.
		again = j.placed != nil && !j.isBusy() && j.placed.Share().Keep(false) || again
	}
	b.evacuate()
	return again
}
