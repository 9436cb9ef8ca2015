package embedded

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/coordinator/coordinator/internal/listen"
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
	m, err := Start(t.Context(), Config{Name: "m", DataDir: t.TempDir(), ListenClientURLs: loopback, ListenPeerURLs: loopback, ForTests: true})
	require.NoError(t, err)
	defer m.Close()
	d := &door{needsPasswords: true, opened: make(chan struct{})}
	d.open(m.etcd.Server)
	// etcd serves TLS through ServeHTTP, which has its own type of address. That is only claimed here: the call is made in memory.
	server := grpc.NewServer(d.options()...)
	healthpb.RegisterHealthServer(server, health.NewServer())
	callFrom := func(address string) error {
		const emptyMessage = "\x00\x00\x00\x00\x00"
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, healthpb.Health_Check_FullMethodName, strings.NewReader(emptyMessage))
		request.ProtoMajor, request.RemoteAddr = 2, address
		request.Header.Set("Content-Type", "application/grpc")
		response := httptest.NewRecorder()
		server.ServeHTTP(response, request)
		code, err := strconv.ParseUint(response.Header().Get("Grpc-Status"), 10, 32)
		require.NoError(t, err)
		return status.Error(codes.Code(code), response.Header().Get("Grpc-Message"))
	}
	require.NoError(t, callFrom("127.0.0.1:1"))
	require.NoError(t, callFrom("[::1]:1"))
	require.ErrorIs(t, callFrom("192.0.2.1:1"), errAuthenticationOff)
	require.ErrorIs(t, callFrom(""), errAuthenticationOff)

	client, err := m.Connect()
	require.NoError(t, err)
	defer client.Close()
	EnableAuth(t, client)
	require.NoError(t, callFrom("192.0.2.1:1"))
	_, err = client.AuthDisable(t.Context())
	require.NoError(t, err)
	require.ErrorIs(t, callFrom("192.0.2.1:1"), errAuthenticationOff)
}

func TestMemberThatRestsOnPasswordsStartsOnlyWhileTheyAreOn(t *testing.T) {
	pair, loopback := testcert.NewAuthority(t).Issue("member"), []string{"https://127.0.0.1:0"}
	config := Config{
		Name: "m", DataDir: t.TempDir(), ForTests: true, ClientTLS: transport.TLSInfo{CertFile: pair.Cert, KeyFile: pair.Key},
		ListenClientURLs: loopback, ListenPeerURLs: []string{"http://127.0.0.1:0"},
	}
	// The other address is only judged. What is bound is on loopback.
	startAsIfExposed := func() (*Member, error) {
		etcd, err := config.forEtcd()
		require.NoError(t, err)
		return launch(t.Context(), config, etcd, config.guardClients([]url.URL{{Scheme: "https", Host: "192.0.2.1:1"}}, false))
	}
	_, err := startAsIfExposed()
	require.ErrorIs(t, err, listen.ErrSettings)
	require.ErrorContains(t, err, "'coordctl roles --enable' run on loopback first")

	m, err := Start(t.Context(), config)
	require.NoError(t, err, "the refusal has left the folder locked")
	client, err := m.Connect()
	require.NoError(t, err)
	EnableAuth(t, client)
	require.NoError(t, client.Close())
	m.Close()

	m, err = startAsIfExposed()
	require.NoError(t, err)
	defer m.Close()
	client, err = m.Connect()
	require.NoError(t, err)
	defer client.Close()
	_, err = client.AuthDisable(t.Context())
	require.NoError(t, err)
	require.ErrorIs(t, m.door.admit(t.Context()), errAuthenticationOff, "a caller of no known address")
	_, err = client.Get(t.Context(), "key")
	require.NoError(t, err, "its own coordinator is still answered")
}
