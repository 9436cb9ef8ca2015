package leader_test

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

var batch = model.JobID{User: "ana", Name: "batch"}

// A batchFixture has a job of four tasks, of which two have succeeded and two run until finish is closed.
type batchFixture struct {
	*fixture
	finish chan struct{}
	calls  atomic.Int32
}

func startBatch(t *testing.T, retention string) *batchFixture {
	t.Helper()
	t.Parallel()
	f := &batchFixture{fixture: &fixture{Cluster: coordtest.StartEtcd(t), t: t}, finish: make(chan struct{})}
	f.stopLeader = f.StartCoordinator(plain(f.Cluster))
	f.StartWorker("a", func(ctx context.Context, a *worker.Assignment) error {
		if f.calls.Add(1); a.Index >= 2 {
			select {
			case <-f.finish:
			case <-ctx.Done():
			}
		}
		return nil
	})
	f.Apply("{kind: Job, name: batch, user: ana, retention: " + retention + ", groups: [{name: g, count: 4}]}")
	f.eventually(func() bool { return len(f.Wait()) == 2 })
	return f
}

func (f *batchFixture) requireEndsAs(state model.JobState) {
	f.t.Helper()
	status, err := f.Admin.WaitForJob(f.t.Context(), batch)
	require.NoError(f.t, err)
	require.Equal(f.t, state, status.State)
	require.EqualValues(f.t, 4, f.calls.Load())
}

func TestH13GarbageInAJobsKeyStopsNoTask(t *testing.T) {
	for _, key := range []string{
		"specs/jobs/ana/batch", "results/jobs/ana/batch", "results/status/jobs/ana/batch",
		"results/grants/a/tasks/0", "reports/a/tasks/0",
	} {
		t.Run(key, func(t *testing.T) {
			f := startBatch(t, "1h")
			running := f.Wait()
			f.stopLeader()
			f.destroy(key, "{")
			f.takeOver()
			require.Equal(t, running, f.Wait())

			f.Apply("{kind: Job, name: batch, user: ana, groups: [{name: g, count: 4}]}")
			close(f.finish)
			f.requireEndsAs(model.JobSucceeded)
		})
	}
}

func TestJobWhoseLastStatusIsDamagedIsNotRunAgain(t *testing.T) {
	f := startBatch(t, "1h")
	close(f.finish)
	f.requireEndsAs(model.JobSucceeded)
	f.stopLeader()
	f.destroy("results/status/jobs/ana/batch", "{")
	f.takeOver()
	f.requireEndsAs(model.JobFailed)
}

func TestRetentionLeavesNoKeyOfAJob(t *testing.T) {
	f := startBatch(t, "100ms")
	require.Len(t, f.get("results/progress/").Kvs, 1)
	close(f.finish)
	f.eventually(func() bool { return len(f.get("results/status/jobs/").Kvs) == 0 })
	for _, folder := range []string{"specs/jobs/", "results/jobs/", "results/progress/", "results/grants/"} {
		require.Empty(t, f.get(folder).Kvs, folder)
	}
	require.EqualValues(t, 4, f.calls.Load())
}

func TestWaitOutlastsABurstWhoseStatusesAreWrittenLate(t *testing.T) {
	f := startBatch(t, "1h")
	burst := make([]model.Job, 500)
	for i := range burst {
		burst[i] = model.Job{User: "bo", Name: strconv.Itoa(i), Groups: []model.Group{{Name: "g", Count: new(3)}}}
	}
	_, err := f.Admin.Submit(t.Context(), burst...)
	require.NoError(t, err)
	f.eventually(func() bool { return len(f.Wait()) == 2+len(burst) })
	jobs, err := f.Admin.Jobs().Get(t.Context())
	require.NoError(t, err)
	for _, job := range jobs[1:] {
		require.Equal(t, model.TaskCounts{Tasks: 3, Running: 1, Succeeded: 2, Attempts: 3}, job.Status.TaskCounts)
	}
	require.Len(t, f.get("results/jobs/").Kvs, len(jobs))
}

func TestSpecThatIsTooLargeToCopyIsSetAside(t *testing.T) {
	f := startBatch(t, "1h")
	padding := strings.Repeat(" ", 1500<<10)
	f.put("specs/jobs/bo/big", `{"format": 1, "name": "big", "groups": [{"name": "g"}]`+padding+`}`)
	f.Wait()
	status, err := f.Admin.Status(t.Context())
	require.NoError(t, err)
	require.Contains(t, status.Problems[0].Error, "bytes to store")
	close(f.finish)
	f.requireEndsAs(model.JobSucceeded)
}

func TestH13GarbageInAQueuesOrUsersKeyLiftsNoLimit(t *testing.T) {
	for key, manifest := range map[string]string{
		"specs/queues/root": "{kind: Queue, name: root, maxRunningJobs: 1}", "specs/users/*": "{kind: User, name: '*', maxRunningJobs: 1}",
	} {
		t.Run(key, func(t *testing.T) {
			f := startBatch(t, "1h")
			f.Apply(manifest)
			f.Apply("{kind: Job, name: held, user: ana, groups: [{name: g, count: 3}]}")
			running := f.Wait()
			for range 2 {
				f.stopLeader()
				f.put(key, "{")
				f.takeOver()
				require.Equal(t, running, f.Wait())
			}
			require.EqualValues(t, 4, f.calls.Load())

			_, err := f.Client.Delete(t.Context(), records.DefaultPrefix+key)
			require.NoError(t, err)
			f.eventually(func() bool { return len(f.Wait()) == len(running)+1 })
			require.Empty(t, append(f.get("results/queues/").Kvs, f.get("results/users/").Kvs...))
		})
	}
}
