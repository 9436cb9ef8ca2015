package admin_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// missing returns a client that sees nothing of what happens just after its first read.
func missing(c *coordtest.Cluster, happen func()) *admin.Client {
	return (&tap{onRead: sync.OnceFunc(happen)}).client(c)
}

func TestWaitForJobLearnsHowItEnded(t *testing.T) {
	c := coordtest.StartEtcd(t)
	var (
		fail   = func() { report(t, c, etl, model.JobStatus{State: model.JobFailed, Reason: "it broke"}) }
		remove = func() { require.NoError(t, c.Admin.DeleteJob(t.Context(), etl)) }
		create = func() { submit(t, c, job(etl, 1)) }
		scale  = func() { submit(t, c, job(etl, 2)) }
		rerun  = func() { require.NoError(t, c.Admin.Rerun(t.Context(), etl)) }
		pass   = func() { report(t, c, etl, model.JobStatus{State: model.JobSucceeded}) }
		noise  = func() { acknowledge(t, c) }
		forget = func() {
			_, err := c.Client.Compact(t.Context(), put(t, c, "/elsewhere", nil))
			require.NoError(t, err)
		}
	)
	for name, test := range map[string]struct {
		steps []func()
		err   string
	}{
		"kept":                {steps: []func(){scale, fail}},
		"removed":             {steps: []func(){noise, scale, noise, fail, remove, noise, noise}},
		"run again":           {steps: []func(){fail, rerun, pass}},
		"created again":       {steps: []func(){fail, remove, create, pass}},
		"compacted before":    {steps: []func(){noise, noise, noise, noise, forget, fail, remove}},
		"compacted after":     {steps: []func(){fail, remove, forget}, err: "history no longer says"},
		"deleted":             {steps: []func(){remove}, err: admin.ErrDeleted.Error()},
		"deleted and renewed": {steps: []func(){noise, remove, create, pass}, err: admin.ErrDeleted.Error()},
	} {
		_ = c.Admin.DeleteJob(t.Context(), etl)
		create()
		status, err := missing(c, func() {
			for _, step := range test.steps {
				step()
			}
		}).WaitForJob(t.Context(), etl)
		if test.err != "" {
			require.ErrorContains(t, err, test.err, name)
		} else {
			require.NoError(t, err, name)
			require.Equal(t, "it broke", status.Reason, name)
		}
	}
}

func TestWaitForJobIgnoresAnEarlierRun(t *testing.T) {
	c := coordtest.StartEtcd(t)
	_, err := c.Admin.WaitForJob(t.Context(), etl)
	require.ErrorIs(t, err, admin.ErrNotFound)
	submit(t, c, job(etl, 1))
	report(t, c, etl, model.JobStatus{State: model.JobSucceeded})
	require.NoError(t, c.Admin.Rerun(t.Context(), etl))
	ctx, cancel := context.WithCancel(t.Context())
	_, err = missing(c, cancel).WaitForJob(ctx, etl)
	require.ErrorContains(t, err, "it is waiting: no leader has begun it yet; no coordinator is running")
}

func TestWaitForLongRunningJobIsNotFooledByAnOldStatus(t *testing.T) {
	c := coordtest.StartEtcd(t)
	web := job(etl, 1)
	web.LongRunning = true
	submit(t, c, web)
	settle := func(tasks int) {
		report(t, c, etl, model.JobStatus{State: model.JobRunning, Settled: true, TaskCounts: model.TaskCounts{Running: tasks}})
		cluster := records.ClusterRecord{Revision: put(t, c, "/elsewhere", nil), Inputs: 1}
		put(t, c, keys.Of(records.ClusterStatus), records.Encode(&cluster))
	}
	settle(1)
	_, err := c.Admin.Scale(t.Context(), etl, "g", 2)
	require.NoError(t, err)
	_, err = c.Admin.WaitForJob(briefly(t), etl)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	status, err := missing(c, func() { settle(2) }).WaitForJob(t.Context(), etl)
	require.NoError(t, err)
	require.Equal(t, 2, status.Running)
}

func TestWaitsDoNotReadOtherJobs(t *testing.T) {
	c := coordtest.StartEtcd(t)
	other := manyJobs("other", 1)[0]
	submit(t, c, job(etl, 1), other)
	report(t, c, other.ID(), model.JobStatus{State: model.JobWaiting, Reason: strings.Repeat("x", 100_000)})
	report(t, c, etl, model.JobStatus{State: model.JobSucceeded})
	register(t, c, model.Worker{Name: "w", Draining: true})
	acknowledge(t, c)
	meter := &tap{}
	client := meter.client(c)
	_, err := client.WaitForJob(t.Context(), etl)
	require.NoError(t, err)
	require.NoError(t, client.WaitForDrain(t.Context(), "w", nil))
	require.Less(t, meter.bytesRead.Load(), int64(1000))
}

func TestWatchFollowsAJob(t *testing.T) {
	c := coordtest.StartEtcd(t)
	for _, list := range []admin.List[admin.Job]{c.Admin.Jobs(), c.Admin.Job(etl)} {
		errDone, ended := errors.New("done"), false
		require.ErrorIs(t, list.Watch(t.Context(), hclog.NewNullLogger(), func(jobs []admin.Job) error {
			switch {
			case len(jobs) == 0 && ended:
				return errDone
			case len(jobs) == 0:
				submit(t, c, job(etl, 1))
			case jobs[0].Status.State == model.JobWaiting && !ended:
				report(t, c, etl, model.JobStatus{State: model.JobSucceeded})
			case !ended:
				ended = true
				return c.Admin.DeleteJob(t.Context(), etl)
			}
			return nil
		}), errDone)
	}
}
