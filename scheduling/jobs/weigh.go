package jobs

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A claim's first weighing has the better part of the time, since others borrow unchecked until it is done.
const (
	firstPausePerTask = 5 * time.Microsecond
	laterPausePerTask = 50 * time.Microsecond
)

func (b *Book) paceOf(c *claim) (p *pace, perTask time.Duration) {
	if c.weighed {
		return &b.laterPace, laterPausePerTask
	}
	return &b.firstPace, firstPausePerTask
}

// weigh makes room for the gang if only borrowers are in its way, and else works out when it will fit.
func (b *Book) weigh(c *claim) {
	b.cluster.LineUp()
	j, share := c.job, c.job.placed.Share()
	var borrowers []*task
	tasks, others := b.staying(), b.lingering()
	for _, t := range tasks {
		if t.Lent == c.mark() && t.seat.Pool() == c.Pool() && !t.isShielded() {
			borrowers = append(borrowers, t)
		} else if !t.group.job.isLongRunning() && t.group.job != j {
			others = append(others, t)
		}
	}
	c.stale, c.overshadowed = false, false
	pace, perTask := b.paceOf(c)
	pace.spend(b.now, time.Duration(len(tasks)+len(b.hosts))*perTask)
	if !share.MayStart() && !slices.ContainsFunc(borrowers, func(t *task) bool { return share.HeldBy(t.group.job.placed.Share()) }) {
		b.endClaim(j)
		return
	}
	// Borrowers are left alone for as long as the gang would still start by the time that it was first given.
	if !c.promised.IsZero() && (c.weighed || b.isWorthWaiting(c, slices.Concat(borrowers, others))) {
		forecast := b.forecast(j, nil)
		if until := b.foresee(forecast, nil, slices.Concat(borrowers, others)); !until.IsZero() && !until.After(c.promised) {
			b.expect(c, until, forecast)
			return
		}
	}
	forecast := b.forecast(j, borrowers)
	if forecast.Enough() && b.mayComeBack(j) {
		if c.overshadowed = share.Overshadowed(); !c.overshadowed && b.takeBack(c, borrowers) {
			return
		}
	}
	until := b.foresee(forecast, borrowers, others)
	if !b.cluster.HasPromises() && (until.IsZero() && !forecast.Enough() || !b.isWorthWaiting(c, slices.Concat(borrowers, others))) {
		b.voided[c.Pool()] = j.status.Claim.Since
		j.placed.Despair()
		b.endClaim(j)
		return
	}
	b.expect(c, until, forecast)
}

func (b *Book) forecast(j *job, ended []*task) *place.Forecast {
	forecast := j.placed.Forecast()
	for _, t := range slices.Concat(ended, b.surelyLeaving()) {
		forecast.End(t.seat, +1)
	}
	return forecast
}

func (b *Book) expect(c *claim, until time.Time, then *place.Forecast) {
	if c.Expect(until, then); until.IsZero() || until.After(c.promised) {
		c.promised = until
	}
	if status := &c.job.status; !until.Equal(status.Claim.Until) {
		status.Claim = &model.Claim{Pool: c.Pool(), Since: status.Claim.Since, Until: until.UTC()}
		b.touch(c.job)
	}
	c.weighed = c.weighed || !b.cluster.HasPromises() // their seats would spoil a trial
}

// foresee ends tasks in a forecast as their time limits run out, until the gang has room, and returns when that is.
// If it cannot tell, it returns zero and has ended them all.
func (b *Book) foresee(forecast *place.Forecast, borrowers, others []*task) (until time.Time) {
	type ending struct {
		at   int64
		task *task
	}
	var timed []ending
	for _, t := range others {
		if deadline := b.deadline(t); !deadline.IsZero() && !forecast.Enough() {
			timed = append(timed, ending{deadline.UnixMicro(), t})
		}
	}
	slices.SortFunc(timed, func(x, y ending) int { return cmp.Compare(x.at, y.at) })
	for i, e := range timed {
		if forecast.End(e.task.seat, +1); forecast.Enough() && (i+1 == len(timed) || timed[i+1].at > e.at) {
			until = b.deadline(e.task)
			break
		}
	}
	for _, t := range others {
		if until.IsZero() && b.deadline(t).IsZero() {
			forecast.End(t.seat, +1)
		}
	}
	for _, t := range borrowers {
		if !until.IsZero() && b.outlasts(t, until) {
			forecast.End(t.seat, -1)
		}
	}
	return until
}

// isWorthWaiting reports whether the gang's rules and limits would let it in once some tasks had ended. That takes a trial, which is made once.
func (b *Book) isWorthWaiting(c *claim, ending []*task) (fits bool) {
	j := c.job.placed
	if j.IsPlain() || c.weighed && len(ending) > 0 {
		return true
	}
	b.asIfStopped(func() {
		without(ending, func() {
			trial := j.Try(nil)
			trial.Fill(j.Waiting())
			fits = j.Waiting() == 0
			trial.Abandon()
		})
	})
	return fits
}
