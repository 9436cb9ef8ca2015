package manifest

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

func (m *Manifest) assignments() field {
	var (
		a    model.Assignment
		task model.Task
	)
	common := fields{
		"worker": required(text(&a.Worker)),
		// Live assignments have these too.
		"token": ignored, "state": ignored, "movingTo": ignored, "error": ignored, "stuck": ignored, "load": ignored,
	}
	ofReplica := common.with(fields{
		"set":       required(text(&a.Set)),
		"partition": required(text(&a.Partition)),
		"replica":   count(&a.Replica),
		"role":      text(&a.Role),
	})
	ofTask := common.with(fields{
		"user":    text(&task.User),
		"job":     required(text(&task.Job)),
		"group":   required(text(&task.Group)),
		"index":   required(count(&task.Index)),
		"slot":    count(&task.Slot),
		"devices": mapping(&task.Devices, texts),
		"attempt": ignored,
	})
	return each(func(v value) error {
		entries, err := v.entries()
		if err != nil {
			return err
		}
		if slices.ContainsFunc(entries, func(entry value) bool { return entry.key == "job" || entry.key == "group" }) {
			a, task = model.Assignment{}, model.Task{Slot: model.AnySlot}
			err = v.object(ofTask)
			a.Task = new(task)
		} else {
			a = model.Assignment{Replica: model.AnyReplica, Role: model.Standby}
			err = v.object(ofReplica)
		}
		if err != nil {
			return err
		}
		m.Assignments, m.AssignmentAt = append(m.Assignments, a), append(m.AssignmentAt, v.position())
		return v.check(a.Validate())
	}).shaped(func() *schema { return listOf(&schema{AnyOf: []*schema{ofReplica.shape(), ofTask.shape()}}) })
}

// claimTasks gives each task that names no user to the reader, if the reader has a job of that name.
func (m *Manifest) claimTasks() {
	for _, a := range m.Assignments {
		if a.Task == nil || a.User != "" {
			continue
		}
		if _, own := m.declared[Document{Kind: Job, Name: model.JobID{User: m.user, Name: a.Job}.String()}]; own {
			a.User = m.user
		}
	}
}
