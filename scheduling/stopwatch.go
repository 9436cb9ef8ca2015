package scheduling

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// Timings has one entry for each partition whose failover or handoff has just ended.
type Timings struct {
	// A failover begins when the planner hears that a primary's worker has gone, and ends when it hears that a primary is ready.
	Failovers []time.Duration
	// A handoff begins with the first step of a move of a replica or of the primary's role.
	// It ends when nothing of the partition is moving, what was replaced has stopped, and a primary is ready.
	Handoffs []time.Duration
}

// A stopwatch keeps the Timings. No decision rests on it.
type stopwatch struct {
	// bereft have lost their primaries since the last cycle. That was noticed by the time of the first call since.
	bereft  []*partition
	noticed time.Time

	failingOver, handingOff map[*partition]time.Time
	timings                 Timings
}

func newStopwatch() stopwatch {
	return stopwatch{failingOver: map[*partition]time.Time{}, handingOff: map[*partition]time.Time{}}
}

func (s *stopwatch) notice(now time.Time) {
	if s.noticed.IsZero() {
		s.noticed = now
	}
}

// startFailovers is left to the cycle, so that it does not delay the promotions.
func (s *stopwatch) startFailovers(now time.Time) {
	s.notice(now)
	for _, part := range lists.Take(&s.bereft) {
		if _, already := s.failingOver[part]; !already {
			s.failingOver[part] = s.noticed
		}
	}
	s.noticed = time.Time{}
}

// clock follows a partition's step.
func (s *stopwatch) clock(part *partition, now time.Time) {
	if part.index == notInSpec {
		delete(s.failingOver, part)
		delete(s.handingOff, part)
		return
	}
	moving := slices.ContainsFunc(part.copies, func(c handoff.Copy) bool { return c.MovingTo != balance.Nobody || c.Demoted })
	primary := handoff.Primary(part.copies)
	led := primary != nil && primary.Steady()
	if since, running := s.failingOver[part]; running && led {
		delete(s.failingOver, part)
		s.timings.Failovers = append(s.timings.Failovers, now.Sub(since))
	}
	if since, running := s.handingOff[part]; moving && !running {
		s.handingOff[part] = now
	} else if running && !moving && led {
		delete(s.handingOff, part)
		s.timings.Handoffs = append(s.timings.Handoffs, now.Sub(since))
	}
}

func (s *stopwatch) flushTimings() (ended Timings) {
	ended, s.timings = s.timings, Timings{}
	return ended
}
