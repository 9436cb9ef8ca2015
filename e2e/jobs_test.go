package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

func jobID(name string) model.JobID { return model.JobID{User: "ana", Name: name} }

func (f fleet) submit(job, fields string) {
	f.t.Helper()
	f.Run(fmt.Sprintf("{kind: Job, user: ana, name: %s, %s}", job, fields), "apply", "-f", "-")
}

// runs starts a worker that runs a script.
func (f fleet) runs(s script, name string, flags ...string) *harness.Worker {
	f.t.Helper()
	return f.join(name, append(flags, s.command()...)...)
}

func (f fleet) jobStatus(job string) model.JobStatus {
	f.t.Helper()
	jobs, err := f.Admin.Job(jobID(job)).Get(f.t.Context())
	require.NoError(f.t, err)
	require.Len(f.t, jobs, 1)
	return jobs[0].Status
}

func (f fleet) awaitJob(job, what string, passes func(model.JobStatus) bool) (status model.JobStatus) {
	f.t.Helper()
	harness.Eventually(f.t, "job "+job+" "+what, func() bool {
		status = f.jobStatus(job)
		return passes(status)
	})
	return status
}

func (f fleet) awaitRunning(job string, tasks int) model.JobStatus {
	f.t.Helper()
	return f.awaitJob(job, fmt.Sprint("runs ", tasks, " tasks"), func(s model.JobStatus) bool { return s.Running == tasks && s.Starting+s.Stopping == 0 })
}

// succeeds waits for a job as a user would.
func (f fleet) succeeds(job string) model.JobStatus {
	f.t.Helper()
	f.do("wait job ana/" + job + " --timeout " + harness.Patience.String())
	return f.jobStatus(job)
}

func (f fleet) awaitDeparture(worker string) {
	f.t.Helper()
	harness.Eventually(f.t, worker+" has gone", func() bool {
		registered, err := f.Admin.Workers(worker).Get(f.t.Context())
		return err == nil && len(registered) == 0
	})
}

func TestBatchFinishesWhileAWorkerAndTheLeaderAreKilled(t *testing.T) {
	f := startWithStandby(t)
	// The first 9 tasks go straight through, and the next fill every worker until they are let go. Some fail once.
	s := newScript(t, signing+`
		[ $COORD_INDEX -lt 9 ] || { sign held; tick go-$COORD_WORKER; }
		[ $COORD_GROUP = publish ] || [ $((COORD_INDEX % 10)) != 5 ] || ! mkdir failed-$COORD_INDEX 2>/dev/null || exit 1
		sign finish`)
	doomed := f.runs(s, "doomed", "--capacity", "cpu=3", "--ttl", shortTTL)
	f.runs(s, "a", "--capacity", "cpu=3")
	f.runs(s, "b", "--capacity", "cpu=3")
	f.submit("batch", "backoff: 10ms, groups: [{name: parse, count: 27, resources: {cpu: 1}}, {name: publish, after: [parse]}]")
	s.awaitSigns(9, "held")

	doomed.Kill()
	f.Coordinators[f.Leader()].Kill()
	s.touch("go-a") // so that tasks end while there is no leader
	s.touch("go-b")
	status := f.succeeds("batch")

	require.Equal(t, 28, status.Succeeded)
	signs := s.signs()
	require.NoError(t, checkNoTaskRunsTwiceAtOnce(signs))
	require.NoError(t, checkEveryTaskFinishes(signs, 28, "doomed"))
	require.Len(t, s.signs("start"), 28+3+3, "three failed, and three were lost")
	require.Equal(t, 28+3+3, status.Attempts)
	require.Equal(t, "publish/0", signs[len(signs)-2].task)
}

func TestTaskWithGraceRunsThroughACutLinkAndIsAdopted(t *testing.T) {
	f, s := startFleet(t), newScript(t, signing+`tick end-$COORD_INDEX; sign finish`)
	link := testproxy.Start(t, f.Endpoints[0])
	f.runs(s, "cut", "--endpoints", link.URL, "--ttl", shortTTL)
	f.submit("long", "grace: 1h, groups: [{name: g, count: 2}]")
	f.awaitRunning("long", 2)
	f.runs(s, "spare")

	link.Freeze()
	f.awaitDeparture("cut")
	f.changeLeader()
	s.touch("end-0")
	s.awaitSigns(1, "finish")
	link.Mend()
	f.awaitJob("long", "has the outcome from the cut", func(s model.JobStatus) bool { return s.Succeeded == 1 })
	harness.Eventually(t, "the other task is adopted", func() bool {
		return !strings.Contains(stored(t, f.Cluster, "results/grants/cut/tasks/0", ""), "adrift")
	})
	f.awaitRunning("long", 1)

	s.touch("end-1")
	require.Equal(t, 2, f.succeeds("long").Attempts)
	require.Len(t, s.signs("start"), 2)
	require.NoError(t, checkEveryTaskFinishes(s.signs(), 2))
}

func TestTaskOfAFrozenWorkerIsKilledWhenItsGraceEndsAndOnlyThenRunAgain(t *testing.T) {
	f, s := startFleet(t), newScript(t, signing+`trap '' TERM; tick end-$COORD_WORKER; sign finish`)
	frozen := f.runs(s, "frozen", "--ttl", shortTTL)
	f.submit("long", "grace: 3s, groups: [{name: g}]")
	f.awaitRunning("long", 1)
	f.runs(s, "spare")

	frozen.Signal(syscall.SIGSTOP) // so that only the watchdog can end the command
	f.awaitDeparture("frozen")
	expired := len(s.signs())
	require.Equal(t, "spare", s.awaitSigns(2, "start")[1].worker)
	require.Equal(t, "frozen", s.signs()[expired].worker, "it outlives the lease")

	frozen.Signal(syscall.SIGCONT)
	harness.Eventually(t, "it joins again", func() bool { return strings.Count(frozen.Log(), "joined") == 2 })
	s.awaitSigns(len(s.signs("tick"))+5, "tick")
	s.touch("end-spare")
	require.Equal(t, 2, f.succeeds("long").Attempts)
	require.NoError(t, checkNoTaskRunsTwiceAtOnce(s.signs()))
}

func TestExitingWorkerHandsItsTasksOnWithoutWaitingOutTheirGrace(t *testing.T) {
	f, s := startFleet(t), newScript(t, signing+`trap 'exit 0' TERM; sign trapped; tick end; sign finish`)
	first := f.runs(s, "first")
	f.submit("long", "grace: 1h, retries: 0, groups: [{name: g}]")
	s.awaitSigns(1, "trapped")
	f.runs(s, "second")
	first.Stop()
	require.Contains(t, first.Log(), "replicas=0 tasks=1")
	require.Equal(t, "second", s.awaitSigns(2, "start")[1].worker, "exiting with 0 when told to stop is no success")
	s.touch("end")
	f.succeeds("long")
	require.NoError(t, checkNoTaskRunsTwiceAtOnce(s.signs()))
}

func TestDrainLetsTasksFinishUntilItsDeadline(t *testing.T) {
	f, s := startFleet(t), newScript(t, signing+`tick end-$COORD_INDEX; sign finish`)
	f.runs(s, "old")
	f.submit("batch", "retries: 0, groups: [{name: g, count: 2}]")
	f.awaitRunning("batch", 2)
	f.runs(s, "new")

	drain := harness.Start(t, "drain", "coordctl", "--endpoints", f.Endpoints[0], "drain", "old", "--deadline", "1h")
	drain.AwaitLog("2 tasks")
	f.catchUp()
	s.touch("end-0")
	f.awaitJob("batch", "has a success", func(s model.JobStatus) bool { return s.Succeeded == 1 })
	require.Len(t, s.signs("start"), 2)
	require.Empty(t, drain.Output())

	began := time.Now()
	f.do("drain old --deadline 1s")
	require.Greater(t, time.Since(began), time.Second)
	require.Zero(t, drain.Wait())
	moved := s.awaitSigns(3, "start")[2]
	require.Equal(t, []string{"new", "g/1"}, []string{moved.worker, moved.task})
	s.touch("end-1")
	f.succeeds("batch")
	require.NoError(t, checkNoTaskRunsTwiceAtOnce(s.signs()))
	require.NoError(t, checkEveryTaskFinishes(s.signs(), 2))
}

func TestCommandThatFailsOrOverrunsFailsItsJob(t *testing.T) {
	f, s := startFleet(t), newScript(t, `note $COORD_ATTEMPT; [ $COORD_GROUP = slow ] || exit 3; trap 'exit 0' TERM; idle`)
	f.runs(s, "w")
	f.submit("broken", "retries: 1, backoff: 10ms, groups: [{name: bad}]")
	f.submit("late", "retries: 0, groups: [{name: slow, timeLimit: 1s}]")
	for job, reason := range map[string]string{"broken": "the command exited with status 3", "late": "stopped at its time limit of 1s"} {
		result := f.Try("", "wait", "job", "ana/"+job, "--timeout", harness.Patience.String())
		require.Equal(t, 1, result.Status)
		require.Contains(t, result.Stdout+result.Stderr, reason)
	}
	require.Equal(t, []string{"w bad/0 1", "w bad/0 2"}, slices.DeleteFunc(s.notes(), func(note string) bool { return strings.Contains(note, "slow") }))
}

func TestWorkerWithNoCommandPrintsItsTasks(t *testing.T) {
	f := startFleet(t)
	w := f.join("w", "--devices", "gpu=a")
	f.submit("held", "groups: [{name: g, resources: {gpu: 1}, params: {day: one}}]")
	f.awaitRunning("held", 1)
	f.do("cancel job ana/held")
	f.awaitJob("held", "is cancelled", func(s model.JobStatus) bool { return s.State == model.JobCancelled })

	events, lines := w.Events(), slices.Collect(strings.Lines(w.Output()))
	require.Len(t, lines, 2)
	for i, own := range []string{`"event":"start"`, `"event":"stop","cause":"the job was cancelled, or has failed"`} {
		require.JSONEq(t, fmt.Sprintf(`{%s,"time":%q,"token":%d,"worker":"w","user":"ana","job":"held","group":"g","index":0,"slot":0,
			"attempt":1,"groupSize":1,"resources":{"gpu":"1"},"devices":{"gpu":["a"]},"params":{"day":"one"}}`,
			own, events[i].Time.Format("2006-01-02T15:04:05.000000000Z"), events[i].Token), lines[i])
	}
}
