package jobs

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A claim is a gang's on a pool. The tasks that start there after it has been passed over are stopped when only they are in its way.
type claim struct {
	*place.Claim
	job *job
	// stale says that something has changed since it was last weighed.
	stale   bool
	weighed bool
	// overshadowed says that only a job of a higher priority kept it from taking its room back.
	overshadowed bool
	// promised is the latest time that it has been told to expect.
	promised time.Time
}

type claimants struct {
	claims               []*claim
	firstPace, laterPace pace
	// voided has, by pool, when a claim was made that has proved hopeless. Its borrowers have passed over the next gang too.
	voided map[string]time.Time
}

func (b *Book) stake(j *job, made *place.Claim) {
	j.claim = &claim{Claim: made, job: j, stale: true}
	b.claims = append(b.claims, j.claim)
	if j.status.Claim == nil {
		j.status.Claim = &model.Claim{Pool: made.Pool(), Since: b.granted(b.token).UTC()}
		if since, voided := b.voided[made.Pool()]; voided && !since.Before(j.status.WaitingSince.Truncate(time.Microsecond)) {
			j.status.Claim.Since = since
		}
	}
	delete(b.voided, made.Pool())
	j.rank()
	b.touch(j)
}

func (b *Book) endClaim(j *job) {
	if j.status.Claim = nil; j.claim == nil {
		return
	}
	if j.claim.End(); j.claimEnded == b.turns && j.placed.Waiting() > 0 {
		j.placed.Despair() // or it might be passed over, and let go, for ever
	}
	j.claimEnded = b.turns
	b.claims = slices.DeleteFunc(b.claims, func(c *claim) bool { return c == j.claim })
	j.claim = nil
	j.rank()
	b.touch(j)
	b.stir()
}

// mark is what its borrowers' grants say.
func (c *claim) mark() int64 { return c.job.status.Claim.Since.UnixMicro() }

// doubtClaims follows a change after which a gang may never fit.
func (b *Book) doubtClaims() {
	for _, c := range b.claims {
		c.weighed = false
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
	return token.Time()
}

// deadline is when a task's time limit runs out, or zero.
func (b *Book) deadline(t *task) time.Time {
	if t.TimeLimit == 0 || t.group.job.isLongRunning() {
		return time.Time{}
	}
	return b.granted(t.Token).Add(time.Duration(t.TimeLimit))
}

func (b *Book) outlasts(t *task, until time.Time) bool {
	deadline := b.deadline(t)
	return until.IsZero() || deadline.IsZero() || deadline.After(until)
}

// reviewClaims ends those that are over, and weighs those that are stale. It reports whether placement has more to do.
func (b *Book) reviewClaims() (changed bool) {
	for _, c := range slices.Clone(b.claims) {
		pace, _ := b.paceOf(c)
		c.stale = c.stale || c.overshadowed && !c.job.placed.Share().Overshadowed()
		switch j := c.job; {
		case j.placed.Waiting() == 0 || !j.spec.Gang || j.placed.Share().Outranked():
			b.endClaim(j)
		case c.stale && b.allows(pace):
			b.weigh(c)
		default:
			continue
		}
		changed = true
	}
	return changed
}
