package admin_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

func inQueue(queue, name string) model.Job {
	j := job(model.JobID{User: "ana", Name: name}, 1)
	j.Queue = queue
	return j
}

func manyQueues(parent string, n int) []model.Queue {
	queues := make([]model.Queue, n)
	for i := range queues {
		queues[i].Name = fmt.Sprint(parent, ".q", i)
	}
	return queues
}

func apply(t *testing.T, c *coordtest.Cluster, specs admin.Specs) admin.Applied {
	t.Helper()
	applied, err := c.Admin.Apply(t.Context(), specs)
	require.NoError(t, err)
	return applied
}

func closeQueue(t *testing.T, c *coordtest.Cluster, name string) admin.Outcome {
	t.Helper()
	done, err := c.Admin.CloseQueue(t.Context(), name)
	require.NoError(t, err)
	return done.Outcome
}

func declared(t *testing.T, c *coordtest.Cluster, name string) *model.Queue {
	t.Helper()
	queues, err := c.Admin.DeclaredQueues(t.Context())
	require.NoError(t, err)
	return queues.Declared(name)
}

func TestJobsMayComeWithTheirQueues(t *testing.T) {
	c := coordtest.StartEtcd(t)
	// Each job has a queue of its own, so a transaction rests on more keys than etcd would compare.
	specs := admin.Specs{Queues: manyQueues("root.a.b.c", 200), Users: []model.User{{Name: "*"}}}
	for i, q := range specs.Queues {
		specs.Jobs = append(specs.Jobs, inQueue(q.Name, fmt.Sprint("j", i)))
	}
	specs.Jobs = append(specs.Jobs, inQueue("root.a", "implied"), inQueue("root", "top"))
	for _, want := range []admin.Outcome{admin.Created, admin.Unchanged} {
		require.Equal(t, admin.Applied{
			Queues: slices.Repeat([]admin.QueueOutcome{{Outcome: want}}, 200), Users: []admin.Outcome{want},
			Jobs: slices.Repeat([]admin.JobOutcome{{Outcome: want}}, 202),
		}, apply(t, c, specs))
	}
	specs.Queues[0].Weight, specs.Users[0].MaxRunningJobs = 2, new(0)
	applied := apply(t, c, specs)
	require.Equal(t, []admin.Outcome{admin.Changed, admin.Changed}, []admin.Outcome{applied.Queues[0].Outcome, applied.Users[0]})
	require.NoError(t, c.Admin.DeleteUser(t.Context(), "*"))
	require.ErrorIs(t, c.Admin.DeleteUser(t.Context(), "*"), admin.ErrNotFound)
}

func TestARefusedJobLeavesNothingWritten(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply(`[{kind: Queue, name: root.data.etl}, {kind: Queue, name: root.ops, users: [bo]}, {kind: Queue, name: root.ops.x},
		{kind: Queue, name: root.default, closed: true}, {kind: Queue, name: root.data-old.x}]`)
	was := stored(t, c, keys.Prefix())
	for queue, want := range map[string]string{
		"root.dta":     `queue: there is no queue "root.dta"; did you mean "root.data"?`,
		"root.data.e":  `queue: there is no queue "root.data.e"`,
		"root.ops.x":   "queue: ana is not among the users of queue root.ops.x",
		"":             "queue: queue root.default is closed to new jobs",
		"root.new.low": "priority: 0 is above the maxPriority of queue root.new.low, which is -1",
	} {
		for _, others := range []int{0, 300} {
			specs := admin.Specs{Queues: []model.Queue{{Name: "root.new", MaxPriority: new(-1)}, {Name: "root.new.low"}}}
			for i := range others {
				specs.Jobs = append(specs.Jobs, inQueue("root.data", fmt.Sprint("j", i)))
			}
			specs.Jobs = append(specs.Jobs, inQueue(queue, "bad"))
			_, err := admin.New(c.Client, "").Apply(t.Context(), specs)
			var invalid *admin.InvalidError
			require.ErrorAs(t, err, &invalid)
			require.Equal(t, others, invalid.Index)
			require.ErrorContains(t, err, want)
		}
	}
	require.Equal(t, was, stored(t, c, keys.Prefix()))
}

func TestAClosedQueueKeepsTheJobsThatItHas(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("[{kind: Queue, name: root.a.b}, {kind: Queue, name: root.c}]")
	inside, outside := inQueue("root.a.b", "etl"), inQueue("root.c", "web")
	submit(t, c, inside, outside)
	require.Equal(t, admin.Changed, closeQueue(t, c, "root.a"))
	require.Equal(t, admin.Unchanged, closeQueue(t, c, "root.a"))
	require.Equal(t, &model.Queue{Name: "root.a", Closed: true}, declared(t, c, "root.a"))

	inside.Priority = 5
	require.Equal(t, []admin.JobOutcome{{Outcome: admin.Changed}}, submit(t, c, inside))
	const closed = "queue root.a.b is closed to new jobs"
	outside.Queue = inside.Queue
	_, err := c.Admin.Submit(t.Context(), outside)
	require.ErrorContains(t, err, closed)
	_, err = c.Admin.Move(t.Context(), outside.ID(), inside.Queue)
	require.EqualError(t, err, `move job "ana/web": `+closed)
	report(t, c, etl, model.JobStatus{State: model.JobFailed})
	require.ErrorContains(t, c.Admin.Rerun(t.Context(), etl), closed)

	c.Apply("{kind: Queue, name: root.a, users: [bo]}")
	require.Equal(t, admin.Unchanged, submit(t, c, inside)[0].Outcome)
	require.Equal(t, admin.Unchanged, submit(t, c, append(manyJobs("j", 200), inside)...)[200].Outcome)
	inside.Priority++
	_, err = c.Admin.Submit(t.Context(), inside)
	require.ErrorContains(t, err, "ana is not among the users")

	for _, want := range []admin.Outcome{admin.Changed, admin.Unchanged} {
		moved, err := c.Admin.Move(t.Context(), etl, "root.c")
		require.NoError(t, err)
		require.Equal(t, admin.JobOutcome{Outcome: want, Ended: model.JobFailed}, moved)
	}
	require.NoError(t, c.Admin.Rerun(t.Context(), etl))
	require.Equal(t, "root.c", getJob(t, c, etl).Queue)
}

func TestApplyOpensAQueueOnlyWhenTold(t *testing.T) {
	c := coordtest.StartEtcd(t)
	specs := admin.Specs{Queues: []model.Queue{{Name: "root.a"}, {Name: "root.a.b"}}}
	apply(t, c, specs)
	closeQueue(t, c, "root.a")
	require.Equal(t, admin.QueueOutcome{Outcome: admin.Unchanged, ClosedBy: "root.a"}, apply(t, c, specs).Queues[0])
	specs.Queues[0].Weight = 2
	require.Equal(t, admin.QueueOutcome{Outcome: admin.Changed, ClosedBy: "root.a"}, apply(t, c, specs).Queues[0])
	opened, err := c.Admin.OpenQueue(t.Context(), "root.a.b")
	require.NoError(t, err)
	require.Equal(t, admin.QueueOutcome{Outcome: admin.Unchanged, ClosedBy: "root.a"}, opened)

	specs.Jobs = []model.Job{inQueue("root.a.b", "etl")}
	_, err = c.Admin.Apply(t.Context(), specs)
	require.ErrorContains(t, err, "is closed")
	specs.Opened = []string{"root.a"}
	require.Equal(t, admin.QueueOutcome{Outcome: admin.Changed}, apply(t, c, specs).Queues[0])

	closeQueue(t, c, "root")
	closeQueue(t, c, "root.a")
	opened, err = c.Admin.OpenQueue(t.Context(), "root.a")
	require.NoError(t, err)
	require.Equal(t, admin.QueueOutcome{Outcome: admin.Changed, ClosedBy: "root"}, opened)
	require.Equal(t, &specs.Queues[0], declared(t, c, "root.a"))
	_, err = c.Admin.CloseQueue(t.Context(), "root.b")
	require.ErrorIs(t, err, admin.ErrNotFound)
}

func TestAdmissionReadsOnlyTheLineageAndOnlyOnce(t *testing.T) {
	c := coordtest.StartEtcd(t)
	apply(t, c, admin.Specs{Queues: append(manyQueues("root.a", 1000), model.Queue{Name: "root", Users: []string{"ana"}})})
	for _, queue := range []string{"", "root.a.q7", "root.a"} {
		meter := &tap{}
		client := meter.client(c)
		_, err := client.Submit(t.Context(), inQueue(queue, "first"+queue))
		require.NoError(t, err)
		require.Less(t, meter.bytesRead.Load(), int64(200))
		meter.calls.Store(0)
		_, err = client.Submit(t.Context(), inQueue(queue, "second"+queue))
		require.NoError(t, err)
		require.EqualValues(t, 1, meter.calls.Load())
	}
}

func TestADamagedQueueHoldsUpNoSubmission(t *testing.T) {
	c := coordtest.StartEtcd(t)
	key := keys.Named(records.QueueSpec, "root.a")
	put(t, c, key, []byte("{"))
	submit(t, c, inQueue("root.a", "etl"))
	_, err := c.Admin.CloseQueue(t.Context(), "root.a")
	require.ErrorContains(t, err, "apply it again")
	specs := admin.Specs{Queues: []model.Queue{{Name: "root.a"}}}
	require.Equal(t, admin.Changed, apply(t, c, specs).Queues[0].Outcome)
	put(t, c, key, []byte(`{"format": 2}`))
	_, err = c.Admin.Apply(t.Context(), specs)
	require.ErrorIs(t, err, records.ErrNewerFormat)
}

func TestOnlyAQueueThatNothingNeedsIsDeleted(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("[{kind: Queue, name: root.a.b.c}, {kind: Queue, name: root.a.d}, {kind: Queue, name: root.a.dd}, {kind: Queue, name: root.default}]")
	c.Apply("[{kind: Queue, name: root.x.y}, {kind: Queue, name: root.a}]")
	var jobs []model.Job
	for i := range 7 {
		jobs = append(jobs, inQueue("root.a.dd", fmt.Sprint("j", i)))
	}
	parents := inQueue("root.a.b", "etl")
	submit(t, c, append(jobs, parents, inQueue("root.a", "web"), inQueue("root.x", "above"), inQueue("root.x.y", "own"))...)
	put(t, c, keys.Job(records.AcceptedJob, jobs[0].ID()), records.Encode(&records.JobRecord{Submission: model.Submission{Job: jobs[0]}}))
	put(t, c, keys.Job(records.JobSpec, jobs[0].ID()), []byte("{"))
	for queue, want := range map[string]string{
		"root.a.dd":  "by 7 jobs that have not ended (ana/j0, ana/j1, ana/j2, ana/j3, ana/j4 and 2 more); move or cancel them, or keep new ones out with 'coordctl close queue root.a.dd'",
		"root.a":     "by 3 queues beneath it (root.a.b.c, root.a.d, root.a.dd); delete those first",
		"root.x":     "by 1 queue beneath it (root.x.y), and has no spec to delete",
		"root.x.y":   "by 1 job that has not ended (ana/own); move or cancel",
		"root.a.b.c": "root.a.b exists only as its parent, and holds 1 job that has not ended (ana/etl)",
	} {
		err := c.Admin.DeleteQueue(t.Context(), queue)
		require.ErrorIs(t, err, admin.ErrInUse)
		require.ErrorContains(t, err, want)
	}
	report(t, c, etl, model.JobStatus{State: model.JobSucceeded})
	for _, queue := range []string{"root.a.b.c", "root.a.d", "root.default"} {
		require.NoError(t, c.Admin.DeleteQueue(t.Context(), queue))
	}
	require.Len(t, stored(t, c, keys.Of(records.QueueSpec)), 3)
	require.ErrorIs(t, c.Admin.DeleteQueue(t.Context(), "root.a.d"), admin.ErrNotFound)
	require.ErrorContains(t, c.Admin.DeleteQueue(t.Context(), "root.default"), "it always exists")
	require.Equal(t, admin.Unchanged, submit(t, c, parents)[0].Outcome)
	require.ErrorContains(t, c.Admin.Rerun(t.Context(), etl), `there is no queue "root.a.b"`)
}

func TestAJobAndTheEndOfItsQueueNeverBothSucceed(t *testing.T) {
	type step func(*admin.Client) error
	errorOf := func(_ any, err error) error { return err }
	deletion := func(a *admin.Client) error { return a.DeleteQueue(t.Context(), "root.a.b") }
	closure := func(a *admin.Client) error { return errorOf(a.CloseQueue(t.Context(), "root.a")) }
	c := coordtest.StartEtcd(t)
	for name, entry := range map[string]step{
		"submit":            func(a *admin.Client) error { return errorOf(a.Submit(t.Context(), inQueue("root.a.b", "new"))) },
		"submit to implied": func(a *admin.Client) error { return errorOf(a.Submit(t.Context(), inQueue("root.a", "new"))) },
		"move": func(a *admin.Client) error {
			return errorOf(a.Move(t.Context(), model.JobID{User: "ana", Name: "web"}, "root.a.b"))
		},
		"rerun": func(a *admin.Client) error { return a.Rerun(t.Context(), etl) },
	} {
		for _, race := range []struct {
			winner, loser step
			want          string
		}{{deletion, entry, "there is no queue"}, {closure, entry, "is closed"}, {entry, deletion, "it is in use"}} {
			wipe(t, c)
			c.Apply("{kind: Queue, name: root.a.b}")
			submit(t, c, inQueue("root.a.b", "etl"), inQueue("", "web"))
			report(t, c, etl, model.JobStatus{State: model.JobFailed})
			// The loser's first write is one that it has read for, and not a guess.
			overtaken := &tap{}
			client := overtaken.client(c)
			require.NoError(t, errorOf(client.Submit(t.Context(), inQueue("", "other"))))
			overtaken.onWrite = func(send send) (*pb.TxnResponse, error) {
				require.NoError(t, race.winner(c.Admin), name)
				return send()
			}
			require.ErrorContains(t, race.loser(client), race.want, name)
		}
	}
}

func wipe(t *testing.T, c *coordtest.Cluster) {
	t.Helper()
	_, err := c.Client.Delete(t.Context(), keys.Prefix(), clientv3.WithPrefix())
	require.NoError(t, err)
}

func TestClosingLetsADeletionPassAStreamOfJobs(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("{kind: Queue, name: root.a.b}")
	submitted := 0
	busy := (&tap{onRead: func() {
		submitted++
		submit(t, c, inQueue("", fmt.Sprint("j", submitted)))
	}}).client(c)
	require.ErrorContains(t, busy.DeleteQueue(t.Context(), "root.a.b"), "first run 'coordctl close queue root.a'")
	closeQueue(t, c, "root.a")
	require.NoError(t, busy.DeleteQueue(t.Context(), "root.a.b"))
}

func TestTheDeepestQueueTakesJobs(t *testing.T) {
	c := coordtest.StartEtcd(t)
	deepest := model.RootQueue + strings.Repeat(".a", (model.MaxNameBytes-len(model.RootQueue))/2)
	apply(t, c, admin.Specs{Queues: []model.Queue{{Name: deepest}}})
	submit(t, c, inQueue(deepest, "etl"))
}

func TestQueuesAndUsersAreListedWithoutALeader(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply(`[{kind: Queue, name: root, users: [ana]}, {kind: Queue, name: root.a.b, closed: true}, {kind: Queue, name: root.a-z},
		{kind: User, name: "*", maxRunningJobs: 2, max: {cpu: 1, memory: 2}, pools: {gpu: {max: {gpu: 3}}}},
		{kind: User, name: ana, pools: {default: {max: {cpu: 5}}}}]`)
	submit(t, c, inQueue("root.a", "etl"))
	put(t, c, keys.Named(records.QueueSpec, "root.a.c"), []byte("{"))
	put(t, c, keys.Named(records.UserSpec, "bo"), []byte("{"))

	queues, err := c.Admin.Queues("root.a").Get(t.Context())
	require.NoError(t, err)
	require.Len(t, queues, 3)
	require.Equal(t, model.Queue{Name: "root.a", Weight: 1, Order: model.DRF, Users: []string{"ana"}, Preemption: model.DefaultPreemption()}, queues[0].Queue)
	require.False(t, queues[0].Declared)
	require.Equal(t, 1, queues[0].Status.WaitingJobs)
	require.Equal(t, "root.a.b", queues[1].ClosedBy)
	require.Contains(t, queues[2].Error, "not a valid record")

	e, err := c.Admin.ExplainQueue(t.Context(), "root.a")
	require.NoError(t, err)
	require.Equal(t, queues[1:], e.Children)
	require.Len(t, e.Ancestors, 1)
	require.Contains(t, e.Findings[0].Reason, "no coordinator is running")

	users, err := c.Admin.Users("").Get(t.Context())
	require.NoError(t, err)
	require.Len(t, users, 3)
	require.Equal(t, admin.User{Declared: true, Status: &model.UserStatus{Name: "ana", WaitingJobs: 1}, User: model.User{
		Name: "ana", MaxRunningJobs: new(2), Cap: model.Cap{Max: model.Resources{"cpu": 5000, "memory": 2000}},
		Pools: map[string]model.Cap{"gpu": {Max: model.Resources{"gpu": 3000}}},
	}}, users[1])
	require.Contains(t, users[2].Error, "not a valid record")
}
