package scheduling_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func of(user string, job model.Job) model.Job {
	job.User = user
	return job
}

func TestSmallBookingDoesNotShieldALargeGang(t *testing.T) {
	for _, booked := range []string{"", "r"} {
		c := clusterOf(t, 10)
		c.putQueues(reservable(1), guaranteed("root.a", 9))
		c.submit(in(planQueue, drawing(booked, gang("j", group("g", 10, 1)))))
		c.pass(time.Second)
		c.reserve(c.window("r", 20*time.Second, time.Hour+20*time.Second, stage(1, 1, time.Hour)))
		c.pass(time.Minute)
		c.submit(of("bo", in("root.a", job("owed", group("g", 9, 1)))))
		c.pass(30 * time.Minute)
		require.Len(t, c.runningTasks("owed"), 9, "reservation %q: %s", booked, c.job("owed").Reason)
	}
}

func TestJobsOfOneBookingLeaveAnotherItsSlot(t *testing.T) {
	c := newCluster(t, 1)
	c.joinAs(model.Worker{Name: "w", Capacity: memory(8), Slots: new(2)})
	c.putQueues(reservable(8))
	c.reserve(c.window("first", time.Minute, 61*time.Minute, stage(2, 1, time.Hour)))
	spec := c.window("r", 10*time.Minute, 20*time.Minute, stage(4, 1, 10*time.Minute))
	spec.User = "bo"
	k := c.reserve(spec)[0]
	c.submit(drawing("first", job("a", group("g", 1, 1))))
	c.submit(drawing("first", job("b", group("g", 1, 1))))
	c.passUntil(k.Start.Add(-time.Minute))
	c.submit(of("bo", drawing("r", job("j", group("g", 4, 1)))))
	c.passUntil(k.Start.Add(5 * time.Minute))
	require.Equal(t, model.Accepted, c.verdict(spec).State)
	c.requireStartedAt(k.Start, 4)
}

func TestPinnedTaskLeavesABookingItsSlot(t *testing.T) {
	c := newCluster(t, 1)
	c.joinAs(model.Worker{Name: "w0", Capacity: memory(4), Slots: new(1), Labels: map[string]string{"zone": "a"}})
	c.joinAs(model.Worker{Name: "w1", Capacity: memory(4), Slots: new(1), Labels: map[string]string{"zone": "b"}})
	c.putQueues(reservable(8))
	spec := c.window("r", 10*time.Minute, 20*time.Minute, stage(2, 1, 10*time.Minute))
	spec.User, spec.Stages[0].Selector = "bo", model.Selector{"zone": {"a"}}
	k := c.reserve(spec)[0]
	c.reserve(c.window("first", time.Minute, 61*time.Minute, stage(1, 1, time.Hour)))
	early := group("g", 1, 1)
	early.Prefer = []string{"w0"}
	c.submit(drawing("first", job("early", early)))
	c.pass(time.Second)
	require.Equal(t, []string{"w0"}, c.workersOfJob("early"))
	c.passUntil(k.Start.Add(-time.Minute))
	zoned := group("g", 2, 1)
	zoned.Selector = spec.Stages[0].Selector
	c.submit(of("bo", drawing("r", job("j", zoned))))
	c.passUntil(k.Start.Add(time.Second))
	require.Len(t, c.runningTasks("j"), 2)
	require.Equal(t, []string{"w1"}, c.workersOfJob("early"))
}

func TestBookingCoversNothingOutsideItsPools(t *testing.T) {
	for _, booked := range []string{"", "r"} {
		c := clusterOf(t, 4)
		c.joinAs(model.Worker{Name: "fast", Pool: "fast", Capacity: memory(4)})
		c.putQueues(reservable(4), model.Queue{Name: "root.a", Pools: map[string]model.Bounds{"fast": {Min: memory(4)}}})
		c.reserve(c.window("r", time.Minute, 61*time.Minute, stage(4, 1, time.Hour)))
		either, fast := group("g", 4, 1), group("g", 4, 1)
		either.Pools, either.Prefer, fast.Pools = []string{"fast", "default"}, []string{"fast"}, []string{"fast"}
		c.submit(in(planQueue, drawing(booked, job("j", either))))
		c.pass(time.Second)
		require.Equal(t, []string{"fast"}, c.workersOfJob("j"))
		c.pass(2 * time.Minute)
		c.submit(of("bo", in("root.a", job("owed", fast))))
		c.pass(30 * time.Minute)
		require.Len(t, c.runningTasks("owed"), 4, "reservation %q: %s", booked, c.job("owed").Reason)
	}
}

func TestTasksBeyondABookingKeepToMaxRunningJobs(t *testing.T) {
	c := clusterOf(t, 100)
	c.putQueues(reservable(1))
	c.putUser(model.User{Name: "ana", MaxRunningJobs: new(0)})
	k := c.reserve(c.window("r", time.Minute, 61*time.Second, stage(1, 1, time.Second)))[0]
	c.submit(drawing("r", job("j", group("g", 100, 1))))
	c.passUntil(k.Start.Add(-5 * time.Second))
	require.Empty(t, c.runningTasks("j"), "an earmark is no running job")
	c.passUntil(k.End.Add(time.Minute))
	require.LessOrEqual(t, len(c.runningTasks("j")), 1)
}

func TestHigherPriorityJobGetsASharedBookingFirst(t *testing.T) {
	c := clusterOf(t, 4)
	c.putQueues(reservable(4), model.Queue{Name: "root", Preemption: model.Preemption{Priority: new(model.Never)}})
	k := c.reserve(c.window("r", time.Minute, 61*time.Minute, stage(4, 1, time.Hour)))[0]
	urgent := drawing("r", job("j", group("g", 4, 1)))
	urgent.Priority = 10
	c.submit(drawing("r", job("low", group("g", 4, 1))))
	c.pass(time.Second)
	c.submit(urgent)
	c.passUntil(k.Start.Add(time.Minute))
	c.requireStartedAt(k.Start, 4)
}

func TestJobThatIsMovedToAnotherQueueGivesUpItsBooking(t *testing.T) {
	c := clusterOf(t, 4)
	c.putQueues(reservable(4))
	c.reserve(c.window("r", 0, time.Hour, stage(4, 1, time.Hour)))
	spec := drawing("r", job("j", group("g", 4, 1)))
	c.fill(spec)
	c.submit(in(model.DefaultQueue, spec))
	c.pass(time.Minute)
	require.Zero(t, c.job("j").Draw.Tasks)
}

func TestDoomedTasksDoNotKeepTheirOwnWaveFromAMax(t *testing.T) {
	for _, capped := range []bool{false, true} {
		c := newCluster(t, 1)
		for _, name := range []string{"w0", "w1"} {
			c.joinAs(model.Worker{Name: name, Capacity: memory(4), Labels: map[string]string{"host": name}})
		}
		c.putQueues(reservable(8))
		if capped {
			c.putUser(model.User{Name: "ana", Cap: model.Cap{Max: memory(4)}})
		}
		c.runFor(map[byte]time.Duration{'j': 110 * time.Second})
		theirs := c.window("theirs", 3*time.Minute, 10*time.Minute, stage(4, 1, 7*time.Minute))
		theirs.User, theirs.Stages[0].Selector = "bo", model.Selector{"host": {"w1"}}
		spec := c.window("r", 2*time.Minute, 6*time.Minute, stage(8, 1, 2*time.Minute))
		spec.Stages[0].Gang = 4
		c.reserve(theirs)
		c.reserve(spec)
		c.fill(of("cy", job("other", on("w0", group("g", 4, 1)))))
		c.passUntil(spec.Arrival.Add(-20 * time.Second))
		c.submit(drawing("r", job("j", group("g", 8, 1))))
		c.passUntil(theirs.Arrival.Add(-20 * time.Second))
		c.submit(of("bo", drawing("theirs", job("next", group("g", 4, 1)))))
		c.passUntil(spec.Deadline)
		require.Equal(t, model.JobSucceeded, c.job("j").State, "capped %v: %+v", capped, c.job("j").TaskCounts)
	}
}
