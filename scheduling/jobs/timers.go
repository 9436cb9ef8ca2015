package jobs

import (
	"container/heap"
	"time"
)

type timer struct {
	at   time.Time
	ring func()
	// place is its position among the timers, or -1 once it has rung or been cancelled.
	place int
}

// timers is a heap, soonest first.
type timers []*timer

func (ts *timers) set(at time.Time, ring func()) *timer {
	t := &timer{at: at, ring: ring}
	heap.Push(ts, t)
	return t
}

// cancel forgets a timer, which may be nil.
func (ts *timers) cancel(t **timer) {
	if *t != nil && (*t).place >= 0 {
		heap.Remove(ts, (*t).place)
	}
	*t = nil
}

func (ts *timers) ring(now time.Time) {
	for len(*ts) > 0 && !now.Before(ts.next()) {
		first := (*ts)[0]
		heap.Pop(ts)
		first.ring()
	}
}

func (ts *timers) next() time.Time {
	if len(*ts) == 0 {
		return time.Time{}
	}
	return (*ts)[0].at
}

func (ts *timers) Len() int           { return len(*ts) }
func (ts *timers) Less(i, j int) bool { return (*ts)[i].at.Before((*ts)[j].at) }

func (ts *timers) Swap(i, j int) {
	all := *ts
	all[i], all[j] = all[j], all[i]
	all[i].place, all[j].place = i, j
}

func (ts *timers) Push(pushed any) {
	t, _ := pushed.(*timer) // only set pushes
	t.place, *ts = len(*ts), append(*ts, t)
}

func (ts *timers) Pop() any {
	last := len(*ts) - 1
	t := (*ts)[last]
	t.place, (*ts)[last], *ts = -1, nil, (*ts)[:last]
	return t
}
