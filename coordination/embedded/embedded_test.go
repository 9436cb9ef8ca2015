package embedded_test

import (
	"errors"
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
	member, err := embedded.Start(t.Context(), alone(t))
	require.NoError(t, err)
	defer member.Close()
	etcd, err := connect.Dial(connect.Config{Endpoints: member.Endpoints()}, hclog.NewNullLogger())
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

func TestRefusesAClusterThatLacksIt(t *testing.T) {
	config := alone(t)
	config.InitialCluster = "other=http://127.0.0.1:1"
	_, err := embedded.Start(t.Context(), config)
	require.ErrorIs(t, err, embedded.ErrConfig)
}
