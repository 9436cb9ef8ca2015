package replica

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/client/pkg/v3/transport"

	"github.com/coordinator/coordinator/internal/testcert"
)

// These addresses are only judged. Nothing is bound to them.
func TestHTTPBeyondLoopback(t *testing.T) {
	authority := testcert.NewAuthority(t)
	pair := authority.Issue("coordinator")
	plain := transport.TLSInfo{CertFile: pair.Cert, KeyFile: pair.Key}
	mutual := plain
	mutual.TrustedCAFile = authority.File

	for _, address := range []string{"", "127.0.0.1:8080", "[::1]:8080", "localhost:8080"} {
		require.NoError(t, HTTP{Address: address}.check())
	}
	for _, address := range []string{":8080", "0.0.0.0:8080", "[::]:8080", "192.0.2.1:8080", "host.example:8080", "127.0.0.1.example:8080"} {
		require.ErrorContains(t, HTTP{Address: address}.check(), address+" is not on loopback, and lacks TLS")
		require.ErrorContains(t, HTTP{Address: address, TLS: plain}.check(), "lacks authentication")
		require.NoError(t, HTTP{Address: address, TLS: mutual}.check())
		require.NoError(t, HTTP{Address: address, Insecure: true}.check())
	}
	require.ErrorContains(t, HTTP{Address: "8080"}.check(), "missing port")
	require.ErrorContains(t, HTTP{TLS: plain}.check(), "needs --http")
}
