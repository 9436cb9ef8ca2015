package worker_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

const (
	single = "{kind: PartitionSet, name: s, partitions: 1}"
	paired = "{kind: PartitionSet, name: s, partitions: 1, replicas: 2}"
	// moment is how long a test watches for something that must not happen.
	moment = 300 * time.Millisecond
)

// A run is one call of a handler.
type run struct {
	*worker.Assignment
	stopped <-chan error
}

// observed passes each call of a handler to the test.
func observed(handler worker.Handler) (worker.Handler, <-chan run) {
	runs := make(chan run, 100)
	return func(ctx context.Context, a *worker.Assignment) error {
		stopped := make(chan error, 1)
		context.AfterFunc(ctx, func() { stopped <- context.Cause(ctx) })
		runs <- run{a, stopped}
		return handler(ctx, a)
	}, runs
}

func serve(ctx context.Context, a *worker.Assignment) error {
	a.Ready()
	return idle(ctx, a)
}

func idle(ctx context.Context, _ *worker.Assignment) error {
	<-ctx.Done()
	return nil
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(30 * time.Second):
		t.Fatal("nothing happened")
	}
	return value
}

func requireQuiet[T any](t *testing.T, from <-chan T) {
	t.Helper()
	time.Sleep(moment)
	require.Empty(t, from)
}

func start(t *testing.T, manifest string) *coordtest.Cluster {
	t.Helper()
	t.Parallel()
	c := coordtest.Start(t)
	c.Apply(manifest)
	return c
}

func TestHandlerIsToldWhyItStops(t *testing.T) {
	c := start(t, "{kind: PartitionSet, name: s, partitions: 2}")
	handler, runs := observed(serve)
	stopFirst := c.StartWorker("first", handler)
	byPartition := map[string]run{}
	for range 2 {
		r := receive(t, runs)
		require.True(t, r.Held())
		require.Equal(t, worker.Primary, r.Role())
		byPartition[r.Partition] = r
	}

	c.StartWorker("second", handler)
	moved := receive(t, runs)
	was := byPartition[moved.Partition]
	require.ErrorIs(t, receive(t, was.stopped), worker.ErrMoved)
	require.False(t, was.Held())
	require.Greater(t, moved.Token(), was.Token())

	stopFirst()
	require.ErrorIs(t, receive(t, byPartition[receive(t, runs).Partition].stopped), worker.ErrShutdown)

	require.NoError(t, c.Admin.DeleteSet(t.Context(), "s"))
	require.ErrorIs(t, receive(t, moved.stopped), worker.ErrDeleted)
	require.Empty(t, c.Wait())
}

func TestSuccessorWaitsForTheDemotionToBeAcknowledged(t *testing.T) {
	c := start(t, paired)
	handler, runs := observed(func(ctx context.Context, a *worker.Assignment) error {
		a.RoleChanges()
		return serve(ctx, a)
	})
	stop := c.StartWorker("first", handler)
	primary := receive(t, runs)
	c.StartWorker("second", handler)
	standby := receive(t, runs)
	c.Wait()

	go stop()
	demotion := receive(t, primary.RoleChanges())
	require.Equal(t, worker.Standby, demotion.Role)
	requireQuiet(t, standby.RoleChanges())
	require.Equal(t, worker.Primary, primary.Role())

	demotion.Ack()
	require.Equal(t, worker.Standby, primary.Role())
	promotion := receive(t, standby.RoleChanges())
	require.Greater(t, promotion.Token, demotion.Token)
	promotion.Ack()
	require.Equal(t, promotion.Token, standby.Token())
	require.Equal(t, worker.Primary, c.Wait()[0].Role)
	require.Empty(t, runs, "a handler that follows roles was restarted")
}

func TestHandlerThatIgnoresRolesIsRestartedAsPrimary(t *testing.T) {
	c := start(t, paired)
	handler, runs := observed(serve)
	stop := c.StartWorker("first", serve)
	c.Wait()
	c.StartWorker("second", handler)
	standby := receive(t, runs)
	require.Equal(t, worker.Standby, standby.Role())

	stop()
	require.ErrorIs(t, receive(t, standby.stopped), worker.ErrRestart)
	require.Equal(t, worker.Primary, receive(t, runs).Role())
	require.False(t, standby.Held())
}

func TestHandlerThatNeverAcknowledgesIsRestarted(t *testing.T) {
	c := start(t, paired)
	stop := c.StartWorker("first", serve)
	c.Wait()
	handler, runs := observed(func(ctx context.Context, a *worker.Assignment) error {
		a.RoleChanges()
		return serve(ctx, a)
	})
	c.StartWorkerWith(worker.Config{Name: "deaf", StopTimeout: 2 * time.Second}, handler)
	standby := receive(t, runs)
	stop()
	require.ErrorIs(t, receive(t, standby.stopped), worker.ErrRestart)
	require.Equal(t, worker.Primary, receive(t, runs).Role())
}

func TestExitWaitsUntilTheReplacementIsReady(t *testing.T) {
	c := start(t, paired)
	handler, runs := observed(serve)
	stop := c.StartWorker("leaver", handler)
	leaver := receive(t, runs)
	c.StartWorker("stayer", serve)
	c.Wait()
	slow, slowRuns := observed(idle)
	c.StartWorker("slow", slow)
	c.Wait()

	go stop()
	replacement := receive(t, slowRuns)
	require.Equal(t, leaver.Replica, replacement.Replica)
	requireQuiet(t, leaver.stopped)
	replacement.Ready()
	require.ErrorIs(t, receive(t, leaver.stopped), worker.ErrShutdown)
}

func TestExitGivesUpOnTheHandoverAtItsDeadline(t *testing.T) {
	c := start(t, paired)
	stop := c.StartWorkerWith(worker.Config{Name: "leaver", HandoverTimeout: moment}, serve)
	c.StartWorker("stayer", serve)
	c.Wait()
	c.StartWorker("never-ready", idle)

	began := time.Now()
	stop()
	require.GreaterOrEqual(t, time.Since(began), moment)
	require.Less(t, time.Since(began), worker.DefaultHandoverTimeout)
}

func TestExitDoesNotWaitForACoordinatorThatIsNotThere(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	stopCoordinator := c.StartCoordinator(leader.Config{Name: "c"})
	c.Apply(single)
	handler, runs := observed(serve)
	stop := c.StartWorkerWith(worker.Config{Name: "w", HandoverTimeout: time.Hour}, handler)
	r := receive(t, runs)
	stopCoordinator()
	requireQuiet(t, r.stopped)
	stop()
	require.ErrorIs(t, receive(t, r.stopped), worker.ErrShutdown)
}

func TestHandlerThatWillNotStopKeepsTheLeaseFromBeingRevoked(t *testing.T) {
	c := start(t, single)
	handler, runs := observed(func(context.Context, *worker.Assignment) error { return idle(t.Context(), nil) })
	ctx, exit := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() {
		result <- worker.Run(ctx, worker.Config{Client: c.Client, Name: "w", TTL: time.Hour, HandoverTimeout: moment, StopTimeout: moment}, handler)
	}()
	r := receive(t, runs)
	exit()
	require.ErrorContains(t, receive(t, result), "1 handlers did not return")
	require.False(t, r.Held())
	workers, err := c.Admin.Workers("w").Get(t.Context())
	require.NoError(t, err)
	require.Len(t, workers, 1)
}

func TestFailingHandlerIsRetriedAndDisturbsNoOther(t *testing.T) {
	c := start(t, "{kind: PartitionSet, name: s, partitions: [fails, panics, returns, works]}")
	var mended atomic.Bool
	var healthyRuns atomic.Int32
	c.StartWorker("w", func(ctx context.Context, a *worker.Assignment) error {
		switch {
		case a.Partition == "works":
			healthyRuns.Add(1)
		case mended.Load():
		case a.Partition == "fails":
			return errors.New("disk full")
		case a.Partition == "panics":
			panic("out of range")
		default:
			return nil
		}
		return serve(ctx, a)
	})
	require.Eventually(t, func() bool {
		got, err := c.Admin.Assignments("s").Get(t.Context())
		return err == nil && len(got) == 4 && got[0].Error == "disk full" && got[1].Error == "panic: out of range" &&
			got[2].Error == "the handler returned while it was still assigned" && got[3].State == model.Ready
	}, 30*time.Second, 10*time.Millisecond)

	mended.Store(true)
	c.Wait()
	require.EqualValues(t, 1, healthyRuns.Load())
}

func TestFailedPrimaryGivesWayToItsStandby(t *testing.T) {
	c := start(t, paired)
	broken := make(chan struct{})
	c.StartWorker("first", func(ctx context.Context, a *worker.Assignment) error {
		a.Ready()
		select {
		case <-broken:
			return errors.New("broken")
		case <-ctx.Done():
			return nil
		}
	})
	c.Wait()
	handler, runs := observed(serve)
	c.StartWorker("second", handler)
	require.Equal(t, worker.Standby, receive(t, runs).Role())
	c.Wait()
	broken <- struct{}{}
	require.Equal(t, worker.Primary, receive(t, runs).Role())
}

func TestNotReadyUnsettlesTheSet(t *testing.T) {
	c := start(t, single)
	handler, runs := observed(serve)
	c.StartWorker("w", handler)
	r := receive(t, runs)
	c.Wait()
	r.NotReady()
	require.Eventually(t, func() bool {
		status, err := c.Admin.Status(t.Context())
		return err == nil && !status.Settled && status.Replicas.Starting == 1
	}, 30*time.Second, 10*time.Millisecond)
	r.Ready()
	require.Equal(t, model.Ready, c.Wait()[0].State)
}

func TestH3CutOffWorkerStopsFirstAndRejoins(t *testing.T) {
	c := start(t, single)
	link := testproxy.Start(t, c.Endpoints[0])
	handler, runs := observed(serve)
	c.StartWorkerWith(worker.Config{Name: "cut", Client: c.Connect(link.URL), TTL: 3 * time.Second}, handler)
	cut := receive(t, runs)
	stopOther := c.StartWorker("other", handler)
	c.Wait()

	link.Freeze()
	successor := receive(t, runs)
	require.Len(t, cut.stopped, 1, "it was still running when its successor started")
	require.ErrorIs(t, <-cut.stopped, worker.ErrLeaseLost)
	require.False(t, cut.Held())
	require.Greater(t, successor.Token(), cut.Token())

	link.Mend()
	stopOther()
	back := receive(t, runs)
	require.Equal(t, "cut", back.Worker)
	require.Greater(t, back.Token(), successor.Token())
}

func TestWorkerThatGaveUpRestartsInPlaceUnderANewToken(t *testing.T) {
	c := start(t, single)
	link := testproxy.Start(t, c.Endpoints[0])
	handler, runs := observed(serve)
	c.StartWorkerWith(worker.Config{Name: "w", Client: c.Connect(link.URL), TTL: 3 * time.Second}, handler)
	first := receive(t, runs)
	c.StartWorker("other", handler)
	c.Wait()

	link.HoldAnswers() // etcd goes on renewing the lease, and the worker cannot tell
	require.ErrorIs(t, receive(t, first.stopped), worker.ErrLeaseLost)
	link.Mend()
	second := receive(t, runs)
	require.Equal(t, "w", second.Worker)
	require.Greater(t, second.Token(), first.Token())
	require.False(t, first.Held())
	require.True(t, second.Held())
}

func TestWorkerRejoinsWhenItsRegistrationIsTakenAway(t *testing.T) {
	const key = "/coordinator/workers/w"
	for name, takeAway := range map[string]func(context.Context, *clientv3.Client) error{
		"deleted": func(ctx context.Context, etcd *clientv3.Client) error {
			_, err := etcd.Delete(ctx, key)
			return err
		},
		"revoked": func(ctx context.Context, etcd *clientv3.Client) error {
			got, err := etcd.Get(ctx, key)
			if err == nil {
				_, err = etcd.Revoke(ctx, clientv3.LeaseID(got.Kvs[0].Lease))
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, single)
			handler, runs := observed(serve)
			c.StartWorkerWith(worker.Config{Name: "w", TTL: time.Hour}, handler)
			first := receive(t, runs)
			require.NoError(t, takeAway(t.Context(), c.Client))
			require.ErrorIs(t, receive(t, first.stopped), worker.ErrLeaseLost)
			require.Greater(t, receive(t, runs).Token(), first.Token())
		})
	}
}

func TestWorkerIgnoresItsPredecessorsGrants(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	stopCoordinator := c.StartCoordinator(leader.Config{Name: "c"})
	c.Apply(single)
	handler, runs := observed(serve)
	stop := c.StartWorker("w", handler)
	first := receive(t, runs)
	stopCoordinator()
	stop()

	c.StartWorker("w", handler)
	requireQuiet(t, runs)
	c.StartCoordinator(leader.Config{Name: "c"})
	require.Greater(t, receive(t, runs).Token(), first.Token())
}

func TestManyReplicasSpanPages(t *testing.T) {
	c := start(t, "{kind: PartitionSet, name: s, partitions: 1500, replicas: 2}")
	var running atomic.Int32
	handler := func(ctx context.Context, a *worker.Assignment) error {
		running.Add(1)
		defer running.Add(-1)
		return serve(ctx, a)
	}
	stop := c.StartWorker("a", handler)
	c.StartWorker("b", handler)
	c.StartWorker("c", handler)
	require.Len(t, c.Wait(), 3000)
	stop()
	require.Len(t, c.Wait(), 3000)
	require.EqualValues(t, 3000, running.Load())
}

func TestBadConfigIsRefused(t *testing.T) {
	etcd := &clientv3.Client{}
	for want, config := range map[string]worker.Config{
		"a client":        {Name: "w"},
		"name: must not":  {Client: etcd},
		`name: "a/b"`:     {Client: etcd, Name: "a/b"},
		"is negative":     {Client: etcd, Name: "w", TTL: -1},
		"labels: a key m": {Client: etcd, Name: "w", Labels: map[string]string{"": "x"}},
	} {
		require.ErrorContains(t, worker.Run(t.Context(), config, serve), want)
	}
}

func TestTaskGrantedToAWorkerThatIsCutOffDoesNotWaitOutItsGrace(t *testing.T) {
	p := startPuppet(t, worker.Config{TTL: 2 * time.Second}, func(context.Context, *worker.Assignment) error { return nil })
	p.StartCoordinator(leader.Config{Name: "c"})
	p.Wait()
	p.link.Freeze()
	p.Apply("{kind: Job, name: etl, grace: 1h, groups: [{name: g}]}")
	p.expire()
	require.Equal(t, model.JobSucceeded, p.WaitForJob("etl").State)
}
