package state

import (
	"fmt"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// A problem is a record that cannot be used. The cluster's status lists so many.
const maxProblems = 20

func (s *State) note(r *record, err error) {
	if err == nil {
		delete(s.problems, r.Key)
		return
	}
	was := s.problems[r.Key]
	if s.problems[r.Key] = fmt.Sprintf("%.*s", records.MaxErrorLength, err); s.problems[r.Key] != was && s.takeover == nil {
		s.tellProblem(r.Key)
	}
}

func shortKey(key string) string { return fmt.Sprintf("%.1024s", key) }

// Damaged counts the problems.
func (s *State) Damaged() int { return len(s.problems) }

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
