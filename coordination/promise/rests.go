package promise

import (
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

func checkFailoverMovesNothing(a *archive) error {
	for _, rest := range a.Rests {
		if !rest.Failover {
			continue
		}
		// The room that is kept for a partition that waits for its state is not stored, so work that waited may find some.
		mayStart := a.awaitsState(rest.From.Revision)
		isPage := func(kind records.Kind) bool { return kind == records.GrantPage || kind == records.TaskPage }
		if err := a.stillness(rest, mayStart, func(kind records.Kind) bool { return isPage(kind) && !mayStart }); err != nil {
			return err
		}
	}
	return nil
}

func (a *archive) awaitsState(revision int64) bool {
	for _, status := range a.setStatuses.all(revision) {
		if status.value.HadState != 0 && status.value.Unplaced > 0 {
			return true
		}
	}
	return false
}

// checkQuietWhenSettled also requires that no result outlives its subject, or etcd would grow for ever.
func checkQuietWhenSettled(a *archive) error {
	for _, rest := range a.Rests {
		if rest.Failover {
			continue
		}
		if err := a.stillness(rest, false, func(records.Kind) bool { return true }); err != nil {
			return err
		}
		stored := a.stored(rest.To.Revision)
		for key := range stored {
			if subject := a.subject(key); subject != "" && !stored[subject].Exists() && !a.isAwaited(key, stored) {
				return fmt.Errorf("%s is still there at revision %d, and %s is not", key, rest.To.Revision, subject)
			}
		}
	}
	return nil
}

// stillness requires that no key of some kinds was written during a rest, and that workers held the same throughout.
func (a *archive) stillness(rest Rest, mayStart bool, counts func(records.Kind) bool) error {
	for _, commit := range a.between(rest.From.Revision, rest.To.Revision) {
		for _, change := range commit.Changes {
			if counts(a.Keys.Parse(change.Key).Kind) {
				return fmt.Errorf("revision %d wrote %s during the rest from %d", commit.Revision, change.Key, rest.From.Revision)
			}
		}
	}
	during := func(t time.Time) bool { return t.After(rest.From.Time) && t.Before(rest.To.Time) }
	if i := slices.IndexFunc(a.Holds, func(h Hold) bool { return during(h.From) && !mayStart || during(h.To) && !during(h.From) }); i >= 0 {
		return fmt.Errorf("%s took up or let go of %v during the rest from %d", a.Holds[i].Worker, a.Holds[i].unit(), rest.From.Revision)
	}
	return nil
}

// subject is the key of what a result describes, or empty for any other key.
func (a *archive) subject(result string) string {
	switch key := a.Keys.Parse(result); key.Kind {
	case records.AcceptedSet, records.SetStatus, records.RoutePage:
		return a.Keys.Named(records.SetSpec, key.Name)
	case records.AcceptedJob, records.JobStatus, records.Progress, records.Peers:
		return a.Keys.Job(records.JobSpec, key.JobID())
	case records.ReservationStatus:
		return a.Keys.Reservation(records.ReservationSpec, key.ReservationID())
	case records.AcceptedQueue:
		return a.Keys.Named(records.QueueSpec, key.Name)
	case records.AcceptedUser:
		return a.Keys.Named(records.UserSpec, key.Name)
	case records.GrantPage, records.TaskPage, records.KnownWorker:
		return a.Keys.Named(records.Registration, key.Name)
	default:
		return ""
	}
}

// isAwaited reports whether a result is of a worker whose tasks may be in their grace.
func (a *archive) isAwaited(result string, stored map[string]mirror.Record) bool {
	key := a.Keys.Parse(result)
	if key.Kind != records.TaskPage {
		return false
	}
	page, err := records.DecodeTaskPage(key, stored[result].Value)
	return err == nil && slices.ContainsFunc(page.Grants, func(g model.TaskGrant) bool { return g.Adrift != 0 })
}
