// Package collector exports a worker's figures to Prometheus. It is apart so that package worker links no metrics library.
package collector

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/series"
	"github.com/coordinator/coordinator/model"
)

var (
	family = series.Family{Prefix: "coordinator_worker_"}

	ready      = family.Gauge("ready", "1 if the worker's readiness probe passes.")
	registered = family.Gauge("registered", "1 if the worker is in the cluster, as far as it knows.")
	leaseLeft  = family.Gauge("lease_remaining_seconds", "How long it may hold its work without a renewal. 0 while its lease is in doubt.")
	replicas   = family.Gauge("replicas", "Its replicas.", "role", "state")
	tasks      = family.Gauge("tasks", "Its tasks that have not ended.", "state")
	stuck      = family.Gauge("stuck_handlers", "Handlers that were told to stop long ago, and have not returned.")

	registrations = family.Counter("registrations_total", "Times that it has joined the cluster.")
	doubts        = family.Counter("lease_doubts_total", "Times that it could not renew its lease in time, and stopped its work.")
	starts        = family.Counter("handler_starts_total", "Calls of the handler.", "kind")
	failures      = family.Counter("handler_failures_total", "Calls of the handler that failed.", "kind")
	successes     = family.Counter("task_successes_total", "Tasks that succeeded.")
)

// New returns a collector of the worker that has the monitor. For several workers in one
// registry, give each a label with prometheus.WrapRegistererWith.
func New(monitor *worker.Monitor) prometheus.Collector {
	return family.Collector(func(out series.Out) {
		f := monitor.Figures()
		out.Flag(ready, monitor.Ready() == nil)
		out.Flag(registered, f.Registered)
		out.Value(leaseLeft, f.LeaseLeft.Seconds())
		for _, role := range []model.Role{worker.Primary, worker.Standby} {
			for _, state := range []model.State{model.Starting, model.Ready, model.Stopping, model.Failed, model.Lost} {
				out.Count(replicas, f.Replicas[worker.RoleState{Role: role, State: state}], string(role), string(state))
			}
		}
		for _, state := range []model.State{model.Starting, model.Ready, model.Stopping} {
			out.Count(tasks, f.Tasks[state], string(state))
		}
		out.Count(stuck, f.Stuck)
		out.Count(registrations, f.Registrations)
		out.Count(doubts, f.LeaseDoubts)
		out.Count(starts, f.ReplicaStarts, "replica")
		out.Count(starts, f.TaskStarts, "task")
		out.Count(failures, f.ReplicaFailures, "replica")
		out.Count(failures, f.TaskFailures, "task")
		out.Count(successes, f.TaskSuccesses)
	})
}
