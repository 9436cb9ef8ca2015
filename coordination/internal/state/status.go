package state

import (
	"maps"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
)

// Status describes the cluster as of the last change to its inputs.
func (s *State) Status(settled bool) *records.ClusterRecord {
	status := &records.ClusterRecord{Revision: s.revision, Inputs: int64(len(s.inputs)), Settled: settled}
	status.Paused, status.Recovering = s.Planner.Paused(), s.Planner.Recovering()
	status.Workers, status.PartitionSets = s.Planner.Size()
	status.Jobs = s.Planner.OpenJobs()
	for _, key := range slices.Sorted(maps.Keys(s.problems))[:min(len(s.problems), maxProblems)] {
		status.Problems = append(status.Problems, records.Problem{Key: shortKey(key), Error: s.problems[key]})
	}
	return status
}

// Inherit lets a new leader keep what the last one had settled on, given the cluster's status, unless an input has changed since.
func (s *State) Inherit(status []byte) {
	var last records.ClusterRecord
	if records.Decode(status, &last) != nil || !last.Settled || last.Inputs != int64(len(s.inputs)) {
		return
	}
	for _, modified := range s.inputs {
		if modified > last.Revision {
			return
		}
	}
	s.Planner.Inherit(true)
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
