package simulation_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/model"
)

// An eventAudit holds the history of events to what else was written.
type eventAudit struct {
	stored map[string]mirror.Record
	events []model.Event
	// untold counts what has landed and had no event yet: new replicas, and the starts and ends of jobs.
	untold map[model.Action]int
	// changed is the last revision that wrote more than any new leader does.
	changed int64
}

var ofTakeover = []records.Kind{records.Candidate, records.Epoch, records.LastToken, records.ClusterStatus, records.EventPage}

// checkEvents requires that events are numbered without gaps, never change, and tell only of what has landed, once.
// A new leader that changes nothing may tell only of its election.
func checkEvents(history promise.History) error {
	a := eventAudit{stored: map[string]mirror.Record{}, untold: map[model.Action]int{}}
	for _, commit := range history.Commits {
		for _, change := range commit.Changes {
			if !slices.Contains(ofTakeover, keys.Parse(change.Key).Kind) {
				a.changed = commit.Revision
			}
			a.count(change)
			mirror.Apply(a.stored, change)
		}
		told := len(a.events)
		if err := a.read(keys.EventsIn(commit.Changes)); err != nil {
			return fmt.Errorf("events: revision %d: %w", commit.Revision, err)
		}
		idle := slices.ContainsFunc(history.Rests, func(rest promise.Rest) bool {
			return a.changed <= rest.From.Revision && rest.From.Revision < commit.Revision && commit.Revision <= rest.To.Revision
		})
		for _, e := range a.events[told:] {
			if idle && e.Action != model.ActionElected {
				return fmt.Errorf("events: revision %d: nothing has changed during the rest: %s", commit.Revision, e.Message)
			}
		}
	}
	return nil
}

func (a *eventAudit) count(change mirror.Record) {
	switch key, was := keys.Parse(change.Key), a.stored[change.Key]; key.Kind {
	case records.GrantPage:
		before, _ := records.DecodePage(key, was.Value)
		after, _ := records.DecodePage(key, change.Value)
		held := map[model.PartitionID]bool{}
		for _, g := range before.Grants {
			if before.Incarnation == after.Incarnation {
				held[g.ID()] = g.Withdrawn == 0
			}
		}
		for _, g := range after.Grants {
			// One cycle may grant a replica and withdraw it again.
			if active, known := held[g.ID()]; !known || g.Withdrawn == 0 && !active {
				a.untold[model.ActionReplicasPlaced]++
			}
		}
	case records.JobStatus:
		var before, after records.JobStatusRecord
		if records.Decode(change.Value, &after) != nil {
			return
		} else if records.Decode(was.Value, &before) != nil || before.Run != after.Run {
			before = records.JobStatusRecord{}
		}
		if before.Started.IsZero() && !after.Started.IsZero() {
			a.untold[model.ActionStarted]++
		}
		if !before.State.Ended() && after.State.Ended() {
			a.untold[model.Action(after.State)]++
		}
	default:
	}
}

func (a *eventAudit) read(events []model.Event) error {
	for _, e := range events {
		switch next := int64(len(a.events)) + 1; {
		case e.Sequence < next && reflect.DeepEqual(e, a.events[e.Sequence-1]):
			continue
		case e.Sequence != next:
			return fmt.Errorf("event %d was written when %d was next", e.Sequence, next)
		}
		switch a.events = append(a.events, e); e.Action {
		case model.ActionReplicasMoved:
			e.Action = model.ActionReplicasPlaced
			fallthrough
		case model.ActionReplicasPlaced, model.ActionStarted, model.ActionSucceeded, model.ActionFailed, model.ActionCancelled:
			if a.untold[e.Action] -= e.Count; a.untold[e.Action] < 0 {
				return fmt.Errorf("this has not landed, or has been told already: %s", e.Message)
			}
		default:
		}
	}
	return nil
}

func TestAuditOfEventsCatchesPlantedBugs(t *testing.T) {
	t.Parallel()
	for complaint, planted := range map[string]bug{
		"was next":          forgetting(records.EventPage),
		"been told already": forgetting(records.JobStatus),
		"during the rest":   forgetting(records.ClusterStatus),
	} {
		var err error
		for seed := uint64(0); seed < 100 && (err == nil || !strings.Contains(err.Error(), complaint)); seed++ {
			history, _ := simulate(t, seed, planted)
			err = checkEvents(history)
		}
		require.ErrorContains(t, err, complaint)
	}
}
