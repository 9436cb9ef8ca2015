package bench_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

// BenchmarkOneMove counts the bytes that anyone writes, routes and reports included, when a partition is
// pinned to a worker that lacks it. Keeping the balance may take another move, so the count is for each.
func BenchmarkOneMove(b *testing.B) {
	for _, size := range sizes {
		b.Run(size.String(), func(b *testing.B) {
			f, j := startFleet(b, size, true), newJudge(b, size)
			defer f.close()
			first := f.cold()
			j.cold(first.took, f.granted(first.to))
			target := slices.IndexFunc(j.workers, func(w int) bool { return !slices.Contains(j.holdersOf(0), w) })

			pinned := first.to + 1 // or later, and no other input is written meanwhile
			l := timeUntil(f.store, keys.Of(records.ClusterStatus), func() {
				_, err := f.Admin.Pin(b.Context(), model.PartitionID{Set: size.spec().Name, Partition: "0"}, workerName(target))
				require.NoError(b, err)
			}, func(status records.ClusterRecord) bool { return status.Settled && status.Revision >= pinned })

			f.requireAcknowledged(l.to)
			seats, writes := f.granted(l.to), f.history(l)
			require.True(b, slices.Contains(seats, seat{0, target, true}), "the pinned worker is primary")
			moves := float64(j.movesTo(seats))
			report(b, "settled", l.took)
			b.ReportMetric(moves, "moves")
			b.ReportMetric(float64(len(writes))/moves, "writes/move")
			b.ReportMetric(float64(bytesOf(writes))/moves, "bytes/move")
		})
	}
}

// BenchmarkOnePartition adds and removes one partition of a set whose partitions were all added by name.
// Each time runs from the call until the set has settled.
func BenchmarkOnePartition(b *testing.B) {
	for _, partitions := range []int{1000, 100_000} {
		size := shape{partitions: partitions, replicas: 1, workers: 10, sets: 1, zones: 1}
		b.Run(size.String(), func(b *testing.B) {
			f, set := startFleet(b, size, true), size.spec().Name
			defer f.close()
			f.apply(model.PartitionSet{Name: set})
			named := make([]model.Partition, partitions+1)
			for p := range named {
				named[p].Name = strconv.Itoa(p)
			}
			measure := func(partitions int, change func() ([]admin.Outcome, error)) result {
				l := timeUntil(f.store, keys.Named(records.SetStatus, set), func() {
					_, err := change()
					require.NoError(b, err)
				}, func(status records.SetStatusRecord) bool { return status.Settled && status.Partitions == partitions })
				f.requireAcknowledged(l.to)
				j := newJudge(b, size)
				j.partitions = partitions
				r := j.cold(l.took, f.granted(l.to))
				r.note = fmt.Sprint(bytesOf(f.history(l)), " bytes written")
				return r
			}
			measure(partitions, func() ([]admin.Outcome, error) { return f.Admin.AddPartition(b.Context(), set, named[:partitions]...) })

			var added, removed []result
			for extra := named[partitions]; len(added) < 9; {
				added = append(added, measure(partitions+1, func() ([]admin.Outcome, error) { return f.Admin.AddPartition(b.Context(), set, extra) }))
				removed = append(removed, measure(partitions, func() ([]admin.Outcome, error) { return f.Admin.RemovePartition(b.Context(), set, extra.Name) }))
			}
			show(b, "add", size, middle(added))
			show(b, "remove", size, middle(removed))
		})
	}
}

// BenchmarkCoordctl times whole commands on a settled cluster.
func BenchmarkCoordctl(b *testing.B) {
	for _, size := range sizes {
		b.Run(size.String(), func(b *testing.B) {
			f := startFleet(b, size, false)
			defer f.close()
			f.cold()
			report(b, "status", timed(func() { f.Run("", "status") }))
			report(b, "get-assignments", timed(func() { f.Run("", "get", "assignments") }))
		})
	}
}

// BenchmarkPlanOffline times the whole command, reading and printing included.
func BenchmarkPlanOffline(b *testing.B) {
	for _, size := range sizes {
		b.Run(size.String(), func(b *testing.B) {
			var output string
			plan := func(name string, workers int, running json.RawMessage) {
				input := fmt.Sprintf(`[{"kind": "Worker", "name": "w", "count": %d}, {"kind": "Assignments", "name": "now", "items": %s},
					{"kind": "PartitionSet", "name": "s", "partitions": %d, "replicas": %d}]`, workers, running, size.partitions, size.replicas)
				report(b, name, timed(func() {
					result := harness.Coordctl(b, input, "plan", "--offline", "-f", "-", "-o", "json")
					require.Zero(b, result.Status, result.Stderr)
					output = result.Stdout
				}))
			}
			plan("cold", size.workers, json.RawMessage("[]"))
			var cold struct{ Assignments json.RawMessage }
			require.NoError(b, json.Unmarshal([]byte(output), &cold))
			plan("join", size.workers+1, cold.Assignments)
		})
	}
}
