package e2e_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

// In these tests every task and replica takes one cpu, and a job's one group has the job's name.

// startWithStandby returns a fleet whose leader can be killed.
func startWithStandby(t *testing.T) fleet {
	t.Helper()
	t.Parallel()
	return fleet{harness.StartCluster(t, harness.Options{Coordinators: 2, SeparateEtcd: true, Flags: []string{"--ttl", shortTTL}}), t}
}

// killLeader returns once the standby has taken over, with its position among the coordinators.
func (f fleet) killLeader() (successor int) {
	f.t.Helper()
	leader := f.Leader()
	f.Coordinators[leader].Kill()
	f.catchUp()
	return 1 - leader
}

func (f fleet) declare(queue, fields string) {
	f.t.Helper()
	f.Run(fmt.Sprintf("{kind: Queue, name: %s, %s}", queue, fields), "apply", "-f", "-")
}

// enqueue submits a job that fails if any attempt does.
func (f fleet) enqueue(job, queue string, tasks int, gang bool) {
	f.t.Helper()
	f.submit(job, fmt.Sprintf("queue: %s, gang: %v, retries: 0, groups: [{name: %s, count: %d, resources: {cpu: 1}}]", queue, gang, job, tasks))
}

// lendAll fills two workers of 4 cpu with a replica each, and three jobs of two tasks. Only a guarantee takes anything back.
func (f fleet) lendAll(stopTimeout string) {
	f.t.Helper()
	f.declare("root", "preemption: {belowShare: never}")
	f.declare("root.borrower", "preemption: {stopTimeout: "+stopTimeout+"}")
	f.apply("s", "partitions: 2, resources: {cpu: 1}")
	f.awaitCounts(model.Counts{Ready: 2})
	for _, job := range []string{"old", "middle", "young"} {
		f.enqueue(job, "root.borrower", 2, false)
		f.awaitRunning(job, 2)
	}
}

// requireVictim requires a job to wait again for all its tasks, with no failure counted against it.
func (f fleet) requireVictim(job string) {
	f.t.Helper()
	status := f.awaitJob(job, "has stopped", func(s model.JobStatus) bool { return s.Running+s.Stopping == 0 })
	require.Equal(f.t, model.JobWaiting, status.State)
	require.Equal(f.t, model.TaskCounts{Tasks: status.Tasks, Waiting: status.Tasks, Attempts: status.Tasks}, status.TaskCounts)
	require.Equal(f.t, status.Tasks, status.Preempted)
}

// signsOf reads the events of workers that have no command as signs.
func signsOf(history harness.History) (signs []sign) {
	for _, e := range history {
		s := sign{worker: e.Worker, task: e.Partition, token: e.Token, what: e.Event}
		if e.Task != nil {
			s.task = fmt.Sprint(e.Group, "/", e.Index)
		}
		signs = append(signs, s)
	}
	return signs
}

func tasksOf(signs []sign) (tasks []string) {
	for _, s := range signs {
		tasks = append(tasks, s.task)
	}
	return tasks
}

// checkWithinCapacity requires that no worker has more than so many attempts that have started, and not stopped or finished.
func checkWithinCapacity(signs []sign, most int) error {
	running := map[string]int{}
	for _, s := range signs {
		switch s.what {
		case "stop", "finish":
			running[s.worker]--
		case "start":
			if running[s.worker]++; running[s.worker] > most {
				return fmt.Errorf("%+v makes %d", s, running[s.worker])
			}
		}
	}
	return nil
}

func TestCapacityCheckerCatchesABadHistory(t *testing.T) {
	start, stop, next := sign{"a", "g/0", 1, "start"}, sign{"a", "g/0", 1, "stop"}, sign{"a", "g/1", 2, "start"}
	require.NoError(t, checkWithinCapacity([]sign{start, stop, next}, 1))
	require.Error(t, checkWithinCapacity([]sign{start, next, stop}, 1))
}

func TestGuaranteeIsWonBackWhenTheLeaderIsKilledDuringTheWait(t *testing.T) {
	f := startWithStandby(t)
	f.join("a", "--capacity", "cpu=4")
	f.join("b", "--capacity", "cpu=4")
	f.lendAll("1h")
	f.declare("root.owner", "min: {cpu: 2}, preemption: {belowMin: 1h}")
	f.enqueue("claim", "root.owner", 2, false)
	const key = "results/shortfalls/root.owner"
	noted := stored(t, f.Cluster, key, "belowMin")

	successor := f.killLeader()
	require.JSONEq(t, noted, stored(t, f.Cluster, key, "belowMin"))
	require.Empty(t, f.History().Only(harness.Stopped))

	// All but a second of the hour passes while nobody leads. A leader that began the wait again would not act in this test's time.
	f.Coordinators[successor].Stop()
	var record records.ShortfallsRecord
	require.NoError(t, records.Decode([]byte(noted), &record))
	due := time.Now().Add(time.Second)
	record.Shortfalls[0].BelowMin = due.Add(-time.Hour)
	_, err := f.Client.Txn(t.Context()).
		Then(clientv3.OpPut(records.DefaultPrefix+key, string(records.Encode(&record))), clientv3.OpPut(harness.ForeignKey, "")).Commit()
	require.NoError(t, err)
	f.Coordinators[successor].Restart()

	f.awaitRunning("claim", 2)
	f.requireVictim("young")
	for _, e := range f.History().Only(harness.Stopped) {
		require.Equal(t, "preempted", e.Cause)
		require.WithinRange(t, e.StopDeadline.Add(-time.Hour), due, e.Time)
	}
	harness.Eventually(t, "the shortfall is forgotten", func() bool {
		got, err := f.Client.Get(t.Context(), records.DefaultPrefix+key)
		return err == nil && got.Count == 0
	})

	f.do("cancel job ana/claim")
	require.Equal(t, 4, f.awaitRunning("young", 2).Attempts)
	history := f.History()
	require.ElementsMatch(t, []string{"young/0", "young/1", "claim/0", "claim/1"}, tasksOf(signsOf(history.Only(harness.Stopped))))
	f.RequirePromises()
}

func TestFreedRoomGoesToTheClaimantWhenTheLeaderIsKilledWhileVictimsStop(t *testing.T) {
	// Once let go, one victim exits with 0 and the other with 1.
	f, s := startWithStandby(t), newScript(t, signing+`
		trap 'sign term; tick stop-$COORD_INDEX; sign stop; exit $COORD_INDEX' TERM
		sign trapped; tick end-$COORD_JOB; sign finish`)
	f.runs(s, "a", "--capacity", "cpu=4", "--stop-timeout", "1ms")
	f.runs(s, "b", "--capacity", "cpu=4", "--stop-timeout", "1ms")
	f.lendAll("1h")
	s.awaitSigns(8, "trapped")
	// The rival is older than the claimant, as far below its guarantee, and would fit as soon as one victim has gone.
	f.declare("root.meek", "min: {cpu: 2}, preemption: {belowMin: never}")
	f.declare("root.owner", "min: {cpu: 2}, preemption: {belowMin: 0s}")
	f.enqueue("rival", "root.meek", 2, false)
	f.enqueue("claim", "root.owner", 2, true)
	s.awaitSigns(2, "term")

	f.killLeader()
	s.touch("stop-0")
	f.awaitJob("young", "has one task left", func(s model.JobStatus) bool { return s.Stopping == 1 })
	f.catchUp()
	require.Contains(t, f.do("get job young"), " 1 (1 stopping) ")
	require.Zero(t, f.jobStatus("rival").Attempts)
	require.Zero(t, f.jobStatus("claim").Attempts, "there is room for only half of the gang")
	s.touch("stop-1")
	f.awaitRunning("claim", 2)
	f.requireVictim("young")
	require.Zero(t, f.jobStatus("rival").Attempts)

	f.do("cancel job ana/rival")
	s.touch("end-claim")
	require.Equal(t, 2, f.succeeds("claim").Attempts)
	s.touch("end-young")
	require.Equal(t, 4, f.succeeds("young").Attempts)
	require.ElementsMatch(t, []string{"young/0", "young/1"}, tasksOf(s.signs("term")))
	require.Len(t, s.signs("start"), 2+6+2+2, "replicas, borrowers, the claimant, and the victims again")
	require.NoError(t, checkEveryTaskFinishes(s.signs(), 4))
	require.NoError(t, checkNoTaskRunsTwiceAtOnce(s.signs()))
	require.NoError(t, checkWithinCapacity(s.signs(), 4))
}

const deaf = `trap 'sign term' TERM; sign trapped; tick end`

// preemptDeaf has the one task that fills a worker preempted, once it has signed that it ignores SIGTERM.
func (f fleet) preemptDeaf(s script, stopTimeout string, flags ...string) (w *harness.Worker, asked time.Time) {
	f.t.Helper()
	w = f.runs(s, "w", append(flags, "--capacity", "cpu=1", "--stop-timeout", "1h")...)
	f.declare("root.borrower", "preemption: {stopTimeout: "+stopTimeout+"}")
	f.declare("root.owner", "min: {cpu: 1}, preemption: {belowMin: 0s}")
	f.enqueue("deaf", "root.borrower", 1, false)
	s.awaitSigns(1, "trapped")
	asked = time.Now()
	f.enqueue("claim", "root.owner", 1, false)
	s.awaitSigns(1, "term")
	return w, asked
}

func TestVictimThatIgnoresSIGTERMIsKilledAtItsQueuesStopTimeout(t *testing.T) {
	t.Parallel()
	for name, body := range map[string]string{
		"the command":         deaf,
		"what it left behind": "(" + deaf + ") & until grep -q trapped notes; do sleep 0.01; done",
	} {
		t.Run(name, func(t *testing.T) {
			f, s := startFleet(t), newScript(t, signing+`[ $COORD_JOB = deaf ] || tick end; `+body)
			_, asked := f.preemptDeaf(s, "2s")
			s.awaitSigns(2, "start")
			require.Greater(t, time.Since(asked), 2*time.Second)
			s.awaitSigns(len(s.signs("tick"))+5, "tick")
			tasks := tasksOf(s.signs())
			require.NotContains(t, tasks[slices.Index(tasks, "claim/0"):], "deaf/0")
			require.Len(t, s.signs("term"), 1)
			f.requireVictim("deaf")
		})
	}
}

func TestVictimsStopTimeoutDoesNotOutlastTheLease(t *testing.T) {
	f, s := startFleet(t), newScript(t, signing+deaf)
	frozen, _ := f.preemptDeaf(s, "1h", "--ttl", shortTTL)
	frozen.Signal(syscall.SIGSTOP) // so that only the watchdog can end the command
	f.runs(s, "spare", "--capacity", "cpu=1")
	f.awaitDeparture("w")
	harness.Eventually(t, "only the spare's command is heard from", func() bool {
		signs := s.signs()
		return !slices.ContainsFunc(signs[max(0, len(signs)-10):], func(s sign) bool { return s.worker != "spare" })
	})
}

// requireJobCounts waits until coordctl shows each queue's running and waiting jobs, as in "root 1+2".
func (f fleet) requireJobCounts(want string) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(c *assert.CollectT) {
		var queues []admin.Queue
		require.NoError(c, json.Unmarshal([]byte(f.Try("", "get", "queues", "-o", "json").Stdout), &queues))
		var counts []string
		for _, q := range queues {
			counts = append(counts, fmt.Sprintf("%s %d+%d", q.Name, q.Status.RunningJobs, q.Status.WaitingJobs))
		}
		require.Equal(c, want, strings.Join(counts, ", "))
	}, harness.Patience, 100*time.Millisecond)
}

func TestRaisedLimitStartsTheOldestJobsAndANewLeaderCountsThem(t *testing.T) {
	f := startWithStandby(t)
	f.join("w", "--capacity", "cpu=9")
	f.declare("root.team", "maxRunningJobs: 1")
	f.declare("root.team.a", "weight: 1")
	f.declare("root.team.b", "weight: 9")
	// Neither names nor shares are in the order of age.
	for _, job := range []string{"a5", "a4", "b3", "a2", "b1"} {
		f.enqueue(job, "root.team."+job[:1], 1, false)
	}
	requireStarted := func(jobs ...string) {
		t.Helper()
		for _, job := range jobs {
			f.awaitJob(job, "has run", func(s model.JobStatus) bool { return s.Attempts > 0 && s.Starting == 0 })
		}
		f.catchUp()
		var started []string
		for _, e := range f.History().Only(harness.Started) {
			started = append(started, e.Job)
		}
		require.ElementsMatch(t, jobs, started)
	}
	requireStarted("a5")
	f.awaitJob("a4", "is held by a limit", func(s model.JobStatus) bool { return s.Cause == model.Limit })

	f.declare("root.team", "maxRunningJobs: 3")
	requireStarted("a5", "a4", "b3")
	f.killLeader()
	f.requireJobCounts("root 3+2, root.default 0+0, root.team 3+2, root.team.a 2+1, root.team.b 1+1")
	requireStarted("a5", "a4", "b3")

	f.do("cancel job ana/b3")
	requireStarted("a5", "a4", "b3", "a2")
	f.requireJobCounts("root 3+1, root.default 0+0, root.team 3+1, root.team.a 3+0, root.team.b 0+1")
	require.Len(t, f.History().Only(harness.Stopped), 1)
}
