package metrics

import (
	"cmp"
	"time"

	"github.com/coordinator/coordinator/internal/series"
	"github.com/coordinator/coordinator/model"
)

var (
	jobs        = family.Gauge("jobs", "Jobs, with those that have ended for as long as they are kept.", "state")
	waitingJobs = family.Gauge("waiting_jobs", "Jobs that have tasks which are due and have no place.", "cause")
	longestWait = family.Gauge("longest_job_wait_seconds", "How long the first of those has waited.")
	tasks       = family.Gauge("tasks", "Tasks of the jobs that have not ended.", "state")

	reservations = family.Gauge("reservations", "Reservations, with those that were refused or have ended for as long as they are kept.", "state")
	bookings     = family.Gauge("bookings", "Bookings that are open now, or are to come.", "phase")
	bookedTasks  = family.Gauge("booked_tasks", "The tasks that those bookings have room for.", "phase")
	drawingTasks = family.Gauge("tasks_on_bookings", "Tasks that run on booked capacity.")
)

// undecided is the cause of a wait for which the leader has given none, as while it searches for a place.
const undecided model.Cause = "undecided"

// A job is what the metrics need of its status.
type job struct {
	state        model.JobState
	cause        model.Cause
	tasks        model.TaskCounts
	waitingSince time.Time
	onBookings   int
}

func jobOf(status *model.JobStatus) job {
	j := job{state: status.State, cause: cmp.Or(status.Cause, undecided), tasks: status.TaskCounts, waitingSince: status.WaitingSince}
	if status.Draw != nil {
		j.onBookings = status.Draw.Tasks
	}
	return j
}

func (c *census) collectJobs(out series.Out) {
	var (
		all     job
		longest time.Duration
	)
	now, states, causes := time.Now(), map[model.JobState]int{}, map[model.Cause]int{}
	for _, j := range c.jobs {
		if states[j.state]++; j.state.Ended() {
			continue
		}
		all.tasks.Add(j.tasks)
		all.onBookings += j.onBookings
		if j.tasks.Waiting > 0 {
			causes[j.cause]++
		}
		if !j.waitingSince.IsZero() {
			longest = max(longest, now.Sub(j.waitingSince))
		}
	}
	collectEach(out, jobs, states, model.JobWaiting, model.JobRunning, model.JobStopping, model.JobSucceeded, model.JobFailed, model.JobCancelled)
	collectEach(out, waitingJobs, causes, model.Infeasible, model.Limit, model.Unknown, undecided)
	out.Value(longestWait, longest.Seconds())
	out.Count(drawingTasks, all.onBookings)
	n := all.tasks
	for state, count := range map[string]int{
		"later": n.Later, "waiting": n.Waiting, "retrying": n.Retrying, "starting": n.Starting, "running": n.Running, "stopping": n.Stopping,
	} {
		out.Count(tasks, count, state)
	}
}

// A reservation is what the metrics need of its status.
type reservation struct {
	state    model.ReservationState
	bookings []model.Booking
}

func reservationOf(status *model.ReservationStatus) reservation {
	r := reservation{state: status.State}
	for _, occurrence := range status.Occurrences {
		for _, b := range occurrence.Bookings {
			r.bookings = append(r.bookings, b.Booking)
		}
	}
	return r
}

func (c *census) collectReservations(out series.Out) {
	const open, coming = "open", "coming"
	now, states, booked, room := time.Now(), map[model.ReservationState]int{}, map[string]int{}, map[string]int{}
	for _, r := range c.reservations {
		states[r.state]++
		for _, b := range r.bookings {
			phase := open
			if b.Start.After(now) {
				phase = coming
			} else if !b.End.After(now) {
				continue
			}
			booked[phase]++
			room[phase] += b.Count
		}
	}
	collectEach(out, reservations, states, model.Accepted, model.AtRisk, model.Dropped, model.Refused, model.Over)
	collectEach(out, bookings, booked, open, coming)
	collectEach(out, bookedTasks, room, open, coming)
}
