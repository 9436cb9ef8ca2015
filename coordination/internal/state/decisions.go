package state

import (
	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// TakeDecisions returns what there is to tell since it was last called: the inputs that were acted on, and then what a cycle made of them.
// It must be given the result of every cycle.
func (s *State) TakeDecisions(result scheduling.Result) []model.Decision {
	s.decisions = append(s.decisions, result.Decisions...)
	s.compareSets(result.Statuses)
	s.compareReservations(result.Reservations)
	s.compareQueues(result.Jobs.Shortfalls)
	s.decisions = append(s.decisions, result.Jobs.Decisions...)
	s.compareJobs(result.Jobs)
	return lists.Take(&s.decisions)
}

func (s *State) decide(d model.Decision) { s.decisions = append(s.decisions, d) }

// tell is for a change to an input. A new leader tells only of those that were made after the last one's status,
// which went in one transaction with its events.
func (s *State) tell(r *record, subject model.Ref, action model.Action, detail string, others ...model.Ref) {
	if s.takeover == nil || s.keys.IsInput(r.Key) && lastChange(r) > s.toldUntil {
		s.decide(model.Decision{Subject: subject, Action: action, Detail: detail, Others: others})
	}
}

// either picks an action by whether a record has been written or deleted.
func either(r *record, written, deleted model.Action) model.Action {
	if r.Exists() {
		return written
	}
	return deleted
}
