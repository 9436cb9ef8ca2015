package admin_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

const bookable = "root.plan"

var midnight = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)

func cpus(n int) model.Resources { return model.Resources{"cpu": model.Amount(n) * model.Unit} }

// request asks for so many cpus for the whole of one hour.
func request(name string, hour, tasks int) model.Reservation {
	arrival := midnight.Add(time.Duration(hour) * time.Hour)
	return model.Reservation{
		Name: name, User: "ana", Queue: bookable, Arrival: arrival, Deadline: arrival.Add(time.Hour),
		Stages: []model.Stage{{Resources: cpus(1), Count: tasks, Duration: model.Duration(time.Hour)}},
	}
}

func drawingOn(reservation, name string) model.Job {
	j := job(model.JobID{User: "ana", Name: name}, 1)
	j.Reservation = reservation
	return j
}

// withFourCPUs gives a cluster a worker and a queue in which all of that can be booked.
func withFourCPUs(t *testing.T, c *coordtest.Cluster) *coordtest.Cluster {
	t.Helper()
	register(t, c, model.Worker{Name: "w", Capacity: cpus(4)})
	c.Apply("{kind: Queue, name: root.plan, reservable: {capacity: {cpu: 4}}}")
	return c
}

func book(t *testing.T, c *coordtest.Cluster, requests ...model.Reservation) []admin.ReservationOutcome {
	t.Helper()
	applied, err := c.Admin.ApplyAndWait(t.Context(), admin.Specs{Reservations: requests}, time.Minute)
	require.NoError(t, err)
	return applied.Reservations
}

func TestRequestsAreJudgedInTheOrderOfTheCall(t *testing.T) {
	c := withFourCPUs(t, coordtest.Start(t))
	// Names run against their age, and each pair wants the same hour.
	requests := make([]model.Reservation, 301)
	for i := range requests {
		requests[i] = request(fmt.Sprint("r", 999-i), (i+1)/2, 3)
	}
	for i, outcome := range book(t, c, requests...) {
		require.Equal(t, admin.Created, outcome.Outcome)
		require.Equal(t, i == 0 || i%2 == 1, outcome.Judged.Accepted, i)
	}
	listed, err := c.Admin.Reservations().Get(t.Context())
	require.NoError(t, err)
	for i := range requests {
		require.Equal(t, &requests[i], listed[i].Spec)
	}
}

func TestOnlyARefusedRequestIsWrittenAgain(t *testing.T) {
	c := withFourCPUs(t, coordtest.Start(t))
	first, second := request("first", 0, 3), request("second", 0, 3)
	before := book(t, c, first, second)
	require.Equal(t, model.Refused, before[1].Judged.State)

	after := book(t, c, second, first)
	require.Equal(t, admin.Changed, after[0].Outcome)
	require.Greater(t, after[0].Judged.Status.Judged, before[1].Judged.Status.Judged)
	require.Equal(t, admin.Unchanged, after[1].Outcome)
	require.Equal(t, before[0].Judged, after[1].Judged)

	require.NoError(t, c.Admin.DeleteReservation(t.Context(), first.ID()))
	require.True(t, book(t, c, second)[0].Judged.Accepted)
}

func TestJ13RefusedUpdateLeavesTheOldBookingAndItsJob(t *testing.T) {
	c := withFourCPUs(t, coordtest.Start(t))
	old := book(t, c, request("r", 0, 3), request("other", 1, 2))[0].Judged
	applied, err := c.Admin.ApplyAndWait(t.Context(), admin.Specs{
		Reservations: []model.Reservation{request("r", 1, 3)}, Jobs: []model.Job{drawingOn("r", "moved"), drawingOn("other", "kept")},
	}, time.Minute)
	require.NoError(t, err)
	now := applied.Reservations[0].Judged
	require.False(t, now.Accepted)
	require.Equal(t, old.Bookings, now.Bookings)
	require.Equal(t, old.Spec, now.Earlier)
	require.Equal(t, []admin.JobOutcome{{Outcome: admin.Skipped}, {Outcome: admin.Created}}, applied.Jobs)
	require.Len(t, stored(t, c, keys.Of(records.JobSpec)), 1)
}

func TestWaitForAVerdictEndsWithoutALeader(t *testing.T) {
	c := withFourCPUs(t, coordtest.StartEtcd(t))
	specs := admin.Specs{Reservations: []model.Reservation{request("r", 0, 1)}, Jobs: []model.Job{drawingOn("r", "j"), job(etl, 1)}}
	applied, err := c.Admin.ApplyAndWait(t.Context(), specs, 100*time.Millisecond)
	require.ErrorContains(t, err, "it is stored, but has no verdict after 100ms: no coordinator is running")
	require.Equal(t, []admin.ReservationOutcome{{Outcome: admin.Created}}, applied.Reservations)
	require.Equal(t, []admin.JobOutcome{{Outcome: admin.Skipped}, {Outcome: admin.Created}}, applied.Jobs)

	listed, err := c.Admin.Reservations().Get(t.Context())
	require.NoError(t, err)
	require.Equal(t, model.Pending, listed[0].State)
	require.ErrorContains(t, c.Admin.DeleteQueue(t.Context(), bookable), "1 reservation that has not ended (ana/r)")

	_, err = c.Admin.WaitForReservation(t.Context(), model.ReservationID{User: "bo", Name: "r"})
	require.ErrorIs(t, err, admin.ErrNotFound)
}

func TestNothingIsWrittenIfAQueueIsMissingOrRefusesAJob(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("{kind: Queue, name: root.plan, maxPriority: 1}")
	astray, urgent := request("astray", 0, 1), drawingOn("r", "urgent")
	astray.Queue, urgent.Priority = "root.plna", 2
	for want, specs := range map[string]admin.Specs{
		`did you mean "root.plan"?`:      {Reservations: []model.Reservation{request("r", 0, 1), astray}},
		"maxPriority of queue root.plan": {Reservations: []model.Reservation{request("r", 0, 1)}, Jobs: []model.Job{job(etl, 1), urgent}},
	} {
		_, err := c.Admin.ApplyAndWait(t.Context(), specs, time.Minute)
		var invalid *admin.InvalidError
		require.ErrorAs(t, err, &invalid)
		require.ErrorContains(t, err, want)
		require.Equal(t, 1, invalid.Index)
	}
	require.Empty(t, stored(t, c, keys.Of(records.ReservationSpec)))
}

func TestJobThatNamesNoQueueIsInItsReservations(t *testing.T) {
	c := withFourCPUs(t, coordtest.Start(t))
	closeQueue(t, c, model.DefaultQueue)
	book(t, c, request("r", 0, 1))
	j := drawingOn("r", "j")
	j.Groups[0].Resources = cpus(9)
	submit(t, c, j)
	c.Wait()
	require.Equal(t, bookable, new(getJob(t, c, j.ID())).RunsIn())
	require.ErrorContains(t, c.Admin.DeleteQueue(t.Context(), bookable), "1 job that has not ended (ana/j)")

	closeQueue(t, c, bookable)
	j.Priority++
	require.Equal(t, admin.Changed, submit(t, c, j)[0].Outcome, "it is not new to the queue")
	_, err := c.Admin.Submit(t.Context(), drawingOn("r", "late"))
	require.ErrorContains(t, err, "queue root.plan is closed")
	_, err = c.Admin.Move(t.Context(), j.ID(), model.DefaultQueue)
	require.ErrorContains(t, err, "queue root.default is closed")
}

func TestMisfits(t *testing.T) {
	r := request("r", 0, 1)
	requests := admin.Requests{r.ID(): &r, {User: "ana", Name: "refused"}: nil}
	for want, spoil := range map[string]func(*model.Job){
		"[]":                    func(j *model.Job) { j.Queue, j.Groups[0].Resources = bookable, cpus(2) },
		"bo/r, which does not":  func(j *model.Job) { j.User = "bo" },
		"has nothing booked":    func(j *model.Job) { j.Reservation = "refused" },
		"which is in root.plan": func(j *model.Job) { j.Queue = "root.other" },
		"names stage 1":         func(j *model.Job) { j.Groups[0].Stage = new(1) },
		"no stage books all of": func(j *model.Job) { j.Groups[0].Resources = model.Resources{"gpu": model.Unit} },
		"stage 0 does not book all": func(j *model.Job) {
			j.Groups[0].Resources, j.Groups[0].Stage = model.Resources{"gpu": model.Unit}, new(0)
		},
	} {
		j := drawingOn("r", "j")
		spoil(&j)
		require.Contains(t, fmt.Sprint(requests.Misfits(&j)), want)
	}
}

// levels gives the booked cpus of a timeline, by hour.
func levels(timeline admin.Timeline) map[float64]string {
	byHour := map[float64]string{}
	for _, l := range timeline.Levels {
		byHour[l.At.Sub(midnight).Hours()] = fmt.Sprint(l.Booked["cpu"], "+", l.Free["cpu"])
	}
	return byHour
}

func TestTimelineOfTheClusterAndOfAPlan(t *testing.T) {
	c := withFourCPUs(t, coordtest.Start(t))
	book(t, c, request("a", 0, 1), request("b", 1, 1), request("c", 3, 1), request("d", 3, 2), request("refused", 3, 2))
	calendar, err := c.Admin.Calendar(t.Context())
	require.NoError(t, err)
	from := midnight.Add(30 * time.Minute)
	timeline := calendar.Timelines(model.RootQueue, from, time.Time{})[0]
	require.Equal(t, map[float64]string{0.5: "1+3", 2: "0+4", 3: "3+1"}, levels(timeline))
	require.Equal(t, midnight.Add(4*time.Hour), timeline.To)
	require.Equal(t, "0", timeline.Peak("cpu", midnight.Add(2*time.Hour), midnight.Add(3*time.Hour)).Booked["cpu"].String())
	require.Equal(t, "3", timeline.Peak("cpu", from, midnight.Add(3*time.Hour+1)).Booked["cpu"].String())

	// One update fits, and the other leaves its old size booked.
	changes := []model.Reservation{request("a", 2, 4), request("c", 3, 1)}
	changes[1].Stages[0].Resources = cpus(3)
	plan, err := planWith(t, c.Admin, scheduling.Proposal{Reservations: changes})
	require.NoError(t, err)
	listed, err := c.Admin.Reservations().Get(t.Context())
	require.NoError(t, err)
	calendar = admin.PlannedCalendar(calendar.Queues, plan.Reservations, changes, listed)
	require.Equal(t, map[float64]string{0.5: "0+4", 1: "1+3", 2: "4+0", 3: "3+1"}, levels(calendar.Timelines(bookable, from, time.Time{})[0]))
}
