// Package metrics exports a coordinator's figures to Prometheus. docs/monitoring.md defines each.
//
// The leader only notes what it sees. Records are decoded, and counts added up, by whoever scrapes.
package metrics

import (
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/version"
	"github.com/coordinator/coordinator/internal/series"
)

const prefix = "coordinator_"

var (
	family = series.Family{Prefix: prefix}

	buildInfo = family.Gauge("build_info", "Always 1.", "version", "format", "go_version")
	leads     = family.Gauge("leader", "1 on the leader, and 0 on the others.")
	etcdSize  = family.Gauge("etcd_size_bytes", "The size of the database of the etcd member that was last asked, as its quota counts it.")
	etcdInUse = family.Gauge("etcd_in_use_bytes", "What would be left of that after defragmenting.")
	etcdQuota = family.Gauge("etcd_quota_bytes", "The size at which that member refuses writes.")
	etcdWarns = family.Gauge("etcd_warning", "1 while coordctl status warns of this.", "kind")
)

// Metrics are those of one coordinator.
type Metrics struct {
	cycles, commits, handoffs, failovers, takeovers prometheus.Histogram
	terms, failures                                 prometheus.Counter
	events                                          *prometheus.CounterVec

	term    atomic.Pointer[Term]
	storage atomic.Pointer[admin.Storage]
}

// New returns the metrics of a coordinator that has not led yet.
func New() *Metrics {
	histogram := func(name, help string, buckets []float64) prometheus.Histogram {
		return prometheus.NewHistogram(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets})
	}
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: prefix + name, Help: help}
	}
	quick := []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}
	// These wait for handlers, which may have a lot to load.
	slow := []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300, 1800}
	return &Metrics{
		cycles:    histogram("cycle_duration_seconds", "From reading some changes to having committed what they call for.", quick),
		commits:   histogram("commit_duration_seconds", "Writing one set of results to etcd, with all its transactions and retries.", quick),
		handoffs:  histogram("handoff_duration_seconds", "For each partition, from the first step of a move until nothing of it is moving and a primary is ready.", slow),
		failovers: histogram("failover_duration_seconds", "For each partition, from hearing that its primary's worker has gone to hearing that a primary is ready.", slow),
		takeovers: histogram("takeover_duration_seconds", "From winning the election to the end of the first cycle.", slow),
		terms:     prometheus.NewCounter(counter("terms_total", "Elections that this process has won.")),
		failures:  prometheus.NewCounter(counter("cycle_failures_total", "Cycles that failed, after which the leader began again from what etcd holds.")),
		events:    prometheus.NewCounterVec(counter("events_total", "The counts of the events that this process has recorded."), []string{"kind", "action"}),
	}
}

// Handler serves /metrics.
func (m *Metrics) Handler() http.Handler {
	return series.Handler(m.cycles, m.commits, m.handoffs, m.failovers, m.takeovers, m.terms, m.failures, m.events, family.Collector(m.collect))
}

// NoteStorage takes etcd's latest answer, or nil if it gave none.
func (m *Metrics) NoteStorage(storage *admin.Storage) { m.storage.Store(storage) }

// Storage returns what NoteStorage was last given.
func (m *Metrics) Storage() *admin.Storage { return m.storage.Load() }

func (m *Metrics) collect(out series.Out) {
	build := version.Current()
	out.Count(buildInfo, 1, build.Version, strconv.Itoa(build.Format), build.Go)
	if storage := m.storage.Load(); storage != nil {
		collectStorage(out, storage)
	}
	term := m.term.Load()
	leading := term != nil && term.lasts()
	if out.Flag(leads, leading); leading {
		term.collect(out)
	}
}

func collectStorage(out series.Out, s *admin.Storage) {
	out.Value(etcdSize, float64(s.Size))
	out.Value(etcdInUse, float64(s.InUse))
	if s.Quota > 0 {
		out.Value(etcdQuota, float64(s.Quota))
	}
	warned := map[admin.WarningKind]bool{}
	for _, warning := range s.Warnings {
		warned[warning.Kind] = true
	}
	for _, kind := range []admin.WarningKind{admin.NearlyFull, admin.Full, admin.NeverCompacted, admin.Corrupt} {
		out.Flag(etcdWarns, warned[kind], string(kind))
	}
}
