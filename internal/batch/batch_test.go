package batch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/internal/batch"
)

func TestFence(t *testing.T) {
	etcd, ctx := coordtest.StartEtcd(t).Client, t.Context()
	owner, err := etcd.Put(ctx, "owner", "")
	require.NoError(t, err)
	fence := batch.Fence{KV: etcd, Put: clientv3.OpPut("fence", ""), Guard: clientv3.Compare(clientv3.CreateRevision("owner"), "=", owner.Header.Revision)}
	require.NoError(t, fence.Raise(ctx))

	t.Run("batches fit etcd's limits", func(t *testing.T) {
		writes := []clientv3.Op{clientv3.OpPut("k/largest", strings.Repeat("x", batch.MaxBytes))}
		for i := range 600 {
			writes = append(writes, clientv3.OpPut(fmt.Sprint("k/", i), strings.Repeat("x", i/300*30_000)))
		}
		_, err := fence.Commit(ctx, [][]clientv3.Op{writes}, clientv3.OpPut("each", ""))
		require.NoError(t, err)
		stored, err := etcd.Get(ctx, "k/", clientv3.WithPrefix(), clientv3.WithCountOnly())
		require.NoError(t, err)
		require.EqualValues(t, len(writes), stored.Count)
	})

	t.Run("stages land in order, and small ones together", func(t *testing.T) {
		stages := [][]clientv3.Op{{clientv3.OpPut("s/0", "")}, nil, {clientv3.OpPut("s/2", "")}, {clientv3.OpPut("s/3", "")}}
		for i := range 1000 {
			stages[1] = append(stages[1], clientv3.OpPut(fmt.Sprint("s/1/", i), ""))
		}
		last, err := fence.Commit(ctx, stages)
		require.NoError(t, err)
		stored, err := etcd.Get(ctx, "s/", clientv3.WithPrefix())
		require.NoError(t, err)
		for _, kv := range stored.Kvs[1:1001] {
			require.Greater(t, kv.ModRevision, stored.Kvs[0].ModRevision)
			require.Less(t, kv.ModRevision, last)
		}
		require.Equal(t, []int64{last, last}, []int64{stored.Kvs[1001].ModRevision, stored.Kvs[1002].ModRevision})
	})

	t.Run("a late batch is refused once the fence is raised", func(t *testing.T) {
		late := fence
		require.NoError(t, fence.Raise(ctx))
		_, err := late.Commit(ctx, [][]clientv3.Op{{clientv3.OpPut("late", "")}})
		require.ErrorIs(t, err, batch.ErrFenced)
	})

	t.Run("nothing is written once the guard fails", func(t *testing.T) {
		_, err := etcd.Delete(ctx, "owner")
		require.NoError(t, err)
		_, err = fence.Commit(ctx, [][]clientv3.Op{{clientv3.OpPut("late", "")}})
		require.ErrorIs(t, err, batch.ErrFenced)
		require.ErrorIs(t, fence.Raise(ctx), batch.ErrNotOwner)
	})
}
