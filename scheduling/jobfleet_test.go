package scheduling_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestTaskWithGraceIsTakenBackOrPlacedAgainAfterIt(t *testing.T) {
	c := clusterOf(t, 1, 1)
	patient := job("j", group("g", 1, 1))
	patient.Grace = model.Duration(30 * time.Second)
	c.submit(patient)
	c.settle()
	name := c.workersOfJob("j")[0]

	process := c.cutOff(name)
	c.rounds(100)
	require.Contains(t, c.job("j").Reason, "may still be running on worker "+name)
	c.failOver()
	c.rejoin(process)
	c.settle()
	c.rounds(2)
	require.Equal(t, []string{name}, c.workersOfJob("j"))
	require.Equal(t, 1, c.started)

	c.cutOff(name)
	c.joinWith(name, 1) // another process, which knows nothing of the task
	c.rounds(295)
	require.Equal(t, 1, c.started)
	c.rounds(10)
	require.Equal(t, 2, c.started)
}

func TestDrainLetsTasksFinishUntilItsDeadline(t *testing.T) {
	c := clusterOf(t, 10)
	c.submit(job("batch", group("g", 2, 1)))
	c.submit(model.Job{Name: "service", LongRunning: true, Groups: []model.Group{group("g", 1, 1)}})
	c.settle()
	c.joinWith("spare", 10)
	deadline := c.now.Add(time.Hour)
	c.restrict("w0", model.Restriction{Draining: true, Deadline: deadline})
	c.settle()
	require.Equal(t, []string{"spare"}, c.workersOfJob("service"))
	require.Equal(t, []string{"w0"}, c.workersOfJob("batch"))
	require.Equal(t, deadline, c.result.Wake)

	c.conclude(c.runningTasks("batch")[0], model.Succeeded)
	c.rounds(2)
	c.now = deadline
	c.settle()
	require.Equal(t, map[string]int{"spare": 1}, c.tasksByWorker("batch"))
}

func TestReplicasComeBeforeTasksForFreeRoom(t *testing.T) {
	c := clusterOf(t, 10)
	c.submit(job("stream", group("g", 100, 1)))
	c.settle()
	large := set("s", 1, 1)
	large.Resources = model.Resources{"memory": 4}
	c.apply(large)
	c.settle()
	require.Contains(t, c.statuses["s"].Reason, "being cleared for one")
	require.Len(t, c.runningTasks("stream"), 10, "running tasks stay")

	for range 6 {
		c.conclude(c.runningTasks("stream")[0], model.Succeeded)
		c.rounds(3)
	}
	require.Len(t, c.running(), 1)
	require.Len(t, c.runningTasks("stream"), 6)

	c.deleteSet("s")
	c.settle()
	require.Len(t, c.runningTasks("stream"), 10)
}

func TestEvictedWorkerIsNotGivenItsTasksBack(t *testing.T) {
	c, patient := clusterOf(t, 1), job("j", group("g", 1, 1))
	patient.Grace = model.Duration(2 * time.Second)
	c.submit(patient)
	c.settle()
	c.evict("w0", model.Eviction{Incarnation: c.workers["w0"].incarnation, TTL: model.Duration(time.Second)})
	c.rejoin(c.cutOff("w0"))
	c.cycle(always)
	grant := c.taskPages[model.PageID{Worker: "w0"}].Grants[0]
	c.planner.ObserveTasks(model.TaskReport{
		PageID: model.PageID{Worker: "w0"}, Incarnation: c.workers["w0"].incarnation, Seen: c.token,
		Holdings: []model.TaskHolding{{GroupID: grant.GroupID, Token: grant.Token, State: model.Stopping, Stuck: true}},
	})
	c.now = c.now.Add(3 * time.Second)
	c.cycle(always)
	require.Equal(t, 2, c.taskPages[model.PageID{Worker: "w0"}].Grants[0].Attempt)
}

func TestLongRunningTaskStaysOnADrainingWorkerUntilAnotherHasRoom(t *testing.T) {
	c := clusterOf(t, 3)
	c.submit(model.Job{Name: "s", Gang: true, LongRunning: true, Groups: []model.Group{group("g", 3, 1)}})
	c.settle()
	c.restrict("w0", model.Restriction{Draining: true})
	c.settle()
	require.Contains(t, c.job("s").Reason, "stays on draining worker w0")
	c.joinWith("new", 2)
	c.settle(func() { require.GreaterOrEqual(t, len(c.runningTasks("s")), 2) })
	require.Equal(t, map[string]int{"w0": 1, "new": 2}, c.tasksByWorker("s"))
}

func TestRoomForAReplicaIsNotClaimedFromTasksThatNeverEnd(t *testing.T) {
	c := clusterOf(t, 4)
	c.submit(model.Job{Name: "service", LongRunning: true, Groups: []model.Group{group("g", 4, 1)}})
	c.settle()
	c.joinWith("w1", 4)
	c.submit(job("stream", group("g", 100, 1)))
	c.settle()
	large := set("s", 1, 1)
	large.Resources = model.Resources{"memory": 3}
	c.apply(large)
	for range 3 {
		c.conclude(c.runningTasks("stream")[0], model.Succeeded)
		c.rounds(3)
	}
	require.Len(t, c.running(), 1)
}
