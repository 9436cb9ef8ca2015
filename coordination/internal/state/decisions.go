package state

import (
	"maps"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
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

// readStatus finds up to which revision the inputs are in the history. If the status is damaged, all are taken to be.
func (l *loader) readStatus() {
	stored := l.all.get(l.keys.Of(records.ClusterStatus))
	if err := records.Decode(stored.Value, &l.last); err != nil && stored.Exists() {
		l.toldUntil = l.revision
		return
	}
	l.toldUntil = l.last.Revision
}

// tellProblems is tell for the records that a new leader cannot use. Reports are not inputs, and so may be later than the status that lists them.
func (l *loader) tellProblems() {
	for _, key := range slices.Sorted(maps.Keys(l.problems)) {
		listed := len(l.last.Problems) == maxProblems || slices.ContainsFunc(l.last.Problems, func(p records.Problem) bool { return p.Key == shortKey(key) })
		if l.all.get(key).Modified > l.toldUntil && !listed {
			l.tellProblem(key)
		}
	}
}

func (s *State) tellProblem(key string) {
	s.decide(model.Decision{Subject: model.KindRecord.Named(shortKey(key)), Action: model.ActionIgnored, Detail: s.problems[key]})
}

// tellLoss is for a worker that went while there was no leader. Its grants show that the last one took it to be there.
func (l *loader) tellLoss(name string, incarnation model.Incarnation) {
	if !l.lost[name] && !l.Planner.HasWorker(name, incarnation) && !l.all.get(l.keys.Named(records.Eviction, name)).Exists() {
		l.lost[name] = true
		// It comes before the join of any successor.
		l.losses = append(l.losses, model.Decision{Subject: model.KindWorker.Named(name), Action: model.ActionLost, Detail: "its lease ended while there was no leader"})
	}
}

// either picks an action by whether a record has been written or deleted.
func either(r *record, written, deleted model.Action) model.Action {
	if r.Exists() {
		return written
	}
	return deleted
}
