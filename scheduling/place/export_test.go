package place

import "github.com/coordinator/coordinator/scheduling/internal/search"

// GiveUp answers as a search does that has reached its limit, however easy the problem.
func (s *Search) GiveUp() Answer {
	return Answer{search: s, result: search.Result{Verdict: search.Unknown}}
}
