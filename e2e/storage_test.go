package e2e_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/e2e/harness"
)

var ballast = strings.Repeat("x", 128<<10)

// putBallast writes new keys until etcd lacks the space.
func putBallast(t *testing.T, client *clientv3.Client) {
	t.Helper()
	for {
		_, err := client.Put(t.Context(), fmt.Sprint("ballast/", time.Now().UnixNano()), ballast)
		if errors.Is(err, rpctypes.ErrNoSpace) {
			return
		}
		require.NoError(t, err)
	}
}

func TestCoordinatorThatStartsOnAFullEtcdRecoversIt(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{Coordinators: 1, Flags: []string{"--quota-backend-bytes", "4MiB"}})
	startWorkers(c, 2, steadyTTL...)
	c.Apply("orders", 4, 2)
	c.Apply("spare", 0, 1)
	before, began := c.Settle(2), time.Now()
	harness.Eventually(t, "live data fills etcd", func() bool {
		putBallast(t, c.Client)
		return strings.Contains(c.Coordinators[0].Log(), "full of live data")
	})

	c.Coordinators[0].Kill()
	c.Coordinators[0].Restart().AwaitLog("restart each coordinator with a higher --quota-backend-bytes")
	require.Regexp(t, `Warning: +etcd is full and refuses writes.* it frees what it can by itself`, c.Run("", "status"))
	c.Run("", "delete", "partitionset", "spare")
	_, err := c.Client.Delete(t.Context(), "ballast/", clientv3.WithPrefix())
	require.NoError(t, err)
	require.Equal(t, before, c.Settle(2))
	require.NotContains(t, c.Run("", "status"), "Warning:")
	require.Empty(t, c.History().Since(began))
}

func TestOutsideEtcdIsWarnedOfAndLeftAlone(t *testing.T) {
	t.Parallel()
	endpoint, peer := "http://"+harness.FreeAddress(), "http://"+harness.FreeAddress()
	harness.Start(t, "etcd", "etcd", "--log-level", "error", "--quota-backend-bytes", fmt.Sprint(8<<20), "--backend-batch-limit", "1",
		"--listen-client-urls", endpoint, "--advertise-client-urls", endpoint,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	client, err := connect.Dial(connect.Config{Endpoints: []string{endpoint}}, hclog.NewNullLogger())
	require.NoError(t, err)
	defer client.Close()
	status := func() string { return harness.Coordctl(t, "", "--endpoints", endpoint, "status").Stdout }
	harness.Eventually(t, "etcd answers", func() bool { return strings.Contains(status(), "of a quota of 8.0 MiB") })
	require.NotContains(t, status(), "Warning:")

	for size := int64(0); size <= 6<<20; {
		_, err := client.Put(t.Context(), "ballast", ballast)
		require.NoError(t, err)
		member, err := client.Status(t.Context(), endpoint)
		require.NoError(t, err)
		size = member.DbSize
	}
	coordinator := harness.Start(t, "c", "coordinator", "--endpoints", endpoint)
	for _, warning := range []string{"etcd is nearly full", "etcd has never been compacted"} {
		coordinator.AwaitLog(warning)
		require.Contains(t, status(), warning)
	}

	putBallast(t, client)
	coordinator.AwaitLog("then run 'etcdctl alarm disarm'")
	require.Contains(t, status(), "etcd is full and refuses writes")
	first, err := client.Get(t.Context(), "ballast", clientv3.WithRev(2))
	require.NoError(t, err, "its history is untouched")
	_, err = client.Compact(t.Context(), first.Header.Revision)
	require.NoError(t, err)
	require.NotContains(t, status(), "never been compacted")
}
