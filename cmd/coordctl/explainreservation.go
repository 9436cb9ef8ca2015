package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

const (
	maxOccurrencesShown = 7
	maxSeatedShown      = 20
	maxWorkersShown     = 4
)

func explainReservation(ctx context.Context, c *cli.Context, cluster *admin.Client, name string) error {
	id, err := cluster.ResolveReservation(ctx, name)
	if err != nil {
		return err
	}
	e, err := cluster.ExplainReservation(ctx, id)
	return show(c, e, err, reservationSections)
}

func reservationSections(e admin.ReservationExplanation) [][][]string {
	spec, ahead := cmp.Or(e.InForce(), e.Spec), e.Ahead(time.Now())
	if spec == nil {
		return [][][]string{verdictSummary(e)}
	}
	var occurrences, bookings [][]string
	if spec.Every > 0 {
		occurrences = occurrenceTable.firstOf(ahead, maxOccurrencesShown)
	}
	// One that has ended shows what it had last.
	if all := e.Occurrences; len(all) > 0 {
		bookings = seatedTable(e.Seatings).firstOf(all[len(all)-max(1, len(ahead))].Bookings, maxSeatedShown)
	}
	return slices.Concat(
		[][][]string{append(verdictSummary(e), requestSummary(spec)...), stageSection(spec)},
		taskCensusSections(e.Censuses), [][][]string{occurrences, bookings, jobTable.section(e.Jobs), latelyTable.section(e.Events)})
}

func verdictSummary(e admin.ReservationExplanation) (rows summary) {
	rows.add("Reservation:", e.ID().String())
	rows.add("State:", string(e.State))
	if r := e.Status.Refusal; r != nil && e.State != model.Pending {
		label := "Refused:"
		if e.UpdateRefused() {
			label = "Update refused:"
		}
		rows.add(label, withCause(r.Cause, r.Reason))
		rows.addIf(!r.TightestTime.IsZero(), "Tightest:", joinSome(" ", r.TightestResource, "at", localTime(r.TightestTime)))
		rows.addIf(!r.EarliestDeadline.IsZero(), "Earliest deadline:", localTime(r.EarliestDeadline))
	}
	rows.addIf(e.Status.Reason != "", "Reason:", e.Status.Reason)
	rows.addIf(!e.Status.ShortSince.IsZero(), "Short since:", localTime(e.Status.ShortSince))
	rows.addWaits(e.Findings)
	rows.addIf(e.Earlier != nil, "In force:", "the request that was last accepted, as follows")
	return rows
}

func requestSummary(spec *model.Reservation) (rows summary) {
	rows.add("Queue:", spec.QueueName())
	if spec.Every == 0 {
		rows.add("Window:", describeWindow(spec.Arrival, spec.Deadline))
	} else {
		rows.add("First window:", describeWindow(spec.Arrival, spec.Deadline))
		rows.add("Every:", describeEvery(spec))
		rows.addIf(spec.TimeZone != "", "Time zone:", spec.TimeZone)
		rows.addIf(!spec.Until.IsZero(), "Until:", localTime(spec.Until))
	}
	rows.add("Order:", string(cmp.Or(spec.Order, model.AllStages)))
	rows.add("Prefer:", string(cmp.Or(spec.Prefer, model.Late)))
	rows.add("On expiry:", string(cmp.Or(spec.OnExpiry, model.MoveOnExpiry)))
	return rows
}

func stageSection(spec *model.Reservation) [][]string {
	rows := [][]string{{"STAGE", "TASKS", "GANG", "DURATION", "RESOURCES", "POOLS", "SELECTOR"}}
	for i, s := range spec.Stages {
		selector := map[string]string{}
		for label, values := range s.Selector {
			selector[label] = strings.Join(values, "|")
		}
		rows = append(rows, []string{
			itoa(i), itoa(s.Tasks()), itoa(s.GangSize()), brief(time.Duration(s.Duration)), bound(s.Resources), strings.Join(s.PoolNames(), ","), pairs(selector),
		})
	}
	return rows
}

var occurrenceTable = table[model.Occurrence]{
	header: []string{"ARRIVAL", "START", "END", "DEADLINE", "LOST"},
	row: func(o model.Occurrence) []string {
		start, end := spanOf(o.Bookings)
		return []string{someTime(o.Arrival), someTime(start), someTime(end), localTime(o.Deadline), o.Lost}
	},
}

func seatedTable(seatings []model.Seating) table[model.SeatedBooking] {
	return table[model.SeatedBooking]{
		header: []string{"STAGE", "BOOKED", "START", "END", "WORKERS"},
		row: func(b model.SeatedBooking) []string {
			var seating model.Seating
			if b.Seating >= 0 && b.Seating < len(seatings) {
				seating = seatings[b.Seating]
			}
			return append(bookingCells(b.Booking), describeSeating(seating))
		},
	}
}

func describeSeating(seating model.Seating) string {
	var seats []string
	for _, pool := range model.PoolsOf(seating) {
		for _, worker := range slices.Sorted(maps.Keys(seating[pool])) {
			seats = append(seats, fmt.Sprint(seating[pool][worker], " on ", worker))
		}
	}
	if more := len(seats) - maxWorkersShown; more > 1 {
		seats = append(seats[:maxWorkersShown], fmt.Sprintf("the rest on %d more", more))
	}
	return strings.Join(seats, ", ")
}
