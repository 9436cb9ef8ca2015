package promise

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// An archive is a history whose records have been decoded, and can be looked up at any revision.
type archive struct {
	History

	sets         timelines[string, records.SetRecord]
	partitions   timelines[model.PartitionID, model.Partition]
	jobs         timelines[model.JobID, records.JobRecord]
	requests     timelines[model.ReservationID, model.Request]
	pools        timelines[string, model.Pool]
	workers      timelines[string, model.Worker]
	restrictions timelines[string, records.RestrictionRecord]
	reports      timelines[model.PageID, model.Report]

	stamps      timelines[struct{}, records.TokenRecord]
	pages       timelines[model.PageID, model.Page]
	taskPages   timelines[model.PageID, model.TaskPage]
	progress    timelines[model.BlockID, records.ProgressRecord]
	setStatuses timelines[string, records.SetStatusRecord]
	jobStatuses timelines[model.JobID, records.JobStatusRecord]
	verdicts    timelines[model.ReservationID, model.ReservationStatus]

	grants      []*grant
	withdrawals []*grant
	// capacityChanges are the revisions that could have taken room from a booking.
	capacityChanges []int64
}

func read(history History) (*archive, error) {
	a := &archive{History: history}
	a.Holds = slices.SortedStableFunc(slices.Values(a.Holds), func(x, y Hold) int {
		return cmp.Or(x.From.Compare(y.From), cmp.Compare(x.Token, y.Token))
	})
	for _, commit := range a.Commits {
		for _, r := range commit.Changes {
			key := a.Keys.Parse(r.Key)
			if !key.Kind.IsResult() {
				a.readInput(key, commit.Revision, r)
			} else if commit.Foreign {
				continue // the leader puts back what was there
			} else if err := a.readResult(key, commit.Revision, r); err != nil {
				return nil, fmt.Errorf("revision %d: the leader wrote %s: %w", commit.Revision, r.Key, err)
			}
		}
	}
	for _, g := range slices.Concat(a.grants, a.withdrawals) {
		g.view = a.view(g.revision)
	}
	return a, nil
}

// readInput only marks one that is damaged, since users and workers may write anything.
func (a *archive) readInput(key records.Key, revision int64, r mirror.Record) {
	switch key.Kind {
	case records.SetSpec:
		_ = a.sets.add(key.Name, revision, r, boxed(key, r, records.DecodeSet))
	case records.PartitionSpec:
		_ = a.partitions.add(key.PartitionID(), revision, r, boxed(key, r, records.DecodePartition))
	case records.JobSpec:
		_ = a.jobs.add(key.JobID(), revision, r, func() (*records.JobRecord, error) { return records.DecodeJob(key, r.Value) })
	case records.ReservationSpec:
		_ = a.requests.add(key.ReservationID(), revision, r, func() (*model.Request, error) { return records.DecodeReservation(key, r.Value) })
	case records.PoolSpec:
		_ = a.pools.add(key.Name, revision, r, boxed(key, r, records.DecodePool))
	case records.Registration:
		_ = a.workers.add(key.Name, revision, r, boxed(key, r, records.DecodeWorker))
	case records.Restriction:
		_ = a.restrictions.add(key.Name, revision, r, plain[records.RestrictionRecord](r))
	case records.ReportPage:
		_ = a.reports.add(key.PageID(), revision, r, boxed(key, r, records.DecodeReport))
	default:
	}
	if slices.Contains([]records.Kind{records.Registration, records.Restriction, records.Eviction, records.QueueSpec, records.UserSpec, records.SetSpec}, key.Kind) {
		a.capacityChanges = append(a.capacityChanges, revision)
	}
}

func (a *archive) readResult(key records.Key, revision int64, r mirror.Record) error {
	switch key.Kind {
	case records.LastToken:
		return a.stamps.add(struct{}{}, revision, r, plain[records.TokenRecord](r))
	case records.GrantPage:
		defer a.readReplicaGrants(key.PageID(), revision)
		return a.pages.add(key.PageID(), revision, r, boxed(key, r, records.DecodePage))
	case records.TaskPage:
		defer a.readTaskGrants(key.PageID(), revision)
		return a.taskPages.add(key.PageID(), revision, r, boxed(key, r, records.DecodeTaskPage))
	case records.Progress:
		return a.progress.add(key.BlockID(), revision, r, plain[records.ProgressRecord](r))
	case records.SetStatus:
		return a.setStatuses.add(key.Name, revision, r, plain[records.SetStatusRecord](r))
	case records.JobStatus:
		return a.jobStatuses.add(key.JobID(), revision, r, plain[records.JobStatusRecord](r))
	case records.ReservationStatus:
		return a.verdicts.add(key.ReservationID(), revision, r, func() (*model.ReservationStatus, error) {
			return records.DecodeReservationStatus(key, r.Value)
		})
	default:
		return nil
	}
}

func boxed[T any](key records.Key, r mirror.Record, decode func(records.Key, []byte) (T, error)) func() (*T, error) {
	return func() (*T, error) {
		value, err := decode(key, r.Value)
		return &value, err
	}
}

func plain[T any, R interface {
	*T
	records.Record
}](r mirror.Record) func() (*T, error) {
	return func() (*T, error) {
		value := R(new(T))
		return value, records.Decode(r.Value, value)
	}
}

// view is the revision that the leader had read up to when it wrote another.
func (a *archive) view(revision int64) int64 {
	if stamp := a.stamps.at(struct{}{}, revision).value; stamp != nil {
		return stamp.Seen
	}
	return revision
}

// worker is one as it was registered and restricted, or nil if it was not or there is no telling.
func (a *archive) worker(name string, revision int64) *model.Worker {
	registration, restriction := a.workers.at(name, revision), a.restrictions.at(name, revision)
	if !registration.sound() || restriction.damaged {
		return nil
	} else if restriction.value == nil {
		return registration.value
	}
	return new(registration.value.Under(restriction.value.Restriction))
}

// stored gives every key's record at a revision.
func (a *archive) stored(revision int64) map[string]mirror.Record {
	all := map[string]mirror.Record{}
	for _, commit := range a.between(0, revision) {
		for _, r := range commit.Changes {
			mirror.Apply(all, r)
		}
	}
	return all
}

// between gives the commits after one revision, up to another.
func (a *archive) between(after, until int64) []Commit {
	above := func(revision int64) int {
		i, _ := slices.BinarySearchFunc(a.Commits, revision+1, func(c Commit, revision int64) int { return cmp.Compare(c.Revision, revision) })
		return i
	}
	return a.Commits[above(after):above(until)]
}
