package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
)

// A Calendar is all that is booked, and the queues that it is booked in.
type Calendar struct {
	Queues  *model.Queues
	entries []Entry
}

// An Entry is one reservation's bookings.
type Entry struct {
	Name     string                 `json:"name"`
	User     string                 `json:"user"`
	State    model.ReservationState `json:"state"`
	Bookings []model.Booking        `json:"bookings"`

	request *model.Reservation
}

// Calendar reads only the queues' specs and the reservations' statuses, so it needs no leader.
func (c *Client) Calendar(ctx context.Context) (Calendar, error) {
	found, err := c.read(ctx, folder(c.keys.Of(records.QueueSpec)), folder(c.keys.Of(records.ReservationStatus)))
	if err != nil {
		return Calendar{}, err
	}
	var calendar Calendar
	calendar.Queues, _ = c.queuesIn(found)
	statuses, err := c.reservationStatuses(found)
	for i := range statuses {
		if status := &statuses[i]; status.InForce != nil {
			calendar.add(status.Verdict(&status.InForce.Reservation), &status.InForce.Reservation)
		}
	}
	return calendar, err
}

// PlannedCalendar is that of a plan's verdicts, on some requests that were laid over some stored reservations.
func PlannedCalendar(queues *model.Queues, verdicts []model.Verdict, requests []model.Reservation, stored []Reservation) Calendar {
	latest, inForce := Requests{}, Requests{}
	for i := range stored {
		r := &stored[i]
		latest[r.ID()], inForce[r.ID()] = r.expected(), r.InForce()
	}
	maps.Copy(latest, new(Specs{Reservations: requests}).requestsOver(nil))
	calendar := Calendar{Queues: queues}
	for _, v := range verdicts {
		request := inForce[v.ID()]
		if v.Accepted {
			request = latest[v.ID()]
		}
		if request != nil {
			calendar.add(v, request)
		}
	}
	return calendar
}

func (c *Calendar) add(v model.Verdict, request *model.Reservation) {
	bookings := slices.DeleteFunc(slices.Clone(v.Bookings), func(b model.Booking) bool {
		return b.Stage < 0 || b.Stage >= len(request.Stages) || b.Count <= 0 || !b.End.After(b.Start) // as a damaged status may have it
	})
	slices.SortStableFunc(bookings, func(x, y model.Booking) int { return x.Start.Compare(y.Start) })
	c.entries = append(c.entries, Entry{Name: v.Name, User: v.User, State: v.State, Bookings: bookings, request: request})
}

// A Timeline is what is booked in one queue, and what is free, over a stretch of time.
type Timeline struct {
	Queue    string          `json:"queue"`
	From     time.Time       `json:"from"`
	To       time.Time       `json:"to"`
	Capacity model.Resources `json:"capacity"`
	// Levels begin at From, and each holds until the next.
	Levels []Level `json:"levels"`
	// Reservations have only the bookings that are in the stretch. The soonest comes first.
	Reservations []Entry `json:"reservations"`
}

// A Level has each resource of the queue's capacity.
type Level struct {
	At     time.Time    `json:"at"`
	Booked model.Totals `json:"booked"`
	Free   model.Totals `json:"free"`
}

// Timelines has one for each reservable queue at or beneath some queue. If to is zero, each ends
// with its last booking, where a reservation that repeats counts only once.
func (c *Calendar) Timelines(top string, from, to time.Time) []Timeline {
	byQueue := map[string][]Entry{}
	for _, e := range c.entries {
		byQueue[e.request.QueueName()] = append(byQueue[e.request.QueueName()], e)
	}
	timelines := []Timeline{}
	for _, name := range c.Queues.Names() {
		if q := c.Queues.Declared(name); q != nil && q.Reservable != nil && InQueue(name, top) {
			t := Timeline{Queue: name, From: from.UTC(), To: cmp.Or(to, horizon(byQueue[name], from)).UTC(), Capacity: q.Reservable.Capacity}
			t.take(byQueue[name])
			t.sum()
			timelines = append(timelines, t)
		}
	}
	return timelines
}

func horizon(entries []Entry, from time.Time) (end time.Time) {
	for _, e := range entries {
		var repeat time.Time
		for _, b := range e.Bookings {
			if !b.End.After(from) || !repeat.IsZero() && !b.Start.Before(repeat) {
				continue
			}
			if e.request.Every > 0 {
				repeat = cmp.Or(repeat, b.Start.Add(time.Duration(e.request.Every)))
			}
			end = moment.Latest(end, b.End)
		}
	}
	return cmp.Or(end, from.Add(24*time.Hour))
}

func (t *Timeline) take(entries []Entry) {
	t.Reservations = []Entry{}
	for _, e := range entries {
		e.Bookings = slices.DeleteFunc(slices.Clone(e.Bookings), func(b model.Booking) bool { return !b.End.After(t.From) || !b.Start.Before(t.To) })
		if len(e.Bookings) > 0 {
			t.Reservations = append(t.Reservations, e)
		}
	}
	slices.SortFunc(t.Reservations, func(x, y Entry) int {
		return cmp.Or(x.Bookings[0].Start.Compare(y.Bookings[0].Start), x.request.ID().Compare(y.request.ID()))
	})
}

func (t *Timeline) sum() {
	type change struct {
		at    time.Time
		size  model.Resources
		tasks int
	}
	changes := []change{{at: t.From}}
	for _, e := range t.Reservations {
		for _, b := range e.Bookings {
			size := e.request.Stages[b.Stage].Resources
			changes = append(changes, change{b.Start, size, b.Count}, change{b.End, size, -b.Count})
		}
	}
	slices.SortFunc(changes, func(x, y change) int { return x.at.Compare(y.at) })
	booked := model.Totals{}
	for i, c := range changes {
		for name := range t.Capacity {
			total := booked[name]
			total.Add(c.size[name], c.tasks)
			booked[name] = total
		}
		more := i+1 < len(changes) && changes[i+1].at.Equal(c.at)
		if more || c.at.Before(t.From) || !c.at.Before(t.To) || len(t.Levels) > 0 && maps.Equal(booked, t.Levels[len(t.Levels)-1].Booked) {
			continue
		}
		level := Level{At: c.at.UTC(), Booked: maps.Clone(booked), Free: model.Totals{}}
		for name, amount := range t.Capacity {
			level.Free[name] = model.TotalOf(amount, 1).Less(booked[name])
		}
		t.Levels = append(t.Levels, level)
	}
}

// Peak is the first level at which the most of a resource is booked, from one time until another. It is zero outside the timeline.
func (t *Timeline) Peak(resource string, from, until time.Time) (peak Level) {
	if !from.Before(t.To) {
		return peak
	}
	first, exact := slices.BinarySearchFunc(t.Levels, from, func(l Level, at time.Time) int { return l.At.Compare(at) })
	if !exact {
		first = max(0, first-1)
	}
	for _, l := range t.Levels[first:] {
		if !l.At.Before(until) {
			break
		} else if peak.Booked == nil || l.Booked[resource].Compare(peak.Booked[resource]) > 0 {
			peak = l
		}
	}
	return peak
}
