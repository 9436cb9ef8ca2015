package jobs

import (
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/internal/preempt"
	"github.com/coordinator/coordinator/scheduling/place"
)

// award stops the victims for whose room a job has been promised seats. Nothing may be lifted.
func (b *Book) award(f field, a preempt.Award, why string) {
	winner := b.jobs[a.Job.ID()]
	var stopped []*task
	for _, v := range a.Victims {
		tasks := f.tasks[v.Position()]
		stopped = append(stopped, tasks...)
		b.stopFor(winner, tasks, model.MaxDuration, why)
	}
	winner.win()
	b.promised(winner, stopped)
}

// stopFor preempts some tasks of one job. They get their queue's time to stop, up to some limit.
func (b *Book) stopFor(winner *job, tasks []*task, limit model.Duration, why string) {
	j, limit := tasks[0].group.job, min(limit, b.timeToStop(tasks))
	for _, t := range tasks {
		t.StopTimeout = min(limit, *j.placed.Share().Queue().Preemption.StopTimeout)
		b.withdraw(t, model.StopPreempted)
		j.status.Preempted += one(t.Token != planToken)
	}
	b.lose(j, winner, why)
	b.demand(j)
	b.tell(model.Decision{
		Subject: j.id.Ref(), Action: model.ActionTasksPreempted, Count: len(tasks), Cause: model.CausePreemption, By: winner.id.Ref(), Detail: why,
		Others: append(b.Context(j.id), b.Context(winner.id)...),
	})
}

// promised follows a promise of seats to a job. They are given up if those in them do not leave in time, so that others can be found.
func (b *Book) promised(j *job, awaited []*task) {
	seen := map[place.Worker]bool{}
	for w := range j.placed.PromisedOn() {
		if !seen[w] {
			seen[w], awaited = true, slices.AppendSeq(awaited, b.byID[w].tasks())
		}
	}
	at := b.now.Add(stopMargin)
	for _, t := range awaited {
		if t.Withdrawn != 0 && !b.planning && t.stopsBy().After(at) {
			at = t.stopsBy()
		}
	}
	b.timers.cancel(&j.lapse)
	j.lapse = b.timers.set(at, func() {
		if j.placed.Forgo(); len(b.lingering()) > 0 {
			j.placed.TakeForgone() // a victim that will not stop is not picked again
		}
		b.stir()
	})
	j.staleWhy = true
	b.touch(j)
	b.stir()
}
