package leader_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// lateLoad keeps back its answer to a read of the whole cluster.
type lateLoad struct {
	clientv3.KV
	read    atomic.Bool
	release <-chan struct{}
}

func (l *lateLoad) Get(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	response, err := l.KV.Get(ctx, key, options...)
	if err == nil && key == records.DefaultPrefix {
		l.read.Store(true)
		<-l.release
	}
	return response, err
}

func TestNewLeaderWritesNothingUntilItsMirrorHasSeenItsEpoch(t *testing.T) {
	f := settle(t, plain)
	held, release := context.WithCancel(t.Context())
	defer release()
	etcd := f.Connect(f.Endpoints...)
	late := &lateLoad{KV: etcd.KV, release: held.Done()}
	etcd.KV = late
	f.StartCoordinator(leader.Config{Name: "behind", Client: etcd})
	f.eventually(late.read.Load)

	f.Apply("{kind: PartitionSet, name: unseen, partitions: 3}")
	granted := f.Wait()
	f.stopLeader()
	f.eventually(func() bool { return string(f.get("results/epoch").Kvs[0].Value) == `{"format":1,"name":"behind"}` })
	results := f.get("results/").Kvs
	time.Sleep(300 * time.Millisecond)
	require.LessOrEqual(t, f.get("results/token").Kvs[0].ModRevision, f.get("results/epoch").Kvs[0].ModRevision)
	require.Equal(t, results, f.get("results/").Kvs)

	release()
	f.Apply("{kind: Queue, name: root.sign}")
	require.Equal(t, granted, f.Wait())
	require.EqualValues(t, 3, f.starts.Load())
}

func TestLastTokenIsStoredInTheTransactionThatGrantsIt(t *testing.T) {
	f := settle(t, plain)
	f.Apply("{kind: PartitionSet, name: wide, partitions: 900}\n---\n{kind: Job, name: etl, groups: [{name: g, count: 5}]}")
	f.Wait()
	keys, pages := records.Under(""), f.get("results/grants/").Kvs
	require.Greater(t, len(pages), 6)
	for _, kv := range pages {
		var (
			page struct {
				records.Header
				Token model.Token `json:"token"`
			}
			last records.TokenRecord
		)
		then, err := f.Client.Get(t.Context(), keys.Of(records.LastToken), clientv3.WithRev(kv.ModRevision))
		require.NoError(t, err)
		require.Equal(t, kv.ModRevision, then.Kvs[0].ModRevision)
		require.NoError(t, records.Decode(kv.Value, &page))
		require.NoError(t, records.Decode(then.Kvs[0].Value, &last))
		require.Positive(t, page.Token)
		require.GreaterOrEqual(t, last.Last, page.Token)
	}
}

func TestFinishThatNoLeaderHasRecordedOutlivesTheLease(t *testing.T) {
	t.Parallel()
	f := &fixture{Cluster: coordtest.StartEtcd(t), t: t}
	f.stopLeader = f.StartCoordinator(leader.Config{Name: "first"})
	running, finish := context.WithCancel(t.Context())
	defer finish()
	f.StartWorker("w", func(context.Context, *worker.Assignment) error {
		f.starts.Add(1)
		<-running.Done()
		return nil
	})
	f.Apply("{kind: Job, name: etl, grace: 1h, groups: [{name: g}]}")
	f.Wait()
	f.stopLeader()
	finish()
	f.eventually(func() bool { return strings.Contains(string(f.get("reports/w/tasks/0").Kvs[0].Value), "succeeded") })

	first := f.get("workers/w").Kvs[0]
	_, err := f.Client.Revoke(t.Context(), clientv3.LeaseID(first.Lease))
	require.NoError(t, err)
	require.Empty(t, f.get("reports/").Kvs)
	f.StartCoordinator(leader.Config{Name: "next"})
	require.Equal(t, model.JobSucceeded, f.WaitForJob("etl").State)
	require.EqualValues(t, 1, f.starts.Load())
}

// twoWorkers have a cpu each, and a label that is their name.
func twoWorkers(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{Cluster: coordtest.Start(t), t: t}
	for _, name := range []string{"a", "b"} {
		f.StartWorkerWith(worker.Config{Name: name, Labels: map[string]string{"is": name}, Capacity: model.Resources{"cpu": 1000}}, f.serve)
	}
	f.Wait()
	return f
}

func TestSwapThatHasNoSafeFirstStepWaitsWithAReason(t *testing.T) {
	f := twoWorkers(t)
	f.Apply("{kind: PartitionSet, name: s, partitions: 2, resources: {cpu: 1}}")
	before := f.Wait()
	_, err := f.Admin.Pin(t.Context(), model.PartitionID{Set: "s", Partition: before[0].Partition}, before[1].Worker)
	require.NoError(t, err)
	require.Equal(t, before, f.Wait())
	status, err := f.Admin.Status(t.Context())
	require.NoError(t, err)
	require.True(t, status.Settled)
	require.Contains(t, status.Waiting[0].Reason, "wait for room")
}

func TestStandbyIsDroppedToGiveAPartitionItsFirstReplica(t *testing.T) {
	f := twoWorkers(t)
	f.Apply("{kind: PartitionSet, name: first, partitions: 1, replicas: 2, resources: {cpu: 1}}")
	require.Len(t, f.Wait(), 2)
	f.Apply("{kind: PartitionSet, name: second, partitions: 1, resources: {cpu: 1}}")
	var held []string
	for _, a := range f.Wait() {
		held = append(held, a.Set+" "+string(a.Role))
	}
	require.ElementsMatch(t, []string{"first primary", "second primary"}, held)
}

func TestBookingThatFitsAtEachInstantButOnNoOneWorkerIsRefused(t *testing.T) {
	f := twoWorkers(t)
	accepted := func(name string, from, to int, selector string) bool {
		f.Apply(fmt.Sprintf(`{kind: Queue, name: root.%[1]s, reservable: {capacity: {cpu: 1}}}
---
{kind: Reservation, user: ana, name: %[1]s, queue: root.%[1]s, arrival: "2100-01-01T0%[2]d:00:00Z", deadline: "2100-01-01T0%[3]d:00:00Z",
 stages: [{resources: {cpu: 1}, duration: %[4]dh, selector: {%[5]s}}]}`, name, from, to, to-from, selector))
		f.Wait()
		judged, err := f.Admin.Reservation(model.ReservationID{User: "ana", Name: name}).Get(t.Context())
		require.NoError(t, err)
		return judged[0].Accepted
	}
	require.True(t, accepted("early", 0, 1, "is: a"))
	require.True(t, accepted("late", 1, 2, "is: b"))
	require.False(t, accepted("across", 0, 2, ""))
	require.True(t, accepted("first-half", 0, 1, ""))
	require.True(t, accepted("second-half", 1, 2, ""))
}
