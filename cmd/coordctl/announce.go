package main

import (
	"context"
	"errors"
	"time"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// Unlike time.RFC3339Nano this keeps trailing zeros, so that times sort as text.
const eventTime = "2006-01-02T15:04:05.000000000Z07:00"

type event struct {
	Time  string `json:"time"`
	Event string `json:"event"`
	assignmentFields
	// Replica hides the assignment's, which a task does not have.
	Replica   *int              `json:"replica,omitempty"`
	GroupSize int               `json:"groupSize,omitempty"`
	Resources model.Resources   `json:"resources,omitempty"`
	Params    map[string]string `json:"params,omitempty"`
	Cause     string            `json:"cause,omitempty"`
	// StopDeadline is given for a task that is preempted.
	StopDeadline string `json:"stopDeadline,omitempty"`
}

// assignmentFields lacks the assignment's MarshalJSON, which would leave out the rest of an event.
type assignmentFields model.Assignment

// printEvents is the handler of a worker that has no command.
func printEvents(ctx context.Context, a *worker.Assignment) error {
	e := event{GroupSize: a.GroupSize, Resources: a.Resources, Params: a.Params, assignmentFields: assignmentFields{
		Worker: a.Worker, Set: a.Set, Partition: a.Partition, Role: a.Role(), Token: a.Token(),
	}}
	if a.IsTask() {
		e.Task = &model.Task{User: a.User, Job: a.Job, Group: a.Group, Index: a.Index, Slot: a.Slot, Attempt: a.Attempt, Devices: a.Devices}
	} else {
		e.Replica = &a.Replica
	}
	announce := func(what string) error {
		e.Time, e.Event = time.Now().UTC().Format(eventTime), what
		return printJSON(e)
	}
	changes := a.RoleChanges()
	if err := announce("start"); err != nil {
		return err
	}
	a.Ready()
	for {
		select {
		case change := <-changes:
			e.Role, e.Token = change.Role, change.Token
			if err := announce("role"); err != nil {
				return err
			}
			change.Ack()
		case <-ctx.Done():
			cause := context.Cause(ctx)
			if e.Cause = cause.Error(); errors.Is(cause, worker.ErrPreempted) {
				e.StopDeadline = a.StopDeadline().UTC().Format(eventTime)
			}
			return announce("stop")
		}
	}
}
