package jobs

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/scheduling/place"
)

// A line holds the jobs that want places, by priority and then by age.
type line struct {
	waiting  []*job // some may want nothing any longer
	unsorted bool
	// stirred means that placement may have something to do, and staleReasons that it may have something else to say.
	stirred, staleReasons bool
	reasonsAt             time.Time
	nextRound             *timer
}

func (l *line) stir() { l.stirred, l.staleReasons = true, true }

func (l *line) enqueue(j *job) {
	if !j.inLine {
		last := len(l.waiting) - 1
		l.unsorted = l.unsorted || last >= 0 && (l.waiting[last].wanted == 0 || ahead(l.waiting[last], j) > 0)
		j.inLine, l.waiting = true, append(l.waiting, j)
	}
}

func ahead(x, y *job) int {
	if first := cmp.Or(one(y.status.Repairing)-one(x.status.Repairing), cmp.Compare(y.spec.Priority, x.spec.Priority)); first != 0 {
		return first
	}
	return older(x, y)
}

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

func (l *line) tidy() {
	l.waiting = slices.DeleteFunc(l.waiting, func(j *job) bool {
		j.inLine = j.wanted > 0
		return !j.inLine
	})
	if l.unsorted {
		slices.SortFunc(l.waiting, ahead)
		l.unsorted = false
	}
}

// Take hands over the answer to a Search. The next cycle checks it against the cluster as it then is.
func (b *Book) Take(answer place.Answer) {
	b.cluster.Take(answer)
	b.stir()
}

// place runs a round of placement, and grants what it finds.
func (b *Book) place() {
	if !b.stirred {
		return
	}
	b.stirred = false
	b.tidy()
	round := b.cluster.Place(b.now, func(yield func(*place.Job) bool) {
		for _, j := range b.waiting {
			if !yield(j.placed) {
				return
			}
		}
	})
	for placed := round.Placed; len(placed) > 0; {
		n := 1
		for n < len(placed) && placed[n].Job == placed[0].Job {
			n++
		}
		b.seat(b.jobs[placed[0].Job.ID()], placed[:n])
		placed = placed[n:]
	}
	for _, blocked := range round.Blocked {
		j := b.jobs[blocked.ID()]
		j.staleWhy = true
		b.touch(j)
	}
	b.result.Search, b.result.Moot = round.Search, round.Moot
	if b.timers.cancel(&b.nextRound); !round.Wake.IsZero() {
		b.nextRound = b.timers.set(round.Wake, b.stir)
	}
	for _, j := range b.dirtyJobs {
		b.releaseIfBroken(j)
	}
	b.evacuate()
}
