package replay_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model/swf"
	"github.com/coordinator/coordinator/scheduling/replay"
)

var byUser = replay.Options{Routing: replay.Routing{By: replay.ByUser}}

func span(from, to time.Duration) replay.Span {
	return replay.Span{From: from * time.Second, To: to * time.Second}
}

func TestAPreemptedJobStartsAgainFromNothing(t *testing.T) {
	h := run(t, clusterOf(t, fourCPU, "{kind: Queue, name: root.u2, min: {cpu: 4}, preemption: {belowMin: 300s, belowShare: never}}"), byUser,
		swf.Record{RunTime: 3600, Processors: 4, User: 1},
		swf.Record{Submit: 600, RunTime: 100, Processors: 4, User: 2},
	)
	require.Equal(t, []replay.Stint{{Span: span(0, 900), Tasks: 4, Lost: true}, {Span: span(1000, 4600), Tasks: 4}}, h.Outcomes[0].Stints)
	require.Equal(t, []replay.Span{span(900, 1000)}, h.Outcomes[0].Waits)
	require.Equal(t, []replay.Stint{{Span: span(900, 1000), Tasks: 4}}, h.Outcomes[1].Stints)

	r := h.Report()
	require.Equal(t, []any{1, replay.CPUHours(1), replay.Seconds(1000)}, []any{r.Preemptions, r.Lost, r.Wait.Max})
	require.Equal(t, []any{"u1", 1, 0}, []any{r.Users[0].Name, r.Users[0].Preemptions, r.Users[1].Preemptions})
	require.InDelta(t, 3700.0/4600, float64(r.Utilisation), 1e-9)
}

func TestLimitsHoldJobsBack(t *testing.T) {
	h := run(t, clusterOf(t, fourCPU,
		"{kind: User, name: u1, maxRunningJobs: 1}", "{kind: Queue, name: root.u2, max: {cpu: 2}}", "{kind: Queue, name: root.u3, maxRunningJobs: 0}",
	), byUser,
		swf.Record{RunTime: 10, Processors: 1, User: 1}, swf.Record{RunTime: 10, Processors: 1, User: 1},
		swf.Record{RunTime: 30, Processors: 3, User: 2}, swf.Record{RunTime: 30, Processors: 2, User: 2}, swf.Record{RunTime: 30, Processors: 1, User: 2},
		swf.Record{RunTime: 10, Processors: 1, User: 3},
	)
	require.Equal(t, map[int]float64{1: 10, 2: 20, 4: 30, 5: 60}, endsOf(h))
	require.Len(t, h.Skipped, 1)
	require.Equal(t, []any{replay.OverLimit, 2, 3}, []any{h.Skipped[0].Kind, h.Skipped[0].Jobs, h.Skipped[0].Line})
	require.Contains(t, h.Skipped[0].Reason, "root.u2")
}

func TestTimeLimitsDecideWhatStartsAheadOfAGang(t *testing.T) {
	h := run(t, clusterOf(t, fourCPU), replay.Options{},
		swf.Record{RunTime: 100, RequestedTime: 100, Processors: 2},
		swf.Record{Submit: 10, RunTime: 100, RequestedTime: 100, Processors: 4},
		swf.Record{Submit: 20, RunTime: 50, RequestedTime: 500, Processors: 2},
		swf.Record{Submit: 30, RunTime: 50, RequestedTime: 60, Processors: 2},
	)
	require.Equal(t, map[int]float64{1: 100, 2: 200, 3: 250, 4: 80}, endsOf(h))
}
