//go:build unix

package metrics_test

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// cpuMillis is what the whole process spends on something, etcd and the workers included.
func cpuMillis(b *testing.B, do func()) float64 {
	used := func() time.Duration {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	do()
	return (used() - before).Seconds() * 1000
}

// BenchmarkScrape has as many queues as sets, and a waiting job in each. The first scrape decodes every status, and works out the shares.
func BenchmarkScrape(b *testing.B) {
	for _, size := range []struct{ sets, partitions int }{{10, 10}, {10, 20_000}, {10_000, 1}} {
		b.Run(fmt.Sprintf("sets=%d/replicas=%d", size.sets, size.sets*size.partitions), func(b *testing.B) {
			c := coordtest.StartEtcd(b)
			c.Logger = hclog.NewNullLogger()
			first := startCoordinator(c, leader.Config{Name: "first", TTL: time.Minute})
			c.StartWorkerWith(worker.Config{Name: "w", TTL: time.Minute, HandoverTimeout: time.Millisecond, Capacity: model.Resources{"cpu": model.Unit}}, serve)
			c.Apply(many(size.sets, "{kind: PartitionSet, name: s%d, partitions: "+fmt.Sprint(size.partitions)+"}"))
			c.Apply(many(size.sets, "{kind: Queue, name: root.q%d, preemption: {belowShare: never}}"))
			c.Apply(many(size.sets, "{kind: Job, name: j%[1]d, queue: root.q%[1]d, groups: [{name: g, count: 2, resources: {cpu: 1}}]}"))
			c.Wait()
			runtime.GC()
			cold := cpuMillis(b, func() { first.text(b) })
			warm := cpuMillis(b, func() {
				for b.Loop() {
					first.text(b)
				}
			})
			b.ReportMetric(cold, "first-cpu-ms")
			b.ReportMetric(warm/float64(b.N), "cpu-ms/op")
			b.ReportMetric(float64(len(first.samples(b))), "series")
		})
	}
}
