package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/router"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/testcert"
)

func TestAllKeepRunningPastTheirAuthTokens(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"simple": {"--auth-token-ttl", "1"},
		"jwt":    {"--auth-token", "jwt,sign-method=ES256,ttl=2s,priv-key=" + testcert.NewAuthority(t).Issue("jwt").Key},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSecured(t, false)
			s.startEtcd(flags...)
			s.enable("coordinator=c worker=cli,own operator=ops read-only=dash")
			coordinator, cli := s.startCoordinator(), s.startWorker("cli", "--address", "cli:1")
			ownStopped := startWorkerWithOwnClient(s, "own")
			watcher := harness.Start(t, "watch", "coordctl", append([]string{"get", "partitionsets", "--watch"}, s.flags("dash")...)...)
			dash := s.client("dash")
			early, err := router.Open(t.Context(), router.Config{Client: dash, Set: "after"})
			require.NoError(t, err)
			defer early.Close()
			s.expect("ops", "", "wait worker own"+waitLong, 0, "")
			s.expect("ops", "", "wait worker cli"+waitLong, 0, "")
			s.expect("ops", "{kind: PartitionSet, name: before, partitions: 2}", "apply -f -", 0, "")
			s.expect("ops", "", "wait"+waitLong, 0, "")

			// Together these outlast a lease, so each was renewed with tokens that came later.
			began := time.Now()
			for user := 0; time.Since(began) < worker.DefaultTTL; user++ {
				awaitExpiryOfAToken(s)
				s.expect("root", "", fmt.Sprint("roles user=u", user), 0, "created")
			}
			// A new password ends the tokens that are in use, which a simple one's TTL never does.
			root := s.client("root")
			for _, account := range []string{"c", "cli", "own", "dash"} {
				_, err = root.UserChangePassword(t.Context(), account, s.password(account))
				require.NoError(t, err)
			}
			awaitExpiryOfAToken(s)

			late, err := router.Open(t.Context(), router.Config{Client: dash, Set: "after"})
			require.NoError(t, err)
			defer late.Close()
			s.expect("ops", "{kind: PartitionSet, name: after, partitions: 2}", "apply -f -", 0, "")
			harness.Eventually(t, "both routers and the watch have the new set", func() bool {
				_, inEarly := early.Primary("0")
				_, inLate := late.Primary("1")
				return inEarly && inLate && strings.Contains(watcher.Output(), "after")
			})
			s.expect("ops", "", "wait"+waitLong, 0, "")
			require.Equal(t, 2, strings.Count(cli.Output(), "\n"), "one partition of each set has started, and none has stopped")
			require.False(t, ownStopped.Load())
			require.NotRegexp(t, `\[(WARN|ERROR)\].*(lease|lead)`, coordinator.Log())
		})
	}
}

// startWorkerWithOwnClient makes the client as any program might, with a watch of its own open.
func startWorkerWithOwnClient(s *secured, name string) (stopped *atomic.Bool) {
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{s.endpoint}, Username: name, Password: s.password(name), Logger: zap.NewNop()})
	require.NoError(s.t, err)
	<-etcd.Watch(s.t.Context(), records.Under("").Named(records.Registration, name), clientv3.WithCreatedNotify())
	stopped = new(atomic.Bool)
	ended := make(chan error)
	go func() {
		config := worker.Config{Client: etcd, Name: name, Address: "own:1", Logger: hclog.NewNullLogger(), HandoverTimeout: time.Millisecond}
		ended <- worker.Run(s.t.Context(), config, func(ctx context.Context, a *worker.Assignment) error {
			a.Ready()
			<-ctx.Done()
			stopped.Store(true)
			return nil
		})
	}()
	s.t.Cleanup(func() { require.NoError(s.t, errors.Join(<-ended, etcd.Close())) })
	return stopped
}

// awaitExpiryOfAToken returns once etcd refuses a token that is newer than all others. Each use of a simple token
// puts its end off, so the uses grow further apart.
func awaitExpiryOfAToken(s *secured) {
	conn, err := grpc.NewClient(strings.TrimPrefix(s.endpoint, "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(s.t, err)
	defer conn.Close()
	login, err := etcdserverpb.NewAuthClient(conn).Authenticate(s.t.Context(), &etcdserverpb.AuthenticateRequest{Name: "dash", Password: s.password("dash")})
	require.NoError(s.t, err)
	pause := 2 * time.Second
	harness.Eventually(s.t, "a token expires", func() bool {
		time.Sleep(pause)
		pause += time.Second / 2
		ctx := metadata.AppendToOutgoingContext(s.t.Context(), rpctypes.TokenFieldNameGRPC, login.Token)
		_, err := etcdserverpb.NewKVClient(conn).Range(ctx, &etcdserverpb.RangeRequest{Key: []byte(records.DefaultPrefix)})
		return errors.Is(rpctypes.Error(err), rpctypes.ErrInvalidAuthToken)
	})
}

func TestRenewingALeaseTakesNoLogin(t *testing.T) {
	t.Parallel()
	s := newSecured(t, false)
	etcd := s.startEtcd()
	s.enable("worker=w")
	etcd.Signal(syscall.SIGTERM)
	etcd.Wait()
	w := s.startWorker("w", "--dial-timeout", "10ms", "--ttl", "2s")
	w.AwaitLog("cannot log in to etcd; trying again")
	etcd.Restart()
	w.AwaitLog("joined")

	metric := func(name string) (count int) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.endpoint+"/metrics", nil)
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		_, err = fmt.Sscan(regexp.MustCompile(`\n` + name + `\S* (\d+)`).FindStringSubmatch(string(page))[1], &count)
		require.NoError(t, err)
		return count
	}
	// A renewal that is slow on a busy machine is sent again on a new stream, so one run of five without a login will do.
	harness.Eventually(t, "five renewals take no login", func() bool {
		const logins, renewals = `grpc_server_started_total\{grpc_method="Authenticate"`, "etcd_debugging_lease_renewed_total"
		loggedIn, renewed := metric(logins), metric(renewals)
		for deadline := time.Now().Add(harness.Patience); metric(renewals) < renewed+5; time.Sleep(200 * time.Millisecond) {
			require.True(t, time.Now().Before(deadline), "the lease is not renewed")
		}
		return metric(logins) == loggedIn
	})
}
