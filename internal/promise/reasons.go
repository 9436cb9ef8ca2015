package promise

import (
	"cmp"
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// checkEveryWaitHasReason counts what runs from the grants, and so does not take a status's word that nothing waits.
func checkEveryWaitHasReason(a *archive) error {
	for _, rest := range a.Rests {
		at := rest.From.Revision
		if err := cmp.Or(a.setsExplained(at), a.jobsExplained(at), a.reservationsExplained(at)); err != nil {
			return fmt.Errorf("at revision %d, %w", at, err)
		}
	}
	return nil
}

func (a *archive) setsExplained(revision int64) error {
	granted, moving := map[string]int{}, map[string]int{}
	for _, page := range a.pages.all(revision) {
		for _, g := range page.value.Grants {
			if g.Withdrawn == 0 && g.MovingTo == "" {
				granted[g.Set]++
			} else {
				moving[g.Set]++
			}
		}
	}
	for name := range a.sets.all(revision) {
		status := a.setStatuses.at(name, revision).value
		if status == nil {
			return fmt.Errorf("set %s has no status", name)
		}
		if (granted[name] < status.Replicas || moving[name] > 0) && status.Reason == "" {
			return fmt.Errorf("set %s has %d of %d replicas in place, and no reason", name, granted[name], status.Replicas)
		}
	}
	return nil
}

func (a *archive) jobsExplained(revision int64) error {
	running := a.runningTasks(revision)
	for id, job := range a.jobs.all(revision) {
		status := a.jobStatuses.at(id, revision).value
		if status == nil || status.Run != job.value.Run(model.Incarnation(job.created)) {
			return fmt.Errorf("job %v has no status of its run", id)
		}
		waiting := job.value.Tasks() - status.Succeeded - running[id]
		// Tasks that wait for a group that runs need no more said.
		if !status.State.Ended() && status.Reason == "" && (waiting > status.Later || waiting > 0 && running[id] == 0) {
			return fmt.Errorf("%d tasks of job %v wait, with no reason", waiting, id)
		}
	}
	return nil
}

func (a *archive) runningTasks(revision int64) map[model.JobID]int {
	running := map[model.JobID]int{}
	for _, page := range a.taskPages.all(revision) {
		for _, g := range page.value.Grants {
			running[g.JobID]++
		}
	}
	return running
}

func (a *archive) reservationsExplained(revision int64) error {
	for id, request := range a.requests.all(revision) {
		status := a.verdicts.at(id, revision).value
		if status == nil || status.Judged != model.Incarnation(request.revision) {
			return fmt.Errorf("reservation %v has not been judged", id)
		}
		if verdict := status.Verdict(&request.value.Reservation); !verdict.Accepted && (verdict.Reason == "" || verdict.Cause == "") {
			return fmt.Errorf("reservation %v is %s, with no reason", id, status.State)
		}
	}
	return nil
}
