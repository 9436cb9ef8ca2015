package admin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A Job is a job's spec, with the status of its latest run.
type Job struct {
	model.Submission
	// Status says that the job is waiting, until the leader has begun that run.
	Status model.JobStatus `json:"status"`
	// Error says why the stored spec cannot be used.
	Error string `json:"error,omitempty"`
}

// RunsIn names its queue. That is empty if the spec cannot be read, or leaves it to a reservation and no leader has said yet.
func (j *Job) RunsIn() string {
	switch {
	case j.Error != "":
		return ""
	case j.Queue != "" || j.Reservation == "":
		return j.QueueName()
	case j.Status.Draw == nil:
		return ""
	default:
		return j.QueueWith(j.Status.Draw)
	}
}

// NextRun is zero unless a job has ended, and is to run again for another occurrence of its reservation.
func NextRun(status model.JobStatus) time.Time { return cmp.Or(status.Draw, &model.Draw{}).NextRun }

// Jobs lists all users' jobs, oldest first.
func (c *Client) Jobs() List[Job] {
	return List[Job]{client: c, build: c.jobs, reads: []clientv3.Op{folder(c.keys.Of(records.JobSpec)), folder(c.keys.Of(records.JobStatus))}}
}

// Job lists one job, if it exists.
func (c *Client) Job(id model.JobID) List[Job] {
	return List[Job]{client: c, build: c.jobs, reads: []clientv3.Op{
		clientv3.OpGet(c.keys.Job(records.JobSpec, id)), clientv3.OpGet(c.keys.Job(records.JobStatus, id)),
	}}
}

func (c *Client) jobs(found []mirror.Record) ([]Job, error) {
	stored := index(found)
	jobs, err := tryEach(c, found, records.JobSpec, func(key records.Key, spec mirror.Record) (Job, error) {
		job := jobIn(key, spec)
		err := job.takeStatus(spec, stored[c.keys.Job(records.JobStatus, key.JobID())])
		return job, err
	})
	slices.SortFunc(jobs, func(x, y Job) int {
		return cmp.Or(cmp.Compare(x.Status.Run, y.Status.Run), cmp.Compare(x.Order, y.Order), x.ID().Compare(y.ID()))
	})
	return jobs, err
}

func jobIn(key records.Key, spec mirror.Record) Job {
	record, err := records.DecodeJobSpec(key, spec.Value, spec.Modified)
	if err != nil {
		return Job{Submission: model.Submission{Job: model.Job{Name: key.Name, User: key.User}}, Error: err.Error()}
	}
	return Job{Submission: record.Submission}
}

// takeStatus fills in the status, given the records of the job's spec and status at one revision.
func (j *Job) takeStatus(spec, status mirror.Record) (err error) {
	run := j.Run(model.Incarnation(spec.Created))
	j.Status, err = jobStatusIn(status)
	// A damaged spec does not say whether the job was run again.
	if j.Status.Run == run || j.Error != "" && j.Status.Run > run {
		return nil
	}
	reason := "no leader has begun it yet"
	if j.Status.Run != 0 && !j.Status.State.Ended() {
		reason += "; an earlier run may still be stopping"
	}
	tasks := j.Tasks()
	j.Status = model.JobStatus{Run: run, State: model.JobWaiting, TaskCounts: model.TaskCounts{Tasks: tasks, Waiting: tasks}, Reason: reason}
	return err
}

// jobStatusIn reads a JobStatus. A missing or damaged one is of no run, and only a newer format is an error.
func jobStatusIn(r mirror.Record) (none model.JobStatus, _ error) {
	if !r.Exists() {
		return none, nil
	}
	var record records.JobStatusRecord
	err := records.Decode(r.Value, &record)
	if errors.Is(err, records.ErrNewerFormat) {
		return none, fmt.Errorf("%s: %w", r.Key, err)
	} else if err == nil {
		return record.JobStatus, nil
	}
	return none, nil
}

// outcomeOf is the state that a job has ended in or is bound to, or else empty.
func outcomeOf(status model.JobStatus) model.JobState {
	if status.State.Ended() {
		return status.State
	}
	return status.Outcome
}

// DescribeTasks lists the counts that are not zero.
func DescribeTasks(c model.TaskCounts) string {
	var parts []string
	rest := c.Tasks
	add := func(n int, doing string) {
		if rest -= n; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", doing))
		}
	}
	add(c.Succeeded, "succeeded")
	add(c.Failed, "failed")
	add(c.Running, "running")
	add(c.Starting, "starting")
	add(c.Stopping, "stopping")
	add(c.Retrying, "retrying")
	add(c.Waiting, "waiting")
	add(c.Later, "not due")
	add(rest, "unfinished")
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// JobsIn lists the jobs in a queue, or beneath it.
func (c *Client) JobsIn(queue string) List[Job] {
	return c.Jobs().Where(func(j Job) bool { return InQueue(j.RunsIn(), queue) })
}
