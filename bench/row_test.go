package bench_test

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"
)

// A result is one side of a row: a time, and what was achieved in it.
type result struct {
	took                time.Duration
	moves, minimum      int
	replicas, primaries span
	shortOfZone         int
	note                string
}

// show prints a result under the benchmark's line.
func show(b *testing.B, who string, s shape, r result) {
	report(b, who, r.took)
	line := fmt.Sprintf("%-8s %10.3f ms", who, milliseconds(r.took))
	if r.minimum > 0 {
		line += fmt.Sprintf("; %d moves, minimum %d", r.moves, r.minimum)
	}
	line += fmt.Sprintf("; replicas per worker %v", r.replicas)
	if s.replicas > 1 {
		line += fmt.Sprintf("; primaries %v", r.primaries)
	}
	if s.zones > 1 {
		line += fmt.Sprintf("; %d short of a zone", r.shortOfZone)
	}
	if r.note != "" {
		line += "; " + r.note
	}
	fmt.Fprintln(b.Output(), line)
}

// compare shows both sides of a row, and the peer's time over ours.
func compare(b *testing.B, s shape, ours result, peer string, theirs result) {
	show(b, "ours", s, ours)
	show(b, peer, s, theirs)
	b.ReportMetric(float64(theirs.took)/float64(ours.took), "times-faster")
}

// middle is the trial with the median time.
func middle(results []result) result {
	return slices.SortedFunc(slices.Values(results), func(x, y result) int { return cmp.Compare(x.took, y.took) })[len(results)/2]
}

// timedClean collects garbage first, so that no run pays for the one before it.
func timedClean(do func()) time.Duration {
	runtime.GC()
	return timed(do)
}

// A step names one timed part of a scenario.
type step string

const (
	cold          step = "cold"
	join          step = "join"
	leave         step = "leave"
	gracefulLeave step = "graceful-leave"
)

// A scenario measures several steps in one go.
type scenario func(testing.TB) map[step]result

// outcomes gives the result of one of a scenario's steps.
type outcomes func(*testing.B, step) result

// medians repeats a scenario when a row first asks for one of its steps, and keeps the results for
// other rows. So a row that runs alone pays only for the scenarios that it needs.
func medians(trials int, run scenario) outcomes {
	var all map[step][]result
	return func(b *testing.B, wanted step) result {
		if all == nil {
			measured := map[step][]result{}
			for range trials {
				isolated(b, func(tb testing.TB) {
					for name, r := range run(tb) {
						measured[name] = append(measured[name], r)
					}
				})
			}
			all = measured
		}
		return middle(all[wanted])
	}
}

// isolated ends the processes that a trial started, before the next can be disturbed by them.
func isolated(tb testing.TB, run func(testing.TB)) {
	t := &trial{TB: tb}
	defer func() {
		for _, cleanup := range slices.Backward(t.cleanups) {
			cleanup()
		}
	}()
	run(t)
}

type trial struct {
	testing.TB
	cleanups []func()
}

func (t *trial) Cleanup(cleanup func()) { t.cleanups = append(t.cleanups, cleanup) }
