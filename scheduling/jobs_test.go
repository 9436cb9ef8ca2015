package scheduling_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func group(name string, count int, memory model.Amount) model.Group {
	return model.Group{Name: name, Count: &count, Resources: model.Resources{"memory": memory}}
}

func job(name string, groups ...model.Group) model.Job { return model.Job{Name: name, Groups: groups} }

func gang(name string, groups ...model.Group) model.Job {
	return model.Job{Name: name, Gang: true, Groups: groups}
}

// clusterOf has a worker with each amount of memory.
func clusterOf(t *testing.T, memories ...model.Amount) *cluster {
	t.Helper()
	c := newCluster(t, 1)
	for i, memory := range memories {
		c.joinWith(fmt.Sprint("w", i), memory)
	}
	return c
}

func (c *cluster) joinWith(name string, memory model.Amount) {
	c.joinAs(model.Worker{Name: name, Capacity: model.Resources{"memory": memory}})
}

func TestJ2ApartBindsTheJobThatSaysNothing(t *testing.T) {
	c := clusterOf(t, 10, 10)
	a := job("a", group("x", 1, 1))
	a.Apart = []model.Rule{{Groups: []model.GroupRef{{Group: "x"}, {Job: "b", Group: "y"}}}}
	c.submit(a)
	c.settle()
	c.failOver()
	c.submit(job("b", group("y", 12, 1)))
	c.settle()
	require.Len(t, c.runningTasks("b"), 10)
	require.NotContains(t, c.workersOfJob("b"), c.workersOfJob("a")[0])

	c.finish("a", "", model.Succeeded)
	c.rounds(4)
	require.Len(t, c.runningTasks("b"), 12)
}

func TestJ3RackWithNoEligibleWorkerIsNoDomain(t *testing.T) {
	c := newCluster(t, 1)
	for i, disk := range []string{"ssd", "ssd", "hdd"} {
		c.joinAs(model.Worker{Name: fmt.Sprint("w", i), Labels: map[string]string{"rack": fmt.Sprint("r", i), "disk": disk}})
	}
	for domains, running := range map[int]int{2: 6, 3: 0} {
		name := fmt.Sprint("over", domains)
		c.submit(job(name, model.Group{Name: "g", Count: new(6), Selector: model.Selector{"disk": {"ssd"}}, MinDomains: map[model.Scope]int{"rack": domains}}))
		c.settle()
		require.Len(t, c.runningTasks(name), running)
	}
	require.Equal(t, map[string]int{"w0": 3, "w1": 3}, c.tasksByWorker("over2"))
	require.Equal(t, model.Infeasible, c.job("over3").Cause)
}

// mycielski needs one more worker for each step, though no three of its groups are all apart.
func mycielski(steps int) model.Job {
	size, edges := 2, [][2]int{{0, 1}}
	for range steps {
		for _, e := range edges {
			edges = append(edges, [2]int{e[0], size + e[1]}, [2]int{e[1], size + e[0]})
		}
		for i := range size {
			edges = append(edges, [2]int{size + i, 2 * size})
		}
		size = 2*size + 1
	}
	hard := gang("hard")
	for _, name := range names("v", size) {
		hard.Groups = append(hard.Groups, model.Group{Name: name})
	}
	for _, e := range edges {
		hard.Apart = append(hard.Apart, model.Rule{Groups: []model.GroupRef{{Group: hard.Groups[e[0]].Name}, {Group: hard.Groups[e[1]].Name}}})
	}
	return hard
}

func TestJ11SearchThatRunsOutIsUnknownAndHoldsNothingUp(t *testing.T) {
	c := newCluster(t, 1)
	c.join(names("w", 6)...)
	c.apply(set("s", 12, 2))
	c.submit(job("other", model.Group{Name: "g", Count: new(6)}))
	c.settle()
	hard := mycielski(5)
	hard.Search.Steps = 2000
	c.submit(hard)
	c.cycle(always)
	require.NotNil(t, c.search)

	search := c.search
	c.search = nil
	c.kill("w0")
	c.rounds(10)
	require.True(t, c.statuses["s"].Settled, "replicas fail over while it is searched for")
	require.Len(t, c.runningTasks("other"), 6)
	require.False(t, c.job("hard").Settled)

	c.search = search
	c.settle()
	status := c.job("hard")
	require.Equal(t, model.Unknown, status.Cause)
	require.Positive(t, status.Search.Steps)
	require.Equal(t, 7, c.started, "nothing is evicted")

	c.calmDown()
	c.now = c.now.Add(time.Hour)
	c.cycle(always)
	require.Nil(t, c.search, "nothing has changed, so it is not searched for again")
}

func TestSearchForAJobThatHasChangedOrGoneIsStopped(t *testing.T) {
	for _, change := range []func(*cluster){
		func(c *cluster) { c.submit(mycielski(4)) }, func(c *cluster) { c.cancel("hard") }, func(c *cluster) { c.deleteJob("hard") },
	} {
		c := newCluster(t, 1)
		c.join(names("w", 6)...)
		c.submit(mycielski(5))
		c.cycle(always)
		c.submit(job("other", model.Group{Name: "g"}))
		c.cycle(always)
		require.False(t, c.result.Jobs.Moot)
		change(c)
		c.cycle(always)
		require.True(t, c.result.Jobs.Moot)
	}
}

func TestPriorityAndThenAge(t *testing.T) {
	c := clusterOf(t, 1)
	c.submit(job("running", group("g", 1, 1)))
	c.settle()
	for _, j := range []model.Job{job("z-old", group("g", 1, 1)), job("a-new", group("g", 1, 1)), {Name: "urgent", Priority: 1, Groups: []model.Group{group("g", 1, 1)}}} {
		c.submit(j)
	}
	for _, next := range []string{"urgent", "z-old", "a-new"} {
		c.finish("", "", model.Succeeded)
		c.rounds(3)
		require.Len(t, c.runningTasks(next), 1)
	}
}

func TestGroupsStartAfterOthersAndTheJobIsKeptForItsRetention(t *testing.T) {
	c := clusterOf(t, 1000)
	skipped, last := group("skipped", 0, 1), group("last", 1, 1)
	skipped.After, last.After = []string{"first"}, []string{"skipped"}
	etl := job("etl", last, skipped, group("first", 600, 1))
	etl.Retention = model.Duration(time.Hour)
	c.submit(etl)
	c.settle()
	require.Equal(t, model.TaskCounts{Tasks: 601, Later: 1, Running: 600, Attempts: 600}, c.job("etl").TaskCounts)

	for _, a := range c.runningTasks("etl")[100:500] {
		c.conclude(a, model.Succeeded)
	}
	c.rounds(2)
	c.failOver()
	c.finish("etl", "first", model.Succeeded)
	c.rounds(3)
	require.Equal(t, "last", c.runningTasks("etl")[0].Group)
	c.finish("etl", "", model.Succeeded)
	c.rounds(2)
	require.Equal(t, model.JobSucceeded, c.job("etl").State)
	require.Equal(t, 601, c.started)
	require.Empty(t, c.progress)
	require.Equal(t, c.job("etl").Ended.Add(time.Hour), c.result.Wake.UTC())

	c.failOver()
	c.now = c.now.Add(time.Hour)
	c.rounds(3)
	require.Empty(t, c.jobs)
	require.Empty(t, c.jobStatuses)
}

func TestFailedTaskBacksOffElsewhereAndThenFailsItsJob(t *testing.T) {
	c := clusterOf(t, 10, 10)
	c.submit(job("j", group("bad", 1, 1), group("good", 1, 1)))
	c.settle()
	for attempt, pause := range []time.Duration{time.Second, 2 * time.Second} {
		failedOn := ""
		for _, a := range c.runningTasks("j") {
			if a.Group == "bad" {
				failedOn, a.state = a.on.spec.Name, model.Failed
			}
		}
		c.rounds(2)
		c.failOver()
		require.Equal(t, 1, c.job("j").Retrying)
		require.Contains(t, c.job("j").Reason, "broken")
		require.WithinDuration(t, c.now.Add(pause), c.result.Wake, 0)
		c.now = c.result.Wake
		c.rounds(2)
		retry := c.runningTasks("j")[1]
		require.Equal(t, attempt+2, retry.Attempt)
		require.True(t, attempt > 0 || retry.on.spec.Name != failedOn)
	}
	c.finish("j", "bad", model.Failed)
	c.rounds(4)
	require.Equal(t, model.JobFailed, c.job("j").State)
	require.Contains(t, c.job("j").Reason, "task bad/0 failed 3 times")
	require.Empty(t, c.runningTasks("j"))

	c.rerun("j")
	c.settle()
	require.Equal(t, model.TaskCounts{Tasks: 2, Running: 2, Attempts: 2}, c.job("j").TaskCounts)
}

func TestOneBrokenWorkerDoesNotFailABatch(t *testing.T) {
	for _, memory := range []model.Amount{1, 4} {
		c := clusterOf(t, memory, memory)
		c.outcome = func(a *attempt) model.State { return map[string]model.State{"w0": model.Failed}[a.on.spec.Name] }
		c.submit(job("j", group("g", 5*int(memory), 1)))
		for range 5 {
			c.rounds(300)
			require.Equal(t, []string{"w1"}, c.workersOfJob("j"), "%+v", c.job("j"))
			c.finish("j", "", model.Succeeded)
		}
		c.rounds(2)
		require.Equal(t, model.JobSucceeded, c.job("j").State, c.job("j").Reason)
	}
}

func TestJobThatIsScaledToNothingHasNotSucceeded(t *testing.T) {
	c := clusterOf(t, 2)
	c.submit(job("empty", group("g", 0, 1)))
	for _, count := range []int{2, 0, 1} {
		c.submit(job("j", group("g", count, 1)))
		c.settle()
		c.failOver()
		require.Len(t, c.runningTasks("j"), count)
		require.Equal(t, model.JobRunning, c.job("j").State)
	}
	require.Equal(t, model.JobSucceeded, c.job("empty").State)
}

func TestLongRunningTasksStartAgainAndScale(t *testing.T) {
	c := clusterOf(t, 10)
	service := func(count int, version string) {
		g := group("g", count, 1)
		g.Params = model.NewParams(map[string]string{"v": version})
		c.submit(model.Job{Name: "s", LongRunning: true, Groups: []model.Group{g}})
		c.settle()
	}
	service(2, "1")
	for range 5 {
		c.finish("s", "", model.Failed)
		c.round()
		c.settle()
	}
	c.finish("s", "", model.Succeeded)
	c.round()
	c.settle()
	require.Len(t, c.runningTasks("s"), 2)

	service(3, "2")
	var versions []string
	for _, a := range c.runningTasks("s") {
		versions = append(versions, a.Params.Map()["v"])
	}
	require.Equal(t, []string{"1", "1", "2"}, versions)
	service(1, "2")
	require.Len(t, c.runningTasks("s"), 1)
	require.Zero(t, c.runningTasks("s")[0].Index)

	c.cancel("s")
	c.settle()
	require.Equal(t, model.JobCancelled, c.job("s").State)
	require.Empty(t, c.runningTasks("s"))
}

func TestTaskWaitsForItsWorkerThenItsRackAcrossLeaders(t *testing.T) {
	c := newCluster(t, 1)
	for i, rack := range []string{"r1", "r1", "r2"} {
		c.joinAs(model.Worker{Name: fmt.Sprint("w", i), Labels: map[string]string{"rack": rack}, Capacity: model.Resources{"memory": 1}})
	}
	near := group("g", 3, 1)
	near.Locality = []model.Ask{{Worker: "w0", Count: 3}}
	c.submit(job("j", near))
	c.rounds(25)
	require.Equal(t, []string{"w0"}, c.workersOfJob("j"))
	require.Equal(t, []model.Ask{{Worker: "w0", Count: 2}}, c.job("j").Groups[0].Locality.Pending)
	c.failOver()
	c.rounds(30)
	require.Equal(t, []string{"w0", "w1"}, c.workersOfJob("j"))
	c.rounds(10)
	require.Equal(t, &model.LocalityStatus{OnWorker: 1, InRack: 1, Elsewhere: 1}, c.job("j").Groups[0].Locality)
}

func TestDeletedJobsRuleBindsUntilItsTasksHaveStopped(t *testing.T) {
	c, a := clusterOf(t, 10), job("a", group("x", 1, 1))
	a.Apart = []model.Rule{{Groups: []model.GroupRef{{Group: "x"}, {Job: "b", Group: "y"}}}}
	c.submit(a)
	c.submit(job("b", group("y", 1, 1)))
	c.settle()
	c.deleteJob("a")
	c.cycle(always)
	require.Equal(t, 1, c.job("b").Waiting)
	c.settle()
	require.Len(t, c.runningTasks("b"), 1)
}

func TestNewParamsEndABackOff(t *testing.T) {
	c, slow := clusterOf(t, 1), job("j", group("g", 1, 1))
	slow.Backoff = model.Duration(time.Hour)
	c.submit(slow)
	c.settle()
	c.finish("j", "", model.Failed)
	c.rounds(2)
	slow.Groups = []model.Group{{Name: "g", Params: model.NewParams(map[string]string{"input": "mended"})}}
	c.submit(slow)
	c.rounds(2)
	require.Len(t, c.runningTasks("j"), 1)
}
