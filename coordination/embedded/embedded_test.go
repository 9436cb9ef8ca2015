package embedded_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/embedded"
)

func alone(t *testing.T) embedded.Config {
	t.Helper()
	loopback := []string{"http://127.0.0.1:0"}
	return embedded.Config{Name: "m", DataDir: t.TempDir(), ListenClientURLs: loopback, ListenPeerURLs: loopback, History: time.Second}
}

func TestCompactsItself(t *testing.T) {
	t.Parallel()
	member, err := embedded.Start(t.Context(), alone(t))
	require.NoError(t, err)
	defer member.Close()
	etcd, err := connect.Dial(connect.Config{Endpoints: member.Endpoints()}, nil)
	require.NoError(t, err)
	defer etcd.Close()

	first, err := etcd.Put(t.Context(), "k", "1")
	require.NoError(t, err)
	_, err = etcd.Put(t.Context(), "k", "2")
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		_, err := etcd.Get(t.Context(), "k", clientv3.WithRev(first.Header.Revision))
		return errors.Is(err, rpctypes.ErrCompacted)
	}, 30*time.Second, 100*time.Millisecond)
}

func TestRefusesADataFolderThatIsInUse(t *testing.T) {
	config := alone(t)
	member, err := embedded.Start(t.Context(), config)
	require.NoError(t, err)
	defer member.Close()
	_, err = embedded.Start(t.Context(), config)
	require.ErrorContains(t, err, "in use by another coordinator")
}

func TestSaysWhatToDoAboutAPortThatIsInUse(t *testing.T) {
	member, err := embedded.Start(t.Context(), alone(t))
	require.NoError(t, err)
	defer member.Close()
	second := alone(t)
	second.ListenClientURLs = member.Endpoints()
	_, err = embedded.Start(t.Context(), second)
	require.ErrorContains(t, err, "address already in use; stop the coordinator or etcd that is there")
}

func TestRefusesAClusterThatLacksIt(t *testing.T) {
	config := alone(t)
	config.InitialCluster = "other=http://127.0.0.1:1"
	_, err := embedded.Start(t.Context(), config)
	require.ErrorIs(t, err, embedded.ErrConfig)
}

func modes(t *testing.T, dir string, visit func(path string, mode fs.FileMode)) {
	t.Helper()
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			visit(path, info.Mode())
		}
		return err
	}))
}

func TestDataFolderIsPrivate(t *testing.T) {
	config := alone(t)
	for range 2 {
		modes(t, config.DataDir, func(path string, _ fs.FileMode) { require.NoError(t, os.Chmod(path, 0o777)) })
		member, err := embedded.Start(t.Context(), config)
		require.NoError(t, err)
		member.Close()
		require.FileExists(t, filepath.Join(config.DataDir, "member/snap/db"))
		modes(t, config.DataDir, func(path string, mode fs.FileMode) { require.Zero(t, mode&0o077, path) })
	}
}

func TestFolderThatHoldsOtherThingsIsLeftAsItIs(t *testing.T) {
	config := alone(t)
	other := filepath.Join(config.DataDir, "other")
	require.NoError(t, errors.Join(os.Mkdir(other, 0o700), os.Chmod(other, 0o755), os.Chmod(config.DataDir, 0o755)))
	_, err := embedded.Start(t.Context(), config)
	require.ErrorContains(t, err, "it is not only etcd's")
	modes(t, config.DataDir, func(path string, mode fs.FileMode) { require.Equal(t, fs.ModeDir|0o755, mode, path) })

	require.NoError(t, os.Chmod(config.DataDir, 0o700))
	member, err := embedded.Start(t.Context(), config)
	require.NoError(t, err)
	member.Close()
	modes(t, other, func(_ string, mode fs.FileMode) { require.Equal(t, fs.ModeDir|0o755, mode) })
}

func TestOwnClientOutlastsAuthenticationAndItsTokens(t *testing.T) {
	t.Parallel()
	config := alone(t)
	config.AuthTokenTTL = time.Second
	member, err := embedded.Start(t.Context(), config)
	require.NoError(t, err)
	defer member.Close()
	own, err := member.Connect()
	require.NoError(t, err)
	defer own.Close()

	watches := []clientv3.WatchChan{own.Watch(t.Context(), "k")}
	embedded.EnableAuth(t, own)
	_, err = dial(t, connect.Config{Endpoints: member.Endpoints()}).Get(t.Context(), "k")
	require.ErrorIs(t, err, rpctypes.ErrUserEmpty)
	watches = append(watches, own.Watch(t.Context(), "k"))
	time.Sleep(3 * config.AuthTokenTTL) // any use would keep the token alive
	watches = append(watches, own.Watch(t.Context(), "k"))
	_, err = own.Put(t.Context(), "k", "v")
	require.NoError(t, err)
	for _, watch := range watches {
		require.Len(t, (<-watch).Events, 1)
	}
}

func TestOwnCallsThatHaveEndedKeepTheirTokenAndAreNotWarnedOf(t *testing.T) {
	t.Parallel()
	config, logged := alone(t), new(journal)
	config.Logger = hclog.New(&hclog.LoggerOptions{Output: logged, Level: hclog.Warn})
	member, err := embedded.Start(t.Context(), config)
	require.NoError(t, err)
	defer member.Close()
	embedded.EnableAuth(t, dial(t, connect.Config{Endpoints: member.Endpoints()}))

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.Equal(t, 1, member.RootTokens(ended, 100))
	require.NotContains(t, logged.String(), "invalid auth token")
}

func TestLoneMemberGrantsLeasesOfOneSecond(t *testing.T) {
	f := startFleet(t, 1, 0)
	granted, err := f.client.Grant(t.Context(), 1)
	require.NoError(t, err)
	require.EqualValues(t, 1, granted.TTL)
}
