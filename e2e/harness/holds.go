package harness

import (
	"time"

	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/model"
)

// Holds takes each assignment to be held from its start to its stop, or until now.
func (h History) Holds() (holds []promise.Hold) {
	now := time.Now()
	open := map[promise.Hold]int{}
	for _, e := range h {
		id := promise.Hold{Worker: e.Worker, Partition: model.PartitionID{Set: e.Set, Partition: e.Partition}}
		if e.Task != nil {
			id.Task = model.TaskID{GroupID: model.GroupID{JobID: model.JobID{User: e.User, Name: e.Job}, Group: e.Group}, Index: e.Index}
		}
		for other, at := range open {
			if other == id || e.Event == Killed && other.Worker == e.Worker {
				holds[at].To = e.Time
				delete(open, other)
			}
		}
		if e.Event == Started || e.Event == RoleChanged {
			open[id] = len(holds)
			id.Role, id.Token, id.From, id.To = e.Role, e.Token, e.Time, now
			holds = append(holds, id)
		}
	}
	return holds
}
