package dashboard

import (
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

// A timeline draws what is booked of one resource of a queue against its capacity, and each reservation's bookings beneath.
type timeline struct {
	Queue, Resource  string
	Capacity         model.Total
	Peak             admin.Level
	Resources, Spans []choice
	Steps            []step
	Ticks            []tick
	Lanes            few[lane]
}

// A step is a stretch in which the same amount is booked.
type step struct {
	Start, Width, Top, Height extent
	Booked                    model.Total
}

type tick struct {
	At   time.Time
	X    extent
	Days bool
}

type lane struct {
	*admin.Entry
	Bars []bar
}

type bar struct {
	model.Booking
	X, Width extent
}

const (
	mostLanes = 20
	// A column shows the most that is booked during it.
	columns = 600
	day     = 24 * time.Hour
)

var (
	spanNames = []string{"auto", "1h", "6h", "24h", "7d", "30d"}
	spans     = map[string]time.Duration{"1h": time.Hour, "6h": 6 * time.Hour, "24h": day, "7d": 7 * day, "30d": 30 * day}
)

// timelines begin at a whole minute, so that a page stays the same for that long.
func (v *view) timelines(at address, calendar admin.Calendar, top string) []admin.Timeline {
	from, to := v.now.Truncate(time.Minute), time.Time{}
	if span, chosen := spans[at.Get("span")]; chosen {
		to = from.Add(span)
	}
	return calendar.Timelines(top, from, to)
}

// draw has a lane for each reservation, or only for one if that is given.
func draw(at address, source *admin.Timeline, lanes int, only *model.ReservationID) timeline {
	resources := slices.Sorted(maps.Keys(source.Capacity))
	t := timeline{Queue: source.Queue, Resource: at.Get("booked"), Ticks: ticksOf(source.From, source.To)}
	if _, has := source.Capacity[t.Resource]; !has {
		t.Resource = tightest(source, resources)
	}
	span := at.Get("span")
	if spans[span] == 0 {
		span = spanNames[0]
	}
	t.Capacity, t.Peak = model.TotalOf(source.Capacity[t.Resource], 1), source.Peak(t.Resource, source.From, source.To)
	t.Resources, t.Spans = at.choices("booked", t.Resource, resources), at.choices("span", span, spanNames)
	t.drawSteps(source)
	for i := range source.Reservations {
		if e := &source.Reservations[i]; (only == nil || *only == model.ReservationID{User: e.User, Name: e.Name}) && t.Lanes.admits(lanes) {
			t.Lanes.Items = append(t.Lanes.Items, laneOf(e, source))
		}
	}
	return t
}

// tightest is the resource of which the greatest share is booked at some time.
func tightest(source *admin.Timeline, resources []string) (found string) {
	greatest := extent(-1)
	for _, name := range resources {
		if share := ratio(source.Peak(name, source.From, source.To).Booked[name].Float(), model.TotalOf(source.Capacity[name], 1).Float()); share > greatest {
			found, greatest = name, share
		}
	}
	return found
}

func (t *timeline) drawSteps(source *admin.Timeline) {
	column := source.To.Sub(source.From) / columns
	for i := range columns {
		begins := source.From.Add(time.Duration(i) * column)
		booked := source.Peak(t.Resource, begins, begins.Add(column)).Booked[t.Resource]
		if len(t.Steps) == 0 || t.Steps[len(t.Steps)-1].Booked != booked {
			height := ratio(booked.Float(), t.Capacity.Float())
			t.Steps = append(t.Steps, step{Start: ratio(i, columns), Top: 1 - height, Height: height, Booked: booked})
		}
		t.Steps[len(t.Steps)-1].Width += ratio(1, columns)
	}
	t.Steps = slices.DeleteFunc(t.Steps, func(s step) bool { return s.Booked.IsZero() })
}

// laneOf leaves out a booking that would be hidden by those before it.
func laneOf(e *admin.Entry, source *admin.Timeline) lane {
	const leastWidth = 2.0 / columns
	l, whole, covered := lane{Entry: e}, source.To.Sub(source.From), extent(-1)
	for _, b := range e.Bookings {
		begins, ends := max(0, ratio(b.Start.Sub(source.From), whole)), ratio(b.End.Sub(source.From), whole)
		if ends > covered+leastWidth/2 {
			width := max(ends-begins, leastWidth)
			l.Bars, covered = append(l.Bars, bar{b, begins, width}), begins+width
		}
	}
	return l
}

func ticksOf(from, to time.Time) (ticks []tick) {
	const most, margin = 6, 0.07
	whole := to.Sub(from)
	every := time.Duration(roundUp(int(whole/most/day)+1)) * day
	for _, minutes := range []time.Duration{720, 360, 180, 120, 60, 30, 15, 10, 5, 2, 1} {
		if minutes*time.Minute >= whole/most {
			every = minutes * time.Minute
		}
	}
	for at := from.Truncate(every).Add(every); at.Before(to) && len(ticks) <= most; at = at.Add(every) {
		if x := ratio(at.Sub(from), whole); x > margin && x < 1-margin/2 {
			ticks = append(ticks, tick{At: at, X: x, Days: every >= day})
		}
	}
	return ticks
}
