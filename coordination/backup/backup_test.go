package backup_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/backup"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// A cluster notes what its workers start. Tasks of a group named quick succeed at once, and all else runs until it is stopped.
type cluster struct {
	*coordtest.Cluster
	t          *testing.T
	stopLeader func()

	mu     sync.Mutex
	starts []start
}

type start struct {
	name  string
	token model.Token
	at    time.Time
}

func startCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{Cluster: coordtest.StartEtcd(t), t: t}
	c.startLeader()
	c.Wait()
	return c
}

func (c *cluster) startLeader() { c.stopLeader = c.StartCoordinator(leader.Config{Name: "leader"}) }

func (c *cluster) addWorker(config worker.Config) (stop func()) {
	config.Capacity, config.HandoverTimeout = model.Resources{"cpu": 4000}, time.Millisecond
	return c.StartWorkerWith(config, func(ctx context.Context, a *worker.Assignment) error {
		name := a.Set + "/" + a.Partition
		if a.Job != "" {
			name = fmt.Sprint(a.Job, "/", a.Group, "/", a.Index)
		}
		c.mu.Lock()
		c.starts = append(c.starts, start{name, a.Token(), time.Now()})
		c.mu.Unlock()
		if a.Ready(); a.Group != "quick" {
			<-ctx.Done()
		}
		return nil
	})
}

func (c *cluster) started() []start {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.starts)
}

func (c *cluster) startedNames() (names []string) {
	for _, s := range c.started() {
		names = append(names, s.name)
	}
	return names
}

func (c *cluster) backups() backup.Cluster { return backup.Cluster{Client: c.Client} }

func (c *cluster) take() []byte {
	var file bytes.Buffer
	_, err := c.backups().Take(c.t.Context(), &file)
	require.NoError(c.t, err)
	return file.Bytes()
}

func read(t *testing.T, data []byte) *backup.File {
	t.Helper()
	file, err := backup.Read(bytes.NewReader(data))
	require.NoError(t, err)
	return file
}

var atOnce = backup.Options{Wait: new(time.Duration)}

func (c *cluster) restore(data []byte, options backup.Options) backup.Restored {
	restored, err := c.backups().Restore(c.t.Context(), read(c.t, data), options)
	require.NoError(c.t, err)
	return restored
}

func (c *cluster) put(path, value string) {
	_, err := c.Client.Put(c.t.Context(), records.DefaultPrefix+path, value)
	require.NoError(c.t, err)
}

func (c *cluster) get(path string) *clientv3.GetResponse {
	found, err := c.Client.Get(c.t.Context(), records.DefaultPrefix+path, clientv3.WithPrefix())
	require.NoError(c.t, err)
	return found
}

func (c *cluster) eventually(condition func() bool) {
	c.t.Helper()
	require.Eventually(c.t, condition, time.Minute, 5*time.Millisecond)
}

func (c *cluster) jobs() []admin.Job {
	jobs, err := c.Admin.Jobs().Get(c.t.Context())
	require.NoError(c.t, err)
	return jobs
}

// line has each job's name and state, oldest first.
func (c *cluster) line() (line []string) {
	for _, j := range c.jobs() {
		line = append(line, j.Name+" "+string(j.Status.State))
	}
	return line
}

func (c *cluster) verdicts() (verdicts []model.Verdict) {
	reservations, err := c.Admin.Reservations().Get(c.t.Context())
	require.NoError(c.t, err)
	for _, r := range reservations {
		verdicts = append(verdicts, r.Verdict)
	}
	return verdicts
}

func job(name, fields string) string {
	return fmt.Sprintf("{kind: Job, user: ana, name: %s, %s}\n---\n", name, fields)
}

func ana(name string) model.JobID { return model.JobID{User: "ana", Name: name} }

const (
	quick  = "groups: [{name: quick}]"
	steady = "groups: [{name: steady}]"
	huge   = "groups: [{name: huge, resources: {cpu: 100}}]"
	booked = "{kind: Queue, name: root.booked, reservable: {capacity: {cpu: 8}, grace: 1ms}}"
)

// reservation asks for some cpus for the whole of an hour that is far off.
func reservation(name string, cpus int) string {
	return fmt.Sprintf(`{kind: Reservation, user: ana, name: %s, queue: root.booked, arrival: "2100-01-01T00:00:00Z", deadline: "2100-01-01T01:00:00Z",
		stages: [{resources: {cpu: 1}, count: %d, duration: 1h}]}`, name, cpus)
}

func TestRestoreBringsEverySpecAndRunsNothingThatHasFinished(t *testing.T) {
	t.Parallel()
	ctx, old := t.Context(), startCluster(t)
	old.addWorker(worker.Config{Name: "w1"})
	old.Apply("{kind: PartitionSet, name: orders, partitions: 2}\n---\n{kind: User, name: ana, maxRunningJobs: 9}\n---\n{kind: Pool, name: gpu, lend: true}")
	old.Apply(job("again", quick) + job("z-done", quick) + job("half", "groups: [{name: quick, count: 3}, {name: steady, after: [quick]}]"))
	old.Apply(job("cancelled", steady) + job("gang", "gang: true, groups: [{name: steady, count: 2}]") + job("a-waits", huge))
	old.WaitForJob("again")
	require.NoError(t, old.Admin.Rerun(ctx, ana("again")))
	_, err := old.Admin.Cancel(ctx, ana("cancelled"))
	require.NoError(t, err)
	for _, name := range []string{"again", "z-done", "cancelled"} {
		old.WaitForJob(name)
	}
	for path, value := range map[string]string{
		"partitions/orders/extra": `,"name":"extra"`, "pins/orders/0": `,"worker":"w1"`, "pause": "",
		"workers/w8": `,"cordoned":true`, "workers/w9": `,"draining":true,"deadline":"2100-01-01T00:00:00Z"`,
	} {
		old.put("specs/"+path, `{"format":1`+value+"}")
	}
	old.eventually(func() bool { return slices.Contains(old.startedNames(), "half/steady/0") })
	old.Wait()
	file, line := old.take(), old.line()
	require.Equal(t, []string{"z-done succeeded", "half running", "cancelled cancelled", "gang running", "a-waits waiting", "again succeeded"}, line)

	fresh := startCluster(t)
	fresh.addWorker(worker.Config{Name: "w1"})
	require.Equal(t, backup.Contents{PartitionSets: 1, Jobs: 6, Others: 7}, fresh.restore(file, atOnce).Contents)
	fresh.Wait()
	require.ElementsMatch(t, []string{"orders/0", "orders/1", "orders/extra", "half/steady/0", "gang/steady/0", "gang/steady/1"}, fresh.startedNames())
	require.Equal(t, line, fresh.line())
	require.Equal(t, 3, fresh.jobs()[1].Status.Succeeded)
	for i, j := range old.jobs() {
		require.Equal(t, j.Job, fresh.jobs()[i].Job)
	}
	for _, kv := range old.get("specs/").Kvs {
		if path := strings.TrimPrefix(string(kv.Key), records.DefaultPrefix); !strings.HasPrefix(path, "specs/jobs/") && !strings.HasPrefix(path, "specs/fence") {
			require.Equal(t, string(kv.Value), string(fresh.get(path).Kvs[0].Value))
		}
	}

	// What comes afterwards is younger, however high the old revisions were.
	fresh.Apply(job("later", huge))
	require.NoError(t, fresh.Admin.Rerun(ctx, ana("z-done")))
	fresh.WaitForJob("z-done")
	require.Equal(t, append(line[1:], "later waiting", "z-done succeeded"), fresh.line())
}

func TestTokensRiseAboveThoseGrantedAfterTheBackup(t *testing.T) {
	t.Parallel()
	for name, ahead := range map[string]time.Duration{"on the clock": 0, "a year ahead of it": 365 * 24 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old := startCluster(t)
			old.stopLeader()
			old.put("results/token", fmt.Sprintf(`{"format":1,"last":%d}`, time.Now().Add(ahead).UnixMicro()))
			old.startLeader()
			old.Apply("{kind: PartitionSet, name: orders, partitions: 1}\n---\n" + job("etl", steady))
			old.Wait()
			file := old.take()
			for range 5 {
				stop := old.addWorker(worker.Config{Name: "w"})
				old.Wait()
				stop()
			}

			fresh := startCluster(t)
			fresh.restore(file, atOnce)
			fresh.addWorker(worker.Config{Name: "w"})
			require.Len(t, fresh.Wait(), 2)
			require.Len(t, old.started(), 10)
			for _, earlier := range old.started() {
				for _, later := range fresh.started() {
					require.Greater(t, later.token, earlier.token)
				}
			}
		})
	}
}

func TestTokensRiseAboveOneThatTheOperatorNames(t *testing.T) {
	t.Parallel()
	old, fresh := startCluster(t), startCluster(t)
	old.Apply("{kind: PartitionSet, name: orders, partitions: 1}")
	fresh.addWorker(worker.Config{Name: "w"})
	fresh.restore(old.take(), backup.Options{Wait: atOnce.Wait, TokensAbove: 1 << 52})
	require.Greater(t, fresh.Wait()[0].Token, model.Token(1<<52))
}

func TestRestoreWaitsOutTheLongestTTLAndEachJobsGrace(t *testing.T) {
	t.Parallel()
	const ttl, grace = 6 * time.Second, 2 * time.Second
	old, fresh := startCluster(t), startCluster(t)
	old.addWorker(worker.Config{Name: "short", TTL: 3 * time.Second})
	old.addWorker(worker.Config{Name: "long", TTL: ttl})
	old.Apply("{kind: PartitionSet, name: orders, partitions: 1}\n---\n" + job("plain", steady) + job("patient", "grace: 1h, "+steady))
	old.Wait()
	old.stopLeader()
	old.Apply(job("unseen", "grace: 2s, "+steady)) // the old cluster may have started it after the backup
	fresh.addWorker(worker.Config{Name: "w"})

	began := time.Now()
	require.Equal(t, model.Duration(ttl), fresh.restore(old.take(), backup.Options{}).Wait)
	fresh.stopLeader() // the wait is not the leader's own
	fresh.startLeader()
	fresh.eventually(func() bool { return len(fresh.started()) == 3 })
	for _, s := range fresh.started() {
		require.GreaterOrEqual(t, s.at.Sub(began), map[bool]time.Duration{false: ttl, true: ttl + grace}[s.name == "unseen/steady/0"], s.name)
	}

	fresh.stopLeader()
	fresh.startLeader()
	fresh.Apply(job("last", quick))
	fresh.WaitForJob("last")
	require.NotContains(t, fresh.startedNames(), "patient/steady/0")
	require.Contains(t, fresh.jobs()[1].Status.Reason, "its grace of 1h0m0s")
}

func TestBookingsAreKeptUntilWorkersRegister(t *testing.T) {
	t.Parallel()
	old, fresh := startCluster(t), startCluster(t)
	old.addWorker(worker.Config{Name: "w1"})
	for _, text := range []string{booked, reservation("z-first", 1), reservation("m-second", 1), reservation("refused", 3), reservation("z-first", 2)} {
		old.Apply(text)
		old.Wait()
	}
	verdicts := old.verdicts()
	require.Equal(t, []bool{true, true, false}, []bool{verdicts[0].Accepted, verdicts[1].Accepted, verdicts[2].Accepted})

	fresh.restore(old.take(), atOnce)
	fresh.stopLeader()
	fresh.startLeader()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second) // a thousand times the queue's grace
	defer cancel()
	require.Error(t, fresh.Admin.Wait(ctx))
	status, err := fresh.Admin.Status(t.Context())
	require.NoError(t, err)
	require.Contains(t, status.Restoring, "for a worker to register")
	require.Equal(t, verdicts, fresh.verdicts())

	fresh.addWorker(worker.Config{Name: "another"})
	fresh.Wait()
	require.Equal(t, verdicts, fresh.verdicts())
	fresh.Apply(reservation("late", 2))
	fresh.Wait()
	require.False(t, fresh.verdicts()[3].Accepted, "the bookings hold their room")
}

// With no leader, the old cluster's requests pile up. Both must then come to the same verdicts.
func TestWhatWasPendingIsJudgedInItsOldOrder(t *testing.T) {
	t.Parallel()
	old, fresh := startCluster(t), startCluster(t)
	old.addWorker(worker.Config{Name: "w"})
	fresh.addWorker(worker.Config{Name: "w"})
	old.Apply(booked + "\n---\n{kind: Queue, name: root.shut}\n---\n" + reservation("grows", 1))
	old.Wait()
	old.stopLeader()
	for _, text := range []string{reservation("z-before", 2), reservation("grows", 3), reservation("a-after", 1), job("z-in", "queue: root.shut, "+steady)} {
		old.Apply(text)
	}
	_, err := old.Admin.CloseQueue(t.Context(), "root.shut")
	require.NoError(t, err)
	old.put("specs/jobs/ana/a-out", `{"format":1,"name":"a-out","queue":"root.shut","groups":[{"name":"steady"}]}`)

	fresh.restore(old.take(), atOnce)
	old.startLeader()
	old.Wait()
	fresh.Wait()
	require.Equal(t, []string{"z-in running", "a-out waiting"}, old.line())
	require.Equal(t, old.line(), fresh.line())
	require.False(t, old.verdicts()[0].Accepted)
	require.Equal(t, old.verdicts(), fresh.verdicts())
}

func TestPartitionsThatHadStateStillWaitForIt(t *testing.T) {
	t.Parallel()
	old, fresh := startCluster(t), startCluster(t)
	old.addWorker(worker.Config{Name: "w"})
	old.Apply("{kind: PartitionSet, name: kv, partitions: 2, requireState: true}")
	old.Wait()
	fresh.addWorker(worker.Config{Name: "w", OnDisk: func() map[string][]string { return map[string][]string{"kv": {"1"}} }})
	fresh.restore(old.take(), atOnce)
	fresh.Wait()
	require.Equal(t, []string{"kv/1"}, fresh.startedNames())
}

func TestDamagedSpecsAreRestoredAsTheyLastWere(t *testing.T) {
	t.Parallel()
	old, fresh := startCluster(t), startCluster(t)
	old.addWorker(worker.Config{Name: "w"})
	fresh.addWorker(worker.Config{Name: "w"})
	old.Apply(booked + "\n---\n{kind: PartitionSet, name: orders, partitions: 1}\n---\n{kind: User, name: ana, maxRunningJobs: 7}\n---\n" +
		job("done", quick) + job("unsure", quick) + job("runs", steady) + reservation("nightly", 1))
	old.WaitForJob("done")
	old.WaitForJob("unsure")
	old.Wait()
	verdicts := old.verdicts()
	old.stopLeader()
	var damaged []string
	for _, path := range []string{"jobs/ana/done", "jobs/ana/runs", "queues/root.booked", "reservations/ana/nightly", "sets/orders", "users/ana"} {
		old.put("specs/"+path, "\xff garbage")
		damaged = append(damaged, records.DefaultPrefix+"specs/"+path)
	}
	old.put("specs/sets/never-good", "\xfe")
	old.put("results/status/jobs/ana/unsure", "{")

	require.Equal(t, damaged, fresh.restore(old.take(), atOnce).Mended)
	fresh.Wait()
	require.ElementsMatch(t, []string{"orders/0", "runs/steady/0"}, fresh.startedNames())
	require.Equal(t, []string{"done succeeded", "unsure failed", "runs running"}, fresh.line())
	require.Equal(t, verdicts, fresh.verdicts())
	require.Contains(t, string(fresh.get("specs/users/ana").Kvs[0].Value), `"maxRunningJobs":7`)
	require.Equal(t, "\xfe", string(fresh.get("specs/sets/never-good").Kvs[0].Value))
}

func TestRestoreUnderAnotherPrefixLeavesTheOriginalAlone(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	c.addWorker(worker.Config{Name: "w"})
	c.Apply(job("done", quick) + job("half", "groups: [{name: quick}, {name: steady, after: [quick]}]"))
	c.eventually(func() bool { return len(c.started()) == 3 })
	c.WaitForJob("done")
	c.Wait()
	before := c.get("").Kvs

	_, err := backup.Cluster{Client: c.Client, Prefix: "/copy"}.Restore(t.Context(), read(t, c.take()), atOnce)
	require.NoError(t, err)
	c.StartCoordinator(leader.Config{Name: "copy", Prefix: "/copy"})
	c.addWorker(worker.Config{Name: "w", Prefix: "/copy"})
	require.NoError(t, admin.New(c.Client, "/copy").Wait(t.Context()))
	require.Equal(t, []string{"half/steady/0"}, c.startedNames()[3:])
	require.Equal(t, before, c.get("").Kvs)
}
