package jobs

import (
	"math"
	"time"

	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/scheduling/preempt"
)

// appeals is the state of the reviews that find who is owed capacity.
type appeals struct {
	due  bool
	pace pace
	next *timer
	// first is where the next review begins, if the last ran out of work.
	first int
}

// A review is followed by a pause that grows with the queues that it has weighed, and the tasks that it has looked at.
const (
	reviewPause    = 250 * time.Millisecond
	pausePerBranch = 500 * time.Microsecond
	pausePerTask   = 25 * time.Microsecond
	reviewBudget   = 100_000
)

// preempt starts and stops the queues' waits, and makes room for those whose wait is over. It reports whether it has made any.
func (b *Book) preempt() (acted bool) {
	queues, a := b.cluster.Queues, &b.appeals
	if a.due = a.due && queues.MayAppeal(); !a.due {
		b.timers.cancel(&a.pace.timer)
		return false
	} else if !b.allows(&a.pace) {
		return false
	}
	a.due, b.staleReasons = false, true
	now := b.now
	if b.planning {
		now = time.Time{}
	}
	var (
		f     field
		wake  time.Time
		heard []hearing
	)
	branches := queues.Divide()
	b.asIfStopped(func() {
		var due []*fairshare.Appeal
		if due, wake = queues.Appeals(now); len(due) > 0 {
			f = newField(b.staying())
			heard = b.hear(f, due)
			var awards []*preempt.Award
			for _, h := range heard {
				awards = append(awards, h.awards...)
			}
			f.Reprieve(awards)
			f.Close()
			a.pace.spend(b.now, time.Duration(f.Work)*pausePerTask)
		}
	})
	a.pace.spend(b.now, reviewPause+time.Duration(branches)*pausePerBranch)
	for _, h := range heard {
		for _, award := range h.awards {
			b.award(f, *award, h.String())
		}
		acted, wake = acted || len(h.awards) > 0, moment.Earliest(wake, h.Wake)
	}
	if b.timers.cancel(&a.next); !wake.IsZero() {
		a.next = b.timers.set(wake, func() { a.due = true })
	}
	if a.due {
		b.allows(&a.pace)
	}
	return acted
}

type hearing struct {
	*fairshare.Appeal
	awards []*preempt.Award
}

func (b *Book) hear(f field, due []*fairshare.Appeal) (heard []hearing) {
	a, budget := &b.appeals, f.Work+reviewBudget
	if b.planning {
		budget = math.MaxInt
	}
	court, first := preempt.Court{Cluster: b.cluster, MayAppeal: b.mayAppeal, Budget: budget}, a.first%len(due)
	for i := range due {
		appeal := due[(first+i)%len(due)]
		awards := f.Hear(court, appeal)
		if heard = append(heard, hearing{appeal, awards}); f.Work >= budget {
			// It is taken up again where it left off, if it was getting anywhere.
			a.first, a.due = first+i+one(len(awards) == 0), true
			return heard
		}
	}
	a.first = 0
	return heard
}
