package reservation

import "time"

// An instant counts nanoseconds from the Unix epoch. It also serves as a length of time.
type instant int64

const (
	// lastInstant is the last second that a request may name.
	lastInstant instant = 7_258_118_399e9
	// never is later than all else, and leaves room to add the longest duration.
	never instant = 9e18
)

var (
	epoch    = time.Unix(0, 0)
	lastTime = lastInstant.time()
	allTime  = span{-never, never}
)

func instantOf(t time.Time) instant {
	switch {
	case t.Before(epoch):
		return 0
	case t.After(lastTime):
		return lastInstant
	}
	return instant(t.UnixNano())
}

func (t instant) Before(other instant) bool { return t < other }

func (t instant) time() time.Time { return time.Unix(0, int64(t)).UTC() }

func (t instant) String() string { return t.time().Format(time.RFC3339Nano) }

func (t instant) duration() time.Duration { return time.Duration(t) }

func (t instant) down(step instant) instant {
	over := t % step
	if over < 0 {
		over += step
	}
	return t - over
}

func (t instant) up(step instant) instant { return -(-t).down(step) }

// repeated is a length some number of times, or lastInstant if that is less.
func (t instant) repeated(n int) instant {
	return instant(wide{lo: uint64(t)}.times(int64(n)).holds(wide{lo: 1}, int64(lastInstant)))
}

// A span includes its start, and not its end.
type span struct{ start, end instant }

func (s span) length() instant { return s.end - s.start }

func (s span) empty() bool { return s.end <= s.start }

func (s span) meets(other span) bool { return s.start < other.end && other.start < s.end }

func (s span) within(other span) span { return span{max(s.start, other.start), min(s.end, other.end)} }

func (s span) hull(other span) span { return span{min(s.start, other.start), max(s.end, other.end)} }

func (s span) from(t instant) span { return span{max(s.start, t), s.end} }

func (s span) widened(by instant) span { return span{s.start - by, s.end + by} }
