package scheduling_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

func TestJ12TasksMustFitOnTheWorkers(t *testing.T) {
	c := clusterOf(t, 6, 6)
	c.putQueues(reservable(12))
	three := c.window("three", 0, time.Hour, stage(3, 4, time.Minute))
	c.request(three)
	c.settle()
	v := c.verdict(three)
	require.False(t, v.Accepted)
	require.Equal(t, model.Infeasible, v.Cause)
	require.Contains(t, v.Reason, "worker")
	c.reserve(c.window("four", 0, time.Hour, stage(4, 3, time.Minute)))
}

func TestJ13RefusedUpdateLeavesTheOldBookingInForce(t *testing.T) {
	c := fullCluster(t, 5, 5)
	spec := c.window("r", time.Minute, 2*time.Minute, stage(6, 1, time.Minute))
	bookings := c.reserve(spec)
	spec.Stages = []model.Stage{stage(11, 1, time.Minute)}
	c.request(spec)
	c.submit(drawing("r", gang("j", group("g", 6, 1))))
	c.round()
	c.failOver()
	require.False(t, c.verdict(spec).Accepted)
	require.Equal(t, bookings, c.verdict(spec).Bookings)
	c.passUntil(bookings[0].Start)
	require.Equal(t, map[string]int{"j": 6, "filler": 4}, c.tasksByJob())
}

func TestJ14BookingsMoveOrTheNewestIsDroppedWhenWorkersAreLost(t *testing.T) {
	c := clusterOf(t, 4, 4, 4)
	c.putQueues(reservable(12))
	fixed := c.window("fixed", 2*time.Hour, 3*time.Hour, stage(4, 1, time.Hour))
	loose := c.window("loose", time.Hour, 3*time.Hour, stage(4, 1, time.Hour))
	newest := c.window("newest", 2*time.Hour, 3*time.Hour, stage(4, 1, time.Hour))
	booked := c.reserve(fixed)
	require.Equal(t, booked, c.reserve(loose))
	require.Equal(t, booked, c.reserve(newest))

	c.kill("w0")
	c.pass(30 * time.Second)
	c.failOver()
	c.joinWith("w0", 4)
	c.pass(10 * time.Minute)
	for _, spec := range []model.Reservation{fixed, loose, newest} {
		require.Equal(t, model.Accepted, c.verdict(spec).State)
		require.Equal(t, booked, c.verdict(spec).Bookings, "a brief restart moves nothing")
	}

	c.kill("w0")
	c.pass(5 * time.Minute)
	require.Equal(t, booked, c.verdict(newest).Bookings)
	require.Equal(t, loose.Arrival, c.verdict(loose).Bookings[0].Start)

	c.kill("w1")
	c.pass(5 * time.Minute)
	require.Equal(t, booked, c.verdict(fixed).Bookings)
	require.True(t, c.verdict(loose).Accepted)
	require.Equal(t, model.Dropped, c.verdict(newest).State)
	require.NotEmpty(t, c.verdict(newest).Reason)

	c.joinWith("w9", 4)
	c.pass(time.Minute)
	require.Equal(t, booked, c.verdict(newest).Bookings)
}

func TestReplicasAndBookingsLeaveEachOtherTheirRoom(t *testing.T) {
	c := clusterOf(t, 10, 10)
	c.putQueues(reservable(20))
	sized := set("s", 2, 1)
	sized.Resources = memory(4)
	c.apply(sized)
	c.settle()
	spec := c.window("r", time.Hour, 2*time.Hour, stage(13, 1, time.Hour))
	c.request(spec)
	c.settle()
	require.False(t, c.verdict(spec).Accepted)
	spec.Stages = []model.Stage{stage(12, 1, time.Hour)}
	c.reserve(spec)

	sized.Name = "later"
	c.apply(sized)
	c.settle()
	c.requireRest()
	require.Equal(t, 2, c.statuses["later"].Unplaced)
	require.Contains(t, c.statuses["later"].Reason, "that reservations have not booked")
	require.Equal(t, model.Accepted, c.verdict(spec).State)

	c.passUntil(spec.Deadline.Add(time.Second))
	require.Zero(t, c.statuses["later"].Unplaced)
}

func TestPlanGivesABookingThatHasStartedItsRoom(t *testing.T) {
	c := newCluster(t, 1)
	spec := c.window("r", 0, time.Hour, stage(6, 1, time.Hour))
	filler, reserved := job("filler", group("g", 10, 1)), drawing("r", gang("j", group("g", 6, 1)))
	filler.User, reserved.User = "bo", "ana"
	var running []model.Assignment
	for i := range 10 {
		running = append(running, model.Assignment{Worker: "w", Task: &model.Task{Job: "filler", Group: "g", Index: i, Slot: model.AnySlot}})
	}
	plan, err := scheduling.PlanOffline(scheduling.Proposal{
		Workers: []model.Worker{{Name: "w", Capacity: memory(10)}}, Queues: []model.Queue{reservable(10)},
		Reservations: []model.Reservation{spec}, Jobs: []model.Job{filler, reserved},
	}, running, spec.Arrival, c.searcher)
	require.NoError(t, err)
	require.True(t, plan.Reservations[0].Accepted)
	require.Equal(t, "4 6 root.plan", fmt.Sprint(plan.Jobs[0].Placed, plan.Jobs[1].Placed, " ", plan.Jobs[1].Queue))
}

func TestNothingIsBookedInRoomThatReplicasHaveYetToLeave(t *testing.T) {
	c := clusterOf(t, 8)
	c.putQueues(reservable(16))
	sized := set("s", 2, 1)
	sized.Resources = memory(4)
	c.apply(sized)
	c.settle()
	c.pause(true)
	c.joinWith("w1", 8)
	c.pass(time.Minute)
	spec := c.window("r", time.Minute, 2*time.Minute, stage(1, 4, time.Minute))
	k := c.reserve(spec)[0]
	more := c.window("more", k.Start.Sub(c.now)-time.Second, k.End.Sub(c.now), stage(1, 4, time.Minute))
	c.request(more)
	c.submit(drawing("r", job("j", group("g", 1, 4))))
	c.passUntil(k.Start.Add(time.Second))
	require.Len(t, c.runningTasks("j"), 1)
	require.False(t, c.verdict(more).Accepted, "one worker is full, and the other is to have a replica")
}

func TestNewReplicasLeaveBookingsRoomBesideOtherQueuesMin(t *testing.T) {
	c := clusterOf(t, 10)
	c.putQueues(reservable(10), guaranteed("root.a", 4))
	spec := c.window("r", time.Hour, 2*time.Hour, stage(6, 1, time.Hour))
	c.reserve(spec)
	sized := set("s", 1, 1)
	sized.Resources = memory(1)
	c.apply(sized)
	c.pass(10 * time.Minute)
	require.Equal(t, model.Accepted, c.verdict(spec).State, c.verdict(spec).Reason)
}
