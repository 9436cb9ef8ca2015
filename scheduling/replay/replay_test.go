package replay_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/model/swf"
	"github.com/coordinator/coordinator/scheduling"
	"github.com/coordinator/coordinator/scheduling/replay"
)

const fourCPU = "{kind: Worker, name: w, count: 2, capacity: {cpu: 2, memory: 1Gi}}"

func clusterOf(t *testing.T, documents ...string) scheduling.Proposal {
	t.Helper()
	var files []manifest.File
	for _, document := range documents {
		files = append(files, manifest.File{Data: []byte(document)})
	}
	m, err := manifest.Parse(files...)
	require.NoError(t, err)
	return scheduling.Proposal{Workers: m.Workers, Sets: m.PartitionSets, Pools: m.Pools, Queues: m.Queues, Users: m.Users}
}

// numbered puts records on lines from 1.
func numbered(records []swf.Record) []swf.Record {
	for i := range records {
		records[i].Line = i + 1
	}
	return records
}

func run(t *testing.T, cluster scheduling.Proposal, options replay.Options, records ...swf.Record) *replay.History {
	t.Helper()
	w, err := replay.FromLog(numbered(records), cluster, options)
	require.NoError(t, err)
	return play(t, w)
}

func play(t *testing.T, w replay.Workload) *replay.History {
	t.Helper()
	h, err := replay.Run(t.Context(), w, nil)
	require.NoError(t, err)
	return h
}

// endsOf gives seconds by line.
func endsOf(h *replay.History) map[int]float64 {
	ends := map[int]float64{}
	for _, o := range h.Outcomes {
		ends[o.Line] = o.End().Seconds()
	}
	return ends
}

// Line 1 runs from 0 to 1800, line 2 from then to 3600, and line 3 beside it for 5 seconds.
var three = []swf.Record{
	{Submit: 1000, RunTime: 1800, Processors: 4, User: 1},
	{Submit: 1600, RunTime: 1800, Processors: 2, User: 2},
	{Submit: 2705, RunTime: 5, Processors: 1, User: 2},
}

func TestFigures(t *testing.T) {
	r := run(t, clusterOf(t, fourCPU), replay.Options{}, three...).Report()
	require.Equal(t, []any{2, 4.0, replay.Seconds(3600), 3}, []any{r.Workers, r.CPU, r.Span, r.Jobs})
	require.InDelta(t, 10805.0/3600, float64(r.Work), 1e-9)
	require.InDelta(t, 10805.0/14400, float64(r.Utilisation), 1e-9)
	require.Equal(t, replay.Summary[replay.Seconds]{Mean: 1295.0 / 3, Median: 95, P95: 1200, Max: 1200}, r.Wait)
	require.InDelta(t, (1+3000.0/1800+100.0/10)/3, float64(r.Slowdown.Mean), 1e-9)

	names := func(rows []replay.Row) (names []string) {
		for _, row := range rows {
			names = append(names, row.Name+" "+row.Share.String()+" "+row.Wait.Max.String())
		}
		return names
	}
	require.Equal(t, []string{"root 100.0% 20m00s", "root.default 100.0% 20m00s"}, names(r.Queues))
	require.Equal(t, []string{"u1 66.6% 0s", "u2 33.4% 20m00s"}, names(r.Users))
	require.Equal(t, []string{"1 0.0% 1m35s", "2 33.3% 20m00s", "3-4 66.6% 0s"}, names(r.Sizes))
}

func TestTimeline(t *testing.T) {
	timeline := run(t, clusterOf(t, fourCPU), byUser, three...).Timeline(1000 * time.Second)
	require.InDeltaSlice(t, []float64{4, 3.2, 0, 0}, timeline.CPU["root.u1"], 1e-9)
	require.InDeltaSlice(t, []float64{0, 0.405, 2, 1.2}, timeline.CPU["root.u2"], 1e-9)
	require.InDeltaSlice(t, []float64{0, 0, 0, 0}, timeline.Waiting["root.u1"], 1e-9)
	require.InDeltaSlice(t, []float64{0.4, 0.895, 0, 0}, timeline.Waiting["root.u2"], 1e-9)
}

func TestSmallLogs(t *testing.T) {
	twoAtOnce := []swf.Record{{RunTime: 100, Processors: 2, RequestedMemory: 1 << 20}, {RunTime: 100, Processors: 2, RequestedMemory: 1 << 20}}
	for name, c := range map[string]struct {
		cluster []string
		speed   float64
		log     []swf.Record
		ends    map[int]float64
	}{
		"speed brings arrivals closer, and shortens no job": {
			[]string{fourCPU}, 4, []swf.Record{{Submit: 40, RunTime: 10, Processors: 1}, {Submit: 442, RunTime: 10, Processors: 1}}, map[int]float64{1: 10, 2: 110.5},
		},
		"age is by submit time, and then by number": {
			[]string{fourCPU},
			1,
			[]swf.Record{{Number: 1, Submit: 5, RunTime: 10, Processors: 4}, {Number: 3, RunTime: 10, Processors: 4}, {Number: 2, RunTime: 10, Processors: 4}},
			map[int]float64{3: 10, 2: 20, 1: 30},
		},
		"the time asked for cuts a job short": {
			[]string{fourCPU}, 1, []swf.Record{{RunTime: 100, RequestedTime: 60, Processors: 4}, {RunTime: 100, RequestedTime: 1 << 32, Processors: 4}}, map[int]float64{1: 60, 2: 160},
		},
		"processors that were asked for stand in": {
			[]string{fourCPU}, 1, []swf.Record{{RunTime: 10, Processors: -1, RequestedProcessors: 4}, {RunTime: 10, Processors: 1, RequestedProcessors: 9}}, map[int]float64{1: 10, 2: 20},
		},
		"memory binds":             {[]string{fourCPU}, 1, twoAtOnce, map[int]float64{1: 100, 2: 200}},
		"unless no worker has any": {[]string{"{kind: Worker, name: w, capacity: {cpu: 4}}"}, 1, twoAtOnce, map[int]float64{1: 100, 2: 100}},
		"partition sets take their cpu": {
			[]string{"{kind: Worker, name: w, count: 2, capacity: {cpu: 2}}", "{kind: PartitionSet, name: s, partitions: 1, replicas: 2, resources: {cpu: 1}}"},
			1, twoAtOnce,
			map[int]float64{1: 100, 2: 200},
		},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c.ends, endsOf(run(t, clusterOf(t, c.cluster...), replay.Options{Speed: c.speed}, c.log...)))
		})
	}
}

func TestTheClusterIsWhatJobsMayUse(t *testing.T) {
	h := run(t, clusterOf(t, fourCPU,
		"{kind: PartitionSet, name: s, partitions: 2, resources: {cpu: 500m}, selector: {for: sets}}",
		"{kind: Worker, name: shared, capacity: {cpu: 2}, labels: {for: sets}}",
		"{kind: Worker, name: lent, pool: spare, capacity: {cpu: 8}}", "{kind: Pool, name: spare, lend: true}",
		"{kind: Worker, name: apart, pool: gpu, capacity: {cpu: 16}}",
		"{kind: Worker, name: picky, accepts: {jobs: false}, capacity: {cpu: 32}}",
		"{kind: Worker, name: going, draining: true, capacity: {cpu: 64}}",
	), replay.Options{}, swf.Record{RunTime: 10, Processors: 13}, swf.Record{RunTime: 10, Processors: 14})
	require.Equal(t, []any{4, 13.0, 1.0}, []any{h.Workers, h.CPU, h.ReplicaCPU})
	require.Equal(t, map[int]float64{1: 10}, endsOf(h))
}

func TestJobsThatAreLeftOutAreCounted(t *testing.T) {
	r := run(t, clusterOf(t, fourCPU, "{kind: Queue, name: root.default, users: [u0]}"), replay.Options{},
		swf.Record{RunTime: 10, Processors: 5},
		swf.Record{RunTime: 10, Processors: 1, RequestedMemory: 2 << 20},
		swf.Record{RunTime: -1, Processors: 1},
		swf.Record{RunTime: 0, Processors: 1},
		swf.Record{RunTime: 10, Processors: -1, RequestedProcessors: -1},
		swf.Record{RunTime: 10, Processors: 1, Submit: -1},
		swf.Record{RunTime: 10, Processors: 1, User: 9},
		swf.Record{RunTime: 10, Processors: 1, Number: 8, Status: 2},
		swf.Record{RunTime: 30, Processors: 1, Number: 8, Status: 1, RequestedTime: 20},
		swf.Record{RunTime: 10, Processors: 1, Number: 9, Status: 3},
	).Report()
	require.Equal(t, []any{2, 1, replay.Seconds(0)}, []any{r.Jobs, r.CutShort, r.Wait.Max})
	require.Contains(t, r.Skipped[5].Reason, "cpu")
	r.Skipped[5].Reason = ""
	require.Equal(t, replay.Skips{
		{Kind: replay.NoProcessors, Jobs: 1, Line: 5},
		{Kind: replay.NoRunTime, Jobs: 2, Line: 3},
		{Kind: replay.NoSubmitTime, Jobs: 1, Line: 6},
		{Kind: replay.Part, Jobs: 1, Line: 8},
		{Kind: replay.Refused, Jobs: 1, Line: 7, Reason: "queue: u9 is not among the users of queue root.default"},
		{Kind: replay.TooLarge, Jobs: 2, Line: 1},
	}, r.Skipped)
}

func TestProgressAndInterruption(t *testing.T) {
	w, err := replay.FromLog(three, clusterOf(t, fourCPU), replay.Options{})
	require.NoError(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	seen := map[time.Duration]replay.Progress{}
	_, err = replay.Run(ctx, w, func(p replay.Progress) {
		if seen[p.At] = p; p.Ended == 2 {
			interrupt()
		}
	})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, replay.Progress{At: 1705 * time.Second, Jobs: 3, Running: 1, Waiting: 2}, seen[1705*time.Second])
	require.Equal(t, replay.Progress{At: 1805 * time.Second, Jobs: 3, Ended: 2, Running: 1}, seen[1805*time.Second])
}

func TestReplaysThatCannotBeRun(t *testing.T) {
	_, err := replay.FromLog([]swf.Record{three[0], {Submit: 1 << 32, RunTime: 1, Processors: 1}}, clusterOf(t, fourCPU), replay.Options{Speed: 0.01})
	require.ErrorContains(t, err, "more than 100 years")

	w, err := replay.FromLog([]swf.Record{{RunTime: 1 << 32, Processors: 1}}, clusterOf(t, fourCPU), replay.Options{})
	require.NoError(t, err)
	_, err = replay.Run(t.Context(), w, nil)
	require.ErrorContains(t, err, "more than 100 years")

	w.Cluster = clusterOf(t, "{kind: Worker, name: w}")
	_, err = replay.Run(t.Context(), w, nil)
	require.ErrorIs(t, err, replay.ErrNoRoom)
}
