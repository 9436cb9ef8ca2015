// Package state folds etcd's records into a planner. The leader and coordctl read them the same way.
package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/words"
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

// lastChange passes over the rewrites of a registration that say nothing new, such as to put it on another lease.
func lastChange(r *record) int64 {
	if r.key.Kind == records.Registration && r.Modified > r.Created {
		if worker, err := read[model.Worker](r); err == nil && !worker.Leaving && len(worker.OnDisk) == 0 {
			return r.Created
		}
	}
	return r.Modified
}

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

func (s *State) applySet(r *record) error {
	if !r.Exists() {
		s.tell(r, model.KindSet.Named(r.key.Name), model.ActionDeleted, "")
		s.Planner.RemoveSet(r.key.Name)
		return nil
	}
	set, err := read[records.SetRecord](r)
	if err != nil {
		return err
	}
	s.tell(r, model.KindSet.Named(set.Name), model.ActionApplied, words.Count(set.Partitions.Len(), "partition")+" of "+words.Count(set.Replicas, "replica"))
	if !r.held {
		s.Planner.PutSet(set.PartitionSet, set.Incarnation)
	}
	s.accepted[set.Name] = &set
	return nil
}

func (s *State) applyWorker(r *record) error {
	name, incarnation := r.key.Name, model.Incarnation(r.Created)
	known := s.Planner.HasWorker(name, incarnation)
	if !known && s.takeover == nil {
		s.removeWorker(r)
	}
	if !r.Exists() {
		return nil
	}
	worker, err := read[model.Worker](r)
	if err != nil {
		return err
	}
	subject := model.KindWorker.Named(name)
	switch {
	case !worker.Leaving && !known && r.Created > s.toldUntil:
		s.tell(r, subject, model.ActionJoined, "")
	case !worker.Leaving || s.leaving[name]:
	case worker.Restarting:
		s.tell(r, subject, model.ActionLeaving, "it means to come back")
	default:
		s.tell(r, subject, model.ActionLeaving, "")
	}
	if worker.Leaving {
		s.leaving[name] = true
	}
	s.Planner.PutWorker(worker, incarnation)
	return nil
}

// removeWorker is for a registration that has been deleted, or is another incarnation's.
func (s *State) removeWorker(r *record) {
	name := r.key.Name
	evicted, left := s.Planner.IsEvicted(name), s.leaving[name]
	delete(s.leaving, name)
	switch subject := model.KindWorker.Named(name); {
	case !s.Planner.RemoveWorker(name):
	case evicted:
		s.tell(r, subject, model.ActionLeft, "its lease was revoked")
	case left:
		s.tell(r, subject, model.ActionLeft, "")
	default:
		s.tell(r, subject, model.ActionLost, "its lease ended")
	}
}

func applyReport[R model.Report | model.TaskReport](r *record, observe func(R), rewrite func(model.PageID)) error {
	report, err := read[R](r)
	if err == nil {
		observe(report)
		return nil
	}
	rewrite(r.key.PageID())
	if !r.Exists() {
		return nil
	}
	return err
}

// TakeAccepted returns the sets whose last good spec may have changed.
func (s *State) TakeAccepted() map[string]*records.SetRecord {
	accepted := s.accepted
	s.accepted = map[string]*records.SetRecord{}
	return accepted
}

// Damaged counts the problems.
func (s *State) Damaged() int { return len(s.problems) }

const maxProblems = 20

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
