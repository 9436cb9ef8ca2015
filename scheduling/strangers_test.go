package scheduling_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestStartedJobStaysInItsQueueUntilAnotherAdmitsIt(t *testing.T) {
	for to, reason := range map[string]string{
		"root.theirs": "ana is not among the users of queue root.theirs",
		"root.shut":   "queue root.shut is closed to new jobs",
		"root.none":   `there is no queue "root.none"`,
	} {
		c := clusterOf(t, 10)
		c.putQueues(model.Queue{Name: "root.own", Bounds: model.Bounds{Max: memory(2)}})
		c.fill(in("root.own", job("mover", group("g", 5, 1))), in("root.own", job("next", group("g", 2, 1))))
		c.putQueues(model.Queue{Name: "root.theirs", Users: []string{"bo"}}, model.Queue{Name: "root.shut", Closed: true})
		c.editJob("mover", func(s *model.Submission) { s.Queue = to })
		for range 2 {
			c.pass(time.Minute)
			require.Equal(t, map[string]int{"mover": 2}, c.tasksByJob(), to)
			require.Equal(t, 1, c.queue("root.own").RunningJobs)
			require.Contains(t, c.job("mover").Reason, "it stays in queue root.own, since "+reason)
			c.failOver()
		}
		c.settle()
		c.putQueues(model.Queue{Name: to})
		c.settle()
		require.Equal(t, map[string]int{"mover": 5, "next": 2}, c.tasksByJob(), to)
		require.Equal(t, to, c.job("mover").AdmittedTo)
		require.Empty(t, c.job("mover").Reason)
	}
}

func TestPriorityThatIsRaisedPastAQueuesLimitPreemptsNobody(t *testing.T) {
	c := clusterOf(t, 4)
	c.putQueues(model.Queue{Name: "root.q", MaxPriority: new(0)})
	c.fill(in("root.q", job("pushy", group("g", 1, 1))), of("bo", in("root.q", job("victim", group("g", 3, 1)))))
	c.editJob("pushy", func(s *model.Submission) { s.Priority, s.Groups = 9, []model.Group{group("g", 4, 1)} })
	c.pass(5 * time.Minute)
	require.Equal(t, map[string]int{"pushy": 1, "victim": 3}, c.tasksByJob())
}

func TestRuleBindsAnotherUsersJobOnlyInAQueueThatAdmitsItsUser(t *testing.T) {
	for _, user := range []string{"bo", ""} {
		c := clusterOf(t, 10)
		private := model.Queue{Name: "root.bo", Users: []string{"bo"}}
		c.putQueues(private)
		blocker := job("blocker", group("x", 1, 1))
		blocker.Apart = []model.Rule{{Groups: []model.GroupRef{{Group: "x"}, {User: user, Job: "victim", Group: "y"}}}}
		c.fill(blocker, of("bo", in("root.bo", job("victim", group("y", 2, 1)))))
		require.Equal(t, map[string]int{"blocker": 1, "victim": 2}, c.tasksByJob())

		grow := func(name, groupName string, count int) {
			c.editJob(name, func(s *model.Submission) { s.Groups = []model.Group{group(groupName, count, 1)} })
			c.settle()
		}
		c.failOver()
		grow("victim", "y", 3)
		grow("blocker", "x", 2)
		blockers := 2 // a bare name does not mean such a job
		if user != "" {
			blockers = 1
			require.Equal(t, model.Limit, c.job("blocker").Cause)
			require.Equal(t, "its rules may not name job bo/victim, since ana is not among the users of queue root.bo", c.job("blocker").Reason)
		}
		require.Equal(t, map[string]int{"blocker": blockers, "victim": 3}, c.tasksByJob())

		c.putQueues(model.Queue{Name: "root.bo", Users: []string{"bo", "ana"}})
		grow("victim", "y", 4)
		require.Equal(t, map[string]int{"blocker": blockers, "victim": 3}, c.tasksByJob())
		c.putQueues(private)
		c.settle()
		require.Equal(t, map[string]int{"blocker": blockers, "victim": 4}, c.tasksByJob())
		c.deleteJob("victim")
		c.settle()
		require.Equal(t, map[string]int{"blocker": 2}, c.tasksByJob())
	}
}

func TestJobCannotDrawOnAnotherUsersReservationOfThatName(t *testing.T) {
	c := clusterOf(t, 4)
	c.putQueues(reservable(4))
	c.reserve(c.window("r", 0, time.Hour, stage(4, 1, time.Hour)))
	c.fill(of("bo", in(planQueue, drawing("r", job("thief", group("g", 4, 1))))))
	c.pass(time.Minute)
	require.Zero(t, c.job("thief").Draw.Tasks)
	c.submit(drawing("r", job("owner", group("g", 4, 1))))
	c.pass(time.Minute)
	require.Equal(t, map[string]int{"owner": 4}, c.tasksByJob())
}

func TestWorkerCannotReportForAnother(t *testing.T) {
	c := clusterOf(t, 1, 1)
	c.apply(set("s", 2, 1))
	c.fill(job("j", group("g", 2, 1)))
	liar, honest := model.PageID{Worker: "w0"}, model.PageID{Worker: "w1"}
	before := c.writes + c.jobWrites

	replicas, tasks := c.reports[liar], c.taskReports[liar]
	replica, task := c.reports[honest].Holdings[0], c.taskReports[honest].Holdings[0]
	replica.State, task.State = model.Lost, model.Succeeded
	replicas.Holdings, tasks.Holdings = append(replicas.Holdings, replica), append(tasks.Holdings, task)
	for _, incarnation := range []model.Incarnation{c.workers["w0"].incarnation, c.workers["w1"].incarnation} {
		replicas.Incarnation, tasks.Incarnation = incarnation, incarnation
		c.planner.Observe(replicas)
		c.planner.ObserveTasks(tasks)
		c.cycle(always)
	}
	require.Equal(t, before, c.writes+c.jobWrites)
	require.Equal(t, 2, c.job("j").Running)

	// The same words count from the worker that has them.
	c.planner.ObserveTasks(model.TaskReport{PageID: honest, Incarnation: tasks.Incarnation, Holdings: []model.TaskHolding{task}})
	c.cycle(always)
	require.Greater(t, c.writes+c.jobWrites, before)
}
