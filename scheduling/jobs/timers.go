package jobs

import (
	"time"

	"github.com/coordinator/coordinator/internal/calendar"
)

type timer = calendar.Date[time.Time, func()]

// timers call functions when their time has come.
type timers struct {
	due calendar.Calendar[time.Time, func()]
}

func (ts *timers) set(at time.Time, ring func()) *timer {
	t := &timer{Of: ring}
	ts.due.Set(t, at)
	return t
}

// cancel forgets a timer, which may be nil.
func (ts *timers) cancel(t **timer) {
	if *t != nil {
		ts.due.Cancel(*t)
		*t = nil
	}
}

func (ts *timers) ring(now time.Time) {
	for ring := range ts.due.Take(now) {
		ring()
	}
}

func (ts *timers) next() time.Time { return ts.due.Next(time.Time{}) }
