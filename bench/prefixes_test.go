package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/coordinator/coordinator/bench/mixed"
	"github.com/coordinator/coordinator/e2e/harness"
)

// BenchmarkMixedPrefixes divides 10,000 workers into four clusters on one etcd, and times one of them while the others rest.
func BenchmarkMixedPrefixes(b *testing.B) {
	const clusters, workers = 4, 2500
	var (
		etcd   = harness.StartEtcd(b)
		s      *mixedStage
		filled time.Duration
	)
	for i := range uint64(clusters) {
		s = startMixedStageOn(b, etcd, fmt.Sprintf("/part-%d/", i), mixed.New(*mixedSeed+i, workers, time.Now()))
		filled += s.filled
	}
	report(b, "fill-all", filled)
	s.timeWorkers(b)
	s.timeChurn(b)
	s.startStandby("c1")
	s.measureRest(b)
	report(b, "takeover", s.takeOver(b))
}
