package scheduling

import (
	"time"

	"github.com/coordinator/coordinator/internal/moment"
)

func (p *Planner) setAlarm(s *set, at time.Time) {
	s.alarm, p.alarm = moment.Earliest(s.alarm, at), moment.Earliest(p.alarm, at)
}

// ringAlarms has each set whose alarm is due look at all of its timers, which set it again.
func (p *Planner) ringAlarms() {
	for _, s := range p.dirtySets {
		p.scheduleWeighing(s)
	}
	if p.alarm.IsZero() || p.now.Before(p.alarm) {
		return
	}
	isDue := func(s *set) bool { return !s.alarm.IsZero() && !p.now.Before(s.alarm) }
	for _, part := range p.inFlux(isDue) {
		p.touch(part)
	}
	p.alarm = time.Time{}
	for _, s := range p.sets {
		if isDue(s) {
			s.alarm = time.Time{}
			p.applyShuns(s)
			p.scheduleWeighing(s)
		}
		p.setAlarm(s, s.alarm)
	}
}
