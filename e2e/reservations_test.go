package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

// fillUp has another user's long-running tasks take both workers of 4 cpu. Only a reservation takes anything back.
func (f fleet) fillUp() {
	f.t.Helper()
	f.join("a", "--capacity", "cpu=4")
	f.join("b", "--capacity", "cpu=4")
	f.declare("root", "preemption: {belowShare: never, stopTimeout: 1s}")
	f.declare("root.plan", "reservable: {capacity: {cpu: 8}}")
	f.Run("{kind: Job, user: bo, name: filler, longRunning: true, groups: [{name: filler, count: 8, resources: {cpu: 1}}]}", "apply", "-f", "-")
	require.Contains(f.t, f.do("wait job bo/filler"), "8 running")
}

// reserveGang books 6 cpu for an hour, and returns when that starts.
func (f fleet) reserveGang(arrival time.Time) time.Time {
	f.t.Helper()
	f.Run(fmt.Sprintf(`{kind: Reservation, user: ana, name: slot, queue: root.plan, prefer: early, arrival: %s, deadline: %s,
		stages: [{resources: {cpu: 1}, count: 6, gang: 6, duration: 1h}]}`, arrival.Format(time.RFC3339), arrival.Add(2*time.Hour).Format(time.RFC3339)), "apply", "-f", "-")
	r, err := f.Admin.WaitForReservation(f.t.Context(), model.ReservationID{User: "ana", Name: "slot"})
	require.NoError(f.t, err)
	return r.Bookings[0].Start
}

const reservedGang = "reservation: slot, gang: true, retries: 0, groups: [{name: gang, count: 6, resources: {cpu: 1}}]"

// checkReservationIsKept requires so many tasks of a job to start, none later than a second after their booking has.
func checkReservationIsKept(history harness.History, job string, tasks int, booked time.Time) error {
	for _, e := range history.Only(harness.Started) {
		if e.Task == nil || e.Job != job {
			continue
		} else if tasks--; e.Time.Sub(booked) > time.Second {
			return fmt.Errorf("task %d started %v late", e.Index, e.Time.Sub(booked))
		}
	}
	if tasks != 0 {
		return fmt.Errorf("%d tasks did not start", tasks)
	}
	return nil
}

func TestReservationCheckerCatchesABadHistory(t *testing.T) {
	booked := time.Now()
	history := harness.History{{Time: booked, Event: harness.Started, Assignment: model.Assignment{Task: &model.Task{Job: "j"}}}}
	require.NoError(t, checkReservationIsKept(history, "j", 1, booked))
	require.Error(t, checkReservationIsKept(history, "j", 2, booked))
	require.Error(t, checkReservationIsKept(history, "j", 1, booked.Add(-2*time.Second)))
}

func TestReservedGangStartsOnTimeOnAFullClusterThoughTheLeaderIsKilled(t *testing.T) {
	t.Parallel()
	for name, beforeTheKill := range map[string]bool{"its room has been taken back": true, "its room is still lent": false} {
		t.Run(name, func(t *testing.T) {
			f := startWithStandby(t)
			f.fillUp()
			booked := f.reserveGang(time.Now().Add(10 * time.Second))
			if beforeTheKill {
				f.submit("gang", reservedGang)
				f.awaitJob("gang", "has room held", func(s model.JobStatus) bool { return s.Draw != nil && s.Draw.Held+s.Draw.Tasks == 6 })
			}
			f.Coordinators[f.Leader()].Kill()
			f.submit("gang", reservedGang)

			require.Equal(t, 6, f.awaitRunning("gang", 6).Attempts)
			history := f.History()
			require.NoError(t, checkReservationIsKept(history, "gang", 6, booked))
			require.Len(t, history.Only(harness.Stopped), 6, "no more are stopped than it needs, and none twice")
			f.RequirePromises()
		})
	}
}

func TestOnlyItsOwnersJobDrawsOnAReservation(t *testing.T) {
	f := startFleet(t)
	f.fillUp()
	time.Sleep(time.Until(f.reserveGang(time.Now())))
	result := f.Try("{kind: Job, user: cy, name: intruder, queue: root.plan, "+reservedGang+"}", "apply", "-f", "-")
	require.Contains(t, result.Stderr, "note: standard input:1: job cy/intruder names reservation cy/slot, which does not exist")
	f.catchUp()
	require.Contains(t, f.do("get job intruder"), " waiting ")
	require.Empty(t, f.History().Only(harness.Stopped), "the booking is lent while its owner has no use for it")

	f.submit("gang", reservedGang)
	f.awaitRunning("gang", 6)
	require.Regexp(t, `(?s)\nOn bookings: +6 tasks\n.*Queue: +root.plan\n`, f.do("explain job gang"))
	require.Contains(t, f.do("get job intruder"), " waiting ")
}
