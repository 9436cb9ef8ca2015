package embedded

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// InTurn runs work as a defragmentation is run, by the lease or, as when etcd is full, by the flag.
func (m *Member) InTurn(ctx context.Context, full bool, work func() error) error {
	u := m.upkeep()
	if full {
		return u.inFlaggedTurn(ctx, false, work)
	}
	return u.inLeasedTurn(ctx, work)
}

// DefragmentSlowly begins a real defragmentation, which cannot end before finish is called.
func (m *Member) DefragmentSlowly() (finish func() error) {
	reader, done := m.etcd.Server.Backend().ConcurrentReadTx(), make(chan error)
	go func() { done <- m.upkeep().defragment() }()
	return func() error {
		reader.RUnlock()
		return <-done
	}
}

// EnableAuth leaves root as the only user, with no password.
func EnableAuth(t *testing.T, client *clientv3.Client) {
	t.Helper()
	_, err := client.UserAddWithOptions(t.Context(), "root", "", &clientv3.UserAddOptions{NoPassword: true})
	require.NoError(t, err)
	_, err = client.UserGrantRole(t.Context(), "root", "root")
	require.NoError(t, err)
	_, err = client.AuthEnable(t.Context())
	require.NoError(t, err)
}
