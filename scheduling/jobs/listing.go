package jobs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// inOrder lists the jobs by age.
func (b *Book) inOrder() []*job { return slices.SortedFunc(maps.Values(b.jobs), older) }

// AppendAssignments lists what is granted, by the age of the job, and then by group and index.
func (b *Book) AppendAssignments(assignments []model.Assignment) []model.Assignment {
	for _, j := range b.inOrder() {
		assignments = slices.Grow(assignments, j.held)
		for _, g := range j.groups {
			for _, e := range g.entries {
				if e.task != nil && e.task.fate == "" {
					assignments = append(assignments, b.assignment(&e))
				}
			}
		}
	}
	return assignments
}

func (b *Book) assignment(e *entry) model.Assignment {
	t := e.task
	a := model.Assignment{
		Worker: t.page.Owner.spec.Name,
		Task:   &model.Task{User: t.User, Job: t.Name, Group: t.Group, Index: t.Index, Slot: t.Slot, Devices: t.Devices},
	}
	if b.planning {
		return a
	}
	a.Attempt, a.Token, a.State, a.Stuck = t.Attempt, t.Token, cmp.Or(t.reported, model.Starting), t.stuck
	if e.setback != nil {
		a.Error = e.setback.Error
	}
	if t.Adrift > 0 {
		a.State = model.Ready
	}
	if t.Withdrawn != 0 {
		a.State = model.Stopping
	}
	return a
}
