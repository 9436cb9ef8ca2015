package bench_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/scheduling/replay"
)

const replayCluster = "{kind: Worker, name: w, count: 120, capacity: {cpu: 2, memory: 1Gi}}"

// traceFile is the log that TRACE names, or else a made-up one that keeps the cluster about half busy.
func traceFile(b *testing.B) string {
	if path := os.Getenv("TRACE"); path != "" {
		return path
	}
	var log strings.Builder
	random, submit := rand.New(rand.NewPCG(1, 1)), 0.0
	for number := range 3000 {
		submit += 1500 * random.ExpFloat64()
		runTime, processors, user := 60*math.Pow(1000, random.Float64()), int(math.Pow(96, random.Float64())), 1+int(3*random.ExpFloat64())
		fmt.Fprintf(&log, "%d %.0f -1 %.0f %d -1 -1 -1 %.0f -1 1 %d -1 -1 -1 -1 -1 -1\n", number+1, submit, runTime, processors, runTime*(1+4*random.Float64()), user)
	}
	path := filepath.Join(b.TempDir(), "made-up.swf")
	require.NoError(b, os.WriteFile(path, []byte(log.String()), 0o600))
	return path
}

// eachReplay times the whole of coordctl simulate, for each layout and speed.
func eachReplay(b *testing.B, flags ...string) {
	trace := traceFile(b)
	for _, layout := range [][]string{{"one-queue"}, {"queue-per-user", "--queue-by", "user"}} {
		for _, speed := range []string{"1", "2", "10"} {
			b.Run(layout[0]+"/speed="+speed, func(b *testing.B) {
				var output harness.Result
				args := slices.Concat([]string{"simulate", trace, "-f", "-", "-o", "json", "--speed", speed}, layout[1:], flags)
				report(b, "replay", timed(func() { output = harness.Coordctl(b, replayCluster, args...) }))
				require.Zero(b, output.Status, output.Stderr)
				var r replay.Report
				require.NoError(b, json.Unmarshal([]byte(output.Stdout), &r))
				for _, skip := range r.Skipped {
					require.NotEqual(b, replay.Stuck, skip.Kind, skip)
				}
				fmt.Fprintf(b.Output(), "%d jobs; %v used; wait %v; %d preemptions lost %v of %v cpu-hours\n", r.Jobs, r.Utilisation, r.Wait, r.Preemptions, r.Lost, r.Work)
				if k := r.Reservations; k != nil {
					fmt.Fprintf(b.Output(), "%d asked; %d accepted, of which %d met; refused %v, of which %d met\n", k.Asked, k.Accepted, k.Met, k.Causes, k.MetAnyway)
					require.Positive(b, k.Accepted)
					require.Zero(b, k.Missed, "the first is on line %d", k.FirstMissed)
				}
			})
		}
	}
}

func BenchmarkReplay(b *testing.B) { eachReplay(b) }

// BenchmarkReservationDeadlines fails if one that was accepted is missed.
func BenchmarkReservationDeadlines(b *testing.B) {
	for _, share := range []string{"0.2", "1"} {
		b.Run("share="+share, func(b *testing.B) { eachReplay(b, "--reserve", share) })
	}
}
