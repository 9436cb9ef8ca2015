package harness

import (
	"time"

	"github.com/coordinator/coordinator/coordination/promise"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// Holds reads the events of workers that are never paused as what they held, up to a time.
// A worker says that it has lost its lease only afterwards, so such a hold is known only at its start.
func (h History) Holds(now time.Time) (holds []promise.Hold) {
	open := map[promise.Hold]int{}
	for _, e := range h {
		id := promise.Hold{Worker: e.Worker, Partition: model.PartitionID{Set: e.Set, Partition: e.Partition}}
		if e.Task != nil {
			id.Task = model.TaskID{GroupID: model.GroupID{JobID: model.JobID{User: e.User, Name: e.Job}, Group: e.Group}, Index: e.Index}
		}
		for other, at := range open {
			if other == id || e.Event == Killed && other.Worker == e.Worker {
				if holds[at].To = e.Time; e.Cause == worker.ErrLeaseLost.Error() {
					holds[at].To = holds[at].From
				}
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
