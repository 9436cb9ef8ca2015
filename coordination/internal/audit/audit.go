// Package audit gives a cluster's records to the checker. Like the checker, it shares no code with the planner, nor with how that reads records.
package audit

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/check"
)

type auditor struct {
	*check.Audit
	keys   records.Keys
	stored map[string]mirror.Record
	byKind map[records.Kind][]record
	// seen is the revision up to which the leader's statuses take in specs and workers.
	seen int64
}

type record struct {
	mirror.Record
	key records.Key
}

// Check audits all of a cluster's records at one revision. It does not look at routes or events.
func Check(keys records.Keys, all []mirror.Record, now time.Time) check.Report {
	a := auditor{keys: keys, stored: make(map[string]mirror.Record, len(all)), byKind: map[records.Kind][]record{}}
	for _, r := range slices.SortedFunc(slices.Values(all), func(x, y mirror.Record) int { return strings.Compare(x.Key, y.Key) }) {
		key := keys.Parse(r.Key)
		a.stored[r.Key], a.byKind[key.Kind] = r, append(a.byKind[key.Kind], record{r, key})
	}
	a.begin(all, now)
	a.readWorkers()
	a.readSets()
	a.readJobs()
	a.readBookings()
	readPages(&a, records.GrantPage, records.ReportPage, records.DecodePage, records.DecodeReport, a.Page)
	readPages(&a, records.TaskPage, records.TaskReport, records.DecodeTaskPage, records.DecodeTaskReport, a.TaskPage)
	return a.Finish()
}

func (a *auditor) begin(all []mirror.Record, now time.Time) {
	var (
		status records.ClusterRecord
		token  records.TokenRecord
	)
	statusRecord, tokenRecord := a.stored[a.keys.Of(records.ClusterStatus)], a.stored[a.keys.Of(records.LastToken)]
	statusErr, tokenErr := records.Decode(statusRecord.Value, &status), records.Decode(tokenRecord.Value, &token)
	current := statusErr == nil && status.Awaiting == "" && len(a.byKind[records.Restore]) == 0
	if current {
		a.seen = status.Revision
	}
	var inputs int64
	for _, r := range all {
		if a.keys.IsInput(r.Key) {
			inputs, current = inputs+1, current && r.Modified <= a.seen
		}
	}
	standing := check.Standing{Now: now, LastToken: token.Last, Current: current && inputs == status.Inputs, Settled: status.Settled}
	if tokenRecord.Exists() && tokenErr != nil {
		standing.LastToken = math.MaxInt64 // one breach says it all
	}
	a.Audit = check.NewAudit(standing)
	a.readable(statusRecord, statusErr)
	a.readable(tokenRecord, tokenErr)
}

// readable notes a record that is there, and cannot be decoded.
func (a *auditor) readable(r mirror.Record, err error) bool {
	if r.Exists() && err != nil {
		a.Unreadable(r.Key, a.keys.Parse(r.Key).Kind.IsResult(), err)
	}
	return err == nil
}

func (a *auditor) decodes(key string, into records.Record) bool {
	r := a.stored[key]
	return r.Exists() && a.readable(r, records.Decode(r.Value, into))
}

func (a *auditor) historyOf(r record) check.History {
	return check.History{Incarnation: model.Incarnation(r.Created), Changed: r.Modified > r.Created, Unseen: r.Modified > a.seen}
}

func (a *auditor) readWorkers() {
	for _, r := range a.byKind[records.Registration] {
		var (
			spec        *model.Worker
			restriction records.RestrictionRecord
		)
		if !a.decodes(a.keys.Named(records.Restriction, r.key.Name), &restriction) {
			restriction = records.RestrictionRecord{}
		}
		if w, err := records.DecodeWorker(r.key, r.Value); a.readable(r.Record, err) {
			spec = new(w.Under(restriction.Restriction))
		}
		a.Worker(r.key.Name, spec, a.historyOf(r))
	}
	for _, r := range a.byKind[records.PoolSpec] {
		if pool, err := records.DecodePool(r.key, r.Value); a.readable(r.Record, err) && pool.Lend {
			a.Lend(pool.Name)
		}
	}
}

func (a *auditor) readSets() {
	sets := map[string]*check.Set{}
	for _, r := range a.byKind[records.SetSpec] {
		sets[r.key.Name] = &check.Set{History: a.historyOf(r)}
		if set, err := records.DecodeSet(r.key, r.Value); a.readable(r.Record, err) {
			sets[r.key.Name].Spec = &set.PartitionSet
		}
	}
	for _, r := range a.byKind[records.PartitionSpec] {
		partition, err := records.DecodePartition(r.key, r.Value)
		if !a.readable(r.Record, err) {
			partition = model.Partition{Name: r.key.Partition, Replicas: model.MaxReplicasPerPartition} // it goes on as it was
		}
		if set := sets[r.key.Name]; set != nil {
			set.Added = append(set.Added, partition)
		}
	}
	for _, r := range a.byKind[records.SetStatus] {
		var status records.SetStatusRecord
		sets[r.key.Name] = cmp.Or(sets[r.key.Name], &check.Set{Deleted: true})
		sets[r.key.Name].Done = a.decodes(r.Key, &status) && status.Settled && status.Reason == ""
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		a.Set(name, *sets[name])
	}
}

func (a *auditor) readJobs() {
	progress := map[model.JobID][]record{}
	for _, r := range a.byKind[records.Progress] {
		progress[r.key.JobID()] = append(progress[r.key.JobID()], r)
	}
	for _, r := range a.byKind[records.JobSpec] {
		id, job := r.key.JobID(), check.Job{History: a.historyOf(r), Succeeded: map[string][][2]int{}}
		if spec, err := records.DecodeJobSpec(r.key, r.Value, r.Modified); a.readable(r.Record, err) {
			job.Spec, job.Incarnation = &spec.Job, spec.Run(job.Incarnation)
		}
		if status := (records.JobStatusRecord{}); a.decodes(a.keys.Job(records.JobStatus, id), &status) && status.Run == job.Incarnation {
			job.Status = status.JobStatus
		}
		for _, block := range progress[id] {
			if made := (records.ProgressRecord{}); a.decodes(block.Key, &made) && made.Run == job.Incarnation {
				job.Succeeded[block.key.Group] = append(job.Succeeded[block.key.Group], made.Succeeded...)
			}
		}
		a.Job(id, job)
	}
}

func (a *auditor) readBookings() {
	for _, r := range a.byKind[records.QueueSpec] {
		if queue, err := records.DecodeQueue(r.key, r.Value); a.readable(r.Record, err) && queue.Reservable != nil {
			a.Reservable(queue.Name, queue.Reservable.Capacity)
		}
	}
	for _, r := range a.byKind[records.ReservationStatus] {
		if status, err := records.DecodeReservationStatus(r.key, r.Value); a.readable(r.Record, err) {
			a.Reservation(status)
		}
	}
}

type decoder[T any] func(records.Key, []byte) (T, error)

// readPages gives each page of a kind to the checker, with its report.
func readPages[P, R any](a *auditor, kind, reportKind records.Kind, decodePage decoder[P], decodeReport decoder[R], take func(P, R)) {
	for _, r := range a.byKind[kind] {
		page, err := decodePage(r.key, r.Value)
		if !a.readable(r.Record, err) {
			continue
		}
		answer := a.stored[a.keys.Page(reportKind, r.key.PageID())]
		report, err := decodeReport(r.key, answer.Value)
		a.readable(answer, err)
		take(page, report)
	}
}
