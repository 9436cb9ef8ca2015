package leader_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

const orders = "{kind: PartitionSet, name: orders, partitions: 6, replicas: 2}"

// A fixture is a settled cluster of three workers, which count their handlers' starts.
type fixture struct {
	*coordtest.Cluster
	t          *testing.T
	stopLeader func()
	starts     atomic.Int32
	settled    []model.Assignment
}

func settle(t *testing.T, config func(*coordtest.Cluster) leader.Config) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{Cluster: coordtest.StartEtcd(t), t: t}
	f.stopLeader = f.StartCoordinator(config(f.Cluster))
	for _, name := range []string{"a", "b", "c"} {
		f.StartWorker(name, f.serve)
	}
	f.Apply(orders)
	f.settled = f.Wait()
	f.starts.Store(0)
	return f
}

func plain(*coordtest.Cluster) leader.Config { return leader.Config{Name: "first"} }

func (f *fixture) serve(ctx context.Context, a *worker.Assignment) error {
	f.starts.Add(1)
	a.Ready()
	<-ctx.Done()
	return nil
}

func (f *fixture) put(path, value string) {
	_, err := f.Client.Put(f.t.Context(), records.DefaultPrefix+path, value)
	require.NoError(f.t, err)
}

// destroy is put, and leaves no history to take the earlier value from.
func (f *fixture) destroy(path, value string) {
	f.put(path, value)
	_, err := f.Client.Compact(f.t.Context(), f.get(path).Kvs[0].ModRevision)
	require.NoError(f.t, err)
}

func (f *fixture) get(path string) *clientv3.GetResponse {
	response, err := f.Client.Get(f.t.Context(), records.DefaultPrefix+path, clientv3.WithPrefix())
	require.NoError(f.t, err)
	return response
}

func (f *fixture) eventually(condition func() bool) {
	f.t.Helper()
	require.Eventually(f.t, condition, 30*time.Second, 5*time.Millisecond)
}

// takeOver starts the next leader, and waits for its first cycle.
func (f *fixture) takeOver() {
	before := f.get("").Header.Revision
	f.stopLeader = f.StartCoordinator(leader.Config{Name: "next"})
	f.eventually(func() bool { return f.get("results/status/cluster").Kvs[0].ModRevision > before })
}

func (f *fixture) requireUndisturbed() {
	f.t.Helper()
	require.Subset(f.t, f.Wait(), f.settled)
	require.Zero(f.t, f.starts.Load())
}

func TestSettledClusterWritesNothing(t *testing.T) {
	f := settle(t, plain)
	f.StartCoordinator(leader.Config{Name: "standby"})
	f.eventually(func() bool { return len(f.get("election/").Kvs) == 2 })
	before := f.get("").Header.Revision
	f.Apply(orders)
	time.Sleep(6 * time.Second) // past a renewal, a probe of each watch, and the join gate
	require.Equal(t, before, f.get("").Header.Revision)
}

func TestFailoverMovesNothing(t *testing.T) {
	f := settle(t, plain)
	grants := f.get("results/grants/").Kvs
	f.stopLeader()
	f.takeOver()
	f.requireUndisturbed()
	require.Equal(t, fmt.Sprint(grants), fmt.Sprint(f.get("results/grants/").Kvs))
}

// loadCounter counts the reads of the whole cluster that have been answered.
type loadCounter struct {
	clientv3.KV
	loads atomic.Int32
}

func (c *loadCounter) Get(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	response, err := c.KV.Get(ctx, key, options...)
	if err == nil && key == records.DefaultPrefix {
		c.loads.Add(1)
	}
	return response, err
}

func TestStandbyTakesOverFromItsWarmMirror(t *testing.T) {
	f := settle(t, plain)
	etcd := f.Connect(f.Endpoints...)
	counter := &loadCounter{KV: etcd.KV}
	etcd.KV = counter
	f.StartCoordinator(leader.Config{Name: "standby", Client: etcd})
	f.eventually(func() bool { return counter.loads.Load() == 1 })

	f.stopLeader()
	f.Apply("{kind: PartitionSet, name: other, partitions: 1}")
	require.Len(t, f.Wait(), len(f.settled)+1)
	require.EqualValues(t, 1, counter.loads.Load())
}

func TestDeletedSetLeavesNothingBehind(t *testing.T) {
	f := settle(t, plain)
	require.NoError(t, f.Admin.DeleteSet(t.Context(), "orders"))
	require.Empty(t, f.Wait())
	f.eventually(func() bool { return len(f.get("reports/").Kvs) == 0 })
	var keys []string
	for _, kv := range f.get("results/").Kvs {
		keys = append(keys, string(kv.Key))
	}
	require.Equal(t, []string{"/coordinator/results/epoch", "/coordinator/results/events/0", "/coordinator/results/status/cluster", "/coordinator/results/token"}, keys)
}

func TestSetCreatedAgainWithoutALeaderIsRestarted(t *testing.T) {
	f := settle(t, plain)
	f.stopLeader()
	require.NoError(t, f.Admin.DeleteSet(t.Context(), "orders"))
	f.Apply(orders)
	f.takeOver()
	for _, a := range f.Wait() {
		require.Greater(t, a.Token, f.settled[0].Token)
	}
	require.EqualValues(t, 12, f.starts.Load())
}

func TestTokensRiseAboveTheStoredOneWhateverTheClockSays(t *testing.T) {
	f := settle(t, plain)
	f.stopLeader()
	const farAhead = model.Token(1 << 52)
	f.put("results/token", fmt.Sprintf(`{"format":1,"last":%d}`, farAhead))
	f.takeOver()
	f.Apply("{kind: PartitionSet, name: a, partitions: 1}")
	require.Equal(t, farAhead+1, f.Wait()[0].Token)
}

func TestWriteOfUnknownOutcomeIsNotGrantedTwice(t *testing.T) {
	var link *testproxy.Proxy
	f := settle(t, func(c *coordtest.Cluster) leader.Config {
		link = testproxy.Start(t, c.Endpoints[0])
		return leader.Config{Name: "first", TTL: time.Minute, Client: c.Connect(link.URL)}
	})
	epoch := f.get("results/epoch").Kvs[0].ModRevision

	// The leader hears of the set, and its grants are held up past their deadline.
	link.HoldRequests()
	f.Apply("{kind: PartitionSet, name: late, partitions: 3}")
	time.Sleep(3 * time.Second)
	link.Mend()

	require.Len(t, f.Wait(), len(f.settled)+3)
	require.EqualValues(t, 3, f.starts.Load())
	f.eventually(func() bool { return f.get("results/epoch").Kvs[0].ModRevision > epoch })
}

func TestWorkGoesOnPastASilentMember(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	silent := testproxy.Start(t, c.Endpoints[0])
	f := &fixture{Cluster: c, t: t}
	c.StartCoordinator(leader.Config{Name: "c", TTL: time.Hour, Client: c.Connect(c.Endpoints[0], silent.URL)})
	c.StartWorkerWith(worker.Config{Name: "w", TTL: time.Hour, Client: c.Connect(c.Endpoints[0], silent.URL)}, f.serve)
	c.Wait()

	// The clients send every other call to it.
	silent.Freeze()
	defer silent.Mend()
	c.Apply("{kind: PartitionSet, name: s, partitions: 3}")
	require.Len(t, c.Wait(), 3)
	require.EqualValues(t, 3, f.starts.Load())
}

func TestH13GarbageIsReportedAndStopsNothing(t *testing.T) {
	for path, garbage := range map[string]string{
		"specs/sets/orders": `{"format":1,"name":"orders","partitions":-4}`,
		"specs/sets/future": `{"format":2,"name":{"parts":["future"]}}`,
		"specs/sets/empty":  ``,
		"workers/ghost":     `{"format":1,"name":"ghost"}`,
		"reports/ghost/0":   "\xff\x00",
		"something/else":    `{}`,
	} {
		t.Run(path, func(t *testing.T) {
			f := settle(t, plain)
			f.put(path, garbage)
			for range 2 {
				f.eventually(func() bool {
					status, err := f.Admin.Status(t.Context())
					return err == nil && len(status.Problems) == 1 && status.Problems[0].Key == records.DefaultPrefix+path
				})
				f.requireUndisturbed()
				f.stopLeader()
				f.takeOver()
			}
			f.Apply("{kind: PartitionSet, name: other, partitions: 1}")
			require.Len(t, f.Wait(), len(f.settled)+1)
		})
	}
}

func TestDamagedRecordsArePutRight(t *testing.T) {
	for _, path := range []string{"results/grants/a/0", "results/sets/orders", "results/status/sets/orders", "workers/a", "reports/a/0"} {
		for _, whileLeading := range []bool{true, false} {
			t.Run(fmt.Sprint(path, " ", whileLeading), func(t *testing.T) {
				f := settle(t, plain)
				if whileLeading {
					f.put(path, "garbage")
				} else {
					f.stopLeader()
					f.destroy(path, "garbage")
					f.takeOver()
				}
				f.eventually(func() bool { return string(f.get(path).Kvs[0].Value) != "garbage" })
				f.requireUndisturbed()
			})
		}
	}
}

func TestLostReportsAreAskedForAgain(t *testing.T) {
	f := settle(t, plain)
	f.stopLeader()
	_, err := f.Client.Delete(t.Context(), records.DefaultPrefix+"reports/", clientv3.WithPrefix())
	require.NoError(t, err)
	f.takeOver()
	f.requireUndisturbed()
}

func TestDeposedLeaderCampaignsAgain(t *testing.T) {
	f := settle(t, plain)
	require.NoError(t, f.Admin.Depose(t.Context(), "first"))
	f.Apply("{kind: PartitionSet, name: other, partitions: 1}")
	require.Len(t, f.Wait(), len(f.settled)+1)
}
