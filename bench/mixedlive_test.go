package bench_test

import (
	"testing"
	"time"

	"github.com/coordinator/coordinator/bench/mixed"
	"github.com/coordinator/coordinator/coordination/records"
)

// BenchmarkMixedLive times changes to a live cluster, each until the leader has written that it has settled.
func BenchmarkMixedLive(b *testing.B) {
	atEachSize(b, func(b *testing.B, c *mixed.Cluster) {
		s := startMixedStage(b, c)
		report(b, "fill", s.filled)
		untilSettled := func(change func(), workers int) time.Duration {
			return timeUntil(s.store, keys.Of(records.ClusterStatus), change, func(status records.ClusterRecord) bool {
				return status.Settled && status.Workers == workers
			}).took
		}
		var joins []time.Duration
		report(b, "leave", medianOf(9, func(i int) time.Duration {
			took := untilSettled(func() { s.lose(c.Workers[i].Name) }, len(c.Workers)-1)
			joins = append(joins, untilSettled(func() { s.join(c.NewWorker()) }, len(c.Workers)))
			return took
		}))
		report(b, "join", median(joins))
	})
}
