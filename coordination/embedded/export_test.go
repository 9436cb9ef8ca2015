package embedded

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/metadata"
)

// Hurry makes the member look at its file more often, and if it is impatient, take a silent member for dead sooner.
func (c *Config) Hurry(impatient bool) {
	if c.pace = usualPace; impatient {
		c.pace.shortestTurn = 2 * time.Second
	}
	c.pace.lookEvery /= 4
}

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

// RootTokens counts the tokens that some calls from inside the process are given between them.
func (m *Member) RootTokens(ctx context.Context, calls int) int {
	login, tokens := &rootLogin{store: m.etcd.Server.AuthStore()}, map[string]bool{}
	for range calls {
		for _, token := range metadata.ValueFromIncomingContext(login.attach(ctx), rpctypes.TokenFieldNameGRPC) {
			tokens[token] = true
		}
	}
	return len(tokens)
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
