package jobs

import (
	"cmp"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// stopMargin is how long after its stop timeout a task is still counted on to leave.
const stopMargin = 5 * time.Second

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
	shift(tasks, (*place.Group).Lift)
	trial()
	shift(tasks, (*place.Group).Restore)
}

func shift(tasks []*task, move func(*place.Group, place.Seat)) {
	for _, t := range tasks {
		move(t.group.placed, t.seat)
	}
}

// stopsBy is for a task that has been withdrawn. A token is about the time at which it was made.
func (t *task) stopsBy() time.Time {
	return t.Withdrawn.Time().Add(time.Duration(cmp.Or(t.StopTimeout, defaultStopTimeout)) + stopMargin)
}

var defaultStopTimeout = *model.DefaultPreemption().StopTimeout
