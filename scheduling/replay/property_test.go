package replay_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model/swf"
	"github.com/coordinator/coordinator/scheduling"
	"github.com/coordinator/coordinator/scheduling/replay"
)

func randomLog(random *rand.Rand) (records []swf.Record) {
	for number := range int64(60) {
		r := swf.Record{
			Number: number, Submit: float64(random.IntN(300) * 10), RunTime: float64(random.IntN(60) * 10),
			Processors: 1 + random.Int64N(1<<random.IntN(5)), User: random.Int64N(4), RequestedTime: swf.Unknown,
		}
		if random.IntN(4) > 0 {
			r.RequestedTime = float64(random.IntN(1200))
		}
		if random.IntN(4) == 0 {
			r.RequestedMemory = float64(random.IntN(1 << 20))
		}
		records = append(records, r)
	}
	return records
}

// randomCluster also returns the most cpu that root.u2 may have.
func randomCluster(t *testing.T, random *rand.Rand, more ...string) (cluster scheduling.Proposal, most int) {
	t.Helper()
	most = 4 + random.IntN(8)
	return clusterOf(t, append(more,
		"{kind: Worker, name: w, count: 4, capacity: {cpu: 4, memory: 2Gi}}",
		fmt.Sprintf("{kind: PartitionSet, name: s, partitions: %d, resources: {cpu: 1}}", 1+random.IntN(4)),
		fmt.Sprintf("{kind: Queue, name: root.a.u0, min: {cpu: %d}}", random.IntN(8)),
		fmt.Sprintf("{kind: Queue, name: root.a.u1, weight: %d, order: fifo}", 1+random.IntN(4)),
		fmt.Sprintf("{kind: Queue, name: root.u2, max: {cpu: %d}}", most),
		fmt.Sprintf("{kind: User, name: u3, maxRunningJobs: %d}", 1+random.IntN(3)),
	)...), most
}

func TestRandomLogs(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			cluster, most := randomCluster(t, random)
			records, options := randomLog(random), replay.Options{Speed: float64(1 + random.IntN(3)), Routing: replay.Routing{By: replay.ByUser}}
			h := run(t, cluster, options, records...)

			requireSound(t, h, len(records))
			require.LessOrEqual(t, peak(h, "root.u2"), most)

			random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
			report, again := h.Report(), run(t, cluster, options, records...).Report()
			report.Skipped, again.Skipped = nil, nil // their lines differ
			require.Equal(t, report, again)
		})
	}
}

func requireSound(t *testing.T, h *replay.History, records int) {
	t.Helper()
	accounted := len(h.Outcomes)
	for _, skip := range h.Skipped {
		require.NotEqual(t, replay.Stuck, skip.Kind, skip)
		accounted += skip.Jobs
	}
	require.Equal(t, records, accounted)
	requireWorkConserved(t, h)
	require.LessOrEqual(t, peak(h, ""), int(h.CPU))
}

func requireWorkConserved(t *testing.T, h *replay.History) {
	t.Helper()
	for _, o := range h.Outcomes {
		finished, lost := 0, false
		for _, s := range o.Stints {
			require.GreaterOrEqual(t, s.From, o.Arrival)
			if lost = lost || s.Lost; s.Lost {
				require.Less(t, s.To-s.From, o.Lasts())
			} else {
				require.Equal(t, o.Lasts(), s.To-s.From)
				finished += s.Tasks
			}
		}
		require.Equal(t, o.Tasks, finished)
		require.True(t, lost || len(o.Stints) == 1, "a gang starts whole")
	}
	report, used := h.Report(), 0.0
	for _, means := range h.Timeline(time.Minute).CPU {
		for _, mean := range means {
			used += mean / 60
		}
	}
	require.InDelta(t, float64(report.Work+report.Lost), used, 1e-6)
}

// peak is the most tasks that ran at once, in one queue or in all.
func peak(h *replay.History, queue string) (most int) {
	var stints []replay.Stint
	for _, o := range h.Outcomes {
		if queue == "" || o.Queue == queue {
			stints = append(stints, o.Stints...)
		}
	}
	for _, at := range stints {
		tasks := 0
		for _, s := range stints {
			if s.From <= at.From && at.From < s.To {
				tasks += s.Tasks
			}
		}
		most = max(most, tasks)
	}
	return most
}
