package admin_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

var keys = records.Under("")

// stored returns the values under a prefix, by the rest of their keys.
func stored(t *testing.T, c *coordtest.Cluster, prefix string) map[string]string {
	t.Helper()
	response, err := c.Client.Get(t.Context(), prefix, clientv3.WithPrefix())
	require.NoError(t, err)
	values := map[string]string{}
	for _, kv := range response.Kvs {
		values[string(kv.Key[len(prefix):])] = string(kv.Value)
	}
	return values
}

func put(t *testing.T, c *coordtest.Cluster, key string, value []byte, options ...clientv3.OpOption) (revision int64) {
	t.Helper()
	response, err := c.Client.Put(t.Context(), key, string(value), options...)
	require.NoError(t, err)
	return response.Header.Revision
}

// register stands in for a worker, where a test also stands in for the leader.
func register(t *testing.T, c *coordtest.Cluster, w model.Worker) (model.Incarnation, clientv3.LeaseID) {
	t.Helper()
	lease, err := c.Client.Grant(t.Context(), 90)
	require.NoError(t, err)
	value := records.Encode(&records.WorkerRecord{Worker: w})
	return model.Incarnation(put(t, c, keys.Named(records.Registration, w.Name), value, clientv3.WithLease(lease.ID))), lease.ID
}

func grant(t *testing.T, c *coordtest.Cluster, worker string, incarnation model.Incarnation, grants ...model.Grant) {
	t.Helper()
	page := model.Page{PageID: model.PageID{Worker: worker}, Incarnation: incarnation, Token: 9, Grants: grants}
	put(t, c, keys.Page(records.GrantPage, page.PageID), records.EncodePage(page))
}

func replica(partition string, role model.Role) model.Grant {
	return model.Grant{Partition: partition, Terms: model.Terms{Set: "s", SetIncarnation: 1, Role: role, Token: 1}}
}

// acknowledge writes the status of a leader that has seen everything so far.
func acknowledge(t *testing.T, c *coordtest.Cluster) {
	t.Helper()
	now, err := c.Client.Get(t.Context(), keys.Prefix())
	require.NoError(t, err)
	put(t, c, keys.Of(records.ClusterStatus), records.Encode(&records.ClusterRecord{Revision: now.Header.Revision}))
}

type send = func() (*pb.TxnResponse, error)

// A tap stands between a client and etcd.
type tap struct {
	pb.KVClient
	// onWrite is given the first write, and may send it when it likes.
	onWrite          func(send) (*pb.TxnResponse, error)
	tapped           atomic.Bool
	bytesRead, calls atomic.Int64
	// onRead is called after each read, and may hold up its answer.
	onRead func()
	onCall func(context.Context)
}

func (k *tap) Txn(ctx context.Context, request *pb.TxnRequest, _ ...grpc.CallOption) (*pb.TxnResponse, error) {
	if k.onWrite != nil && len(request.Compare) > 0 && !k.tapped.Swap(true) {
		return k.onWrite(func() (*pb.TxnResponse, error) { return k.KVClient.Txn(context.WithoutCancel(ctx), request) })
	}
	if k.calls.Add(1); k.onCall != nil {
		k.onCall(ctx)
	}
	response, err := k.KVClient.Txn(ctx, request)
	if err == nil && k.onRead != nil {
		k.onRead()
	}
	for _, r := range response.GetResponses() {
		for _, kv := range r.GetResponseRange().GetKvs() {
			k.bytesRead.Add(int64(len(kv.Value)))
		}
	}
	return response, err
}

func (k *tap) client(c *coordtest.Cluster) *admin.Client {
	etcd := c.Connect(c.Endpoints...)
	k.KVClient = pb.NewKVClient(etcd.ActiveConnection())
	etcd.KV = clientv3.NewKVFromKVClient(k, etcd)
	return admin.New(etcd, "")
}

// before returns a client whose first write is overtaken by something else.
func before(c *coordtest.Cluster, overtake func()) *admin.Client {
	return (&tap{onWrite: func(send send) (*pb.TxnResponse, error) {
		overtake()
		return send()
	}}).client(c)
}

var errLost = errors.New("lost on the way")

func TestWriteThatLandsLateDoesNothing(t *testing.T) {
	for name, givesUp := range map[string]bool{"repeated": false, "given up": true} {
		t.Run(name, func(t *testing.T) {
			c := coordtest.StartEtcd(t)
			c.Apply("{kind: PartitionSet, name: s, partitions: 0}")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var late send
			client := (&tap{onWrite: func(send send) (*pb.TxnResponse, error) {
				if late = send; givesUp {
					cancel()
				}
				return nil, errLost
			}}).client(c)
			_, err := client.AddPartition(ctx, "s", model.Partition{Name: "p"})
			require.Equal(t, givesUp, err != nil, "%v", err)
			_, err = c.Admin.RemovePartition(t.Context(), "s", "p")
			require.NoError(t, err)

			_, err = late()
			require.NoError(t, err)
			require.Empty(t, stored(t, c, keys.Of(records.PartitionSpec)))
		})
	}
}

func TestLostAnswerKeepsItsOutcome(t *testing.T) {
	c := coordtest.StartEtcd(t)
	unanswered := func(meanwhile func()) *admin.Client {
		return (&tap{onWrite: func(send send) (*pb.TxnResponse, error) {
			_, err := send()
			require.NoError(t, err)
			meanwhile()
			return nil, errLost
		}}).client(c)
	}
	c.Apply("{kind: PartitionSet, name: s, partitions: [listed]}")
	outcomes, err := unanswered(func() {}).AddPartition(t.Context(), "s", model.Partition{Name: "p"})
	require.NoError(t, err)
	require.Equal(t, []admin.Outcome{admin.Created}, outcomes)
	outcomes, err = unanswered(func() {}).RemovePartition(t.Context(), "s", "p", "listed")
	require.NoError(t, err)
	require.Equal(t, []admin.Outcome{admin.Deleted, admin.Deleted}, outcomes)

	require.NoError(t, unanswered(func() { c.Apply("{kind: PartitionSet, name: s, partitions: 1}") }).DeleteSet(t.Context(), "s"))
	require.Len(t, stored(t, c, keys.Of(records.SetSpec)), 1, "the new set was deleted too")
}

func TestListsDoNotReadRoutes(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("{kind: PartitionSet, name: s, partitions: 1}")
	put(t, c, keys.Routes(model.RoutePageID{Set: "s"}), make([]byte, 100_000))
	meter := &tap{}
	client := meter.client(c)
	_, err := client.Assignments("").Get(t.Context())
	require.NoError(t, err)
	_, err = client.Roster("").Get(t.Context())
	require.NoError(t, err)
	plan, err := planWith(t, client, scheduling.Proposal{Workers: []model.Worker{{Name: "w"}}})
	require.NoError(t, err)
	require.Len(t, plan.Assignments, 1)
	require.Less(t, meter.bytesRead.Load(), int64(1000))
}

func TestALargeReadIsInPagesOfOneRevision(t *testing.T) {
	c := coordtest.StartEtcd(t)
	const count, perWrite = 20_100, 100
	key := func(i int) string { return keys.Named(records.PoolSpec, fmt.Sprintf("p%05d", i)) }
	for first := 0; first < count; first += perWrite {
		var puts []clientv3.Op
		for i := range perWrite {
			puts = append(puts, clientv3.OpPut(key(first+i), ""))
		}
		_, err := c.Client.Txn(t.Context()).Then(puts...).Commit()
		require.NoError(t, err)
	}
	for i, compacts := range []bool{false, true} {
		meter := &tap{onRead: sync.OnceFunc(func() {
			if revision := put(t, c, key(count+i), nil); compacts {
				_, err := c.Client.Compact(t.Context(), revision)
				require.NoError(t, err)
			}
		})}
		pools, err := meter.client(c).Pools("").Get(t.Context())
		require.NoError(t, err)
		require.Len(t, pools, count+2*i, "only a read that begins again sees what was put after its first page")
		require.Greater(t, meter.calls.Load(), int64(1))
	}
}

func TestPatienceIsForEachCall(t *testing.T) {
	c := coordtest.StartEtcd(t)
	var deadlines []time.Time
	client := (&tap{onCall: func(ctx context.Context) {
		deadline, _ := ctx.Deadline()
		deadlines = append(deadlines, deadline)
	}}).client(c)
	// It is less than one attempt gets, and so sets each deadline. Whether etcd answers in time does not matter.
	ctx := admin.WithPatience(t.Context(), time.Second)
	for range 2 {
		before := time.Now()
		deadlines = nil
		_, _ = client.DeclaredQueues(ctx)
		require.WithinRange(t, deadlines[0], before.Add(time.Second), time.Now().Add(time.Second))
	}

	ctx = admin.WithPatience(t.Context(), time.Nanosecond)
	_, err := c.Admin.Coordinators(ctx)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	_, err = c.Admin.Submit(ctx, inQueue(model.DefaultQueue, "j"))
	require.ErrorIs(t, err, context.DeadlineExceeded)
}
