package promise

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

func checkNothingLost(a *archive) error {
	return cmp.Or(a.acksStored(), a.historySurvives(), a.onlyEndedSpecsExpire(), a.finishedTasksStayFinished(), a.succeededJobsRan())
}

func (a *archive) acksStored() error {
	values := map[string][][]byte{}
	for _, commit := range a.Commits {
		for _, change := range commit.Changes {
			values[change.Key] = append(values[change.Key], change.Value)
		}
	}
	for _, ack := range a.Acks {
		if !slices.ContainsFunc(values[ack.Key], func(value []byte) bool { return value != nil && bytes.Contains(value, []byte(ack.Mark)) }) {
			return fmt.Errorf("%s was acknowledged with %q, and never stored", ack.Key, ack.Mark)
		}
	}
	return nil
}

func (a *archive) historySurvives() error {
	if a.Final == nil || len(a.Commits) == 0 {
		return nil
	}
	stored := a.stored(a.Commits[len(a.Commits)-1].Revision)
	for _, r := range a.Final {
		if want := stored[r.Key]; want.Modified != r.Modified || !bytes.Equal(want.Value, r.Value) {
			return fmt.Errorf("%s ended as of revision %d, and was last written at %d", r.Key, r.Modified, want.Modified)
		}
		delete(stored, r.Key)
	}
	for key, r := range stored {
		return fmt.Errorf("%s was written at revision %d, and has vanished", key, r.Modified)
	}
	return nil
}

// onlyEndedSpecsExpire judges the specs that the leader deletes.
func (a *archive) onlyEndedSpecsExpire() error {
	for _, commit := range a.Commits {
		if at := commit.Revision; a.stamps.at(struct{}{}, at).revision == at {
			for _, change := range commit.Changes {
				if key := a.Keys.Parse(change.Key); !change.Exists() && !key.Kind.IsResult() && !a.hadEnded(key, at) {
					return fmt.Errorf("revision %d deleted %s, which had not ended", at, change.Key)
				}
			}
		}
	}
	return nil
}

func (a *archive) hadEnded(key records.Key, deleted int64) bool {
	switch key.Kind {
	case records.JobSpec:
		job, status := a.jobs.at(key.JobID(), deleted-1), a.jobStatuses.at(key.JobID(), deleted).value
		return job.sound() && status != nil && status.State.Ended() && status.Run == job.value.Run(model.Incarnation(job.created))
	case records.ReservationSpec:
		request, status := a.requests.at(key.ReservationID(), deleted-1), a.verdicts.at(key.ReservationID(), deleted).value
		return status != nil && !status.Ended.IsZero() && status.Judged == model.Incarnation(request.revision)
	default:
		return true
	}
}

func (a *archive) finishedTasksStayFinished() error {
	for _, g := range a.grants {
		if g.attempt == nil {
			continue
		}
		run, index := g.attempt.Run, g.task.Index
		for _, v := range a.jobStatuses[g.task.JobID] {
			if v.revision < g.revision && v.value != nil && v.value.Run == run && v.value.Outcome != "" {
				return fmt.Errorf("%v came after revision %d had its job as %s", g, v.revision, v.value.Outcome)
			}
		}
		for _, v := range a.progress[model.BlockID{GroupID: g.task.GroupID, Number: index / model.BlockSize}] {
			if v.revision < g.revision && v.value != nil && v.value.Run == run && !a.wasLeftOut(g, v.revision) &&
				slices.ContainsFunc(v.value.Succeeded, func(s [2]int) bool { return s[0] <= index && index <= s[1] }) {
				return fmt.Errorf("%v came after revision %d had it as finished", g, v.revision)
			}
		}
	}
	return nil
}

// wasLeftOut reports whether a job stopped asking for a task after a revision. One that is added later is a new task.
func (a *archive) wasLeftOut(g *grant, since int64) bool {
	return slices.ContainsFunc(a.jobs[g.task.JobID], func(v version[records.JobRecord]) bool {
		return v.revision > a.view(since) && v.revision <= g.view && v.value != nil &&
			!slices.ContainsFunc(v.value.Groups, func(group model.Group) bool { return group.Name == g.task.Group && group.Tasks() > g.task.Index })
	})
}

func (a *archive) succeededJobsRan() error {
	type ran struct {
		model.TaskID
		run model.Incarnation
	}
	tenures, err := a.tenures()
	done := map[ran]bool{}
	for _, t := range tenures {
		if t.Succeeded && t.grant.attempt != nil {
			done[ran{t.Task, t.grant.attempt.Run}] = true
		}
	}
	for id, versions := range a.jobStatuses {
		for _, v := range versions {
			if v.value == nil || v.value.State != model.JobSucceeded {
				continue
			}
			for _, group := range v.value.Groups {
				for index := range group.Tasks {
					if task := (model.TaskID{GroupID: model.GroupID{JobID: id, Group: group.Name}, Index: index}); !done[ran{task, v.value.Run}] {
						return fmt.Errorf("revision %d has job %v as succeeded, and task %v never did", v.revision, id, task)
					}
				}
			}
		}
	}
	return err
}
