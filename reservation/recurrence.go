package reservation

import (
	"sort"
	"time"
	_ "time/tzdata" // so that every coordinator knows every zone

	"github.com/coordinator/coordinator/model"
)

// horizon is how far ahead a reservation that has no end is booked.
const horizon = 14 * day

const day = 24 * time.Hour

// A recurrence gives the windows of a reservation, by number.
type recurrence struct {
	arrival, deadline time.Time
	every             instant
	// zone is nil unless the windows keep their wall-clock time there.
	zone *time.Location
	// count is how many there are. A rolling one goes on until the last year that can be named.
	count   int
	rolling bool
}

func recurrenceOf(spec *model.Reservation) recurrence {
	r := recurrence{arrival: spec.Arrival, deadline: spec.Deadline, every: instant(spec.Every), count: 1}
	if r.every <= 0 {
		return r
	}
	if spec.TimeZone != "" && r.every.duration()%day == 0 {
		r.zone, _ = spec.Zone() // the request has been validated
	}
	until := instantOf(spec.Until)
	if r.rolling = spec.Until.IsZero(); r.rolling {
		until = lastInstant
	}
	// A change of clocks can let in one more than plain division does.
	most := max(0, int((until-instantOf(r.arrival))/r.every)) + 2
	r.count = max(1, sort.Search(most, func(n int) bool { return r.window(n).start >= until }))
	return r
}

func (r *recurrence) times(n int) (arrival, deadline time.Time) {
	return r.shift(r.arrival, n).UTC(), r.shift(r.deadline, n).UTC()
}

func (r *recurrence) shift(t time.Time, n int) time.Time {
	if n == 0 || r.zone == nil {
		return t.Add(r.every.duration() * time.Duration(n))
	}
	return t.In(r.zone).AddDate(0, 0, n*int(r.every.duration()/day))
}

func (r *recurrence) window(n int) span {
	arrival, deadline := r.times(n)
	return span{instantOf(arrival), instantOf(deadline)}
}

// firstEndingAfter is count if none does.
func (r *recurrence) firstEndingAfter(t instant) int {
	n := 0
	if r.every > 0 {
		n = min(r.count, max(0, int((t-instantOf(r.deadline))/r.every)-1))
	}
	for n < r.count && r.window(n).end <= t {
		n++
	}
	return n
}

// due is when an occurrence is to be booked: when it is within the horizon and there are not too many before it, or when it
// is one of the next two, or the next to arrive.
func (r *recurrence) due(n int) instant {
	const least = 2
	switch {
	case n >= r.count:
		return never
	case !r.rolling || n < least:
		return 0
	}
	near := r.window(n).start - instant(horizon-time.Second)
	if n >= model.MaxOccurrences {
		near = max(near, r.window(n-model.MaxOccurrences).end)
	}
	return min(near, r.window(n-least).end, r.window(n-1).start)
}
