package scheduling

import (
	"cmp"
	"time"

	"github.com/coordinator/coordinator/model"
)

// loads are a set's, as the balancer has them.
type loads struct {
	byIndex []float64 // nil while the set is balanced by count
	typical float64   // of a partition that has none declared or reported

	reported  bool      // some report has changed since they were worked out
	due       time.Time // when to work them out again
	weighedAt time.Time // when reports last were
	movedAt   time.Time // when that last moved something
}

// Reports of load come in bursts, and the first of one says little.
const loadBurst = time.Second

// noteLoad takes a partition's load to be that of its busiest replica. It keeps the last while none reports.
func (part *partition) noteLoad() {
	var load float32
	for i := range part.copies {
		load = max(load, part.copies[i].Load)
	}
	if load > 0 && load != part.load {
		part.load, part.set.loads.reported = load, true
	}
}

func (p *Planner) scheduleWeighing(s *set) {
	l := &s.loads
	if !l.reported || s.spec == nil || s.stale {
		return
	}
	if l.due.IsZero() {
		l.due = p.now.Add(loadBurst)
		if cooled := l.movedAt.Add(time.Duration(cmp.Or(s.spec.LoadCoolDown, model.DefaultLoadCoolDown))); cooled.After(l.due) {
			l.due = cooled
		}
	}
	if p.now.Before(l.due) {
		p.setAlarm(s, l.due)
		return
	}
	s.weigh()
	l.weighedAt = p.now
}

// noteMoves starts the cool-down, if the set's target has just changed because of reported loads.
func (s *set) noteMoves(now time.Time) {
	if s.loads.weighedAt.Equal(now) {
		s.loads.movedAt = now
	}
}

func (s *set) weigh() {
	l := &s.loads
	l.reported, l.due, l.byIndex = false, time.Time{}, nil
	var sum, reports float64
	declared := false
	for _, part := range s.partitions {
		if part != nil {
			sum, reports = sum+float64(part.load), reports+float64(one(part.load > 0))
			declared = declared || part.notes != nil && part.notes.spec.Load > 0
		}
	}
	if l.typical = 1; reports > 0 {
		l.typical = sum / reports
	}
	if declared || reports > 0 {
		l.byIndex = make([]float64, len(s.partitions))
		for i, part := range s.partitions {
			if part != nil {
				l.byIndex[i] = l.of(part)
			}
		}
	}
	s.target.Weigh(l.byIndex, s.tolerance())
}

func (l *loads) of(part *partition) float64 {
	return cmp.Or(float64(part.load), part.spec().Load, l.typical)
}

func (s *set) tolerance() float64 { return cmp.Or(s.spec.LoadTolerance, model.DefaultLoadTolerance) }

// weighAdded gives a load to one partition that is new or has changed.
func (s *set) weighAdded(part *partition) {
	switch l := &s.loads; {
	case s.stale:
	case l.byIndex != nil:
		l.byIndex = append(l.byIndex, make([]float64, len(s.partitions)-len(l.byIndex))...)
		l.byIndex[part.index] = l.of(part)
		s.target.Weigh(l.byIndex, s.tolerance())
	case part.spec().Load > 0:
		s.weigh()
	}
}
