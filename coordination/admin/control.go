package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/model"
)

// A JobOutcome is what was done to a job's spec.
type JobOutcome struct {
	Outcome Outcome
	// Ended is set if the job had ended, or was stopping to. It then stays as it ended, until Rerun.
	Ended model.JobState
	// NextRun is set beside Ended if the job is to run again by itself, for another occurrence of its reservation.
	NextRun time.Time
	// ReservedIn is the queue of the reservation that it names, if the leader has said.
	ReservedIn string
}

func jobOutcome(done Outcome, status model.JobStatus) JobOutcome {
	draw := cmp.Or(status.Draw, &model.Draw{})
	return JobOutcome{Outcome: done, Ended: outcomeOf(status), NextRun: draw.NextRun, ReservedIn: draw.Queue}
}

// ErrNotEnded means that a job cannot be run again yet.
var ErrNotEnded = errors.New("it has not ended")

// Cancel has a job's tasks stopped, after which it ends as cancelled. WaitForJob waits for that.
// A job whose last task ends before the leader has heard of this keeps its own outcome.
// One that runs once for each occurrence of a reservation runs no more, even if it is between two runs.
func (c *Client) Cancel(ctx context.Context, id model.JobID) (JobOutcome, error) {
	outcome, err := c.updateJob(ctx, id, func(job *Job, _ int64) error {
		job.Cancelled = job.Cancelled || outcomeOf(job.Status) == "" || job.PerOccurrence
		return nil
	})
	return outcome, failed(err, "cancel job %q", id)
}

// Rerun runs all the tasks of a job that has ended again, by its spec as it is now. The job becomes the youngest,
// and its queue must admit it as a new one.
func (c *Client) Rerun(ctx context.Context, id model.JobID) error {
	_, err := c.updateJob(ctx, id, func(job *Job, revision int64) error {
		if state := job.Status.State; !state.Ended() && (job.Cancelled || state == model.JobStopping) {
			return fmt.Errorf("%w, but is stopping; wait for it", ErrNotEnded)
		} else if !state.Ended() {
			return fmt.Errorf("%w, but is %s; wait for it, or cancel it first", ErrNotEnded, state)
		}
		job.Cancelled, job.Rerun = false, max(model.Incarnation(revision), job.Status.Run+1)
		return nil
	})
	return failed(err, "rerun job %q", id)
}

// Scale sets the number of tasks in one of a job's groups.
func (c *Client) Scale(ctx context.Context, id model.JobID, group string, count int) (JobOutcome, error) {
	outcome, err := c.updateJob(ctx, id, func(job *Job, _ int64) error {
		names := make([]string, len(job.Groups))
		for i := range names {
			names[i] = job.Groups[i].Name
		}
		at := slices.Index(names, group)
		if at < 0 {
			return fmt.Errorf("%w: %w", ErrNotFound, suggest.Unknown("group", group, names))
		} else if job.Groups[at].Tasks() != count {
			job.Groups[at].Count = &count
		}
		return job.Validate()
	})
	return outcome, failed(err, "scale job %q", id)
}

// Move puts a job in another queue, which must admit it as a new one. It keeps its age, and its tasks keep running.
func (c *Client) Move(ctx context.Context, id model.JobID, queue string) (JobOutcome, error) {
	outcome, err := c.updateJob(ctx, id, func(job *Job, _ int64) error {
		if job.RunsIn() != queue {
			job.Queue = queue
		}
		return model.ValidateQueueName(queue)
	})
	return outcome, failed(err, "move job %q", id)
}

// updateJob stores a change to a job's spec. The change is also given the revision at which the job was read.
func (c *Client) updateJob(ctx context.Context, id model.JobID, change func(job *Job, revision int64) error) (JobOutcome, error) {
	key := c.keys.Job(records.JobSpec, id)
	return update(ctx, c, []clientv3.Op{head(key)}, func(found snapshot) (none JobOutcome, _ []clientv3.Op, _ error) {
		// The status is read apart, and so not guarded: that of a busy job would never hold still.
		seen, err := c.seeJob(ctx, id, sighting{}, 0)
		if err != nil {
			return none, nil, err
		} else if seen.spec.Modified != found[key].Modified {
			return none, nil, errOutdated
		} else if err := seen.usable(); err != nil {
			return none, nil, err
		}
		before, queue, rerun := c.jobSpec(seen.Submission), seen.RunsIn(), seen.Rerun
		if err := change(&seen.Job, seen.revision); err != nil {
			return none, nil, err
		}
		if seen.RunsIn() != queue || seen.Rerun != rerun {
			if err := c.admitAgain(ctx, found, &seen.Submission.Job); err != nil {
				return none, nil, err
			}
		}
		if after := c.jobSpec(seen.Submission); after.value != before.value {
			return jobOutcome(Changed, seen.Status), []clientv3.Op{clientv3.OpPut(key, after.value)}, nil
		}
		return jobOutcome(Unchanged, seen.Status), nil, nil
	})
}
