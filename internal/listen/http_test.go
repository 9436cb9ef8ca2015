package listen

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
		require.NoError(t, Site{Address: address}.Check())
	}
	for _, address := range []string{":8080", "0.0.0.0:8080", "[::]:8080", "192.0.2.1:8080", "host.example:8080", "127.0.0.1.example:8080"} {
		require.ErrorContains(t, Site{Address: address}.Check(), address+" is not on loopback, and lacks TLS")
		require.ErrorContains(t, Site{Address: address, TLS: plain}.Check(), "lacks authentication")
		require.NoError(t, Site{Address: address, TLS: mutual}.Check())
		require.NoError(t, Site{Address: address, Insecure: true}.Check())
	}
	require.ErrorContains(t, Site{Address: "8080"}.Check(), "missing port")
	require.ErrorContains(t, Site{TLS: plain}.Check(), "needs --http")
}
