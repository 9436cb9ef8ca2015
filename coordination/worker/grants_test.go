package worker_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// lingering serves, and after being told to stop returns only once it is let go.
func lingering() (handler worker.Handler, letGo func()) {
	free := make(chan struct{})
	return func(ctx context.Context, a *worker.Assignment) error {
		a.RoleChanges()
		err := serve(ctx, a)
		<-free
		return err
	}, func() { close(free) }
}

func TestNewParamsRestartOnlyTheirHandler(t *testing.T) {
	handler, letGo := lingering()
	p := startPuppet(t, worker.Config{}, handler)
	changing, other := primary("0", 1), primary("1", 1)
	changing.Params = model.NewParams(map[string]string{"schema": "v1"})
	p.grant(changing)
	first := receive(t, p.runs)
	require.Equal(t, map[string]string{"schema": "v1"}, first.Params)
	p.grant(changing, other)
	untouched := receive(t, p.runs)
	require.Empty(t, untouched.Params)

	changing.Token, changing.Params = 2, model.NewParams(map[string]string{"schema": "v2"})
	stopping := p.grant(changing, other).Holdings[0]
	require.ErrorIs(t, receive(t, first.stopped), worker.ErrRestart)
	require.Equal(t, model.Stopping, stopping.State)
	require.EqualValues(t, 1, stopping.Token)

	letGo()
	require.Equal(t, map[string]string{"schema": "v2"}, receive(t, p.runs).Params)
	require.EqualValues(t, 2, p.awaitHolding(isReady).Token)
	require.Empty(t, untouched.stopped)
}

func TestHandlerThatDoesNotReturnIsReportedStuck(t *testing.T) {
	handler, letGo := lingering()
	p := startPuppet(t, worker.Config{StopTimeout: time.Second}, handler)
	g := primary("0", 1)
	p.grant(g)
	g.Withdrawn = 2
	told := time.Now()
	p.grant(g)
	require.Equal(t, model.Stopping, p.awaitHolding(func(h model.Holding) bool { return h.Stuck }).State)
	require.GreaterOrEqual(t, time.Since(told), time.Second)
	letGo()
	p.awaitReport(func(r model.Report) bool { return len(r.Holdings) == 0 })
}

func TestFailuresAreCountedUpToALimitAndThenForgotten(t *testing.T) {
	var failuresLeft atomic.Int32
	failuresLeft.Store(2)
	p := startPuppet(t, worker.Config{}, func(ctx context.Context, a *worker.Assignment) error {
		if failuresLeft.Add(-1) >= 0 {
			return errors.New("broken")
		}
		return idle(ctx, a)
	})
	afterFailures := func(n int) (last run, h model.Holding) {
		for range n + 1 {
			last = receive(t, p.runs)
		}
		return last, p.grant(primary("0", last.Token())).Holdings[0]
	}
	p.grant(primary("0", 1))
	last, h := afterFailures(2)
	require.Equal(t, 2, h.Failures)
	last.Ready()
	require.Zero(t, p.awaitHolding(func(h model.Holding) bool { return h.Error == "" }).Failures)

	// Another incarnation of the set starts with short pauses again.
	failuresLeft.Store(math.MaxInt32)
	g := primary("0", 2)
	g.SetIncarnation++
	p.grant(g)
	for range model.PersistentFailures + 1 {
		receive(t, p.runs)
	}
	require.Equal(t, model.PersistentFailures, p.awaitHolding(func(h model.Holding) bool { return h.State == model.Failed }).Failures)

	failuresLeft.Store(0)
	g.Token, g.Params = 3, model.NewParams(map[string]string{"mended": "yes"})
	require.Zero(t, p.grant(g).Holdings[0].Failures, "new params deserve a new start")
}

func TestLoadIsReported(t *testing.T) {
	p := startPuppet(t, worker.Config{}, serve)
	p.grant(primary("0", 1))
	r := receive(t, p.runs)
	for _, bad := range []float64{math.NaN(), -1, math.Inf(1)} {
		r.ReportLoad(bad)
	}
	require.Zero(t, p.awaitHolding(isReady).Load)

	r.ReportLoad(0)
	require.Less(t, p.awaitHolding(func(h model.Holding) bool { return h.Load > 0 }).Load, 1e-6)
	r.ReportLoad(250)
	r.ReportLoad(math.NaN())
	p.awaitHolding(func(h model.Holding) bool { return h.Load == 250 })

	restarted := primary("0", 2)
	restarted.Replica = 1
	p.grant(restarted)
	require.InDelta(t, 250, p.awaitHolding(func(h model.Holding) bool { return h.Token == 2 }).Load, 0)
	receive(t, p.runs).ReportLoad(251)
	p.awaitHolding(func(h model.Holding) bool { return h.Load == 251 })
}

func TestReportFollowsTheOrderOfItsPage(t *testing.T) {
	p := startPuppet(t, worker.Config{}, serve)
	var grants []model.Grant
	for i := range 50 {
		grants = append(grants, primary(strconv.Itoa(i*7%50), 1))
	}
	for range 2 {
		p.grant(append(grants, grants[0])...)
		report := p.awaitReport(func(r model.Report) bool {
			return !slices.ContainsFunc(r.Holdings, func(h model.Holding) bool { return !isReady(h) })
		})
		require.True(t, slices.EqualFunc(grants, report.Holdings, func(g model.Grant, h model.Holding) bool { return g.ID() == h.ID() }))
		slices.Reverse(grants)
	}
	require.Len(t, p.runs, len(grants))
}

func TestGrantThatVanishesIsReportedUntilItHasStopped(t *testing.T) {
	handler, letGo := lingering()
	p := startPuppet(t, worker.Config{}, handler)
	p.grant(primary("0", 1))
	r := receive(t, p.runs)
	for range 2 {
		holdings := p.grant().Holdings
		require.Len(t, holdings, 1)
		require.Equal(t, model.Stopping, holdings[0].State)
	}
	require.False(t, r.Held())
	letGo()
	p.awaitReport(func(r model.Report) bool { return len(r.Holdings) == 0 })
}

// startCache has a replica that came to keep serving after it had started, one that ceased to, and one that always did.
func startCache(t *testing.T) (p *puppet, became, ceased, always run) {
	t.Helper()
	p = startPuppet(t, worker.Config{TTL: 3 * time.Second}, serve)
	grants := []model.Grant{primary("became", 1), primary("ceased", 1), primary("always", 1)}
	grants[1].KeepServing, grants[2].KeepServing = true, true
	p.grant(grants...)
	runs := map[string]run{}
	for range grants {
		r := receive(t, p.runs)
		runs[r.Partition] = r
	}
	keeps, changed := runs["became"].KeepsServing()
	require.False(t, keeps)
	grants[0].KeepServing, grants[1].KeepServing = true, false
	p.grant(grants...)
	receive(t, changed)
	return p, runs["became"], runs["ceased"], runs["always"]
}

func TestCacheCarriesOnWhenTheLeaseTurnsOutAlive(t *testing.T) {
	p, became, ceased, always := startCache(t)
	p.link.HoldAnswers()
	require.ErrorIs(t, receive(t, ceased.stopped), worker.ErrLeaseLost)
	require.True(t, became.Held())
	p.link.Mend()

	cached := func(partition string) model.Grant {
		g := primary(partition, 1)
		g.KeepServing = true
		return g
	}
	p.grant(cached("became"), cached("always"), primary("ceased", 2))
	require.EqualValues(t, 2, receive(t, p.runs).Token())
	// It can go back to relying on the lease, though the doubt fell within its run.
	h := p.grant(primary("became", 1), cached("always"), primary("ceased", 2)).Holdings[0]
	require.Equal(t, model.Holding{Terms: primary("became", 1).Terms, Partition: "became", State: model.Ready}, h)
	require.True(t, became.Held() && always.Held())
	require.False(t, ceased.Held())
	require.Empty(t, p.runs)
}

func TestCacheStopsOnLearningThatTheLeaseHasGone(t *testing.T) {
	p, became, _, always := startCache(t)
	p.link.Freeze()
	require.Eventually(t, func() bool {
		leases, err := p.Client.Leases(t.Context())
		return err == nil && len(leases.Leases) == 0
	}, 30*time.Second, 10*time.Millisecond)
	require.True(t, became.Held() && always.Held())
	require.Empty(t, always.stopped)

	p.link.Mend()
	for _, r := range []run{became, always} {
		require.ErrorIs(t, receive(t, r.stopped), worker.ErrLeaseLost)
		require.False(t, r.Held())
	}
}
