package scheduling_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestJ1GangThatFirstFitCannotPlace(t *testing.T) {
	c := clusterOf(t, 10, 10)
	c.submit(gang("g", group("large", 2, 4), group("small", 4, 3)))
	c.settle()
	require.Equal(t, map[string]int{"w0": 3, "w1": 3}, c.tasksByWorker("g"))
}

func TestJ6OneOfTwoGangsRunsWhole(t *testing.T) {
	c := clusterOf(t, 4, 4)
	c.submit(gang("first", group("g", 6, 1)))
	c.submit(gang("second", group("g", 6, 1)))
	c.settle()
	require.Len(t, c.runningTasks("first"), 6)
	require.Empty(t, c.runningTasks("second"))
	require.Equal(t, model.JobWaiting, c.job("second").State)
	require.NotEmpty(t, c.job("second").Reason)

	c.finish("first", "", model.Succeeded)
	c.rounds(4)
	require.Equal(t, model.JobSucceeded, c.job("first").State)
	require.Len(t, c.runningTasks("second"), 6)
}

func TestJ7GangIsRepairedOrReleasedWhole(t *testing.T) {
	c := clusterOf(t, 2, 2, 2)
	c.submit(gang("g", group("g", 4, 1)))
	c.settle()
	c.kill(c.workersOfJob("g")[0])
	c.settle()
	require.Len(t, c.runningTasks("g"), 4)
	require.Equal(t, 6, c.started, "only the lost tasks start again")
	for _, a := range c.runningTasks("g") {
		require.Equal(t, a.on.spec.Address, c.peers[model.BlockID{GroupID: a.GroupID}].Addresses[a.Index])
	}

	c.kill(c.workersOfJob("g")[0])
	c.failOver()
	c.settle()
	require.Empty(t, c.runningTasks("g"))
	require.Equal(t, 4, c.job("g").Waiting)
	require.Contains(t, c.job("g").Reason, "the gang was released, since it lost task g/")

	c.joinWith("new", 2)
	c.settle()
	require.Len(t, c.runningTasks("g"), 4)
}

func TestGangThatCannotGrowKeepsRunning(t *testing.T) {
	c := clusterOf(t, 4)
	c.submit(gang("g", group("g", 3, 1)))
	c.settle()
	c.submit(gang("g", group("g", 5, 1)))
	c.settle()
	c.failOver()
	c.settle()
	require.Len(t, c.runningTasks("g"), 3)
	require.Equal(t, 3, c.started)
	require.Equal(t, 2, c.job("g").Waiting)
}

func TestGangKeepsItsRoomThroughABackOff(t *testing.T) {
	c := clusterOf(t, 4)
	c.submit(gang("g", group("g", 4, 1)))
	c.settle()
	c.submit(model.Job{Name: "backlog", Priority: 1, Groups: []model.Group{group("g", 100, 1)}})
	c.conclude(c.runningTasks("g")[0], model.Failed)
	c.round()
	c.settle()
	require.Len(t, c.runningTasks("g"), 4)
	require.Equal(t, 5, c.started)
}

func TestGangThatWaitsToGrowIsRepairedAsItWas(t *testing.T) {
	c := clusterOf(t, 4)
	c.submit(gang("g", group("g", 3, 1)))
	c.cycle(always)
	c.submit(gang("g", group("g", 5, 1)))
	c.failOver()
	c.settle()
	c.conclude(c.runningTasks("g")[0], model.Lost)
	c.round()
	c.settle()
	require.Len(t, c.runningTasks("g"), 3)
	require.Equal(t, 4, c.started)
}

func TestGangThatWasHalfWrittenIsReleasedIfItsRoomHasGone(t *testing.T) {
	c := clusterOf(t, 2, 2)
	c.submit(gang("g", group("g", 4, 1)))
	c.cycle(always)
	delete(c.taskPages, model.PageID{Worker: "w1"})
	c.kill("w1")
	c.failOver()
	c.settle()
	require.Empty(t, c.runningTasks("g"))
}

func TestJobThatIsNoLongerAGangIsNotReleased(t *testing.T) {
	c := clusterOf(t, 2, 2)
	c.submit(gang("g", group("g", 4, 1)))
	c.settle()
	c.submit(job("g", group("g", 4, 1)))
	c.kill("w0")
	c.settle()
	require.Len(t, c.runningTasks("g"), 2)
	require.Equal(t, 4, c.started)
}

func TestGangForgetsTheTasksAndGroupsThatItDrops(t *testing.T) {
	c := clusterOf(t, 10)
	for _, name := range names("v", 5) {
		c.submit(model.Job{Name: "g", Gang: true, LongRunning: true, Groups: []model.Group{group(name, 4, 1)}})
		c.settle()
	}
	c.submit(model.Job{Name: "g", Gang: true, LongRunning: true, Groups: []model.Group{group("v4", 2, 1)}})
	c.settle()
	require.Len(t, c.progress, 1)
	require.Len(t, c.peers, 1)
	require.Len(t, c.peers[sortedKeys(c.peers)[0]].Addresses, 2)
}
