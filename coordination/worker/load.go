package worker

import (
	"slices"
	"sync"
	"time"

	"github.com/coordinator/coordinator/model"
)

// All of a worker's loads are sampled together, so they cost at most one write for each page in this time.
const sampleInterval = time.Second

// ReportLoad says what the replica weighs now, in the unit of its set's other loads. Call it as often or
// as seldom as suits: the first value is passed on at once, and later ones only when they amount to a
// real change. A value that is negative, not a number or above model.MaxLoad is ignored, and so is a task's.
func (a *Assignment) ReportLoad(load float64) {
	s, isReplica := a.owner.(*slot)
	if !isReplica {
		return
	}
	if a.meter.Load() == nil {
		a.meter.CompareAndSwap(nil, &meter{})
	}
	m := a.meter.Load()
	if err := model.ValidateLoad(load); err != nil {
		m.warning.Do(func() { a.logger().Warn("ignoring a load, and any more like it", "error", err) })
		return
	}
	load = max(load, model.IdleLoad)
	switch first, woken := m.note(load); {
	case first:
		s.changeSoon(a, func() { a.publishLoad(load) })
	case woken:
		s.sampleSoon(a)
	}
}

func (a *Assignment) publishLoad(load float64) {
	if s := a.owner.(*slot); s.running == a && s.load != load {
		s.load = load
		s.touch(s.page)
	}
}

func (ss *slots) sampleSoon(a *Assignment) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if ss.toSample = append(ss.toSample, a); len(ss.toSample) == 1 {
		time.AfterFunc(sampleInterval, ss.sampleLoads)
	}
}

// sampleLoads comes round only for as long as some meter is awake.
func (ss *slots) sampleLoads() {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.toSample = slices.DeleteFunc(ss.toSample, func(a *Assignment) bool {
		load, awake := a.meter.Load().sample()
		a.publishLoad(load)
		return !awake
	})
	if len(ss.toSample) > 0 {
		time.AfterFunc(sampleInterval, ss.sampleLoads)
	}
}

// A meter collects a handler's loads between samples. It has a lock of its own, since a handler may call at every request.
type meter struct {
	warning sync.Once

	mu          sync.Mutex
	sum, latest float64
	calls       int
	awake       bool // it is in toSample
	trend       trend
}

func (m *meter) note(load float64) (first, woken bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.latest == 0 {
		m.latest, m.trend = load, newTrend(load)
		return true, false
	}
	m.sum, m.latest, m.calls = m.sum+load, load, m.calls+1
	woken, m.awake = !m.awake, true
	return false, woken
}

// sample returns the load to report, and whether more time could change it.
func (m *meter) sample() (load float64, awake bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.calls > 0 {
		m.trend.add(m.sum / float64(m.calls))
	} else {
		m.trend.watch(m.latest) // it stands until the handler says otherwise
	}
	m.awake = m.calls > 0 || m.trend.away != 0
	m.sum, m.calls = 0, 0
	return m.trend.load, m.awake
}
