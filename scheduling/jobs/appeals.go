package jobs

import (
	"math"
	"slices"
	"time"

	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/scheduling/internal/preempt"
)

// appeals is the state of the reviews that find who is owed capacity.
type appeals struct {
	due  bool
	pace pace
	next *timer
	// A review that runs out of budget leaves the jobs that it has failed. An appeal that it has had to cut short goes after the others.
	failed   map[preempt.Case]bool
	cutShort map[fairshare.Matter]int
}

// A review is followed by a pause that grows with the queues that it has weighed, and the tasks that it has looked at.
const (
	reviewPause     = 250 * time.Millisecond
	pausePerBranch  = 500 * time.Microsecond
	pausePerTask    = 25 * time.Microsecond
	pauseIfFruitful = 2 * time.Microsecond
	reviewBudget    = 100_000
)

// preempt starts and stops the queues' waits, and makes room for those whose wait is over. It reports whether it has made any.
func (b *Book) preempt() (acted bool) {
	queues, a := b.cluster.Queues, &b.appeals
	if !a.due && a.failed == nil || !queues.MayAppeal() {
		a.due, a.failed = false, nil
		b.timers.cancel(&a.pace.timer)
		return false
	} else if !b.allows(&a.pace) {
		return false
	}
	court := &preempt.Court{Cluster: b.cluster, MayAppeal: b.mayAppeal, Budget: reviewBudget, Failed: a.failed}
	if a.failed == nil {
		a.due, court.Failed, a.cutShort = false, map[preempt.Case]bool{}, map[fairshare.Matter]int{}
	}
	a.failed, b.staleReasons = nil, true
	now := b.now
	if b.planning {
		now, court.Budget = time.Time{}, math.MaxInt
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
			heard = b.hear(f, court, due)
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
	if a.due || a.failed != nil {
		b.allows(&a.pace)
	}
	return acted
}

type hearing struct {
	*fairshare.Appeal
	awards []*preempt.Award
}

func (b *Book) hear(f field, court *preempt.Court, due []*fairshare.Appeal) (heard []hearing) {
	a := &b.appeals
	var awards []*preempt.Award
	slices.SortStableFunc(due, func(x, y *fairshare.Appeal) int { return a.cutShort[x.Matter()] - a.cutShort[y.Matter()] })
	for _, appeal := range due {
		h := hearing{appeal, f.Hear(court, appeal)}
		if heard, awards = append(heard, h), append(awards, h.awards...); court.Budget <= 0 {
			a.failed = court.Failed
			a.cutShort[appeal.Matter()]++
			break
		}
	}
	f.Reprieve(awards)
	f.Close()
	a.pace.spend(b.now, time.Duration(f.Work-court.Fruitful)*pausePerTask+time.Duration(court.Fruitful)*pauseIfFruitful)
	return heard
}
