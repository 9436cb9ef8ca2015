package embedded

import (
	"context"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	"google.golang.org/grpc/peer"

	"github.com/coordinator/coordinator/internal/testcert"
)

// These settings are only judged. Nothing is bound to them.
func TestSettingsBeyondLoopback(t *testing.T) {
	authority, other := testcert.NewAuthority(t), testcert.NewAuthority(t)
	pair := authority.Issue("member")
	plain := transport.TLSInfo{CertFile: pair.Cert, KeyFile: pair.Key}
	mutual, ofPeers, named := plain, plain, plain
	mutual.TrustedCAFile, ofPeers.TrustedCAFile = authority.File, other.File
	named.TrustedCAFile, named.AllowedCNs = authority.File, []string{"member"}
	urls := func(texts ...string) []string { return texts }
	const open, secure = "http://192.0.2.1:1", "https://192.0.2.1:1"

	for name, test := range map[string]struct {
		Config
		refusal string
	}{
		"every spelling of loopback": {Config{ListenClientURLs: urls("http://localhost:1", "http://[::1]:1", "http://127.9.9.9:1")}, ""},
		"plain clients":              {Config{ListenClientURLs: urls("http://127.0.0.1:1", open)}, `clients: ` + open + ` is not on loopback, and lacks TLS .* and authentication .*--listen-insecurely clients$`},
		"all addresses":              {Config{ListenClientURLs: urls("http://0.0.0.0:1")}, "0.0.0.0:1 is not on loopback"},
		"no host":                    {Config{ListenClientURLs: urls("http://:1")}, ":1 is not on loopback"},
		"a name":                     {Config{ListenPeerURLs: urls("http://localhost.example:1")}, "peers: .* is not on loopback"},
		"TLS alone":                  {Config{ListenClientURLs: urls(secure), ClientTLS: plain}, "lacks authentication"},
		"mutual TLS":                 {Config{ListenClientURLs: urls(secure), ClientTLS: mutual}, ""},
		"a plain URL beside it":      {Config{ListenClientURLs: urls(secure, "http://192.0.2.1:2"), ClientTLS: mutual}, ":2 is not on loopback, and lacks TLS"},
		"passwords, perhaps":         {Config{ListenClientURLs: urls(secure), ClientTLS: plain, Join: true, InitialCluster: "m=http://127.0.0.1:1"}, ""},
		"allowed":                    {Config{ListenClientURLs: urls(open), InsecureClients: true}, ""},
		"allowed only for clients":   {Config{ListenPeerURLs: urls(open), InsecureClients: true}, "--listen-insecurely peers$"},
		"peers with TLS alone":       {Config{ListenPeerURLs: urls(secure), PeerTLS: plain}, `lacks authentication \(--peer-trusted-ca-file\);`},
		"peers' own authority":       {Config{ListenClientURLs: urls(secure), ClientTLS: mutual, ListenPeerURLs: urls(secure), PeerTLS: ofPeers}, ""},
		"clients could be peers":     {Config{ListenClientURLs: urls(secure), ClientTLS: mutual, ListenPeerURLs: urls(secure), PeerTLS: mutual}, "lacks a way to tell peers from clients"},
		"peers by name":              {Config{ListenClientURLs: urls(secure), ClientTLS: mutual, ListenPeerURLs: urls(secure), PeerTLS: named}, ""},
		"nothing to advertise":       {Config{ListenClientURLs: urls("http://0.0.0.0:1"), InsecureClients: true}, "--advertise-client-urls: others cannot dial"},
		"advertised":                 {Config{ListenPeerURLs: urls("http://[::]:1"), AdvertisePeerURLs: urls(open), InsecurePeers: true}, ""},
		"a certificate left unused":  {Config{ClientTLS: plain}, "would be served without TLS"},
		"no certificate":             {Config{ListenPeerURLs: urls("https://127.0.0.1:1")}, "needs --peer-cert-file"},
		"any authority":              {Config{ClientTLS: transport.TLSInfo{CertFile: pair.Cert, KeyFile: pair.Key, ClientCertAuth: true}}, "needs --trusted-ca-file"},
		"another's key":              {Config{ClientTLS: transport.TLSInfo{CertFile: pair.Cert, KeyFile: other.Issue("x").Key}}, "--key-file .*does not match"},
		"an empty bundle":            {Config{ClientTLS: transport.TLSInfo{CertFile: pair.Cert, KeyFile: pair.Key, TrustedCAFile: os.DevNull}}, "holds no certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			test.Name, test.DataDir = "m", filepath.Join(t.TempDir(), "data")
			for _, list := range []*[]string{&test.ListenClientURLs, &test.ListenPeerURLs} {
				if *list == nil {
					*list = urls("http://127.0.0.1:0")
				}
			}
			if _, err := test.forEtcd(); test.refusal == "" {
				require.NoError(t, err)
			} else {
				require.Error(t, err)
				require.Regexp(t, test.refusal, err.Error())
			}
		})
	}
}

func TestOnlyLoopbackIsAnsweredWhilePasswordsAreOff(t *testing.T) {
	loopback := []string{"http://127.0.0.1:0"}
	m, err := Start(t.Context(), Config{Name: "m", DataDir: t.TempDir(), ListenClientURLs: loopback, ListenPeerURLs: loopback, NoSync: true})
	require.NoError(t, err)
	defer m.Close()
	d := &door{needsPasswords: true, opened: make(chan struct{})}
	d.open(m.etcd.Server)
	// The address is only claimed: the call is made in memory.
	callFrom := func(address string) error {
		ctx := peer.NewContext(t.Context(), &peer.Peer{Addr: net.TCPAddrFromAddrPort(netip.MustParseAddrPort(address))})
		_, err := d.call(ctx, &pb.RangeRequest{}, nil, func(context.Context, any) (any, error) { return nil, nil })
		return err
	}
	require.NoError(t, callFrom("127.0.0.1:1"))
	require.ErrorIs(t, callFrom("192.0.2.1:1"), errAuthenticationOff)

	client, err := m.Connect()
	require.NoError(t, err)
	defer client.Close()
	EnableAuth(t, client)
	require.NoError(t, callFrom("192.0.2.1:1"))
	_, err = client.AuthDisable(t.Context())
	require.NoError(t, err)
	require.ErrorIs(t, callFrom("192.0.2.1:1"), errAuthenticationOff)
}
