package jobs

import (
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// Each ground for preemption settles by itself, but together they can go round in a circle: a guarantee brings a job in, a
// priority puts it out, and so on. In any circle some job loses room and wins it back again and again. So a job may do
// that only so often, and its count is forgotten only once something else has happened.
const (
	maxComebacks = 3
	grudgeLasts  = time.Hour
)

// events says when the cluster last changed otherwise than by the book's own decisions.
type events struct {
	workChanged time.Time
	// These have yet to be acted on.
	newQueues, newWork bool
}

func (b *Book) noteEvents() {
	if b.events.newWork {
		b.events.workChanged = b.now
	}
	if b.events.newQueues {
		for _, j := range slices.SortedFunc(maps.Keys(b.grudging), older) {
			last := j.status.Loss
			j.status.Loss = &model.Loss{At: last.At, To: last.To, Why: last.Why}
			b.touch(j)
		}
		clear(b.grudging)
	}
	b.events.newQueues, b.events.newWork = false, false
}

func (b *Book) lose(j, winner *job, why string) {
	loss := model.Loss{At: b.now.UTC(), To: winner.id, Why: why}
	if last := j.status.Loss; last != nil && !b.isForgotten(last) {
		loss.Comebacks = last.Comebacks + one(last.Answered)
	}
	if j.status.Loss = &loss; loss.Comebacks > 0 {
		b.grudging[j] = true
	}
}

// forfeit counts room that was promised and never given as a comeback, or the same victims might be stopped for it for ever.
func (b *Book) forfeit(j *job) {
	loss := model.Loss{At: b.now.UTC(), Comebacks: 1}
	if last := j.status.Loss; last != nil && !b.isForgotten(last) {
		loss.Comebacks += last.Comebacks
	}
	j.status.Loss, b.grudging[j] = &loss, true
}

func (j *job) win() {
	if last := j.status.Loss; last != nil && !last.Answered {
		j.status.Loss = new(*last)
		j.status.Loss.Answered = true
	}
}

func (b *Book) isForgotten(loss *model.Loss) bool {
	return b.events.workChanged.After(loss.At.Add(grudgeLasts))
}

func (b *Book) mayComeBack(j *job) bool {
	loss := j.status.Loss
	return loss == nil || loss.Comebacks < maxComebacks || b.isForgotten(loss)
}

// mayAppeal also keeps a job from winning room that one of a higher priority, which still waits, would take from it again.
func (b *Book) mayAppeal(placed *place.Job, ground fairshare.Ground) bool {
	j := b.jobs[placed.ID()]
	if loss := j.status.Loss; loss != nil && ground != fairshare.Priority {
		if to := b.jobs[loss.To]; to != nil && to.placed != nil && to.placed.Waiting() > 0 && to.placed.Share().Outranks(placed.Share()) {
			return false
		}
	}
	return b.mayComeBack(j)
}
