// Package bench_test measures the built programs on a real etcd. docs/performance.md gives the method.
package bench_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// report shows a time, in place of the time that the whole benchmark took.
func report(b *testing.B, name string, d time.Duration) { reportFigure(b, name+"-ms", milliseconds(d)) }

// reportMemory shows bytes.
func reportMemory(b *testing.B, name string, bytes int) {
	reportFigure(b, name+"-MiB", float64(bytes)/(1<<20))
}

// reported has each benchmark's figures, in order.
var reported = map[string][]figure{}

type figure struct {
	name  string
	value float64
}

func reportFigure(b *testing.B, name string, value float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, name)
	reported[b.Name()] = append(reported[b.Name()], figure{name, value})
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

// startWorker runs worker.Run in this process, and returns a function that makes it leave and waits for that.
func startWorker(tb testing.TB, config worker.Config, handler worker.Handler) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	config.Logger = hclog.NewNullLogger()
	var running sync.WaitGroup
	running.Go(func() {
		if err := worker.Run(ctx, config, handler); err != nil {
			tb.Error(err)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
