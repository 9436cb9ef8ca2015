package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

var (
	stageOrders = []model.StageOrder{model.AllStages, model.AnyStage, model.Sequence, model.NoGap}

	// Tasks of even sizes fit on the workers whenever their sum does. Those of odd sizes may not.
	oneSize   = []bulk{{2, 8}}
	evenSizes = []bulk{{8, 32}, {4, 16}, {2, 8}, {1, 4}}
	oddSizes  = []bulk{{10, 16}, {6, 24}, {3, 28}, {4, 8}, {1, 4}}
)

// pipeline has 2 to 4 stages, each of 1 to 4 gangs. A gang takes up to a quarter of the venue.
func (q *requester) pipeline(v venue, menu []bulk) *model.Reservation {
	stages := make([]model.Stage, 2+q.IntN(3))
	for i := range stages {
		size, quarter := menu[q.IntN(len(menu))], v.capacity().share(0.25)
		stages[i] = q.stage(size, int(min(quarter.cpu/size.cpu, quarter.memory/size.memory)), 2*time.Hour)
		stages[i].Count *= 1 + q.IntN(4)
	}
	return q.somewhere(v.span, stageOrders[q.IntN(len(stageOrders))], stages...)
}

// BenchmarkReservationAcceptance gives both planners streams of requests that contend for a week. It fails if we make
// an invalid booking, or claim to have proved that there is none when the baseline finds one in the same plan.
func BenchmarkReservationAcceptance(b *testing.B) {
	const streams, requests, users = 3, 600, 6
	requireSharpAuditor(b)
	open := openVenue(8, 7*day, time.Minute)
	limited := open
	limited.userMax, limited.userAverage = 0.5, 0.125
	for _, row := range []struct {
		name string
		venue
		menu []bulk
	}{
		{"one-size", open, oneSize},
		{"even-sizes", open, evenSizes},
		{"odd-sizes", open, oddSizes},
		{"one-size-user-limits", limited, oneSize},
		{"odd-sizes-user-limits", limited, oddSizes},
	} {
		b.Run(row.name, func(b *testing.B) {
			c := &contest{auditor: newAuditor(row.venue, row.menu), tb: b, byOrder: map[model.StageOrder]int{}}
			for seed := range uint64(streams) {
				q, stream := newRequester(seed, users), make([]*model.Reservation, requests)
				for i := range stream {
					stream[i] = q.pipeline(row.venue, row.menu)
				}
				c.onOurPlan(stream)
				c.onItsOwnPlan(stream)
			}
			fmt.Fprintf(b.Output(), "ours              %4d of %d accepted, which book %.1f%%; %v\n", c.ours.accepted, streams*requests, 100*c.ours.booked/streams, c.times)
			fmt.Fprintf(b.Output(), "greedy, same plan %4d; invalid besides: %v; only ours: %v; only greedy: %v\n", c.same.accepted, c.same.invalid, c.byOrder, c.missed)
			fmt.Fprintf(b.Output(), "greedy, own plan  %4d, which book %.1f%%; invalid besides: %v\n", c.own.accepted, 100*c.own.booked/streams, c.own.invalid)
			report(b, "ours", c.times.mean())
			b.ReportMetric(100*(float64(c.ours.accepted)/float64(c.same.accepted)-1), "%-more-same-plan")
			b.ReportMetric(100*(float64(c.ours.accepted)/float64(c.own.accepted)-1), "%-more-own-plan")
			b.ReportMetric(float64(c.missed), "only-greedy")
		})
	}
}

// A score counts only valid answers as accepted.
type score struct {
	accepted int
	invalid  map[flaw]int
	booked   float64 // summed over streams
}

type contest struct {
	*auditor
	tb testing.TB
	// The baseline is scored on the same plan as ours, and on its own.
	ours, same, own score
	times           timings
	byOrder         map[model.StageOrder]int // those that only we accept
	missed          int                      // those that only the baseline does
}

// judge scores an answer, and reports whether it is a valid booking.
func (c *contest) judge(s *score, p promise, plan promises) bool {
	if p.bookings == nil {
		return false
	}
	broken := c.audit(p, plan)
	switch {
	case broken == "":
		s.accepted++
	case s.invalid == nil:
		s.invalid = map[flaw]int{broken: 1}
	default:
		s.invalid[broken]++
	}
	return broken == ""
}

// onOurPlan asks the baseline first, and keeps only our answers.
func (c *contest) onOurPlan(stream []*model.Reservation) {
	d, g := newDesk(c.tb, c.venue), newGreedy(c.venue)
	d.onChange = g.enter
	for _, r := range stream {
		theirs := promise{r, g.admit(r)}
		g.enter(r, theirs.bookings, -1)
		valid := c.judge(&c.same, theirs, d.plan)
		refusal, took := d.ask(r)
		switch c.times = append(c.times, took); {
		case refusal == nil:
			require.True(c.tb, c.judge(&c.ours, d.plan[r.Name], d.plan), "%s breaks a rule: %v", r.Name, c.ours.invalid)
			if !valid {
				c.byOrder[r.Order]++
			}
		case valid:
			require.Equal(c.tb, model.Unknown, refusal.Cause, "%+v has the booking %+v, but: %s", r, theirs.bookings, refusal.Reason)
			c.missed++
		}
	}
	c.ours.booked += d.plan.booked(c.venue)
}

// onItsOwnPlan takes the baseline's invalid answers out again, so that they cost it no room.
func (c *contest) onItsOwnPlan(stream []*model.Reservation) {
	g, plan := newGreedy(c.venue), promises{}
	for _, r := range stream {
		if p := (promise{r, g.admit(r)}); c.judge(&c.own, p, plan) {
			plan[r.Name] = p
		} else {
			g.enter(r, p.bookings, -1)
		}
	}
	c.own.booked += plan.booked(c.venue)
}
