package state

import (
	"cmp"
	"errors"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/model"
)

func (s *State) applyJob(r *record) error {
	id := r.key.JobID()
	if !r.Exists() {
		s.Logger.Debug("job deleted", "job", id)
		s.Planner.RemoveJob(id)
		delete(s.acceptedJobs, id)
		return nil
	}
	job, err := read[*records.JobRecord](r)
	if err = cmp.Or(err, batch.Check(r.Value)); err != nil {
		return err
	}
	s.Logger.Debug("job applied", "job", id)
	s.Planner.PutJob(&job.Submission, model.Incarnation(r.Created))
	s.acceptedJobs[id] = r.Value
	return nil
}

func (s *State) applyPool(r *record) (err error) {
	pool := model.Pool{Name: r.key.Name}
	if r.Exists() {
		pool, err = records.DecodePool(r.key, r.Value)
	}
	if err == nil {
		s.tell(r, model.KindPool.Named(pool.Name), either(r, model.ActionApplied, model.ActionDeleted), "")
		s.Planner.PutPool(pool)
	}
	return err
}

// TakeAcceptedJobs returns the stored specs that have been acted on since it was last called.
func (s *State) TakeAcceptedJobs() map[model.JobID][]byte {
	accepted := s.acceptedJobs
	s.acceptedJobs = map[model.JobID][]byte{}
	return accepted
}

// Modified is the revision of an input that the planner has acted on. It is 0 if what the key now holds cannot be used.
func (s *State) Modified(key string) int64 {
	if _, damaged := s.problems[key]; damaged {
		return 0
	}
	return s.inputs[key]
}

// restoreJob falls back on the last good spec if the job's own has been overwritten with a bad one.
func (l *loader) restoreJob(r *record) error {
	l.stale = append(l.stale, r.Key)
	id := r.key.JobID()
	spec := l.all.get(l.keys.Job(records.JobSpec, id))
	if _, damaged := l.problems[spec.Key]; !damaged && spec.Exists() {
		return nil
	}
	accepted, err := records.DecodeJob(r.key, r.Value)
	if err == nil && !spec.Exists() {
		l.takeover.Jobs.Deleted(&accepted.Job)
		l.deleted = append(l.deleted, r)
		return nil
	}
	// The bad spec may be of a later job of the same name, which is not to run as the earlier did.
	if err == nil && (r.Created > spec.Created || l.hasBegun(id, accepted.Run(model.Incarnation(spec.Created)))) {
		l.Planner.PutJob(&accepted.Submission, model.Incarnation(spec.Created))
		l.acceptedJobs[id] = r.Value
	}
	return err
}

// keepDeleted keeps the specs of deleted jobs for the next leader, while their tasks are stopping.
func (l *loader) keepDeleted() {
	for _, r := range l.deleted {
		if id := r.key.JobID(); l.takeover.Jobs.Holds(id) {
			l.acceptedJobs[id] = r.Value
		}
	}
}

func (l *loader) hasBegun(id model.JobID, run model.Incarnation) bool {
	var status records.JobStatusRecord
	return records.Decode(l.all.get(l.keys.Job(records.JobStatus, id)).Value, &status) == nil && status.Run == run
}

func (l *loader) restoreJobStatus(r *record) error {
	status, err := read[*records.JobStatusRecord](r)
	if err != nil {
		l.takeover.Jobs.Damaged(r.key.JobID())
	}
	return l.restoreStale(r, err, func() {
		l.takeover.Jobs.Status(r.key.JobID(), status.JobStatus)
		l.jobs[r.key.JobID()] = markOf(&status.JobStatus, jobMark{})
	})
}

func (l *loader) restoreBlock(r *record) (err error) {
	var kept bool
	if r.key.Kind == records.Progress {
		var progress *records.ProgressRecord
		progress, err = read[*records.ProgressRecord](r)
		kept = err == nil && l.takeover.Jobs.Progress(r.key.BlockID(), progress.Progress)
	} else {
		var peers *records.PeersRecord
		peers, err = read[*records.PeersRecord](r)
		kept = err == nil && l.takeover.Jobs.Peers(r.key.BlockID(), peers.Peers)
	}
	if !kept {
		l.stale = append(l.stale, r.Key)
	}
	return err
}

// restoreTasks stands in for a damaged page with what its worker says that it runs.
func (l *loader) restoreTasks(r *record) error {
	page, err := read[model.TaskPage](r)
	if err == nil && l.isFarFetched(page) {
		err = errors.New("its indexes are far beyond those of its jobs")
	}
	if err != nil {
		report, _ := records.DecodeTaskReport(r.key, l.all.get(l.keys.Page(records.TaskReport, r.key.PageID())).Value)
		page = model.TaskPage{PageID: r.key.PageID(), Incarnation: report.Incarnation}
		for _, h := range report.Holdings {
			terms := model.TaskTerms{Work: &model.Work{GroupID: h.GroupID}, Token: h.Token, Slot: model.AnySlot}
			page.Grants = append(page.Grants, model.TaskGrant{TaskTerms: terms, Index: h.Index})
		}
		if l.isFarFetched(page) {
			page.Grants = nil
		}
	}
	l.Planner.RaiseToken(page.Token)
	l.admitHolder(page.Worker, page.Incarnation)
	if slices.ContainsFunc(page.Grants, func(g model.TaskGrant) bool { return g.Withdrawn == 0 && g.Adrift == 0 }) {
		l.tellLoss(page.Worker, page.Incarnation)
	}
	l.takeover.Jobs.Page(page)
	return err
}

// isFarFetched reports whether a page would have the planner, which keeps every task of a group up to the highest
// that was granted, keep more tasks that no job asks for than a few of the largest could have left.
func (l *loader) isFarFetched(page model.TaskPage) bool {
	const most = 4 * model.MaxTasksPerJob
	reach, total := map[model.JobID]map[string]int{}, 0
	for _, g := range page.Grants {
		if reach[g.JobID] == nil {
			reach[g.JobID] = map[string]int{}
		}
		further := max(0, g.Index+1-reach[g.JobID][g.Group])
		reach[g.JobID][g.Group] += further
		total += further
	}
	for id, groups := range reach {
		if total <= most {
			break
		}
		key := l.keys.Job(records.JobSpec, id)
		if job, err := records.DecodeJob(l.keys.Parse(key), l.all.get(key).Value); err == nil {
			for i := range job.Groups {
				total -= min(groups[job.Groups[i].Name], job.Groups[i].Tasks())
			}
		}
	}
	return total > most
}
