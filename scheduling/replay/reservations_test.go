package replay_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/swf"
	"github.com/coordinator/coordinator/scheduling"
	"github.com/coordinator/coordinator/scheduling/replay"
)

func reserving(t *testing.T, cluster scheduling.Proposal, reserve replay.Reserve, records ...swf.Record) replay.Workload {
	t.Helper()
	w, err := replay.FromLog(numbered(records), cluster, replay.Options{Reserve: &reserve})
	require.NoError(t, err)
	return w
}

func TestWhatAJobAsksFor(t *testing.T) {
	var asks []*replay.Ask
	for _, j := range reserving(t, clusterOf(t, fourCPU), replay.Reserve{Share: 1},
		swf.Record{RunTime: 600, RequestedTime: 3600, Processors: 1},
		swf.Record{RunTime: 3600, RequestedTime: 600, Processors: 1},
		swf.Record{RunTime: 60, RequestedTime: swf.Unknown, Processors: 1, Submit: 3600},
		swf.Record{RunTime: 1 << 30, Processors: 1, Submit: 3600},
	).Jobs {
		asks = append(asks, j.Ask)
	}
	anHour := &replay.Ask{Duration: time.Hour, Deadline: 3 * time.Hour}
	require.Equal(t, []*replay.Ask{anHour, anHour, {Duration: time.Minute, Deadline: 66 * time.Minute}, nil}, asks)
}

func TestWhichJobsAsk(t *testing.T) {
	records := make([]swf.Record, 2000)
	for i := range records {
		records[i] = swf.Record{RunTime: 1, Processors: 1}
	}
	picked := func(share replay.Fraction, seed uint64) (lines []int) {
		for _, j := range reserving(t, clusterOf(t, fourCPU), replay.Reserve{Share: share, Seed: seed}, records...).Jobs {
			if j.Ask != nil {
				lines = append(lines, j.Line)
			}
		}
		return lines
	}
	require.Empty(t, picked(0, 1))
	require.InDelta(t, 500, len(picked(0.25, 1)), 60)
	require.Subset(t, picked(0.5, 1), picked(0.25, 1))
	require.NotEqual(t, picked(0.25, 1), picked(0.25, 2))
}

// A job that fills the cluster for hours is in the way of one that books 1,000 seconds by 3,100.
func borrowerAndOwner(t *testing.T, documents ...string) replay.Workload {
	t.Helper()
	w := reserving(t, clusterOf(t, append(documents, fourCPU)...), replay.Reserve{Share: 1},
		swf.Record{RunTime: 10_000, Processors: 4}, swf.Record{Submit: 100, RunTime: 1000, Processors: 4})
	w.Jobs[0].Ask = nil
	return w
}

func TestABorrowerIsStoppedInTime(t *testing.T) {
	h := play(t, borrowerAndOwner(t, "{kind: Queue, name: root, preemption: {stopTimeout: 5m}}"))
	require.Equal(t, map[int]float64{1: 13_100, 2: 3100}, endsOf(h))
	require.InDelta(t, 2100-300-30, h.Outcomes[0].Stints[0].To.Seconds(), 30)
	require.Equal(t, &replay.Reservations{Asked: 1, Accepted: 1, Met: 1, Causes: map[model.Cause]int{}, MadeReservable: []string{model.DefaultQueue}},
		h.Report().Reservations)
}

func TestADeadlineThatIsMissedIsReported(t *testing.T) {
	w := borrowerAndOwner(t)
	w.Jobs[1].Ask.Duration -= time.Second
	r := play(t, w).Report().Reservations
	require.Equal(t, []int{1, 0, 1, 2}, []int{r.Accepted, r.Met, r.Missed, r.FirstMissed})
}

func TestRefusedJobsRunAsOrdinaryOnes(t *testing.T) {
	cluster := clusterOf(t, fourCPU, "{kind: Queue, name: root.default, reservable: {capacity: {cpu: 2}}}")
	wide := swf.Record{RunTime: 1000, Processors: 4}
	h := play(t, reserving(t, cluster, replay.Reserve{Share: 1, Slack: 2}, wide, wide, wide))
	require.Equal(t, map[int]float64{1: 1000, 2: 2000, 3: 3000}, endsOf(h))
	require.Equal(t, &replay.Reservations{Asked: 3, Refused: 3, Causes: map[model.Cause]int{h.Outcomes[0].Refusal.Cause: 3}, MetAnyway: 2}, h.Report().Reservations)
}

func TestAJobsEndFreesItsBooking(t *testing.T) {
	brief := func(submit float64) swf.Record {
		return swf.Record{Submit: submit, RunTime: 100, RequestedTime: 3600, Processors: 4}
	}
	h := play(t, reserving(t, clusterOf(t, fourCPU), replay.Reserve{Share: 1, Slack: 1}, brief(0), brief(50), brief(1000)))
	require.Equal(t, []bool{true, false, true}, []bool{h.Outcomes[0].Accepted, h.Outcomes[1].Accepted, h.Outcomes[2].Accepted})
}

func TestWithReservationsTasksAreSlowToStop(t *testing.T) {
	cluster := clusterOf(t, fourCPU, "{kind: Queue, name: root.u2, min: {cpu: 4}}", "{kind: Queue, name: root.u1, preemption: {stopTimeout: 40s}}")
	wait := func(reserve *replay.Reserve) time.Duration {
		return run(t, cluster, replay.Options{Routing: byUser.Routing, Reserve: reserve},
			swf.Record{RunTime: 1000, Processors: 4, User: 1}, swf.Record{Submit: 100, RunTime: 10, Processors: 4, User: 2}).Outcomes[1].Wait()
	}
	require.Equal(t, wait(nil)+40*time.Second, wait(&replay.Reserve{}))
}

func TestEveryAcceptedDeadlineIsMet(t *testing.T) {
	var accepted, refused, lastMoment int
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			cluster, _ := randomCluster(t, random, fmt.Sprintf("{kind: Queue, name: root, preemption: {stopTimeout: %ds}}", 1+random.IntN(60)))
			records, options := randomLog(random), replay.Options{Speed: float64(1 + random.IntN(3)), Routing: byUser.Routing, Reserve: &replay.Reserve{
				Share: replay.Fraction(1+random.IntN(4)) / 4, Seed: seed, Slack: 1 + 4*random.Float64(), Prefer: []model.Leaning{model.Late, model.Early}[seed%2],
			}}
			h := run(t, cluster, options, records...)
			for _, o := range h.Outcomes {
				if !o.Accepted {
					continue
				}
				require.LessOrEqual(t, o.End(), o.Ask.Deadline, "line %d: %v", o.Line, o.Stints)
				if o.End() == o.Ask.Deadline.Truncate(time.Second) {
					lastMoment++
				}
			}
			report := h.Report()
			require.Zero(t, report.Reservations.Missed)
			requireSound(t, h, len(records))
			require.Equal(t, report, run(t, cluster, options, records...).Report())
			accepted, refused = accepted+report.Reservations.Accepted, refused+report.Reservations.Refused
		})
	}
	require.Positive(t, min(accepted, refused, lastMoment), "the logs are contended, and some jobs have only their bookings to thank")
}
