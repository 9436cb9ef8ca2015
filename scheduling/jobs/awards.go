package jobs

import (
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
	"github.com/coordinator/coordinator/scheduling/preempt"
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
	if last := len(b.result.Preempted) - 1; last >= 0 && b.result.Preempted[last].Victim == j.id && b.result.Preempted[last].For == winner.id {
		b.result.Preempted[last].Tasks += len(tasks)
	} else {
		b.result.Preempted = append(b.result.Preempted, Preemption{Victim: j.id, Tasks: len(tasks), For: winner.id, Why: why})
	}
}

// A Preemption tells of tasks that have been told to stop for another job.
type Preemption struct {
	Victim, For model.JobID
	Tasks       int
	Why         string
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
