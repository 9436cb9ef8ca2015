package admin_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/model"
)

// A dyingKV is that of a process which is killed after some writes. The last of them lands, unanswered.
type dyingKV struct {
	pb.KVClient
	writes int
	die    context.CancelFunc
}

func (kv *dyingKV) Txn(ctx context.Context, txn *pb.TxnRequest, options ...grpc.CallOption) (*pb.TxnResponse, error) {
	if kv.writes == 0 {
		return nil, context.Canceled
	}
	response, err := kv.KVClient.Txn(ctx, txn, options...)
	if len(txn.GetSuccess()) > 0 && txn.GetSuccess()[0].GetRequestPut() != nil {
		if kv.writes--; kv.writes == 0 {
			kv.die()
			return nil, context.Canceled
		}
	}
	return response, err
}

// largeSpecs has names that run against their age. Every other reservation is refused, and its job skipped.
func largeSpecs() (specs admin.Specs) {
	for i := range 125 {
		specs.Queues = append(specs.Queues, model.Queue{Name: fmt.Sprint("root.q", i)})
		specs.Reservations = append(specs.Reservations, request(fmt.Sprint("r", 999-i), (i+1)/2, 3))
		plain := job(model.JobID{User: "bo", Name: fmt.Sprint("j", 999-i)}, 0)
		plain.Queue = specs.Queues[i].Name
		specs.Jobs = append(specs.Jobs, plain, drawingOn(specs.Reservations[i].Name, plain.Name))
	}
	return specs
}

// summaryOf lists what is stored, oldest first where age counts.
func summaryOf(t *testing.T, c *coordtest.Cluster) (lines []string) {
	t.Helper()
	queues, err := c.Admin.DeclaredQueues(t.Context())
	require.NoError(t, err)
	reservations, err := c.Admin.Reservations().Get(t.Context())
	require.NoError(t, err)
	for _, r := range reservations {
		lines = append(lines, fmt.Sprint(r.ID(), r.State, r.Bookings))
	}
	jobs, err := c.Admin.Jobs().Get(t.Context())
	require.NoError(t, err)
	for _, j := range jobs {
		lines = append(lines, j.User+"/"+j.Name)
	}
	return append(lines, queues.Names()...)
}

func TestApplyThatIsCutShortAfterAnyWriteCanBeRunAgain(t *testing.T) {
	t.Parallel()
	const writes = 5
	var want []string
	for cut := writes + 1; cut > 0; cut-- {
		t.Run(fmt.Sprint("after write ", cut), func(t *testing.T) {
			c := withFourCPUs(t, coordtest.Start(t))
			ctx, die := context.WithCancel(t.Context())
			defer die()
			dying := c.Connect(c.Endpoints...)
			dying.KV = clientv3.NewKVFromKVClient(&dyingKV{pb.NewKVClient(dying.ActiveConnection()), cut, die}, dying)
			_, err := admin.New(dying, "").ApplyAndWait(ctx, largeSpecs(), time.Minute)
			if cut > writes {
				require.NoError(t, err)
				want = summaryOf(t, c)
				require.Len(t, want, 125+(125+63)+(125+3))
				return
			}
			require.ErrorIs(t, err, context.Canceled)
			_, err = c.Admin.ApplyAndWait(t.Context(), largeSpecs(), time.Minute)
			require.NoError(t, err)
			require.Equal(t, want, summaryOf(t, c))
		})
	}
}
