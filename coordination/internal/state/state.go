// Package state folds etcd's records into a planner. The leader and coordctl read them the same way.
package state

import (
	"errors"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// A State is a planner that is up to date with the records. A record that cannot be used
// becomes a problem, and whatever it describes stays as it was.
type State struct {
	Planner *scheduling.Planner
	// Logger hears of the changes that are too many, or too slight, for TakeDecisions.
	Logger hclog.Logger

	keys           records.Keys
	takeover       *scheduling.Takeover          // while it is being loaded
	accepted       map[string]*records.SetRecord // changed since TakeAccepted
	acceptedJobs   map[model.JobID][]byte
	acceptedLimits map[string][]byte
	problems       map[string]string
	inputs         map[string]int64 // when each was last written
	revision       int64            // at which the inputs last changed

	decisions []model.Decision
	toldUntil int64           // while it is being loaded, the revision up to which inputs are in the history
	leaving   map[string]bool // by worker
	milestones
}

// Apply takes in changes to specs, registrations and reports, up to a revision. It ignores results.
func (s *State) Apply(changes []mirror.Record, revision int64) {
	var inputs []*record
	for _, change := range changes {
		if r := parse(s.keys, change); !r.key.Kind.IsResult() {
			inputs = append(inputs, r)
		}
	}
	for r := range inOrder(inputs) {
		if s.apply(r, revision); r.key.Kind != records.Candidate {
			s.Planner.Inherit(false)
		}
	}
}

func (s *State) apply(r *record, revision int64) {
	var err error
	switch r.key.Kind {
	case records.SetSpec:
		err = s.applySet(r)
	case records.PartitionSpec, records.Pin, records.Promotion, records.Pause, records.Restriction, records.Eviction:
		err = s.applyDirective(r)
	case records.ReservationSpec:
		err = s.applyReservation(r)
	case records.JobSpec:
		err = s.applyJob(r)
	case records.PoolSpec:
		err = s.applyPool(r)
	case records.QueueSpec, records.UserSpec:
		err = s.applyLimits(r)
	case records.Registration:
		err = s.applyWorker(r)
	case records.ReportPage:
		err = applyReport(r, s.Planner.Observe, s.Planner.Rewrite)
	case records.TaskReport:
		err = applyReport(r, s.Planner.ObserveTasks, s.Planner.RewriteTasks)
	case records.Unknown:
		if r.Exists() {
			err = errors.New("not a key that Coordinator uses")
		}
	default:
	}
	s.note(r, err)

	if s.keys.IsInput(r.Key) {
		if s.revision = revision; r.Exists() {
			s.inputs[r.Key] = lastChange(r)
		} else {
			delete(s.inputs, r.Key)
		}
	}
}
