package backup_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/backup"
	"github.com/coordinator/coordinator/coordination/coordtest"
)

func TestStatusCountsWhatIsRestoredBeforeTheLeaderHas(t *testing.T) {
	cluster := coordtest.StartEtcd(t)
	cluster.Apply("[{kind: PartitionSet, name: s, partitions: 1}, {kind: Job, name: j, groups: [{name: g}]}]")
	var saved bytes.Buffer
	_, err := backup.Cluster{Client: cluster.Client}.Take(t.Context(), &saved)
	require.NoError(t, err)
	file, err := backup.Read(&saved)
	require.NoError(t, err)
	_, err = backup.Cluster{Client: cluster.Client, Prefix: "/copy/"}.Restore(t.Context(), file, backup.Options{})
	require.NoError(t, err)

	status, err := admin.New(cluster.Client, "/copy/").Status(t.Context())
	require.NoError(t, err)
	require.NotEmpty(t, status.Restoring)
	require.Equal(t, []int{1, 1}, []int{status.PartitionSets, status.Jobs})
}
