package state

import (
	"github.com/coordinator/coordinator/coordination/records"
)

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
