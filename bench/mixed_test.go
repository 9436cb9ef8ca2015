package bench_test

import (
	"flag"
	"strconv"
	"testing"
	"time"

	"github.com/coordinator/coordinator/bench/mixed"
)

var mixedSeed = flag.Uint64("seed", 1, "of the mixed clusters")

// atEachSize runs a row on mixed clusters. The one of 100 workers is there to set beside that of 10,000.
func atEachSize(b *testing.B, row func(*testing.B, *mixed.Cluster)) {
	for _, workers := range []int{10, 100, 1000, 10_000} {
		b.Run(strconv.Itoa(workers)+"w", func(b *testing.B) { row(b, mixed.New(*mixedSeed, workers, time.Now())) })
	}
}

// medianOf times something an odd number of times.
func medianOf(rounds int, round func(i int) time.Duration) time.Duration {
	times := make([]time.Duration, rounds)
	for i := range times {
		times[i] = round(i)
	}
	return median(times)
}
