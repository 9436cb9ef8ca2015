package backup

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// The new etcd has revisions of its own. Specs are written in their old order, many at one revision and ranked within it,
// and results are then given the revisions that their specs got.

// A step is one write of a spec.
type step struct {
	*spec
	at int64
}

// inOrder gives the transactions that write the specs.
func (c *cargo) inOrder(to records.Keys) iter.Seq[[]clientv3.Op] {
	steps := make([]step, 0, len(c.specs))
	// Ranks do not order closed queues, or a reservation's second write, so those revisions are joined with no other.
	alone := map[int64]bool{}
	for rank, s := range c.specs {
		s.rerank(rank)
		if steps = append(steps, step{s, s.age}); s.closed {
			alone[s.age] = true
		} else if s.request != nil && s.Modified != s.Created && !s.isJudged() {
			steps, alone[s.Modified] = append(steps, step{s, s.Modified}), true // the update that has yet to be judged
		}
	}
	slices.SortStableFunc(steps, func(x, y step) int { return cmp.Compare(x.at, y.at) })
	return func(yield func([]clientv3.Op) bool) {
		var writes []clientv3.Op
		for i, s := range steps {
			writes = append(writes, clientv3.OpPut(to.Prefix()+s.path, string(s.Value)))
			if i+1 < len(steps) && (s.at == steps[i+1].at || !alone[s.at] && !alone[steps[i+1].at]) {
				continue
			}
			for some := range batch.Split(writes, batch.Size) {
				if !yield(some) {
					return
				}
			}
			writes = nil
		}
	}
}

func (s *spec) isJudged() bool {
	return s.booking != nil && s.booking.Judged == model.Incarnation(s.Modified)
}

func (s *spec) rerank(rank int) {
	switch s.rank = rank; {
	case s.job != nil:
		s.job.Order, s.job.Rerun = rank, 0
		s.Value = records.Encode(s.job)
	case s.request != nil:
		s.request.Position = rank
		s.Value = records.Encode(&records.ReservationRecord{Request: *s.request})
	}
}

// results gives the writes of all that the leader could not work out again, given the specs as they now are in etcd.
func (c *cargo) results(to records.Keys, stored map[string]mirror.Record) (writes []clientv3.Op) {
	for _, s := range c.specs {
		switch now := stored[to.Prefix()+s.path]; s.key.Kind {
		case records.SetSpec:
			var status records.SetStatusRecord
			err := records.Decode(c.old[c.from.Named(records.SetStatus, s.key.Name)].Value, &status)
			if err == nil && status.HadState == cmp.Or(s.incarnation, model.Incarnation(s.Created)) {
				kept := records.SetStatusRecord{SetStatus: model.SetStatus{HadState: model.Incarnation(now.Created)}}
				writes = append(writes, put(to.Named(records.SetStatus, s.key.Name), &kept))
			}
		case records.JobSpec:
			writes = c.appendJob(writes, to, s, model.Incarnation(now.Created))
		case records.ReservationSpec:
			if s.booking != nil {
				writes = append(writes, put(to.Reservation(records.ReservationStatus, s.key.ReservationID()), s.rebooked(now)))
			}
		default:
		}
	}
	return writes
}

func (s *spec) rebooked(now mirror.Record) *records.ReservationStatusRecord {
	status := *s.booking
	if status.Created, status.Judged = model.Incarnation(now.Created), model.Incarnation(now.Created); s.isJudged() {
		status.Judged = model.Incarnation(now.Modified)
	}
	if status.InForce != nil {
		status.InForce.Position = s.rank
	}
	// A grace that had begun begins again.
	if status.ShortSince = (time.Time{}); status.State == model.AtRisk {
		status.State, status.Reason = model.Accepted, ""
	}
	return &records.ReservationStatusRecord{ReservationStatus: status}
}

func (c *cargo) appendJob(writes []clientv3.Op, to records.Keys, s *spec, run model.Incarnation) []clientv3.Op {
	id := s.key.JobID()
	key, stored := to.Job(records.JobStatus, id), c.old[c.from.Job(records.JobStatus, id)]
	// A damaged spec does not say whether the job was run again.
	isCurrent := func(old model.Incarnation) bool { return int64(old) == s.age || s.damaged && int64(old) > s.age }
	for _, r := range c.progress[id] {
		if block := (records.ProgressRecord{}); records.Decode(r.Value, &block) == nil && isCurrent(block.Run) {
			block.Run = run
			writes = append(writes, put(to.Prefix()+strings.TrimPrefix(r.Key, c.from.Prefix()), &block))
		}
	}

	var status records.JobStatusRecord
	switch {
	case !stored.Exists():
		status.Run, status.State = run, model.JobWaiting
	case records.Decode(stored.Value, &status) != nil:
		// The leader does not run a job whose status is damaged, since it may have ended.
		return append(writes, clientv3.OpPut(key, "damaged before the backup was taken"))
	case isCurrent(status.Run):
		status.Run = run
	default:
		status.Run = run - 1 // it says which occurrence the run before was for
	}
	if c.options.Wait != nil {
		status.Stranded = 0
	} else if s.job != nil && (status.Run != run || !status.State.Ended() || s.job.PerOccurrence) {
		status.Stranded = max(status.Stranded, s.job.Grace)
	}
	if !stored.Exists() && status.Stranded == 0 {
		return writes
	}
	ground(&status.JobStatus)
	return append(writes, put(key, &status))
}

// ground takes out of a status all that rested on grants.
func ground(status *model.JobStatus) {
	if status.State.Ended() {
		return
	}
	if status.Outcome == "" {
		status.State, status.Cause, status.Reason = model.JobWaiting, "", "it has been restored from a backup, and no leader has begun it yet"
	}
	status.Settled, status.Claim, status.Promised = false, nil, 0
	stop := func(c *model.TaskCounts) {
		held := c.Starting + c.Running + c.Stopping
		c.Waiting, c.Attempts = c.Waiting+c.Starting+c.Running, c.Attempts-held
		c.Starting, c.Running, c.Stopping = 0, 0, 0
	}
	stop(&status.TaskCounts)
	for i := range status.Groups {
		stop(&status.Groups[i].TaskCounts)
	}
}
