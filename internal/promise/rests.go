package promise

import (
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// checkFailoverMovesNothing lets a new leader start work that was waiting, but not stop or change anything that ran.
func checkFailoverMovesNothing(a *archive) error {
	for _, rest := range a.Rests {
		if !rest.Failover {
			continue
		}
		from, to := rest.From.Revision, rest.To.Revision
		for _, g := range slices.Concat(a.grants, a.withdrawals) {
			if from < g.revision && g.revision <= to && (g.placed.revision <= from || g.replica != nil && g.replica.Voluntary != 0) {
				return fmt.Errorf("%v was changed or moved during the rest from %d", g, from)
			}
		}
		if i := slices.IndexFunc(a.Holds, func(h Hold) bool { return !rest.covers(h.From) && rest.covers(h.To) }); i >= 0 {
			return fmt.Errorf("%s let go of %v during the rest from %d", a.Holds[i].Worker, a.Holds[i].unit(), from)
		}
	}
	return nil
}

func (r Rest) covers(t time.Time) bool { return t.After(r.From.Time) && t.Before(r.To.Time) }

// checkQuietWhenSettled also requires that no result outlives its subject, or etcd would grow for ever.
func checkQuietWhenSettled(a *archive) error {
	for _, rest := range a.Rests {
		if rest.Failover {
			continue
		}
		if commits := a.between(rest.From.Revision, rest.To.Revision); len(commits) > 0 {
			return fmt.Errorf("revision %d wrote %s during the rest from %d", commits[0].Revision, commits[0].Changes[0].Key, rest.From.Revision)
		}
		if i := slices.IndexFunc(a.Holds, func(h Hold) bool { return rest.covers(h.From) || rest.covers(h.To) }); i >= 0 {
			return fmt.Errorf("%s took up or let go of %v during the rest from %d", a.Holds[i].Worker, a.Holds[i].unit(), rest.From.Revision)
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
	case records.GrantPage, records.TaskPage, records.KnownWorker, records.Welcome:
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
