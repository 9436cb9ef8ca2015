package harness

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// A Worker is a coordctl worker.
type Worker struct {
	*Process
	halted time.Time
}

// StartWorker starts a worker. The arguments are more flags, and perhaps -- and a command.
func (c *Cluster) StartWorker(name string, args ...string) *Worker {
	c.tb.Helper()
	if !slices.Contains(args, "--endpoints") {
		args = append([]string{"--endpoints", strings.Join(c.Endpoints, ",")}, args...)
	}
	w := &Worker{Process: StartIn(c.tb, c.logs, name, "coordctl", append([]string{"worker", "--name", name}, args...)...)}
	c.Workers = append(c.Workers, w)
	return w
}

// Kill ends the worker without warning, and with it all that it holds.
func (w *Worker) Kill() {
	w.Process.Kill()
	w.halted = time.Now()
}

// An Event is a line that a worker printed.
type Event struct {
	Time  time.Time `json:"time"`
	Event string    `json:"event"`
	Cause string    `json:"cause"`
	// StopDeadline is zero unless a task is preempted.
	StopDeadline time.Time `json:"stopDeadline"`
	model.Assignment
}

// The kinds of event. Killed stands for the end of everything that a worker held.
const (
	Started     = "start"
	RoleChanged = "role"
	Stopped     = "stop"
	Killed      = "killed"
)

// Events are the worker's so far.
func (w *Worker) Events() (events []Event) {
	for line := range strings.Lines(w.Output()) {
		var e Event
		require.NoError(w.tb, json.Unmarshal([]byte(line), &e), line)
		events = append(events, e)
	}
	if !w.halted.IsZero() {
		events = append(events, Event{Time: w.halted, Event: Killed, Assignment: model.Assignment{Worker: w.Name}})
	}
	return events
}

// A History is events in the order of their times.
type History []Event

// History is all the workers' events so far.
func (c *Cluster) History() (history History) {
	for _, w := range c.Workers {
		history = append(history, w.Events()...)
	}
	slices.SortStableFunc(history, func(x, y Event) int { return x.Time.Compare(y.Time) })
	return history
}

// Since leaves out the events before a time.
func (h History) Since(t time.Time) History {
	return slices.DeleteFunc(slices.Clone(h), func(e Event) bool { return e.Time.Before(t) })
}

// Only leaves the events of one kind.
func (h History) Only(kind string) History {
	return slices.DeleteFunc(slices.Clone(h), func(e Event) bool { return e.Event != kind })
}
