// Package chaos_test runs a whole cluster of real processes under steady change and overlapping faults,
// and has the promises' checkers judge what it did.
package chaos_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/promise"
)

var (
	soakFor  = flag.Duration("soak", 0, "run TestSoak for this long")
	seedFlag = flag.Uint64("seed", 0, "the seed of the faults and the changes; the default is a new one")
)

func TestMain(m *testing.M) { harness.Main(m, "holder") }

// A run is a rig, with the users and the faults that act on it.
type run struct {
	*rig
	crowd *crowd
	storm *storm
}

func startRun(t *testing.T) run {
	t.Helper()
	seed := *seedFlag
	if seed == 0 {
		seed = rand.Uint64()
	}
	t.Logf("the same faults and changes come of -seed %d", seed)
	r := startFullRig(t)
	return run{r, newCrowd(r, seed), newStorm(r, seed)}
}

// signs show in a record that the run has reached some part of the planner.
var signs = map[string]string{
	"revisions with a task preempted":       `"why":"preempted"`,
	"revisions with a task on a booking":    `"booked":true`,
	"revisions with a task in its grace":    `"adrift":`,
	"revisions with a replica moving":       `"movingTo":`,
	"revisions with a replica parked":       `"parked":true`,
	"revisions with a job out of room":      `"cause":"infeasible"`,
	"revisions with a wait after an outage": `"awaiting":`,
}

// judge checks the promises, and that the run did enough for that to mean something.
func (r run) judge(out io.Writer) (work map[string]int) {
	r.storm.requireNoCrash()
	history := r.history()
	assert.NoError(r.t, promise.Check(history)) //nolint:testifylint // the figures are wanted either way

	work = r.crowd.done.counts
	work["revisions"], work["acknowledged writes"], work["rests"] = len(history.Commits), len(history.Acks), len(history.Rests)
	for _, hold := range history.Holds {
		switch {
		case hold.Succeeded:
			work["holds of tasks that succeeded"]++
		case hold.Role == "":
			work["holds of tasks that did not"]++
		default:
			work["holds as "+string(hold.Role)]++
		}
	}
	for what, text := range signs {
		for _, commit := range history.Commits {
			if slices.ContainsFunc(commit.Changes, func(change mirror.Record) bool { return bytes.Contains(change.Value, []byte(text)) }) {
				work[what]++
			}
		}
	}
	printCounts(out, "FAULTS", r.storm.injected.counts)
	printCounts(out, "WORK", work)
	for _, k := range kinds {
		assert.Positive(r.t, r.storm.injected.counts[k.name], k.name)
	}
	for _, done := range []string{"holds as primary", "holds as standby", "holds of tasks that succeeded", "acknowledged writes"} {
		assert.Positive(r.t, work[done], done)
	}
	return work
}

func printCounts(out io.Writer, heading string, counts map[string]int) {
	_, _ = fmt.Fprintf(out, "%s\t\n", heading)
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		_, _ = fmt.Fprintf(out, "%s\t%d\n", name, counts[name])
	}
	_, _ = fmt.Fprintln(out)
}

func table(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

func TestPromisesHoldUnderOneFaultOfEachKind(t *testing.T) {
	r := startRun(t)
	stop := r.crowd.run()
	for _, k := range r.storm.deck(func(kind) int { return 1 }) {
		r.storm.start(k)
		time.Sleep(500 * time.Millisecond)
	}
	r.storm.running.Wait()
	stop()
	r.crowd.rest(2 * time.Second)

	out := table(t.Output())
	r.judge(out)
	require.NoError(t, out.Flush())
}

const (
	// A soak of 30 minutes must have 500 faults.
	mostTimePerFault = 30 * time.Minute / 500
	// faultEvery is on average. Those that were held up, as by a rest, come in a burst.
	faultEvery = 2500 * time.Millisecond
	// A soak is in rounds, and each ends in a rest.
	rounds = 10
)

// measuredWindows leave out the first and last rounds, in which any process may be killed, and a round in which to warm up.
func measuredWindows(began time.Time, length time.Duration) (windows []window) {
	round := length / rounds
	for _, from := range []time.Duration{2 * round, 9 * round / 2, 7 * round} {
		windows = append(windows, window{began.Add(from), began.Add(from + 2*round)})
	}
	return windows
}

func TestSoak(t *testing.T) {
	if *soakFor == 0 {
		t.Skip("run it with make soak")
	}
	r := startRun(t)
	began, stopMeasuring := time.Now(), r.measure()
	for round := range rounds {
		if r.storm.spared = r.elders(); round == 0 || round == rounds-1 {
			r.storm.spared = nil
		}
		r.rage(began, began.Add(*soakFor/rounds*time.Duration(round+1)))
		r.crowd.rest(3 * time.Second)
		require.NoError(t, promise.Check(r.history())) // so that a breach ends the run early
		t.Logf("after %v: %d faults, revision %d", time.Since(began).Round(time.Second), r.storm.injected.total(), r.Recorded())
	}

	out := table(os.Stdout)
	work := r.judge(out)
	for sign := range signs {
		assert.Positive(t, work[sign], sign)
	}
	_, _ = fmt.Fprintln(out, "LEVEL\tEARLY\tMIDDLE\tLATE")
	stopMeasuring().compare(t, out, measuredWindows(began, *soakFor))
	require.NoError(t, out.Flush())
	require.GreaterOrEqual(t, r.storm.injected.total(), int(*soakFor/mostTimePerFault), "faults")
}

// rage has changes and faults go on until a time.
func (r run) rage(began, until time.Time) {
	defer r.crowd.run()()
	defer r.storm.running.Wait()
	r.storm.start(restartEverything) // unless some are spared
	for time.Now().Before(until) {
		r.storm.start(r.storm.draw())
		due := began.Add(time.Duration(r.storm.started) * faultEvery)
		time.Sleep(max(time.Until(due), 0) + time.Duration(r.storm.random.Int64N(int64(faultEvery/2))))
	}
}
