package e2e_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/testcert"
)

// A secured cluster has accounts. They log in with certificates if it has an authority, and otherwise with passwords.
type secured struct {
	t         *testing.T
	endpoint  string
	passwords string
	authority *testcert.Authority
	pairs     map[string]testcert.Pair
}

func newSecured(t *testing.T, certificates bool) *secured {
	t.Helper()
	s := &secured{t: t, endpoint: "http://" + harness.FreeAddress(), passwords: filepath.Join(t.TempDir(), "passwords")}
	if certificates {
		s.endpoint, s.authority, s.pairs = "https://"+harness.FreeAddress(), testcert.NewAuthority(t), map[string]testcert.Pair{}
	}
	return s
}

// serverFlags are spelled alike by etcd and by a coordinator that embeds it.
func (s *secured) serverFlags(peer string) []string {
	flags := []string{"--listen-client-urls", s.endpoint, "--listen-peer-urls", peer}
	if s.authority == nil {
		return flags
	}
	pair := s.authority.Issue("server")
	return append(flags, "--cert-file", pair.Cert, "--key-file", pair.Key, "--trusted-ca-file", s.authority.File, "--client-cert-auth")
}

// startEtcd has it hash passwords cheaply, since the race detector makes the usual cost take a second.
func (s *secured) startEtcd(flags ...string) *harness.Process {
	peer := "http://" + harness.FreeAddress()
	return harness.Start(s.t, "etcd", "etcd", slices.Concat(s.serverFlags(peer), flags, []string{
		"--log-level", "warn", "--bcrypt-cost", "4", "--data-dir", s.t.TempDir(), "--unsafe-no-fsync", "--heartbeat-interval", "20", "--election-timeout", "200",
		"--advertise-client-urls", s.endpoint, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
	})...)
}

func (s *secured) startEmbedded(flags ...string) *harness.Process {
	p := harness.Start(s.t, "c", "coordinator", append(s.serverFlags("http://"+harness.FreeAddress()), flags...)...)
	p.AwaitLog("ready")
	return p
}

func (s *secured) pair(account string) testcert.Pair {
	if _, issued := s.pairs[account]; !issued {
		s.pairs[account] = s.authority.Issue(account)
	}
	return s.pairs[account]
}

// flags log in as an account. Where there are passwords, an empty name logs in as nobody.
func (s *secured) flags(account string) []string {
	flags := []string{"--endpoints", s.endpoint, "--dial-timeout", harness.Patience.String()}
	switch {
	case s.authority != nil:
		return append(flags, "--cacert", s.authority.File, "--cert", s.pair(account).Cert, "--key", s.pair(account).Key)
	case account != "":
		return append(flags, "--user", account, "--password-file", filepath.Join(s.passwords, account))
	}
	return flags
}

func (s *secured) password(account string) string {
	return strings.TrimSpace(readFile(s.t, filepath.Join(s.passwords, account)))
}

func (s *secured) client(account string) *clientv3.Client {
	s.t.Helper()
	config := connect.Config{Endpoints: []string{s.endpoint}}
	if s.authority != nil {
		config.CACert, config.Cert, config.Key = s.authority.File, s.pair(account).Cert, s.pair(account).Key
	} else if account != "" {
		config.User, config.Password = account, s.password(account)
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	defer cancel()
	client, err := connect.Await(ctx, config, hclog.NewNullLogger())
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = client.Close() })
	return client
}

// expect runs coordctl as an account, and checks its exit status and all that it prints.
func (s *secured) expect(account, stdin, line string, status int, pattern string) {
	s.t.Helper()
	args := slices.Concat(strings.Fields(line), s.flags(account), []string{"--command-timeout", harness.Patience.String()})
	if args[0] == "roles" {
		args = append(args, "--passwords", s.passwords)
	}
	result := harness.Coordctl(s.t, stdin, args...)
	require.Equal(s.t, status, result.Status, "%s: coordctl %s: %s", account, line, result.Stderr)
	require.Regexp(s.t, "(?s)"+pattern, result.Stdout+result.Stderr, "%s: coordctl %s", account, line)
}

// enable sets up accounts and turns authentication on.
func (s *secured) enable(accounts string) {
	s.t.Helper()
	if s.authority != nil {
		s.expect("root", "", "roles --enable --force --certificates "+accounts, 0, "authentication enabled")
	} else {
		s.expect("", "", "roles --enable --force "+accounts, 0, "authentication enabled")
	}
}

func (s *secured) startCoordinator(flags ...string) *harness.Process {
	return harness.Start(s.t, "c", "coordinator", slices.Concat([]string{"--name", "c"}, s.flags("c"), flags)...)
}

func (s *secured) startWorker(name string, args ...string) *harness.Process {
	return harness.Start(s.t, name, "coordctl", slices.Concat([]string{"worker", "--name", name}, s.flags(name), args)...)
}
