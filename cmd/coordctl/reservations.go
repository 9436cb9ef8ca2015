package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

func reservationResult(id model.ReservationID, outcome admin.Outcome) result {
	return result{Kind: manifest.Reservation, User: id.User, Name: id.Name, Result: outcome}
}

func storedReservation(request *model.Reservation, outcome admin.Outcome, judged *admin.Reservation) result {
	r := reservationResult(request.ID(), outcome)
	if judged != nil {
		r.Verdict, r.State, r.Queue, r.Note = &judged.Verdict, string(judged.State), judged.Queue, describeReservation(judged)
	}
	return r
}

// describeReservation gives the verdict, and the next of its bookings.
func describeReservation(r *admin.Reservation) string {
	ahead := r.Ahead(time.Now())
	if !r.Accepted || len(ahead) == 0 {
		return describeVerdict(r.Verdict, r.UpdateRefused())
	}
	line := fmt.Sprintf("%s: %s", stateName(r.State), describeBookings(ahead[0].Bookings))
	if len(ahead) > 1 {
		line += ", and " + words.Count(len(ahead)-1, "later occurrence")
	}
	return joinSome("; ", line, r.Reason)
}

func describeVerdict(v model.Verdict, updateRefused bool) string {
	name := verdictName(v, updateRefused)
	if v.Cause != "" {
		name += " (" + string(v.Cause) + ")"
	}
	line := joinSome(": ", name, v.Reason)
	if updateRefused && v.State != model.Over {
		line += "; the old booking stands"
	}
	return line
}

func verdictName(v model.Verdict, updateRefused bool) string {
	if updateRefused {
		return "update refused"
	}
	return stateName(v.State)
}

// keepsEarlier reports whether a plan has an earlier request in force, in place of the one that it has judged.
func keepsEarlier(v model.Verdict) bool {
	return !v.Accepted && v.State != model.Refused && v.State != model.Dropped
}

func stateName(state model.ReservationState) string {
	if state == model.AtRisk {
		return "at risk"
	}
	return string(state)
}

func describeBookings(bookings []model.SeatedBooking) string {
	if len(bookings) == 0 {
		return "nothing"
	}
	tasks := 0
	for _, b := range bookings {
		tasks += b.Count
	}
	text := words.Count(tasks, "task")
	if len(bookings) > 1 {
		text += " in " + words.Count(len(bookings), "booking")
	}
	return text + " " + describeWindow(spanOf(bookings))
}

// spanOf is from the first start to the last end.
func spanOf(bookings []model.SeatedBooking) (start, end time.Time) {
	for _, b := range bookings {
		start, end = moment.Earliest(start, b.Start), moment.Latest(end, b.End)
	}
	return start, end
}

func describeWindow(from, until time.Time) string {
	if from.IsZero() {
		return "until " + localTime(until)
	}
	return "from " + localTime(from) + " to " + localTime(until)
}

// someTime is empty for a time that is zero.
func someTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return localTime(t)
}

func listReservations(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	if name == "" {
		return list(ctx, c, cluster, cluster.Reservations(), "", reservationTable)
	}
	id, err := cluster.ResolveReservation(ctx, name)
	if err != nil && !yetToCome(c, err) {
		return err
	}
	return list(ctx, c, cluster, cluster.Reservation(id), name, reservationTable)
}

var reservationTable = table[admin.Reservation]{
	header: []string{"USER", "NAME", "QUEUE", "STATE", "START", "END", "EVERY", "REASON"}, identity: 2,
	row: func(r admin.Reservation) []string {
		var start, end time.Time
		if ahead := r.Ahead(time.Now()); len(ahead) > 0 {
			start, end = spanOf(ahead[0].Bookings)
		}
		queue, every, reason := "", "", withCause(r.Cause, r.Reason)
		if spec := cmp.Or(r.InForce(), r.Spec); spec != nil {
			queue, every = spec.QueueName(), describeEvery(spec)
		}
		if r.UpdateRefused() {
			reason = joinSome("; ", r.Status.Reason, describeVerdict(r.Verdict, true))
		}
		return []string{r.User, r.Name, queue, string(r.State), someTime(start), someTime(end), every, cmp.Or(r.Error, reason)}
	},
}

func describeEvery(spec *model.Reservation) string {
	if spec.Every == 0 {
		return ""
	}
	return brief(time.Duration(spec.Every))
}

func waitForReservation(c *cli.Context, name string) error {
	ctx, cancel := untilTimeout(c, "no verdict")
	defer cancel()
	return withCluster(c, func(first context.Context, cluster *admin.Client) error {
		id, err := cluster.ResolveReservation(first, name)
		if err != nil {
			return err
		}
		r, err := during("waiting for the verdict on "+id.String(), func(*progress) (admin.Reservation, error) { return cluster.WaitForReservation(ctx, id) })
		if err != nil {
			return err
		}
		return reportWait(c, fmt.Sprintf("reservation %s %s", id, describeReservation(&r)), r.Accepted, r)
	})
}

var plannedReservations = table[model.Verdict]{
	header: []string{"RESERVATION", "QUEUE", "VERDICT", "BOOKINGS", "REASON"},
	row: func(v model.Verdict) []string {
		return []string{v.ID().String(), v.Queue, verdictName(v, keepsEarlier(v)), itoa(len(v.Bookings)), withCause(v.Cause, v.Reason)}
	},
}

const maxBookingsShown = 10

var plannedBookings = table[model.Verdict]{
	header: []string{"BOOKING OF", "STAGE", "TASKS", "START", "END"},
	several: func(v model.Verdict) (rows [][]string) {
		for _, b := range v.Bookings[:min(len(v.Bookings), maxBookingsShown)] {
			rows = append(rows, append([]string{v.ID().String()}, bookingCells(b)...))
		}
		if more := len(v.Bookings) - maxBookingsShown; more > 0 {
			rows = append(rows, []string{v.ID().String(), "", "", fmt.Sprintf("and %d more", more), ""})
		}
		return rows
	},
}

func bookingCells(b model.Booking) []string {
	return []string{itoa(b.Stage), itoa(b.Count), localTime(b.Start), localTime(b.End)}
}
