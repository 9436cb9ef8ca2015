package scheduling_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// fullCluster has all of its workers reservable, and taken by a job that has more to run, and that only a booking can preempt.
func fullCluster(t *testing.T, memories ...model.Amount) *cluster {
	t.Helper()
	c, never := clusterOf(t, memories...), new(model.Never)
	c.putQueues(reservable(1000), model.Queue{Name: "root", Preemption: model.Preemption{BelowMin: never, BelowShare: never, Priority: never}})
	filler := job("filler", group("g", 1000, 1))
	filler.User = "bo"
	c.fill(filler)
	return c
}

func staged(stage int, g model.Group, after ...string) model.Group {
	g.Stage, g.After = &stage, after
	return g
}

// slowToStop has tasks use all the time that they are given.
func (c *cluster) slowToStop() {
	c.deaf = func(a *attempt) bool {
		for _, page := range a.on.taskPages {
			for _, g := range page.Grants {
				if g.ID() == a.ID() && g.Why == model.StopPreempted {
					return c.now.Before(time.UnixMicro(int64(g.Withdrawn)).Add(time.Duration(g.StopTimeout)))
				}
			}
		}
		return false
	}
	if c.outcome == nil {
		c.runFor(nil) // so that workers have a turn each second
	}
}

// requireStartedAt is for job j.
func (c *cluster) requireStartedAt(at time.Time, tasks int) {
	c.t.Helper()
	require.Len(c.t, c.runningTasks("j"), tasks, "%+v", c.job("j"))
	for _, a := range c.runningTasks("j") {
		require.WithinRange(c.t, a.began, at, at.Add(time.Second))
	}
}

func TestBookedGangStartsOnTimeOnAFullCluster(t *testing.T) {
	for _, failsAt := range []time.Duration{-time.Minute, -11 * time.Second, -3 * time.Second, time.Second} {
		c := fullCluster(t, 4, 4, 4)
		c.slowToStop()
		c.putUser(model.User{Name: "ana", MaxRunningJobs: new(0)})
		k := c.reserve(c.window("r", 0, 3*time.Minute, stage(3, 3, time.Minute)))[0]
		c.submit(drawing("r", gang("j", group("g", 3, 3))))
		c.passUntil(k.Start.Add(-time.Minute))
		require.Equal(t, map[string]int{"filler": 12}, c.tasksByJob(), "it is lent until then")
		require.Contains(t, c.job("j").Reason, "the next booking of reservation ana/r starts at "+k.Start.Format(time.RFC3339))

		c.passUntil(k.Start.Add(failsAt))
		c.failOver()
		c.passUntil(k.Start.Add(30 * time.Second))
		c.requireStartedAt(k.Start, 3)
		require.Equal(t, 9, c.preempted)
		require.Contains(t, c.job("filler").Reason, "reservation ana/r had booked its room")
		require.Equal(t, &model.Draw{Queue: planQueue, Arrival: k.End.Add(-3 * time.Minute), Deadline: k.End, Expires: k.End, Tasks: 3}, c.job("j").Draw)

		c.succeed("j")
		require.Equal(t, map[string]int{"filler": 12}, c.tasksByJob(), "and again once it is unused")
	}
}

func TestBookingThatNoJobOfItsOwnerUsesStopsNothing(t *testing.T) {
	c := fullCluster(t, 4)
	k := c.reserve(c.window("r", 0, 2*time.Minute, stage(4, 1, time.Minute)))[0]
	theirs := drawing("r", job("theirs", group("g", 4, 1)))
	theirs.User = "cy"
	c.submit(theirs)
	c.submit(in(model.DefaultQueue, drawing("r", job("elsewhere", group("g", 4, 1)))))
	c.submit(drawing("r", job("unbooked", staged(1, group("g", 4, 1)))))
	c.submit(drawing("r", gang("large", group("g", 5, 1))))
	c.passUntil(k.Start.Add(20 * time.Second))
	require.Zero(t, c.preempted)
	require.Contains(t, c.job("theirs").Reason, "reservation cy/r does not exist")
	require.Contains(t, c.job("elsewhere").Reason, "which is in queue root.plan")
	require.Contains(t, c.job("unbooked").Reason, "group g cannot draw on reservation ana/r: it names stage 1")
	require.Contains(t, c.job("large").Reason, "too little for the whole gang")

	c.submit(drawing("r", job("late", group("g", 9, 1))))
	c.pass(time.Second)
	require.Equal(t, map[string]int{"late": 4}, c.tasksByJob())
	require.Contains(t, c.job("late").Reason, "has booked for now is in use")
}

func TestTasksNeedNotBeOfTheStagesSize(t *testing.T) {
	for each, tasks := range map[model.Amount]int{1: 8, 2: 4, 4: 2} {
		c := fullCluster(t, 5, 5)
		k := c.reserve(c.window("r", time.Minute, 2*time.Minute, stage(4, 2, time.Minute)))[0]
		c.submit(drawing("r", job("j", group("g", 99, each))))
		c.passUntil(k.Start)
		c.requireStartedAt(k.Start, tasks)
	}
}

func TestBookingTakesFreeRoomBeforeItStopsAnything(t *testing.T) {
	for _, busy := range []string{"w0", "w1"} {
		c := clusterOf(t, 4, 4)
		c.putQueues(reservable(8))
		c.putUser(model.User{Name: "cy", MaxRunningJobs: new(0)})
		spec, reserved := c.window("r", time.Hour, 2*time.Hour, stage(4, 1, time.Hour)), drawing("r", gang("j", group("g", 4, 1)))
		spec.User, reserved.User = "cy", "cy"
		c.reserve(spec)
		c.fill(job("other", on(busy, group("g", 4, 1))), reserved)
		c.passUntil(spec.Arrival)
		require.Equal(t, map[string]int{"j": 4, "other": 4}, c.tasksByJob())
		require.Zero(t, c.preempted)
	}
}

func TestBookingKeepsToTheJobsRulesAndTheQueuesMax(t *testing.T) {
	c := clusterOf(t, 4, 4, 4)
	capped := reservable(4)
	capped.Max = memory(4)
	c.putQueues(capped)
	c.fill(in(planQueue, job("neighbour", group("g", 4, 1))), job("filler", group("g", 8, 1)))
	k := c.reserve(c.window("r", time.Minute, 2*time.Minute, stage(3, 1, time.Minute)))[0]
	spread := group("g", 3, 1)
	spread.MaxPer = map[model.Scope]int{model.WorkerScope: 1}
	c.submit(drawing("r", gang("j", spread)))
	c.passUntil(k.Start)
	require.Equal(t, map[string]int{"w0": 1, "w1": 1, "w2": 1}, c.tasksByWorker("j"))
	require.Len(t, c.runningTasks("neighbour"), 1)
}

func TestCoveredTasksAreNotPreemptedUntilTheirBookingEnds(t *testing.T) {
	c := clusterOf(t, 8)
	c.putQueues(reservable(8), model.Queue{Name: "root.other", Weight: 100})
	spec := c.window("r", 0, time.Hour, stage(6, 1, time.Hour))
	c.reserve(spec)
	c.fill(drawing("r", job("j", group("g", 8, 1))), in("root.other", job("other", group("g", 8, 1))))
	c.failOver()
	c.passUntil(spec.Deadline.Add(-time.Second))
	require.GreaterOrEqual(t, len(c.runningTasks("j")), 6)
	require.Equal(t, 6, c.job("j").Draw.Tasks)
	c.pass(2 * time.Minute)
	require.Equal(t, map[string]int{"j": 1, "other": 7}, c.tasksByJob())
}

func TestTaskThatStartedEarlyIsKeptIfItIsSafeAndElseRunAgainInItsBooking(t *testing.T) {
	for name, s := range map[string]struct {
		early    time.Duration
		attempts int
	}{"ends before the other booking": {40 * time.Minute, 1}, "would be cut short": {10 * time.Minute, 2}} {
		t.Run(name, func(t *testing.T) {
			c := clusterOf(t, 4, 8)
			c.putQueues(reservable(12))
			spec := c.window("r", time.Hour, 2*time.Hour, stage(1, 4, time.Hour))
			c.reserve(spec)
			c.reserve(c.window("large", 90*time.Minute, 3*time.Hour, stage(1, 8, 90*time.Minute)))
			c.passUntil(spec.Arrival.Add(-s.early))
			eager := group("g", 1, 4)
			eager.Prefer = []string{"w1"}
			c.submit(drawing("r", job("j", eager)))
			c.pass(time.Second)
			require.Equal(t, []string{"w1"}, c.workersOfJob("j"))
			c.passUntil(spec.Arrival.Add(time.Second))
			require.Equal(t, s.attempts, c.runningTasks("j")[0].Attempt)
			require.Equal(t, 1, c.job("j").Draw.Tasks)
		})
	}
}

func TestTaskThatOverrunsMakesWayForTheNextBooking(t *testing.T) {
	c := fullCluster(t, 4)
	c.slowToStop()
	first := c.reserve(c.window("first", time.Minute, 2*time.Minute, stage(4, 1, time.Minute)))[0]
	c.reserve(c.window("second", 2*time.Minute, 3*time.Minute, stage(4, 1, time.Minute)))
	c.submit(drawing("first", job("slow", group("g", 4, 1))))
	c.submit(drawing("second", job("next", group("g", 4, 1))))
	c.passUntil(first.End.Add(-time.Second))
	require.Equal(t, map[string]int{"slow": 4}, c.tasksByJob())
	require.Zero(t, c.job("slow").Preempted, "it has all of its own time")
	c.pass(4 * time.Second)
	require.Equal(t, map[string]int{"next": 4}, c.tasksByJob())
}

func TestBookingLooksElsewhereIfAVictimWillNotStop(t *testing.T) {
	c := fullCluster(t, 1, 1)
	var stubborn *attempt
	c.deaf = func(a *attempt) bool {
		if stubborn == nil {
			stubborn = a
		}
		return a == stubborn
	}
	k := c.reserve(c.window("r", time.Minute, 2*time.Minute, stage(1, 1, time.Minute)))[0]
	c.submit(drawing("r", job("j", group("g", 1, 1))))
	c.passUntil(k.Start.Add(5 * time.Second))
	require.Len(t, c.runningTasks("j"), 1)
}

func TestGroupGetsItsStageEvenFromItsOwnJobsTasks(t *testing.T) {
	c := clusterOf(t, 6)
	c.putQueues(reservable(6))
	k := c.reserve(c.window("r", time.Minute, 2*time.Minute, stage(2, 2, time.Minute), stage(2, 1, time.Minute)))[0]
	c.submit(drawing("r", job("j", staged(0, group("wide", 9, 2)), staged(1, group("narrow", 2, 1)))))
	c.pass(time.Second)
	require.Len(t, c.runningTasks("j"), 3)
	c.passUntil(k.Start)
	require.Len(t, c.runningTasks("j"), 4)
	require.Equal(t, 2, c.job("j").Groups[1].Running)
}

func TestNothingIsBookedBeforeBorrowersCanBeOut(t *testing.T) {
	for deadline, start := range map[time.Duration]time.Duration{time.Hour: 12 * time.Second, 62 * time.Second: time.Second} {
		c := fullCluster(t, 4)
		c.slowToStop()
		spec := c.window("r", 0, deadline, stage(4, 1, time.Minute))
		spec.Prefer, c.now = model.Early, spec.Arrival
		k := c.reserve(spec)[0]
		require.Equal(t, start, k.Start.Sub(spec.Arrival))
		c.submit(drawing("r", job("j", group("g", 4, 1))))
		c.passUntil(k.Start.Add(time.Second))
		c.requireStartedAt(k.Start, 4)
	}
}

func TestRoomIsTakenBackTheLongestStopTimeoutAhead(t *testing.T) {
	c := fullCluster(t, 4)
	c.slowToStop()
	k := c.reserve(c.window("r", 5*time.Minute, 6*time.Minute, stage(4, 1, time.Minute)))[0]
	c.submit(drawing("r", job("j", group("g", 4, 1))))
	c.pass(time.Second)
	patience := new(model.Duration(2 * time.Minute))
	c.putQueues(model.Queue{Name: model.DefaultQueue, Preemption: model.Preemption{StopTimeout: patience}})
	c.passUntil(k.Start.Add(-123 * time.Second))
	require.Zero(t, c.preempted)
	c.pass(2 * time.Second)
	require.Equal(t, *patience, c.taskPages[model.PageID{Worker: "w0"}].Grants[0].StopTimeout)
	require.Contains(t, c.job("j").Reason, "reservation ana/r holds room for 4 tasks, from "+k.Start.Format(time.RFC3339))
	c.passUntil(k.Start)
	c.requireStartedAt(k.Start, 4)
}

func TestGangThatLosesAWorkerIsMendedInItsBooking(t *testing.T) {
	c := fullCluster(t, 4, 4, 4)
	c.slowToStop()
	k := c.reserve(c.window("r", time.Minute, 5*time.Minute, stage(2, 4, 4*time.Minute)))[0]
	c.submit(drawing("r", gang("j", group("g", 2, 4))))
	c.passUntil(k.Start.Add(10 * time.Second))
	c.kill(c.workersOfJob("j")[0])
	c.pass(time.Minute)
	require.Len(t, c.runningTasks("j"), 2)
	require.Equal(t, 3, c.job("j").Attempts)
	c.conclude(c.runningTasks("j")[0], model.Failed)
	c.pass(time.Minute)
	require.Len(t, c.runningTasks("j"), 2)
	require.Equal(t, 4, c.job("j").Attempts)
	require.Equal(t, 12, c.preempted)
}

func TestLeadTimeFollowsAShorterStopTimeout(t *testing.T) {
	c := clusterOf(t, 4)
	c.putQueues(reservable(4), model.Queue{Name: "root", Preemption: model.Preemption{StopTimeout: new(model.Duration(time.Second)), BelowShare: new(model.Never)}})
	c.fill(of("bo", job("filler", group("g", 9, 1))))
	k := c.reserve(c.window("r", time.Minute, 2*time.Minute, stage(4, 1, time.Minute)))[0]
	c.submit(drawing("r", job("j", group("g", 4, 1))))
	c.passUntil(k.Start.Add(-5 * time.Second))
	require.Zero(t, c.preempted)
}

func TestVictimKeepsItsStopTimeoutIfNoBookingNeedsItsRoom(t *testing.T) {
	c := clusterOf(t, 100)
	c.putQueues(reservable(1), guaranteed("root.a", 50))
	k := c.reserve(c.window("r", 0, time.Hour, stage(1, 1, 58*time.Minute)))[0]
	c.submit(drawing("r", job("j", group("g", 1, 1))))
	c.pass(time.Second)
	c.submit(of("bo", job("filler", group("g", 99, 1))))
	c.slowToStop()
	c.passUntil(k.Start.Add(-11 * time.Second))
	c.submit(of("cy", in("root.a", job("owed", group("g", 50, 1)))))
	c.passUntil(k.Start.Add(-900 * time.Millisecond))
	require.Positive(t, c.preempted)
	for _, page := range c.taskPages {
		for _, g := range page.Grants {
			if g.Withdrawn != 0 {
				require.Equal(t, model.Duration(10*time.Second), g.StopTimeout)
			}
		}
	}
}

func TestGroupsThatNameNoStageMeetTheDeadline(t *testing.T) {
	c := fullCluster(t, 4, 4)
	c.outcome = func(a *attempt) model.State {
		takes, ends := map[string]time.Duration{"short": 50 * time.Second, "long": 170 * time.Second}[a.Group]
		return map[bool]model.State{true: model.Succeeded}[ends && c.now.Sub(a.began) >= takes]
	}
	spec := c.window("r", time.Minute, 4*time.Minute, stage(4, 1, time.Minute), stage(4, 1, 3*time.Minute))
	spec.Prefer = model.Late
	c.reserve(spec)
	c.submit(drawing("r", job("j", group("short", 4, 1), group("long", 4, 1))))
	c.passUntil(spec.Deadline)
	require.Equal(t, model.JobSucceeded, c.job("j").State)
}
