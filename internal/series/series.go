// Package series declares Prometheus metrics whose values are read at each scrape, so that none outlives what it describes.
package series

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// A Metric is a name, with its type and its labels' names.
type Metric struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

// A Family is the metrics of one collector.
type Family struct {
	Prefix  string
	metrics []Metric
}

// Gauge adds one.
func (f *Family) Gauge(name, help string, labels ...string) Metric {
	return f.add(prometheus.GaugeValue, name, help, labels)
}

// Counter adds one.
func (f *Family) Counter(name, help string, labels ...string) Metric {
	return f.add(prometheus.CounterValue, name, help, labels)
}

func (f *Family) add(kind prometheus.ValueType, name, help string, labels []string) Metric {
	m := Metric{prometheus.NewDesc(f.Prefix+name, help, labels, nil), kind}
	f.metrics = append(f.metrics, m)
	return m
}

// Collector calls read at each scrape. It may leave metrics out.
func (f *Family) Collector(read func(Out)) prometheus.Collector { return collector{f, read} }

type collector struct {
	*Family
	read func(Out)
}

func (c collector) Describe(descs chan<- *prometheus.Desc) {
	for _, m := range c.metrics {
		descs <- m.desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) { c.read(out) }

// Out takes the series of one scrape.
type Out chan<- prometheus.Metric

// Value gives one series.
func (o Out) Value(m Metric, value float64, labels ...string) {
	o <- prometheus.MustNewConstMetric(m.desc, m.kind, value, labels...)
}

// Count is Value for a whole number.
func (o Out) Count(m Metric, count int, labels ...string) { o.Value(m, float64(count), labels...) }

// Flag gives 1 or 0.
func (o Out) Flag(m Metric, set bool, labels ...string) {
	if set {
		o.Value(m, 1, labels...)
	} else {
		o.Value(m, 0, labels...)
	}
}

// Handler serves some collectors, with the usual ones of the Go runtime and the process, from a registry of its own.
func Handler(own ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(append(own, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
