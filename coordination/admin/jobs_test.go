package admin_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

var etl = model.JobID{User: "ana", Name: "etl"}

func job(id model.JobID, tasks int) model.Job {
	return model.Job{Name: id.Name, User: id.User, Groups: []model.Group{{Name: "g", Count: &tasks}}}
}

// manyJobs are named so that their keys are not in their order.
func manyJobs(prefix string, n int) []model.Job {
	jobs := make([]model.Job, n)
	for i := range jobs {
		jobs[i] = job(model.JobID{User: "ana", Name: fmt.Sprint(prefix, n-i)}, 1)
	}
	return jobs
}

func submit(t *testing.T, c *coordtest.Cluster, jobs ...model.Job) []admin.JobOutcome {
	t.Helper()
	outcomes, err := c.Admin.Submit(t.Context(), jobs...)
	require.NoError(t, err)
	return outcomes
}

func getJob(t *testing.T, c *coordtest.Cluster, id model.JobID) admin.Job {
	t.Helper()
	jobs, err := c.Admin.Job(id).Get(t.Context())
	require.NoError(t, err)
	require.Len(t, jobs, 1)
	return jobs[0]
}

// report writes the status of a job's latest run, as a leader would.
func report(t *testing.T, c *coordtest.Cluster, id model.JobID, status model.JobStatus) model.JobStatus {
	t.Helper()
	status.Run = getJob(t, c, id).Status.Run
	put(t, c, keys.Job(records.JobStatus, id), records.Encode(&records.JobStatusRecord{JobStatus: status}))
	return status
}

func TestJobsAreAsOldAsTheirPlaceInTheCall(t *testing.T) {
	c := coordtest.StartEtcd(t)
	jobs := manyJobs("j", 300)
	applied, err := c.Admin.Apply(t.Context(), admin.Specs{Jobs: jobs[:299], Sets: []model.PartitionSet{set("s", 1)}, Pools: []model.Pool{{Name: "p"}}})
	require.NoError(t, err)
	created := []admin.Outcome{admin.Created}
	require.Equal(t, admin.Applied{Pools: created, Sets: created, Jobs: slices.Repeat([]admin.JobOutcome{{Outcome: admin.Created}}, 299)}, applied)

	jobs[0].Priority = 1
	reversed := slices.Clone(jobs)
	slices.Reverse(reversed)
	want := slices.Repeat([]admin.JobOutcome{{Outcome: admin.Unchanged}}, 300)
	want[0].Outcome, want[299].Outcome = admin.Created, admin.Changed
	require.Equal(t, want, submit(t, c, reversed...))

	listed, err := c.Admin.Jobs().Get(t.Context())
	require.NoError(t, err)
	require.Len(t, listed, len(jobs))
	for i := range listed {
		require.Equal(t, jobs[i], listed[i].Job)
	}
}

func TestApplyWritesNothingIfAnyJobIsInvalid(t *testing.T) {
	c := coordtest.StartEtcd(t)
	huge := job(model.JobID{User: "ana", Name: "huge"}, 1)
	huge.Groups[0].Prefer = slices.Repeat([]string{strings.Repeat("w", 200)}, 10_000)
	for want, bad := range map[string]model.Job{
		`job "ana/etl": it is given twice`:  job(etl, 2),
		`job "/j": user: must not be empty`: job(model.JobID{Name: "j"}, 1),
		`job "ana/huge": it takes`:          huge,
	} {
		_, err := c.Admin.Apply(t.Context(), admin.Specs{Pools: []model.Pool{{Name: "p"}}, Jobs: []model.Job{job(etl, 1), bad}})
		var invalid *admin.InvalidError
		require.ErrorAs(t, err, &invalid)
		require.Equal(t, 1, invalid.Index)
		require.ErrorContains(t, err, want)
	}
	require.Empty(t, stored(t, c, keys.Prefix()))
}

func TestNewJobTakesOneRoundTrip(t *testing.T) {
	c := coordtest.StartEtcd(t)
	meter := &tap{}
	client := meter.client(c)
	trips := func(name string) int64 {
		_, err := client.Submit(t.Context(), manyJobs(name, 1)...)
		require.NoError(t, err)
		return meter.calls.Swap(0)
	}
	require.EqualValues(t, 1, trips("a"))
	put(t, c, keys.Of(records.Fence), records.Encode(&records.Header{}))
	require.EqualValues(t, 4, trips("b"), "the fence was not heeded")
	require.EqualValues(t, 1, trips("c"))
}

func TestSubmissionThatLandsLateDoesNothing(t *testing.T) {
	c := coordtest.StartEtcd(t)
	var late send
	outcomes, err := (&tap{onWrite: func(send send) (*pb.TxnResponse, error) {
		late = send
		return nil, errLost
	}}).client(c).Submit(t.Context(), job(etl, 1))
	require.NoError(t, err)
	require.Equal(t, []admin.JobOutcome{{Outcome: admin.Created}}, outcomes)
	require.NoError(t, c.Admin.DeleteJob(t.Context(), etl))
	_, err = late()
	require.NoError(t, err)
	require.ErrorIs(t, c.Admin.DeleteJob(t.Context(), etl), admin.ErrNotFound)
}

func TestCancelledJobRunsAgainOnlyWhenTold(t *testing.T) {
	c := coordtest.StartEtcd(t)
	submit(t, c, job(etl, 1))
	require.ErrorIs(t, c.Admin.Rerun(t.Context(), etl), admin.ErrNotEnded)
	report(t, c, etl, model.JobStatus{State: model.JobRunning})
	for _, want := range []admin.Outcome{admin.Changed, admin.Unchanged} {
		outcome, err := c.Admin.Cancel(t.Context(), etl)
		require.NoError(t, err)
		require.Equal(t, admin.JobOutcome{Outcome: want}, outcome)
	}
	report(t, c, etl, model.JobStatus{State: model.JobStopping, Outcome: model.JobCancelled})
	require.ErrorIs(t, c.Admin.Rerun(t.Context(), etl), admin.ErrNotEnded)
	first := report(t, c, etl, model.JobStatus{State: model.JobCancelled})
	require.Equal(t, []admin.JobOutcome{{Outcome: admin.Changed, Ended: model.JobCancelled}}, submit(t, c, job(etl, 2)))
	require.True(t, getJob(t, c, etl).Cancelled)

	require.NoError(t, c.Admin.Rerun(t.Context(), etl))
	require.Equal(t, []admin.JobOutcome{{Outcome: admin.Unchanged}}, submit(t, c, job(etl, 2)))
	again := getJob(t, c, etl)
	require.False(t, again.Cancelled)
	require.Greater(t, again.Status.Run, first.Run)
	require.Equal(t, model.JobWaiting, again.Status.State)
	require.Equal(t, model.TaskCounts{Tasks: 2, Waiting: 2}, again.Status.TaskCounts)

	report(t, c, etl, model.JobStatus{State: model.JobSucceeded})
	outcome, err := c.Admin.Cancel(t.Context(), etl)
	require.NoError(t, err)
	require.Equal(t, admin.JobOutcome{Outcome: admin.Unchanged, Ended: model.JobSucceeded}, outcome)
}

func TestMendingASpecStartsNoNewRun(t *testing.T) {
	c := coordtest.StartEtcd(t)
	submit(t, c, job(etl, 1))
	report(t, c, etl, model.JobStatus{State: model.JobFailed})
	require.NoError(t, c.Admin.Rerun(t.Context(), etl))
	ended := report(t, c, etl, model.JobStatus{State: model.JobSucceeded})
	put(t, c, keys.Job(records.AcceptedJob, etl), records.Encode(&records.JobRecord{Submission: getJob(t, c, etl).Submission}))

	put(t, c, keys.Job(records.JobSpec, etl), []byte("{"))
	require.Contains(t, getJob(t, c, etl).Error, "not a valid record")
	_, err := c.Admin.Cancel(t.Context(), etl)
	require.ErrorContains(t, err, "apply it again")
	require.Equal(t, []admin.JobOutcome{{Outcome: admin.Changed, Ended: model.JobSucceeded}}, submit(t, c, job(etl, 1)))
	require.Equal(t, ended, getJob(t, c, etl).Status)

	put(t, c, keys.Job(records.JobSpec, etl), []byte(`{"format": 2}`))
	_, err = c.Admin.Submit(t.Context(), job(etl, 1))
	require.ErrorIs(t, err, records.ErrNewerFormat)
}

func TestRerunFromTheFutureIsDamage(t *testing.T) {
	c := coordtest.StartEtcd(t)
	submit(t, c, job(etl, 1))
	run := getJob(t, c, etl).Status.Run
	put(t, c, keys.Job(records.JobSpec, etl), records.Encode(&records.JobRecord{Submission: model.Submission{Job: job(etl, 1), Rerun: 1 << 50}}))
	require.Contains(t, getJob(t, c, etl).Error, "rerun: is 1125899906842624, but it was written at revision")
	submit(t, c, job(etl, 1))
	require.Empty(t, getJob(t, c, etl).Error)
	require.Equal(t, run, getJob(t, c, etl).Status.Run)
}

func TestScale(t *testing.T) {
	c := coordtest.StartEtcd(t)
	spec := job(etl, 3)
	spec.Groups[0].Locality = []model.Ask{{Rack: "r", Count: 2, Strict: true}}
	submit(t, c, spec)
	overtaken := before(c, func() { _, _ = c.Admin.Cancel(t.Context(), etl) })
	for _, want := range []admin.Outcome{admin.Changed, admin.Unchanged} {
		outcome, err := overtaken.Scale(t.Context(), etl, "g", 5)
		require.NoError(t, err)
		require.Equal(t, want, outcome.Outcome)
	}
	_, err := c.Admin.Scale(t.Context(), etl, "g", 1)
	require.ErrorContains(t, err, "the strict asks come to 2 tasks, and the group has 1")
	_, err = c.Admin.Scale(t.Context(), etl, "typo", 1)
	require.ErrorContains(t, err, `unknown group "typo"; expected one of g`)
	_, err = c.Admin.Scale(t.Context(), model.JobID{User: "bo", Name: "etl"}, "g", 1)
	require.ErrorIs(t, err, admin.ErrNotFound)
	spec.Groups[0].Count = new(5)
	require.Equal(t, model.Submission{Job: spec, Cancelled: true}, getJob(t, c, etl).Submission)
}

func TestBareNameIsTheCallersOrTheOnlyOne(t *testing.T) {
	c := coordtest.StartEtcd(t)
	submit(t, c, job(etl, 1), job(model.JobID{User: "bo", Name: "etl"}, 1), job(model.JobID{User: "bo", Name: "web"}, 1))
	for _, test := range [][3]string{
		{"ana", "etl", "ana/etl"},
		{"ana", "bo/etl", "bo/etl"},
		{"ana", "web", "bo/web"},
		{"cy", "etl", `job "etl" is ambiguous; say which of ana/etl, bo/etl`},
		{"ana", "ana/web", `job "ana/web": not found`},
		{"ana", "we", `job "we": not found`},
	} {
		typed, err := admin.ParseJob(test[1])
		require.NoError(t, err)
		if id, err := c.Admin.FindJob(t.Context(), test[0], typed); err != nil {
			require.EqualError(t, err, test[2])
		} else {
			require.Equal(t, test[2], id.String())
		}
	}
	for _, typed := range []string{"", "/etl", "ana/", "a/b/c"} {
		_, err := admin.ParseJob(typed)
		require.Error(t, err, typed)
	}
}

func TestARoleConfinesAUserToTheirOwnJobsAndReservations(t *testing.T) {
	c := coordtest.StartEtcd(t)
	theirs := model.JobID{User: "bo", Name: "web"}
	submit(t, c, job(etl, 1), job(theirs, 1))
	c.Apply("{kind: Queue, name: root.a.b}")
	stop := withFourCPUs(t, c).StartCoordinator(leader.Config{Name: "c"})
	reserved := admin.Specs{Reservations: []model.Reservation{request("x", 0, 1), request("y", 0, 1)}, Jobs: []model.Job{drawingOn("x", "j")}}
	book(t, c, reserved.Reservations...)
	stop()
	report(t, c, etl, model.JobStatus{State: model.JobSucceeded})
	ok := func(_ any, err error) { require.NoError(t, err) }
	for _, name := range []string{"root", "ana"} {
		ok(c.Client.RoleAdd(t.Context(), name))
		ok(c.Client.UserAddWithOptions(t.Context(), name, "secret", &clientv3.UserAddOptions{NoPassword: name == "root"}))
		ok(c.Client.UserGrantRole(t.Context(), name, name))
	}
	own := model.JobID{User: "ana"}
	for prefix, permission := range map[string]clientv3.PermissionType{
		keys.Job(records.JobSpec, own):   clientv3.PermissionType(clientv3.PermReadWrite),
		keys.Of(records.Fence):           clientv3.PermissionType(clientv3.PermRead),
		keys.Of(records.Restore):         clientv3.PermissionType(clientv3.PermRead),
		keys.Of(records.QueueSpec):       clientv3.PermissionType(clientv3.PermRead),
		keys.Job(records.JobStatus, own): clientv3.PermissionType(clientv3.PermRead),

		keys.Job(records.ReservationSpec, own):   clientv3.PermissionType(clientv3.PermReadWrite),
		keys.Job(records.ReservationStatus, own): clientv3.PermissionType(clientv3.PermRead),
	} {
		ok(c.Client.RoleGrantPermission(t.Context(), "ana", prefix, clientv3.GetPrefixRangeEnd(prefix), permission))
	}
	ok(c.Client.AuthEnable(t.Context()))
	etcd, err := connect.Dial(connect.Config{Endpoints: c.Endpoints, User: "ana", Password: "secret"}, hclog.NewNullLogger())
	require.NoError(t, err)
	defer etcd.Close()

	ana := admin.New(etcd, "")
	ok(ana.Submit(t.Context(), job(etl, 2), manyJobs("new", 1)[0]))
	ok(ana.WaitForJob(t.Context(), etl))
	require.NoError(t, ana.Rerun(t.Context(), etl))
	ok(ana.Move(t.Context(), etl, "root.a"))
	_, err = ana.CloseQueue(t.Context(), "root.a")
	require.ErrorContains(t, err, "permission denied")
	ok(ana.Cancel(t.Context(), etl))
	require.NoError(t, ana.DeleteJob(t.Context(), etl))
	_, err = ana.FindJob(t.Context(), "ana", model.JobID{Name: theirs.Name})
	require.ErrorIs(t, err, admin.ErrNotFound)
	ok(ana.ApplyAndWait(t.Context(), reserved, time.Minute))
	ok(ana.ExplainReservation(t.Context(), reserved.Jobs[0].ReservationID()))
	require.NoError(t, ana.DeleteReservation(t.Context(), reserved.Jobs[0].ReservationID()))
	_, err = ana.Submit(t.Context(), job(theirs, 2))
	require.ErrorContains(t, err, "permission denied")
}

func TestPoolsAreDeclaredOrHaveWorkers(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("[{kind: Pool, name: gpu, lend: true}, {kind: Pool, name: spare}]")
	register(t, c, model.Worker{Name: "a", Pool: "gpu", Devices: model.Devices{"gpu": {"0", "1"}}})
	register(t, c, model.Worker{Name: "b", Pool: "gpu", Capacity: model.Resources{"gpu": 1000}})
	register(t, c, model.Worker{Name: "c"})
	require.NoError(t, c.Admin.DeletePool(t.Context(), "spare"))
	pools, err := c.Admin.Pools("").Get(t.Context())
	require.NoError(t, err)
	require.Equal(t, []admin.Pool{
		{Pool: model.Pool{Name: "default"}, Workers: 1, Capacity: model.Resources{}},
		{Pool: model.Pool{Name: "gpu", Lend: true}, Declared: true, Workers: 2, Capacity: model.Resources{"gpu": 3000}},
	}, pools)
	one, err := c.Admin.Pools("gpu").Get(t.Context())
	require.NoError(t, err)
	require.Equal(t, pools[1:], one)
}

func TestStatusCountsTheJobsThatHaveNotEnded(t *testing.T) {
	c := coordtest.StartEtcd(t)
	jobs := manyJobs("j", 4)
	submit(t, c, jobs...)
	for i, status := range []model.JobStatus{
		{State: model.JobFailed, TaskCounts: model.TaskCounts{Tasks: 1, Failed: 1}, Reason: "it broke"},
		{State: model.JobRunning, TaskCounts: model.TaskCounts{Tasks: 1, Running: 1}, Settled: true},
		{State: model.JobRunning, TaskCounts: model.TaskCounts{Tasks: 1, Starting: 1}},
		{State: model.JobWaiting, TaskCounts: model.TaskCounts{Tasks: 1, Waiting: 1}, Settled: true, Cause: model.Infeasible, Reason: "no room"},
	} {
		report(t, c, jobs[i].ID(), status)
	}
	status, err := c.Admin.Status(t.Context())
	require.NoError(t, err)
	require.Equal(t, model.TaskCounts{Tasks: 3, Running: 1, Starting: 1, Waiting: 1}, status.Tasks)
	require.Equal(t, []admin.Waiting{
		{Job: "ana/j1", Cause: model.Infeasible, Reason: "no room", Settled: true}, {Job: "ana/j2", Reason: "tasks: 1 starting"},
	}, status.Waiting)
}

func BenchmarkSubmit(b *testing.B) {
	for _, jobs := range []int{1, 10_000} {
		b.Run(fmt.Sprint(jobs, " jobs"), func(b *testing.B) {
			c := coordtest.StartEtcd(b)
			for i := 0; b.Loop(); i++ {
				_, err := c.Admin.Submit(b.Context(), manyJobs(fmt.Sprint(i, "-"), jobs)...)
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.N*jobs)/b.Elapsed().Seconds(), "jobs/s")
		})
	}
}
