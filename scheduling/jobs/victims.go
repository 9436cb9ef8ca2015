package jobs

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/scheduling/internal/preempt"
	"github.com/coordinator/coordinator/scheduling/place"
)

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

// isShielded reports whether a booking covers a task and, if it is a gang's, all the others.
func (t *task) isShielded() bool {
	j := t.group.job
	return t.draw != nil && (j.covered == j.held || j.spec == nil || !j.spec.Gang)
}

// newField leaves out the tasks that are shielded, and a gang of which not every task is given.
func newField(tasks []*task) field {
	return fieldOf(slices.DeleteFunc(tasks, (*task).isShielded), false)
}

// fieldOf takes parts of gangs too, if it is to break those.
func fieldOf(tasks []*task, breaksGangs bool) field {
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
		return gang && len(u.tasks) < j.held && !breaksGangs || !gang && u.tasks[0].Adrift > 0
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
