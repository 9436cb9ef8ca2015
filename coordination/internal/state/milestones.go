package state

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
	"github.com/coordinator/coordinator/scheduling/jobs"
)

// milestones hold just enough of the last statuses to tell what is new in the next. A new leader reads them from etcd, and so repeats nothing.
type milestones struct {
	unplaced     map[string]bool // by set
	jobs         map[model.JobID]jobMark
	reservations map[model.ReservationID]model.ReservationState
	shortfalls   map[string]shortage // by queue
}

func newMilestones() milestones {
	return milestones{
		unplaced: map[string]bool{}, jobs: map[model.JobID]jobMark{},
		reservations: map[model.ReservationID]model.ReservationState{}, shortfalls: map[string]shortage{},
	}
}

func (s *State) compareSets(statuses map[string]*model.SetStatus) {
	for _, name := range slices.Sorted(maps.Keys(statuses)) {
		switch status := statuses[name]; {
		case status == nil || status.Unplaced == 0:
			delete(s.unplaced, name)
		case !s.unplaced[name]:
			s.unplaced[name] = true
			s.decide(model.Decision{Subject: model.KindSet.Named(name), Action: model.ActionWaiting, Detail: status.Reason})
		}
	}
}

func (s *State) compareReservations(result scheduling.Reservations) {
	decided := map[model.ReservationID]bool{}
	for _, d := range result.Decisions {
		decided[d.ID] = true
		decision := model.Decision{Subject: d.ID.Ref(), Action: d.What, Detail: d.Reason}
		if status := result.Statuses[d.ID]; status != nil && status.Refusal != nil && d.What == model.ActionRefused {
			decision.Cause = model.EventCause(status.Refusal.Cause)
		} else if status != nil && status.InForce != nil {
			decision.Others = []model.Ref{model.KindQueue.Named(status.InForce.QueueName())}
		}
		s.decide(decision)
	}
	for _, id := range slices.SortedFunc(maps.Keys(result.Statuses), model.ReservationID.Compare) {
		status, was := result.Statuses[id], s.reservations[id]
		if status == nil {
			delete(s.reservations, id)
			continue
		}
		switch s.reservations[id] = status.State; {
		case status.State == was:
		case status.State == model.AtRisk:
			s.decide(model.Decision{Subject: id.Ref(), Action: model.ActionAtRisk, Detail: status.Reason})
		case status.State == model.Over:
			s.decide(model.Decision{Subject: id.Ref(), Action: model.ActionEnded})
		case status.State == model.Accepted && was == model.AtRisk && !decided[id]:
			s.decide(model.Decision{Subject: id.Ref(), Action: model.ActionSatisfied, Detail: "its bookings have their capacity"})
		}
	}
}

// A shortage is the worst of a queue's shortfalls.
type shortage struct {
	cause model.EventCause
	pool  string
}

func worst(shortfalls []model.Shortfall) (worst shortage) {
	for _, short := range shortfalls {
		if !short.BelowMin.IsZero() {
			return shortage{model.CauseBelowMin, short.Pool}
		} else if worst.cause == "" && !short.BelowShare.IsZero() {
			worst = shortage{model.CauseBelowShare, short.Pool}
		}
	}
	return worst
}

func (s *State) compareQueues(shortfalls map[string][]model.Shortfall) {
	for _, name := range slices.Sorted(maps.Keys(shortfalls)) {
		d, now := model.Decision{Subject: model.KindQueue.Named(name), Action: model.ActionShort}, worst(shortfalls[name])
		if now == s.shortfalls[name] {
			continue
		}
		switch s.shortfalls[name], d.Cause = now, now.cause; now.cause {
		case model.CauseBelowMin:
			d.Detail = "it has less than its min of pool " + now.pool
		case model.CauseBelowShare:
			d.Detail = "it has too little of its fair share of pool " + now.pool
		default:
			d.Action = model.ActionSatisfied
			delete(s.shortfalls, name)
		}
		s.decide(d)
	}
}

// A jobMark is how far a run of a job is known to have got.
type jobMark struct {
	run            model.Incarnation
	started, ended bool
	// waits stays set while any task does, though the cause comes and goes.
	waits bool
}

func markOf(status *model.JobStatus, last jobMark) jobMark {
	return jobMark{
		run: status.Run, started: !status.Started.IsZero(), ended: status.State.Ended(),
		waits: status.Waiting > 0 && (last.waits || status.Cause != ""),
	}
}

func (s *State) compareJobs(result jobs.Result) {
	first := len(s.decisions)
	for id, status := range result.Statuses {
		s.compareJob(id, status)
	}
	for id, status := range result.Updates {
		s.compareJob(id, status)
	}
	// Ends come first, since they make the room for starts.
	slices.SortStableFunc(s.decisions[first:], func(x, y model.Decision) int {
		if order := jobOrder(x.Action) - jobOrder(y.Action); order != 0 {
			return order
		}
		return strings.Compare(x.Subject.Name, y.Subject.Name)
	})
}

func jobOrder(action model.Action) int {
	return slices.Index([]model.Action{model.ActionStarted, model.ActionWaiting}, action)
}

func (s *State) compareJob(id model.JobID, status *model.JobStatus) {
	last, known := s.jobs[id]
	if status == nil {
		if delete(s.jobs, id); known && !last.ended {
			s.decide(model.Decision{Subject: id.Ref(), Action: model.ActionDeleted})
		}
		return
	} else if last.run != status.Run {
		last = jobMark{}
	}
	mark := markOf(status, last)
	s.jobs[id] = mark
	decide := func(action model.Action, cause model.Cause, detail string) {
		s.decide(model.Decision{Subject: id.Ref(), Action: action, Cause: model.EventCause(cause), Detail: detail, Others: s.Planner.JobContext(id)})
	}
	if mark.ended {
		if !last.ended {
			decide(endings[status.State], "", ending(status))
		}
		return
	}
	if mark.started && !last.started {
		decide(model.ActionStarted, "", fmt.Sprintf("%d of %s placed, in queue %s", status.Starting+status.Running, words.Count(status.Tasks, "task"), status.AdmittedTo))
	}
	if mark.waits && !last.waits {
		decide(model.ActionWaiting, status.Cause, status.Reason)
	}
}

var endings = map[model.JobState]model.Action{
	model.JobSucceeded: model.ActionSucceeded, model.JobFailed: model.ActionFailed, model.JobCancelled: model.ActionCancelled,
}

func ending(status *model.JobStatus) string {
	if status.State != model.JobSucceeded || status.Started.IsZero() {
		return status.Reason
	}
	return fmt.Sprintf("%s in %v", words.Count(status.Tasks, "task"), status.Ended.Sub(status.Started).Round(time.Millisecond))
}
