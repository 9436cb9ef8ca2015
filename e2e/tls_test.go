package e2e_test

import (
	"crypto/tls"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/testcert"
)

// answers reports whether a URL can be fetched with some TLS settings.
func answers(t *testing.T, url string, config *tls.Config) bool {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	transport := &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func serving(prefix string, pair testcert.Pair) []string {
	return []string{"--" + prefix + "cert-file", pair.Cert, "--" + prefix + "key-file", pair.Key}
}

func TestTLSWithoutClientCertificates(t *testing.T) {
	t.Parallel()
	authority := testcert.NewAuthority(t)
	// The coordinator itself could not verify this, as it is not good for the address that it listens on.
	pair := authority.IssueForServer("localhost")
	client, health := harness.FreeAddress(), harness.FreeAddress()
	harness.Start(t, "c", "coordinator", slices.Concat(serving("", pair), serving("http-", pair),
		[]string{"--listen-client-urls", "https://" + client, "--listen-peer-urls", "http://" + harness.FreeAddress(), "--http", health})...).AwaitLog("leading")

	byName := strings.NewReplacer("127.0.0.1", "https://localhost").Replace
	status := harness.Coordctl(t, "", "status", "--endpoints", byName(client), "--cacert", authority.File, "--dial-timeout", harness.Patience.String())
	require.Regexp(t, "Leader: +default", status.Stdout, status.Stderr)
	require.True(t, answers(t, byName(health)+"/readyz", authority.ClientConfig()))
	require.False(t, answers(t, "http://"+health+"/readyz", nil))
	require.False(t, answers(t, "http://"+client+"/version", nil))
}

func TestGrowsUnderMutualTLSAndAuthentication(t *testing.T) {
	t.Parallel()
	authority, stranger := testcert.NewAuthority(t), testcert.NewAuthority(t).Issue("member")
	own := authority.Issue("member")
	secure := slices.Concat(serving("", own), serving("peer-", own), []string{
		"--trusted-ca-file", authority.File, "--client-cert-auth", "--peer-trusted-ca-file", authority.File, "--peer-cert-allowed-cn", "member",
	})
	client, peer, health, dir := "https://"+harness.FreeAddress(), "https://"+harness.FreeAddress(), harness.FreeAddress(), t.TempDir()

	// It has run before with other URLs, as one does that began with no flags.
	earlier := harness.Start(t, "a", "coordinator", "--name", "a", "--data-dir", dir,
		"--listen-client-urls", "http://"+harness.FreeAddress(), "--listen-peer-urls", "http://"+harness.FreeAddress())
	earlier.AwaitLog("leading")
	earlier.Stop()
	first := harness.Start(t, "a", "coordinator", slices.Concat(secure, serving("http-", own), []string{
		"--name", "a", "--data-dir", dir, "--listen-client-urls", client, "--listen-peer-urls", peer, "--http", health, "--http-trusted-ca-file", authority.File,
	})...)
	first.AwaitLog("leading")

	visitor := authority.Issue("w")
	for url, pair := range map[string]testcert.Pair{client + "/version": visitor, "https://" + health + "/metrics": visitor, peer + "/version": own} {
		require.True(t, answers(t, url, authority.ClientConfig(pair)), url)
		require.False(t, answers(t, url, authority.ClientConfig()), url)
		require.False(t, answers(t, url, authority.ClientConfig(stranger)), url)
	}
	require.False(t, answers(t, peer+"/version", authority.ClientConfig(visitor)), "a client is no peer")
	require.True(t, answers(t, "https://"+health+"/readyz", authority.ClientConfig()), "a kubelet has no certificate")

	as := func(pair testcert.Pair, args ...string) []string {
		return append(args, "--endpoints", client, "--cacert", authority.File, "--cert", pair.Cert, "--key", pair.Key,
			"--dial-timeout", harness.Patience.String(), "--command-timeout", harness.Patience.String())
	}
	root := authority.Issue("root")
	run := func(stdin string, args ...string) string {
		result := harness.Coordctl(t, stdin, as(root, args...)...)
		require.Zero(t, result.Status, result.Stderr)
		return result.Stdout
	}
	run("", "roles", "worker=w", "--certificates", "--enable", "--force", "--passwords", t.TempDir()+"/passwords")
	worker := harness.Start(t, "w", "coordctl", as(visitor, append([]string{"worker", "--name", "w"}, steadyTTL...)...)...)
	run("{kind: PartitionSet, name: orders, partitions: 2}", "apply", "-f", "-")
	run("", "wait", "worker", "w", "--timeout", harness.Patience.String())
	held := worker.Output()
	require.Equal(t, 2, strings.Count(held, `"start"`))

	add := append([]string{"member", "add", "b"}, newMemberFlags("https")...)
	require.Contains(t, harness.Coordctl(t, "", as(visitor, add...)...).Stderr, "permission denied")
	printed := run("", add...)
	require.Contains(t, printed, "Add its own --cert-file, --key-file, --peer-cert-file, --peer-key-file")
	startAsPrinted(t, printed, secure...).AwaitLog("standing by")
	harness.Eventually(t, "it stands", func() bool { return strings.Contains(run("", "status", "-o", "json"), `"standbys":["b"]`) })
	require.Equal(t, held, worker.Output())
}
