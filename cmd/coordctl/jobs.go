package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

func jobCommands() []*cli.Command {
	const naming = "JOB is USER/NAME, or a bare name: your own job, or else the only one of that name."
	return []*cli.Command{
		{
			Name: "cancel", Usage: "stop a job's tasks, and end it", ArgsUsage: optionalJob + " JOB",
			Description: "Does not wait for the tasks to stop; 'coordctl wait job' does.\n" + naming, Action: operateOnJob(cancelJob),
		},
		{
			Name: "rerun", Usage: "run a job that has ended again, from the start", ArgsUsage: optionalJob + " JOB",
			Description: naming, Action: operateOnJob(rerunJob),
		},
		{
			Name: "scale", Usage: "set the number of tasks in one of a job's groups", ArgsUsage: optionalJob + " JOB GROUP COUNT",
			Description: "The next apply of the job's manifest sets it back.\n" + naming, Action: operateOnJob(scaleJob),
		},
		{
			Name: "move", Usage: "put a job in another queue; its tasks keep running", ArgsUsage: optionalJob + " JOB QUEUE",
			Description: "The next apply of the job's manifest moves it back.\n" + naming, Action: operateOnJob(moveJob),
		},
	}
}

// operateOnJob is operate for a command whose first argument is a job. The others are passed on.
func operateOnJob(do func(ctx context.Context, cluster *admin.Client, id model.JobID, args []string) (result, error)) cli.ActionFunc {
	return operate(func(ctx context.Context, _ *cli.Context, cluster *admin.Client, args []string) (result, error) {
		id, err := cluster.ResolveJob(ctx, args[0])
		if err != nil {
			return result{}, err
		}
		return do(ctx, cluster, id, args[1:])
	})
}

func jobResult(id model.JobID, outcome admin.Outcome) result {
	return result{Kind: manifest.Job, User: id.User, Name: id.Name, Result: outcome}
}

// storedJob warns if the spec is of a job that will not run.
func storedJob(id model.JobID, stored admin.JobOutcome) result {
	r := jobResult(id, stored.Outcome)
	if !stored.NextRun.IsZero() {
		r.Note = fmt.Sprintf("its last run has ended as %s, and %s", stored.Ended, nextRun(stored.NextRun))
	} else if stored.Ended != "" {
		r.Note = fmt.Sprintf("it has ended as %s, and runs again only with 'coordctl rerun %s'", stored.Ended, id)
	}
	return r
}

func nextRun(at time.Time) string { return "it runs again at " + localTime(at) }

func appliedJob(job *model.Job, stored admin.JobOutcome) result {
	r := storedJob(job.ID(), stored)
	if stored.Outcome == admin.Skipped {
		r.Note = fmt.Sprintf("reservation %s has not been accepted", job.ReservationID())
	}
	return r
}

func cancelJob(ctx context.Context, cluster *admin.Client, id model.JobID, _ []string) (result, error) {
	done, err := cluster.Cancel(ctx, id)
	r := jobResult(id, done.Outcome)
	if done.Ended != "" && done.Outcome == admin.Changed {
		r.State, r.Note = string(model.JobCancelled), fmt.Sprintf("its last run stays as %s, and there will be no more", done.Ended)
	} else if r.State = string(cmp.Or(done.Ended, model.JobCancelled)); r.State != string(model.JobCancelled) {
		r.Note = "it stays as it ended"
	}
	return r, err
}

func rerunJob(ctx context.Context, cluster *admin.Client, id model.JobID, _ []string) (result, error) {
	r := jobResult(id, admin.Changed)
	r.State = "resubmitted"
	return r, cluster.Rerun(ctx, id)
}

func parseCount(typed string) (int, error) {
	count, err := strconv.Atoi(typed)
	if err != nil || count < 0 || count > model.MaxTasksPerJob {
		return 0, fmt.Errorf("must be a whole number from 0 to %d, not %.32q", model.MaxTasksPerJob, typed)
	}
	return count, nil
}

func scaleJob(ctx context.Context, cluster *admin.Client, id model.JobID, args []string) (result, error) {
	count, _ := parseCount(args[1])
	done, err := cluster.Scale(ctx, id, args[0], count)
	r := storedJob(id, done)
	r.State = "scaled"
	return r, err
}

func moveJob(ctx context.Context, cluster *admin.Client, id model.JobID, args []string) (result, error) {
	done, err := cluster.Move(ctx, id, args[0])
	r := storedJob(id, done)
	if r.State, r.Queue = "moved", args[0]; done.ReservedIn != "" && done.ReservedIn != r.Queue {
		r.Note = joinSome("; ", r.Note, "it draws on its reservation only in "+done.ReservedIn)
	}
	return r, err
}

func listJobs(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	if queue := c.String("queue"); name == "" && queue == "" {
		return list(ctx, c, cluster, cluster.Jobs(), "", jobTable)
	} else if name == "" {
		if err := checkQueue(ctx, c, cluster, queue); err != nil {
			return err
		}
		return list(ctx, c, cluster, cluster.JobsIn(queue), "", jobTable)
	}
	id, err := cluster.ResolveJob(ctx, name)
	if err != nil && !yetToCome(c, err) {
		return err
	}
	return list(ctx, c, cluster, cluster.Job(id), name, jobTable)
}

var jobTable = table[admin.Job]{
	header: []string{"USER", "NAME", "QUEUE", "STATE", "PRIORITY", "SUCCEEDED", "RUNNING", "WAITING", "ATTEMPTS", "REASON"}, identity: 2,
	row: func(j admin.Job) []string {
		s := j.Status
		running := itoa(s.Starting + s.Running + s.Stopping)
		if s.Stopping > 0 {
			running += fmt.Sprintf(" (%d stopping)", s.Stopping)
		}
		return []string{
			j.User, j.Name, j.RunsIn(), string(s.State), itoa(j.Priority), fmt.Sprintf("%d/%d", s.Succeeded, s.Tasks),
			running, itoa(s.Later + s.Waiting + s.Retrying), itoa(s.Attempts),
			cmp.Or(j.Error, jobReason(s)),
		}
	},
}

func jobReason(s model.JobStatus) string {
	reason, next := withCause(s.Cause, s.Reason), admin.NextRun(s)
	if next.IsZero() {
		return reason
	}
	return joinSome("; ", reason, nextRun(next))
}

func withCause(cause model.Cause, reason string) string {
	if cause == "" {
		return reason
	}
	return string(cause) + ": " + reason
}

func waitForJob(c *cli.Context, name string) error {
	ctx, cancel := untilTimeout(c, "gave up")
	defer cancel()
	return withCluster(c, func(first context.Context, cluster *admin.Client) error {
		id, err := cluster.ResolveJob(first, name)
		if err != nil {
			return err
		}
		standing := func(ctx context.Context) string {
			found, _ := cluster.Job(id).Get(ctx) // the wait reports any error
			if len(found) == 0 {
				return ""
			}
			return joinSome("; ", admin.DescribeTasks(found[0].Status.TaskCounts), found[0].Status.Reason)
		}
		status, err := waiting(ctx, "waiting for job "+id.String(), standing, func() (model.JobStatus, error) { return cluster.WaitForJob(ctx, id) })
		if err != nil {
			return err
		}
		return reportJob(c, id, status)
	})
}

// reportJob prints how a wait has ended, and fails for a job that has ended without succeeding.
func reportJob(c *cli.Context, id model.JobID, status model.JobStatus) error {
	state := string(status.State)
	if !status.State.Ended() {
		state = "settled"
	}
	line := fmt.Sprintf("job %s %s; tasks: %s", id, state, admin.DescribeTasks(status.TaskCounts))
	return reportWait(c, joinSome("; ", line, jobReason(status)), !status.State.Ended() || status.State == model.JobSucceeded, struct {
		Name string `json:"name"`
		User string `json:"user"`
		model.JobStatus
	}{id.Name, id.User, status})
}
