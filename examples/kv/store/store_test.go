package store_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/examples/kv/store"
)

func TestOnlyTheLatestPrimaryIsServed(t *testing.T) {
	ctx, etcd := t.Context(), coordtest.StartEtcd(t).Client
	old, err := store.Claim(ctx, etcd, "0", 9)
	require.NoError(t, err)
	require.NoError(t, old.Put(ctx, "k", []byte("acknowledged")))

	_, err = store.Claim(ctx, etcd, "0", 10)
	require.NoError(t, err)
	require.ErrorIs(t, old.Put(ctx, "k", []byte("late")), store.ErrStale)
	_, err = old.Get(ctx, "k")
	require.ErrorIs(t, err, store.ErrStale)
	_, err = store.Claim(ctx, etcd, "0", 9)
	require.ErrorIs(t, err, store.ErrStale)

	next, err := store.Claim(ctx, etcd, "0", 10)
	require.NoError(t, err, "a handler that failed is called again under the same token")
	value, err := next.Get(ctx, "k")
	require.NoError(t, err)
	require.Equal(t, "acknowledged", string(value))

	other, err := store.Claim(ctx, etcd, "1", 1)
	require.NoError(t, err)
	_, err = other.Get(ctx, "k")
	require.ErrorIs(t, err, store.ErrNotFound)
}
