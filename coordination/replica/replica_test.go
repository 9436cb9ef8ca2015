package replica

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
)

// claiming is a real member that gives another version.
type claiming struct {
	clientv3.Maintenance
	version string
}

func (c claiming) Status(ctx context.Context, endpoint string) (*clientv3.StatusResponse, error) {
	status, err := c.Maintenance.Status(ctx, endpoint)
	if err == nil {
		status.Version = c.version
	}
	return status, err
}

func TestOldEtcdIsRefused(t *testing.T) {
	c := coordtest.StartEtcd(t)
	require.NoError(t, checkVersion(t.Context(), c.Client, c.Logger))
	member := c.Client.Maintenance
	for _, version := range []string{"3.5.13", "3.6.0", "3.10.0"} {
		c.Client.Maintenance = claiming{member, version}
		require.NoError(t, checkVersion(t.Context(), c.Client, c.Logger))
	}
	for _, version := range []string{"3.4.37", "3.5.9", "3.5.12"} {
		c.Client.Maintenance = claiming{member, version}
		require.ErrorContains(t, checkVersion(t.Context(), c.Client, c.Logger), "needs 3.5.13 or later")
	}
}
