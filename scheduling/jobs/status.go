package jobs

import (
	"time"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
)

func (b *Book) flushStatuses() {
	for _, j := range lists.Take(&b.dirtyJobs) {
		j.dirty, j.status.Stranded = false, j.stranded
		wasPromised := j.status.Promised > 0
		if j.placed != nil {
			j.describe()
		}
		if j.status.Started.IsZero() && j.status.Attempts > 0 {
			j.status.Started = b.now.UTC()
		}
		if j.status.State == model.JobStopping && j.held == 0 {
			j.status.State, j.status.Ended, j.status.Settled = j.status.Outcome, b.now.UTC(), true
			b.close(j)
		}
		if j.status.State.Ended() && j.spec != nil && !b.recur(j) {
			b.retain(j)
		}
		b.unsettled += one(!j.status.Settled) - one(j.unsettled)
		// A new leader needs to know of an end, of a gang that is starting, of room that is held, and that an earlier run is over.
		if j.unsettled = !j.status.Settled; j.status.Outcome != "" || j.spec == nil || j.spec.Gang || j.reused || wasPromised || j.status.Promised > 0 {
			b.result.Statuses[j.id] = new(j.status)
		} else {
			b.result.Updates[j.id] = new(j.status)
		}
		if j.status.State.Ended() && j.spec == nil {
			b.close(j)
			delete(b.jobs, j.id)
			b.result.Statuses[j.id] = nil
		}
	}
}

// describe brings a job's status up to date, short of ending it.
func (j *job) describe() {
	s := &j.status
	s.TaskCounts, s.Groups = model.TaskCounts{}, make([]model.GroupStatus, 0, min(len(j.groups), model.MaxGroupsInStatus))
	adrift := 0
	for _, g := range j.groups {
		counts := g.counts()
		s.Add(counts)
		if adrift += g.tally.adrift; len(s.Groups) < model.MaxGroupsInStatus && (g.spec != nil || counts.Stopping > 0) {
			s.Groups = append(s.Groups, model.GroupStatus{Name: g.name, TaskCounts: counts, Locality: g.locality()})
		}
	}
	if s.Promised = j.placed.Promised(); j.wanted == 0 {
		s.WaitingSince = time.Time{}
	}
	j.noteVerdict()
	s.Settled = s.Outcome == "" && s.Promised+s.Starting+s.Stopping+s.Retrying+adrift == 0 && (s.Waiting == 0 || s.Cause != "" && !j.placed.Searching())
	switch {
	case s.Outcome != "":
		s.State = model.JobStopping
	case j.held > 0 || s.Retrying > 0 || s.Waiting == 0 && !j.dormant:
		s.State = model.JobRunning
	default:
		s.State = model.JobWaiting
	}
	if s.Outcome != model.JobFailed {
		s.Reason = j.reason()
	}
}

// noteVerdict leaves the last one standing while it is being searched for again.
func (j *job) noteVerdict() {
	cause, stats := j.placed.Verdict()
	if stats != nil {
		j.status.Search = stats
	}
	switch {
	case j.refusal != nil && j.status.Outcome == "":
		j.status.Cause, j.why = model.Unknown, "its placement was refused, which is a fault in Coordinator: "+j.refusal.Error()
	case j.trespass != nil && j.status.Outcome == "" && j.status.Waiting > 0:
		j.status.Cause, j.why, j.staleWhy = model.Limit, j.trespass.Error(), true
	case j.wanted == 0:
		j.status.Cause, j.why = "", ""
	case j.status.Cause != "" && j.placed.Searching():
	case j.staleWhy || cause != j.status.Cause:
		j.status.Cause, j.why, j.staleWhy = cause, j.placed.Why(), false
	}
}

func (g *group) counts() model.TaskCounts {
	t := &g.tally
	counts := model.TaskCounts{
		Tasks: g.size, Starting: t.starting, Running: t.running, Stopping: t.stopping + t.surplus, Succeeded: t.succeeded, Failed: t.failed,
	}
	counts.Attempts = t.attempts + counts.Starting + counts.Running + counts.Stopping
	switch {
	case g.job.status.Outcome != "":
	case g.awaits != nil || g.job.dormant:
		counts.Later = g.idle() + t.resting
	default:
		counts.Waiting, counts.Retrying = g.idle(), t.resting
	}
	return counts
}

func (g *group) locality() *model.LocalityStatus {
	if g.spec == nil || len(g.spec.Locality) == 0 {
		return nil
	}
	l, t := g.placed.Locality(), &g.tally
	l.Elsewhere = max(0, t.starting+t.running+t.stopping+t.succeeded-l.OnWorker-l.InRack)
	l.Since = g.since.UTC()
	return l
}

// A reason's numbers go out of date as other jobs come and go, and rewriting every status each time would cost more than the change.
const (
	reasonsRefreshed = 64
	reasonsPause     = 5 * time.Second
	// Each reason counts the workers, and wording it costs about as much as counting so many.
	pausePerHost   = 5 * time.Microsecond
	hostsPerReason = 100
)

// refreshReasons words again why the jobs at the head of the line wait, when all has settled and now and then until it has.
func (b *Book) refreshReasons() {
	if !b.staleReasons || b.unsettled > 0 && b.now.Sub(b.reasonsAt) < reasonsPause || b.cluster.Queues.Waiting() > 0 && !b.allows(&b.reasonsPace) {
		return
	}
	b.staleReasons, b.reasonsAt = false, b.now
	var heads []*job
	for share := range b.cluster.Queues.InLine() {
		if heads = append(heads, b.jobs[share.ID()]); len(heads) == reasonsRefreshed {
			break
		}
	}
	b.reasonsPace.spend(b.now, time.Duration(len(heads)*(len(b.hosts)+hostsPerReason))*pausePerHost)
	for _, j := range heads {
		if cause, _ := j.placed.Verdict(); cause != "" && !j.placed.Searching() && j.placed.Why() != j.why {
			j.staleWhy = true
			b.touch(j)
		}
	}
	b.flushStatuses()
}
