package fairshare

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
)

// A Ground is why capacity may be taken back.
type Ground int

// The grounds, in the order in which they are heard.
const (
	BelowMin Ground = iota
	BelowShare
	Priority
)

// An Appeal is a branch's right to have tasks of others stopped. Its methods read what is used now, so they follow a trial.
// It takes no more than its branch is due, and leaves each victim no less than that is due.
type Appeal struct {
	Ground Ground
	// Wake, unless zero, is when more of its jobs will have waited long enough.
	Wake time.Time

	branch *branch
	now    time.Time
	passed []*Job
}

// Appeals follows Divide. It starts and stops the queues' waits, and returns the appeals of those whose wait is over.
// If now is zero, every wait is.
func (t *Tree) Appeals(now time.Time) (appeals []*Appeal, wake time.Time) {
	t.sync()
	for b := range t.short {
		if !b.hasEligible() {
			b.setShortfall(model.Shortfall{})
		}
	}
	hear := func(b *branch, ground Ground, since time.Time, wait *model.Wait) {
		if due := since.Add(time.Duration(*wait)); now.IsZero() || !now.Before(due) {
			appeals = append(appeals, &Appeal{Ground: ground, branch: b, now: now})
		} else {
			wake = moment.Earliest(wake, due)
		}
	}
	for _, p := range t.pools {
		p.root.walk(func(b *branch) bool {
			if !b.hasEligible() {
				return false
			}
			b.review(cmp.Or(now, time.Unix(0, 0)))
			settings := b.queue.spec.Preemption
			if since := b.shortfall.BelowMin; !since.IsZero() {
				hear(b, BelowMin, since, settings.BelowMin)
			}
			if since := b.shortfall.BelowShare; !since.IsZero() {
				hear(b, BelowShare, since, settings.BelowShare)
			}
			if b.isOwn() && *settings.Priority != model.Never && b.jobs.First().job.outranksAny() {
				appeals = append(appeals, &Appeal{Ground: Priority, branch: b, now: now})
			}
			return true
		})
	}
	// The deeper go first, since what they win counts for their ancestors too.
	slices.SortFunc(appeals, func(a, b *Appeal) int {
		x, y := a.branch, b.branch
		return cmp.Or(cmp.Compare(a.Ground, b.Ground), cmp.Compare(x.pool.name, y.pool.name), cmp.Compare(y.depth, x.depth),
			x.jobs.Root().all.oldest.compare(y.jobs.Root().all.oldest), cmp.Compare(x.queue.name, y.queue.name))
	})
	return appeals, wake
}

func (j *Job) outranksAny() bool { return j.Seniority() > 0 }

// A Matter is the same for the appeals of one branch on one ground.
type Matter struct {
	branch *branch
	ground Ground
}

// Matter is the appeal's.
func (a *Appeal) Matter() Matter { return Matter{a.branch, a.Ground} }

// Pool is the one that the appeal is for.
func (a *Appeal) Pool() string { return a.branch.pool.name }

// String words the ground.
func (a *Appeal) String() string {
	switch name := a.branch.queue.name; a.Ground {
	case BelowMin:
		return fmt.Sprintf("queue %s was below its min", name)
	case BelowShare:
		return fmt.Sprintf("queue %s was well below its fair share", name)
	default:
		return "that job has a higher priority"
	}
}

// Next returns the job to make room for, until it has been given some or been passed. It is nil once the appeal is over.
// Rivalled says that others in the branch would come first if it were given all that it waits for.
func (a *Appeal) Next() (j *Job, rivalled bool) {
	b, of := a.branch, only(eligible)
	for {
		b.queue.tree.sync()
		switch j = b.first(of); {
		case j == nil, a.Ground == BelowMin && !b.lacks(b.guarantee), a.Ground == BelowShare && !b.isBelow(weightUnit), a.Ground == Priority && !j.outranksAny():
			return nil, false
		case j.fullLimit() == nil && (a.Ground != BelowMin || j.account(a.Pool()).asked.overlap(b.guarantee)) && a.isDue(j):
			return j, j.home.branch.pool != b.pool || j.rivalledWithin(b, &of)
		}
		a.Pass(j)
	}
}

func (a *Appeal) isDue(j *Job) bool {
	due := j.Since.Add(time.Duration(*j.queue.spec.Preemption.Priority))
	if a.Ground != Priority || a.now.IsZero() || !a.now.Before(due) {
		return true
	}
	a.Wake = moment.Earliest(a.Wake, due)
	return false
}

// Pass leaves a job out of the rest of the appeal.
func (a *Appeal) Pass(j *Job) {
	j.passed, a.passed = true, append(a.passed, j)
	j.touch()
}

// Close ends the appeal.
func (a *Appeal) Close() {
	for _, j := range a.passed {
		j.passed = false
		j.touch()
	}
	a.passed = nil
}

// Allows is how many more tasks of a size, up to some number, the appeal is good for.
// A guarantee is good for the task, or the gang, that takes the branch past it, if that is within its fair share.
func (a *Appeal) Allows(size model.Size, most int, gang bool) int {
	b := a.branch
	switch a.Ground {
	case BelowShare:
		most, _ = b.share.room(b.used, size, most)
		return most * min(1, len(size))
	case BelowMin:
		counts := false
		for _, need := range size {
			if guarantee, used := b.guarantee.of(need.Name), b.used.of(need.Name); !guarantee.IsZero() {
				counts, most = true, b.share.of(need.Name).Less(used).Holds(need.Amount, most)
				if !gang {
					most = guarantee.Less(used).Plus(model.TotalOf(need.Amount-1, 1)).Holds(need.Amount, most)
				}
			}
		}
		if !counts && gang {
			most, _ = b.share.room(b.used, size, most)
		} else if !counts {
			return 0
		}
	default:
	}
	return most
}
