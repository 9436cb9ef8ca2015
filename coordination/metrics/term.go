package metrics

import (
	"context"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/internal/epoch"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/series"
)

var (
	busy    = family.Gauge("busy_seconds", "How long the leader has gone without finishing a cycle or being idle.")
	damaged = family.Gauge("damaged_records", "Specs, registrations and reports that the leader cannot use, and stray keys.")
)

// A Term measures one spell as leader. Its gauges go with it.
type Term struct {
	metrics *Metrics
	keys    records.Keys
	ended   <-chan struct{}
	won     time.Time // zero once it has taken over

	mu        sync.Mutex
	busySince time.Time // zero while it is idle
	epoch     *watched  // nil until one has finished a cycle
	damaged   int
}

// Lead begins a term, which lasts as long as the context.
func (m *Metrics) Lead(ctx context.Context, keys records.Keys) *Term {
	now := time.Now()
	t := &Term{metrics: m, keys: keys, ended: ctx.Done(), won: now, busySince: now}
	m.terms.Inc()
	m.term.Store(t)
	context.AfterFunc(ctx, func() { m.term.CompareAndSwap(t, nil) }) // which frees its planner
	return t
}

func (t *Term) lasts() bool {
	select {
	case <-t.ended:
		return false
	default:
		return true
	}
}

// Failed counts a cycle that has.
func (t *Term) Failed() { t.metrics.failures.Inc() }

// Watch measures an epoch through its world, until end is called.
func (t *Term) Watch(world epoch.World) (_ epoch.World, end func()) {
	w := &watched{World: world, term: t, census: newCensus(t.keys), shares: newShares()}
	return w, func() { t.update(func() { t.epoch = nil }) }
}

func (t *Term) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

func (t *Term) collect(out series.Out) {
	t.mu.Lock()
	busySince, epoch, unusable := t.busySince, t.epoch, t.damaged
	t.mu.Unlock()
	var busyFor time.Duration
	if !busySince.IsZero() {
		busyFor = time.Since(busySince)
	}
	if out.Value(busy, busyFor.Seconds()); epoch != nil {
		out.Count(damaged, unusable)
		epoch.census.collect(out)
		epoch.shares.collect(out)
	}
}

// watched is the world of one epoch.
type watched struct {
	epoch.World
	term   *Term
	census *census
	shares *shares
	began  time.Time // the cycle
}

func (w *watched) Commit(ctx context.Context, stages [][]clientv3.Op, each ...clientv3.Op) (int64, error) {
	began := time.Now()
	defer func() { w.term.metrics.commits.Observe(time.Since(began).Seconds()) }()
	return w.World.Commit(ctx, stages, each...)
}

func (w *watched) Await(ctx context.Context, wake time.Time) {
	w.term.update(func() { w.term.busySince = time.Time{} })
	w.shares.lendDuring(func() { w.World.Await(ctx, wake) })
	w.term.update(func() { w.term.busySince = time.Now() })
}

func (w *watched) Reach(ctx context.Context, written int64) (changes []mirror.Record, revision int64, err error) {
	w.shares.lendDuring(func() { changes, revision, err = w.World.Reach(ctx, written) })
	w.began = time.Now()
	w.census.note(changes)
	return changes, revision, err
}

func (w *watched) Witness(report epoch.Report) {
	t, m, now := w.term, w.term.metrics, time.Now()
	m.cycles.Observe(now.Sub(w.began).Seconds())
	if !t.won.IsZero() {
		m.takeovers.Observe(now.Sub(t.won).Seconds())
		t.won = time.Time{}
	}
	for _, took := range report.Failovers {
		m.failovers.Observe(took.Seconds())
	}
	for _, took := range report.Handoffs {
		m.handoffs.Observe(took.Seconds())
	}
	for i := range report.Events {
		event := &report.Events[i]
		m.events.WithLabelValues(string(event.Kind), string(event.Action)).Add(float64(event.Count))
	}
	w.shares.planner, w.shares.outdated = report.Planner, true
	t.update(func() { t.busySince, t.epoch, t.damaged = now, w, report.Damaged })
	w.World.Witness(report)
}
