package chaos_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/chaos/ledger"
	"github.com/coordinator/coordinator/internal/retry"
)

const mebibyte = 1 << 20

// A gauge is a figure that must be flat: no more than a fifth, and some slack, higher late in a run than early.
type gauge struct {
	name string
	// metric is its name in the embedded etcd's /metrics, if it is from there.
	metric      string
	unit, slack float64
	// lowest makes its level the least reading, and not the lower quartile.
	lowest bool
}

var (
	outsiderMemory   = gauge{name: "outside coordinator, resident MiB", unit: mebibyte, slack: 2}
	memberMemory     = gauge{name: "coordinator with etcd, resident MiB", unit: mebibyte, slack: 4}
	holderMemory     = gauge{name: "five workers, resident MiB", unit: mebibyte, slack: 1}
	holderHeap       = gauge{name: "five workers, live heap MiB", unit: mebibyte, slack: 0.25}
	holderGoroutines = gauge{name: "five workers, goroutines", unit: 1, slack: 10}

	gauges = []gauge{
		memberMemory,
		{name: "coordinator with etcd, heap MiB", metric: "go_memstats_heap_alloc_bytes", unit: mebibyte, slack: 4},
		{name: "coordinator with etcd, goroutines", metric: "go_goroutines", unit: 1, slack: 20},
		{name: "coordinator with etcd, open files", metric: "process_open_fds", unit: 1, slack: 5},
		outsiderMemory, holderMemory, holderHeap, holderGoroutines,
		// The file has room for a minute or two of history, unless it has just been defragmented.
		{name: "etcd, file MiB", metric: "etcd_mvcc_db_total_size_in_bytes", unit: mebibyte, slack: 8},
		{name: "etcd, MiB in use when compacted", metric: "etcd_mvcc_db_total_size_in_use_in_bytes", unit: mebibyte, slack: 1, lowest: true},
		{name: "etcd, keys", metric: "etcd_debugging_mvcc_keys_total", unit: 1, slack: 20},
	}
)

type reading struct {
	at    time.Time
	value float64
}

// readings are those of processes that are never killed between the two windows that are compared.
type readings map[gauge][]reading

func (rs readings) add(g gauge, at time.Time, value float64) {
	rs[g] = append(rs[g], reading{at, value / g.unit})
}

// elders are the processes that are measured.
func (r *rig) elders() []*node { return []*node{r.members[0], r.outsider, r.holders[0]} }

// measure reads the gauges until stop is called. A process that is paused gives no reading.
func (r *rig) measure() (stop func() readings) {
	ctx, cancel := context.WithCancel(r.t.Context())
	rs := readings{}
	var running sync.WaitGroup
	running.Go(func() {
		for retry.Sleep(ctx, 2*time.Second) {
			for g, n := range map[gauge]*node{memberMemory: r.members[0], outsiderMemory: r.outsider, holderMemory: r.holders[0]} {
				if bytes, err := n.process().Memory(); err == nil {
					rs.add(g, time.Now(), float64(bytes))
				}
			}
			rs.scrape(ctx, r.Endpoints[0])
		}
	})
	return func() readings {
		cancel()
		running.Wait()
		for _, p := range r.holders[0].lives {
			for line := range strings.Lines(p.Output()) {
				var usage ledger.Usage
				require.NoError(r.t, json.Unmarshal([]byte(line), &usage))
				rs.add(holderHeap, usage.Time, float64(usage.LiveHeap))
				rs.add(holderGoroutines, usage.Time, float64(usage.Goroutines))
			}
		}
		return rs
	}
}

func (rs readings) scrape(ctx context.Context, endpoint string) {
	ctx, cancel := context.WithTimeout(ctx, retry.AttemptTimeout)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, endpoint+"/metrics", nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	metrics, _ := io.ReadAll(response.Body)
	for _, g := range gauges {
		var value float64
		if _, rest, found := strings.Cut(string(metrics), "\n"+g.metric+" "); found && g.metric != "" {
			if _, err := fmt.Sscan(rest, &value); err == nil {
				rs.add(g, time.Now(), value)
			}
		}
	}
}

type window struct{ from, to time.Time }

// level is the lower quartile. A leak raises that, and a burst of ballast does not. It is 0 if there are no readings.
func (g gauge) level(series []reading, w window) float64 {
	var values []float64
	for _, r := range series {
		if r.at.After(w.from) && r.at.Before(w.to) {
			values = append(values, r.value)
		}
	}
	if slices.Sort(values); len(values) == 0 {
		return 0
	} else if g.lowest {
		return values[0]
	}
	return values[len(values)/4]
}

func (g gauge) isFlat(early, late float64) bool {
	return early > 0 && late > 0 && late <= 1.2*early+g.slack
}

// compare prints each gauge's level in some windows, and requires the last to be like the first.
func (rs readings) compare(t assert.TestingT, out io.Writer, windows []window) {
	for _, g := range gauges {
		_, _ = fmt.Fprint(out, g.name)
		for _, w := range windows {
			_, _ = fmt.Fprintf(out, "\t%.1f", g.level(rs[g], w))
		}
		_, _ = fmt.Fprintln(out)
		early, late := g.level(rs[g], windows[0]), g.level(rs[g], windows[len(windows)-1])
		assert.True(t, g.isFlat(early, late), "%s went from %.1f to %.1f", g.name, early, late)
	}
}

func TestALeakIsNotFlatAndABurstIs(t *testing.T) {
	began := time.Now()
	var leak, bursts []reading
	for second := range 1800 {
		at := began.Add(time.Duration(second) * time.Second)
		leak = append(leak, reading{at, float64(200 + second/10)})
		bursts = append(bursts, reading{at, float64(200 + second*(second%3/2))})
	}
	windows := measuredWindows(began, 30*time.Minute)
	early, late := windows[0], windows[len(windows)-1]
	g := holderGoroutines
	require.False(t, g.isFlat(g.level(leak, early), g.level(leak, late)))
	require.True(t, g.isFlat(g.level(bursts, early), g.level(bursts, late)))
	require.False(t, g.isFlat(g.level(nil, early), g.level(nil, late)))
}
