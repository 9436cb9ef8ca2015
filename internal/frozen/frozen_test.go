package frozen_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/internal/frozen"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

func TestItAnswersAsEtcdDoes(t *testing.T) {
	etcd, random := coordtest.StartEtcd(t).Client, rand.New(rand.NewPCG(1, 2))
	key := func() string { return []string{"a", "a/", "a/b", "a/c", "a0", "b", "b/a", "c"}[random.IntN(8)] }
	for i := range 12 {
		_, err := etcd.Put(t.Context(), key(), fmt.Sprint(i))
		require.NoError(t, err)
	}
	all, revision, err := mirror.Load(t.Context(), mirror.Config{Client: etcd})
	require.NoError(t, err)
	store := frozen.New()
	for _, r := range all {
		store.Apply(r, revision)
	}
	copied := store.Client(nil)
	for _, r := range all {
		store.Apply(mirror.Record{Key: r.Key}, revision+1) // which the client must not see
	}

	read := func() clientv3.Op {
		ranges := []clientv3.OpOption{clientv3.WithRev(0), clientv3.WithPrefix(), clientv3.WithFromKey(), clientv3.WithRange(key())}
		forms := []clientv3.OpOption{clientv3.WithRev(revision), clientv3.WithKeysOnly(), clientv3.WithCountOnly(), clientv3.WithLimit(2)}
		return clientv3.OpGet(key(), ranges[random.IntN(4)], forms[random.IntN(4)])
	}
	for range 400 {
		guard := clientv3.Compare(clientv3.ModRevision(key()), []string{"<", ">", "=", "!="}[random.IntN(4)], random.Int64N(revision+1))
		if random.IntN(2) == 0 {
			guard = guard.WithPrefix()
		}
		then, otherwise := read(), read()
		ask := func(client *clientv3.Client) string {
			answer, err := client.Txn(t.Context()).If(guard).Then(then).Else(otherwise).Commit()
			require.NoError(t, err)
			found := answer.Responses[0].GetResponseRange()
			return fmt.Sprint(answer.Succeeded, answer.Header.Revision, found.Count, found.More, mirror.Records(found.Kvs))
		}
		require.Equal(t, ask(etcd), ask(copied))
	}
}

func TestItHidesKeysAndRefusesWhatItCannotDo(t *testing.T) {
	store := frozen.New()
	for _, key := range []string{"a", "hidden", "z"} {
		store.Apply(mirror.Record{Key: key, Created: 1, Modified: 1}, 2)
	}
	client := store.Client(func(key string) bool { return strings.HasPrefix(key, "h") })
	found, err := client.Get(t.Context(), "", clientv3.WithPrefix())
	require.NoError(t, err)
	require.EqualValues(t, 2, found.Count)

	for _, op := range []clientv3.Op{clientv3.OpPut("a", "b"), clientv3.OpGet("a", clientv3.WithRev(1)), clientv3.OpGet("a", clientv3.WithLastRev()...)} {
		_, err := client.Txn(t.Context()).Then(op).Commit()
		require.True(t, retry.Denied(err), "%v must not be tried again", err)
	}
}
