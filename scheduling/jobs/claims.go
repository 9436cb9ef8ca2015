package jobs

import (
	"slices"
	"sort"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
	"github.com/coordinator/coordinator/scheduling/preempt"
)

// A claim is a gang's on a pool. The tasks that start there after it has been passed over are stopped when only they are in its way.
type claim struct {
	*place.Claim
	job *job
	// stale says that tasks have ended since it was last weighed.
	stale, weighed bool
}

type claimants struct {
	claims    []*claim
	claimPace pace
}

const claimPausePerTask = 50 * time.Microsecond

func (b *Book) stake(j *job, made *place.Claim) {
	if j.claim != nil {
		b.endClaim(j)
	}
	j.claim = &claim{Claim: made, job: j, stale: true}
	b.claims = append(b.claims, j.claim)
	if j.status.Claim == nil {
		j.status.Claim = &model.Claim{Pool: made.Pool(), Since: b.granted(b.token).UTC()}
	}
	j.rank()
	b.touch(j)
}

func (b *Book) endClaim(j *job) {
	if j.status.Claim = nil; j.claim == nil {
		return
	}
	j.claim.End()
	b.claims = slices.DeleteFunc(b.claims, func(c *claim) bool { return c == j.claim })
	j.claim = nil
	j.rank()
	b.touch(j)
	b.stir()
}

// mark is what its borrowers' grants say.
func (c *claim) mark() int64 { return c.job.status.Claim.Since.UnixMicro() }

func (b *Book) unsettleClaims() {
	for _, c := range b.claims {
		c.stale = true
	}
}

func (b *Book) claimOn(pool string) *claim {
	if at := slices.IndexFunc(b.claims, func(c *claim) bool { return c.Pool() == pool }); at >= 0 {
		return b.claims[at]
	}
	return nil
}

// granted is about when a token was made.
func (b *Book) granted(token model.Token) time.Time {
	if token == 0 || token == planToken {
		return b.now
	}
	return time.UnixMicro(int64(token))
}

// deadline is when a task's time limit runs out, or zero.
func (b *Book) deadline(t *task) time.Time {
	if t.TimeLimit == 0 || t.group.job.isLongRunning() {
		return time.Time{}
	}
	return b.granted(t.Token).Add(time.Duration(t.TimeLimit))
}

func (b *Book) outlasts(t *task, until time.Time) bool {
	return until.IsZero() || b.deadline(t).IsZero() || b.deadline(t).After(until)
}

// reviewClaims ends those that are over, and weighs those that tasks have ended under. It reports whether placement has more to do.
func (b *Book) reviewClaims() (changed bool) {
	for _, c := range slices.Clone(b.claims) {
		switch j := c.job; {
		case j.placed.Waiting() == 0 || !j.spec.Gang || j.placed.Share().Outranked():
			b.endClaim(j)
		case c.stale && b.allows(&b.claimPace):
			b.weigh(c)
		default:
			continue
		}
		b.stir()
		changed = true
	}
	return changed
}

// weigh makes room for the gang if only borrowers are in its way, and else works out when it will fit.
func (b *Book) weigh(c *claim) {
	j, share, tasks := c.job, c.job.placed.Share(), b.staying()
	f := newField(slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.Lent != c.mark() || t.seat.Pool() != c.Pool() }))
	spares := func(v *preempt.Victim) bool { return share.Lent(v.Share(), v.Losses()) }
	if !share.MayStart() && !slices.ContainsFunc(f.tasks, func(ts []*task) bool { return share.HeldBy(ts[0].group.job.placed.Share()) }) {
		b.endClaim(j)
		return
	}
	award, until, possible := preempt.Award{Job: j.placed}, time.Time{}, true
	branches := b.cluster.Queues.Divide()
	b.asIfStopped(func() {
		defer f.Close()
		borrowers := f.Lift(spares)
		if !j.fits() {
			until, possible = b.foresee(c, f, borrowers, tasks)
		} else if f.Close(); share.MayStart() {
			award.Victims, _ = f.Clear(preempt.Request{Job: j.placed, Most: j.placed.Waiting(), Gang: true, Spares: spares, Thorough: true})
		}
	})
	c.stale, c.weighed = false, true
	b.claimPace.spend(b.now, time.Duration(len(tasks)+len(b.hosts)+j.wanted+branches)*claimPausePerTask)
	switch {
	case j.placed.Promised() > 0:
		b.award(f, award, "it had borrowed room that was held for that gang")
		b.endClaim(j)
	case !possible && !b.cluster.HasPromises():
		j.placed.Despair()
		b.endClaim(j)
	case !until.Equal(j.status.Claim.Until):
		j.status.Claim = &model.Claim{Pool: c.Pool(), Since: j.status.Claim.Since, Until: until.UTC()}
		b.touch(j)
	}
	if until.IsZero() && j.claim != nil {
		c.Expect(until)
	}
}

func (j *job) fits() bool {
	trial := j.placed.Try(nil)
	defer trial.Abandon()
	trial.Fill(j.placed.Waiting())
	return j.placed.Waiting() == 0
}

// foresee lifts tasks in the order in which their time limits run out, until the gang fits. The borrowers must be lifted.
func (b *Book) foresee(c *claim, f field, borrowers []*preempt.Victim, tasks []*task) (until time.Time, possible bool) {
	gone := map[*task]bool{}
	for _, v := range borrowers {
		for _, t := range f.tasks[v.Position()] {
			gone[t] = true
		}
	}
	ending := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return gone[t] || t.group.job.isLongRunning() || t.group.job == c.job })
	slices.SortFunc(ending, func(x, y *task) int { return compareDeadlines(b.deadline(x), b.deadline(y)) })
	timed := sort.Search(len(ending), func(i int) bool { return b.deadline(ending[i]).IsZero() })
	lifted := 0
	fitsAfter := func(n int) bool {
		lifted = liftFirst(ending, lifted, n)
		return c.job.fits()
	}
	defer func() { liftFirst(ending, lifted, 0) }()
	if timed == 0 || !fitsAfter(timed) {
		return time.Time{}, c.weighed && timed < len(ending) || fitsAfter(len(ending))
	}
	until = b.deadline(ending[max(1, sort.Search(timed, fitsAfter))-1])
	lifted = liftFirst(ending, lifted, sort.Search(timed, func(i int) bool { return b.deadline(ending[i]).After(until) }))
	for _, v := range borrowers {
		if slices.ContainsFunc(f.tasks[v.Position()], func(t *task) bool { return b.outlasts(t, until) }) {
			f.Restore(v)
		}
	}
	c.Expect(until)
	return until, true
}

// compareDeadlines puts none last.
func compareDeadlines(x, y time.Time) int {
	if x.IsZero() || y.IsZero() {
		return one(x.IsZero()) - one(y.IsZero())
	}
	return x.Compare(y)
}

// liftFirst leaves the first few of some tasks lifted, given how many are now.
func liftFirst(tasks []*task, lifted, few int) int {
	for ; lifted < few; lifted++ {
		tasks[lifted].group.placed.Lift(tasks[lifted].seat)
	}
	for ; lifted > few; lifted-- {
		tasks[lifted-1].group.placed.Restore(tasks[lifted-1].seat)
	}
	return few
}
