package leader_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

const (
	specOfFirst   = "specs/reservations/ana/first"
	statusOfFirst = "results/status/reservations/ana/first"
)

// startBookable has one worker of two cpus, which can both be booked.
func startBookable(t *testing.T, handler worker.Handler) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{Cluster: coordtest.StartEtcd(t), t: t}
	f.stopLeader = f.StartCoordinator(plain(f.Cluster))
	f.StartWorkerWith(worker.Config{Name: "w", Capacity: model.Resources{"cpu": 2 * model.Unit}}, handler)
	f.Apply("{kind: Queue, name: root.plan, reservable: {capacity: {cpu: 2}, step: 100ms}}")
	return f
}

func untilStopped(ctx context.Context, a *worker.Assignment) error {
	a.Ready()
	<-ctx.Done()
	return nil
}

// reserve asks for both cpus.
func (f *fixture) reserve(name, duration, fields string) admin.Reservation {
	f.t.Helper()
	f.Apply(fmt.Sprintf("{kind: Reservation, name: %s, user: ana, queue: root.plan, stages: [{resources: {cpu: 2}, duration: %s}], %s}", name, duration, fields))
	r, err := f.Admin.WaitForReservation(f.t.Context(), model.ReservationID{User: "ana", Name: name})
	require.NoError(f.t, err)
	return r
}

// reserveAnHour asks for one of two.
func (f *fixture) reserveAnHour(name string) admin.Reservation {
	f.t.Helper()
	return f.reserve(name, "1h", "arrival: 2100-01-01T00:00:00Z, deadline: 2100-01-01T02:00:00Z")
}

func TestNewLeaderHasTheSamePlan(t *testing.T) {
	f := startBookable(t, untilStopped)
	f.reserveAnHour("deleted")
	require.True(t, f.reserveAnHour("first").Accepted)
	require.False(t, f.reserveAnHour("refused").Accepted)
	require.NoError(t, f.Admin.DeleteReservation(t.Context(), model.ReservationID{User: "ana", Name: "deleted"}))
	f.Wait()
	// Judged afresh, the first would take the later hour, and the refused one the earlier.
	before := f.get("results/status/reservations/").Kvs
	require.Len(t, before, 2)
	f.stopLeader()
	f.takeOver()
	require.True(t, f.reserveAnHour("second").Accepted)
	require.False(t, f.reserveAnHour("third").Accepted)
	require.Equal(t, before, f.get("results/status/reservations/").Kvs[:2])
}

func TestH13GarbageInAReservationsSpecLeavesItsBooking(t *testing.T) {
	f := startBookable(t, untilStopped)
	first := f.reserveAnHour("first")
	before := f.get(statusOfFirst).Kvs
	f.put(specOfFirst, "{")
	f.Wait()
	f.stopLeader()
	f.takeOver()
	require.NotEqual(t, first.Bookings, f.reserveAnHour("second").Bookings)
	require.Equal(t, before, f.get(statusOfFirst).Kvs)

	damaged, err := f.Admin.Reservation(first.ID()).Get(t.Context())
	require.NoError(t, err)
	require.NotEmpty(t, damaged[0].Error)
	require.Equal(t, first.Verdict, damaged[0].Verdict)
	require.Equal(t, first.Verdict, f.reserveAnHour("first").Verdict, "it is mended")
}

func TestH13GarbageInAReservationsStatusHasItJudgedAgain(t *testing.T) {
	f := startBookable(t, untilStopped)
	first := f.reserveAnHour("first")
	f.stopLeader()
	f.destroy(statusOfFirst, "{")
	f.put("results/status/reservations/ana/stray", `{"format": 1, "state": "accepted"}`)
	f.takeOver()
	require.Equal(t, first.Verdict, f.reserveAnHour("first").Verdict)
	f.Wait()
	require.Len(t, f.get("results/status/reservations/").Kvs, 1)
}

func TestRetentionLeavesNoKeyOfAReservation(t *testing.T) {
	f := startBookable(t, untilStopped)
	status := f.reserve("first", "1h", "deadline: 2001-01-01T00:00:00Z").Status
	require.Equal(t, model.Refused, status.State)
	f.stopLeader()
	status.Ended = status.Ended.Add(-time.Duration(model.DefaultRetention))
	f.put(statusOfFirst, string(records.Encode(&records.ReservationStatusRecord{ReservationStatus: status})))
	f.takeOver()
	f.eventually(func() bool { return len(f.get(specOfFirst).Kvs)+len(f.get(statusOfFirst).Kvs) == 0 })
}

func TestJobRunsOnceForEachOccurrenceUntilItIsCancelled(t *testing.T) {
	f := startBookable(t, func(context.Context, *worker.Assignment) error { return nil })
	const every = 2 * time.Second
	arrival := time.Now().Add(-time.Minute).Truncate(every)
	f.reserve("r", "1s", fmt.Sprintf("every: %v, arrival: %s, deadline: %s", every, arrival.Format(time.RFC3339), arrival.Add(every).Format(time.RFC3339)))
	f.Apply("{kind: Job, name: batch, user: ana, reservation: r, perOccurrence: true, retention: 1ms, groups: [{name: g, resources: {cpu: 2}}]}")
	var occurrences []time.Time
	for range 3 {
		status, err := f.Admin.WaitForJob(t.Context(), batch)
		require.NoError(t, err)
		require.Equal(t, model.JobSucceeded, status.State)
		require.Equal(t, 1, status.Attempts)
		require.False(t, status.Started.Before(status.Draw.Arrival))
		require.NotContains(t, occurrences, status.Draw.Arrival)
		occurrences = append(occurrences, status.Draw.Arrival)
		f.eventually(func() bool {
			jobs, err := f.Admin.Job(batch).Get(t.Context())
			return err == nil && jobs[0].Status.Run > status.Run
		})
	}
	_, err := f.Admin.Cancel(t.Context(), batch)
	require.NoError(t, err)
	f.eventually(func() bool { return len(f.get("specs/jobs/").Kvs) == 0 }) // only one that will not run again is removed
}

func TestJobIsStoppedWhenItsReservationExpires(t *testing.T) {
	f := startBookable(t, untilStopped)
	deadline := time.Now().Add(time.Hour).Format(time.RFC3339)
	end := f.reserve("r", "2s", "onExpiry: stop, prefer: early, deadline: "+deadline).Bookings[0].End
	f.Apply("{kind: Job, name: batch, user: ana, reservation: r, groups: [{name: g, resources: {cpu: 2}}]}")
	status := f.WaitForJob("batch")
	require.Equal(t, model.JobFailed, status.State)
	require.Contains(t, status.Reason, "onExpiry is stop")
	require.False(t, status.Ended.Before(end))
}
