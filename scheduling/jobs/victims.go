package jobs

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
	"github.com/coordinator/coordinator/scheduling/preempt"
)

// stopMargin is how long after its stop timeout a task is still counted on to leave.
const stopMargin = 5 * time.Second

// A field is the tasks that might be preempted, and in the same order the book's own record of them.
type field struct {
	*preempt.Field
	tasks [][]*task
}

func (t *task) holding() place.Holding { return place.Holding{Group: t.group.placed, Seat: t.seat} }

// staying lists the tasks that have not been told to stop.
func (b *Book) staying() (tasks []*task) {
	for _, h := range b.byID {
		if h == nil {
			continue
		}
		for t := range h.tasks() {
			if t.Withdrawn == 0 {
				tasks = append(tasks, t)
			}
		}
	}
	return tasks
}

// newField leaves out a gang of which not every task is given.
func newField(tasks []*task) field {
	type unit struct {
		tasks []*task
		tier  int
	}
	slices.SortFunc(tasks, younger)
	var units []unit
	gangs, tiers := map[*job]int{}, map[*job]int{}
	for i, t := range tasks {
		j := t.group.job
		if _, known := tiers[j]; !known {
			tiers[j] = j.placed.Share().Seniority()
		}
		if at, begun := gangs[j]; begun {
			units[at].tasks = append(units[at].tasks, t)
			continue
		} else if j.spec != nil && j.spec.Gang {
			gangs[j] = len(units)
		}
		units = append(units, unit{slices.Clip(tasks[i : i+1]), tiers[j]})
	}
	units = slices.DeleteFunc(units, func(u unit) bool {
		j := u.tasks[0].group.job
		_, gang := gangs[j]
		return gang && len(u.tasks) < j.held || !gang && u.tasks[0].Adrift > 0
	})
	slices.SortStableFunc(units, func(a, b unit) int { return a.tier - b.tier })

	f, victims := field{tasks: make([][]*task, len(units))}, make([]*preempt.Victim, len(units))
	for i, u := range units {
		f.tasks[i], victims[i] = u.tasks, &preempt.Victim{Tier: u.tier, Tasks: make([]place.Holding, len(u.tasks))}
		for k, t := range u.tasks {
			victims[i].Tasks[k] = t.holding()
		}
	}
	f.Field = preempt.NewField(victims)
	return f
}

func younger(x, y *task) int {
	switch {
	case x.Token != y.Token:
		return cmp.Compare(y.Token, x.Token)
	case x.group.job != y.group.job:
		return older(y.group.job, x.group.job)
	}
	return cmp.Or(cmp.Compare(y.group.name, x.group.name), cmp.Compare(y.Index, x.Index))
}

// surelyLeaving lists the tasks that have been told to stop, and can be counted on to, in an order that must not sway a result.
func (b *Book) surelyLeaving() (tasks []*task) {
	for t := range b.leaving {
		if b.isSureToLeave(t) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func (b *Book) isSureToLeave(t *task) bool {
	return !t.stuck && t.Adrift == 0 && (b.planning || b.now.Before(t.stopsBy()))
}

// lingering lists what else has a seat for a while: tasks that are slow to stop, and those whose room a gang keeps.
func (b *Book) lingering() (tasks []*task) {
	for t := range b.leaving {
		if !b.isSureToLeave(t) {
			tasks = append(tasks, t)
		}
	}
	seen := map[*job]bool{}
	for _, h := range b.hosts {
		for _, j := range h.keepers {
			for i := 0; i < len(j.groups) && !seen[j]; i++ {
				tasks = append(tasks, j.groups[i].kept...)
			}
			seen[j] = true
		}
	}
	return tasks
}

func (b *Book) asIfStopped(trial func()) { without(b.surelyLeaving(), trial) }

func without(tasks []*task, trial func()) {
	for _, t := range tasks {
		t.group.placed.Lift(t.seat)
	}
	trial()
	for _, t := range tasks {
		t.group.placed.Restore(t.seat)
	}
}

// stopsBy is for a task that has been withdrawn. A token is about the time at which it was made.
func (t *task) stopsBy() time.Time {
	return time.UnixMicro(int64(t.Withdrawn)).Add(time.Duration(cmp.Or(t.StopTimeout, defaultStopTimeout)) + stopMargin)
}

var defaultStopTimeout = *model.DefaultPreemption().StopTimeout

// award stops the victims for whose room a job has been promised seats. Nothing may be lifted.
func (b *Book) award(f field, a preempt.Award, why string) {
	winner := b.jobs[a.Job.ID()]
	var stopped []*task
	for _, v := range a.Victims {
		tasks := f.tasks[v.Position()]
		j := tasks[0].group.job
		stopped = append(stopped, tasks...)
		for _, t := range tasks {
			t.StopTimeout = *j.placed.Share().Queue().Preemption.StopTimeout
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
	winner.win()
	b.promised(winner, stopped)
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
