package scheduling

import (
	"cmp"
	"time"

	"github.com/coordinator/coordinator/model"
)

// loads are a set's, as the balancer has them.
type loads struct {
	inUse     bool      // the set is balanced by load, and not by count
	declared  bool      // some partition has been added, changed or removed since they were worked out
	reported  bool      // some report has changed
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
	s.takeReports()
	l.weighedAt = p.now
}

// noteMoves starts the cool-down, if the set's target has just changed because of reported loads.
func (s *set) noteMoves(now time.Time) {
	if s.loads.weighedAt.Equal(now) {
		s.loads.movedAt = now
	}
}

func (s *set) noteDeclared(spec model.Partition) {
	s.loads.declared = s.loads.declared || s.loads.inUse || spec.Load > 0
}

func (s *set) takeReports() {
	s.loads.reported, s.loads.due = false, time.Time{}
	for _, part := range s.partitions {
		if part != nil {
			part.weighed = part.load
		}
	}
	s.weigh()
}

// weigh gives a partition that has no load of its own the mean of those reported, or else 1.
func (s *set) weigh() {
	var sum, reports float64
	l := &s.loads
	l.declared, l.inUse = false, false
	for _, part := range s.partitions {
		if part != nil && (part.weighed > 0 || part.notes != nil) {
			sum, reports = sum+float64(part.weighed), reports+float64(one(part.weighed > 0))
			l.inUse = l.inUse || part.weighed > 0 || part.spec().Load > 0
		}
	}
	var byIndex []float64
	if l.inUse {
		byIndex = make([]float64, len(s.partitions))
		for i, part := range s.partitions {
			if part != nil {
				byIndex[i] = cmp.Or(float64(part.weighed), part.spec().Load, sum/max(reports, 1), 1)
			}
		}
	}
	s.target.Weigh(byIndex, cmp.Or(s.spec.LoadTolerance, model.DefaultLoadTolerance))
}
