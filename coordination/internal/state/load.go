package state

import (
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

type loader struct {
	*State
	all  index
	last records.ClusterRecord
	// stale holds the results to delete unless the first cycle writes them again.
	stale []string
	// deleted are the accepted specs of jobs that have been.
	deleted []*record
	// lost are the workers that went while there was no leader, and losses tell of them.
	lost   map[string]bool
	losses []model.Decision
}

// Load builds the state from all of a cluster's records at one revision. It also returns the keys of
// results to delete unless the first cycle writes them again. It fails if a later release has written results.
func Load(keys records.Keys, all []mirror.Record, revision int64) (s *State, stale []string, err error) {
	return NewStandby(keys).TakeOver(all, revision)
}

// TakeOver is Load, less the work that the standby has done already. The standby is of no use afterwards.
func (b *Standby) TakeOver(all []mirror.Record, revision int64) (s *State, stale []string, err error) {
	rest := b.catchUp(all)
	l := loader{all: b.all, lost: map[string]bool{}, State: &State{
		Planner: b.planner, takeover: b.takeover, Logger: hclog.NewNullLogger(), keys: b.keys, revision: revision,
		accepted: map[string]*records.SetRecord{}, acceptedJobs: map[model.JobID][]byte{},
		acceptedLimits: map[string][]byte{}, problems: map[string]string{}, inputs: map[string]int64{},
		leaving: map[string]bool{}, milestones: newMilestones(),
	}}
	*b = Standby{}
	l.readStatus()
	var unseen []*record
	for r := range inOrder(rest) {
		if r.key.Kind == records.PartitionSpec && r.Created > l.last.Revision && l.last.Revision > 0 {
			unseen = append(unseen, r) // by the last leader, so it cannot have had state
		} else if !r.key.Kind.IsResult() {
			l.apply(r, revision)
		} else if err := l.restore(r); errors.Is(err, records.ErrNewerFormat) {
			return nil, nil, fmt.Errorf("%s: %w", r.Key, err)
		}
	}
	for _, r := range unseen {
		l.apply(r, revision)
	}
	l.keepDeleted()
	l.takeover.Resume(l.last.Recovering)
	l.tellProblems()
	l.takeover, l.decisions = nil, append(l.losses, l.decisions...)
	return l.State, l.stale, nil
}

// restore takes in one result. A damaged one is written again by the first cycle.
func (l *loader) restore(r *record) error {
	if l.all.isFarOff(r) {
		l.stale = append(l.stale, r.Key)
		return nil
	}
	switch r.key.Kind {
	case records.LastToken:
		var token records.TokenRecord
		err := records.Decode(r.Value, &token)
		if err == nil {
			l.Planner.RaiseToken(token.Last)
		}
		return err
	case records.AcceptedSet:
		return l.restoreSet(r)
	case records.GrantPage:
		return l.restorePage(r)
	case records.AcceptedQueue, records.AcceptedUser:
		return l.restoreLimits(r)
	case records.ReservationStatus:
		return l.restoreReservation(r)
	case records.AcceptedJob:
		return l.restoreJob(r)
	case records.JobStatus:
		return l.restoreJobStatus(r)
	case records.Progress, records.Peers:
		return l.restoreBlock(r)
	case records.TaskPage:
		return l.restoreTasks(r)
	case records.Shortfalls:
		var stored records.ShortfallsRecord
		return l.restoreStale(r, records.Decode(r.Value, &stored), func() {
			l.takeover.Jobs.Shortfalls(r.key.Name, stored.Shortfalls)
			l.shortfalls[r.key.Name] = worst(stored.Shortfalls)
		})
	case records.KnownWorker:
		known, err := read[*records.KnownWorkerRecord](r)
		return l.restoreStale(r, err, func() { l.takeover.Worker(known.KnownWorker) })
	case records.Welcome:
		welcome, err := read[*records.WelcomeRecord](r)
		return l.restoreStale(r, err, func() { l.takeover.Welcome(r.key.Name, welcome.Incarnation) })
	case records.RoutePage:
		page, err := read[model.RoutePage](r)
		if err != nil || !l.takeover.Routes(page) {
			l.stale = append(l.stale, r.Key)
		}
		return err
	case records.SetStatus:
		status, err := read[*records.SetStatusRecord](r)
		return l.restoreStale(r, err, func() {
			l.takeover.Status(r.key.Name, status.SetStatus)
			l.unplaced[r.key.Name] = status.Unplaced > 0
		})
	default:
		return records.Decode(r.Value, &records.Header{})
	}
}

// restoreStale is for a result that the first cycle writes again if it is still needed.
func (l *loader) restoreStale(r *record, err error, restore func()) error {
	if l.stale = append(l.stale, r.Key); err == nil {
		restore()
	}
	return err
}
