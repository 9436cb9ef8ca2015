package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/promise"
)

// The workers, and a coordinator that has no member of its own, outlive their etcd.
func TestOldWorkersAndCoordinatorCarryOnAfterARestoreAtTheSameAddress(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	harness.Start(t, "outside", "coordinator", "--name", "outside", "--endpoints", c.Endpoints[0])
	startWorkers(c, 2)
	c.Apply("orders", 4, 2)
	c.Settle(2)
	file := filepath.Join(t.TempDir(), "backup")
	require.Contains(t, c.Run("", "backup", file), "backed up 1 partition set, 0 jobs")
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())

	c.Apply("forgotten", 2, 1)
	startWorkers(c, 1)
	c.Settle(3)
	c.LoseEtcd()
	c.Run("", "status")
	harness.Eventually(t, "both coordinators stand", func() bool { return len(c.Standing()) == 2 })
	require.NoError(t, c.Admin.Depose(t.Context(), "c0"))
	require.Contains(t, c.Run("", "restore", file), "the leader waits 5s")

	assignments := c.Settle(3)
	require.Equal(t, "outside", c.Standing()[0])
	require.Len(t, assignments, 8)
	// Revisions have started again, so only the workers' side is one history.
	require.NoError(t, promise.Check(promise.History{Holds: c.History().Holds()}, promise.OnePrimary, promise.TokensRise))
}

func TestBackupCommandsRefuseWhatWouldLoseData(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	c.Apply("orders", 4, 2)
	piped, dir := c.Run("", "backup", "-"), t.TempDir()
	file := filepath.Join(dir, "backup")
	require.NoError(t, os.WriteFile(file, []byte(piped), 0o600))
	for _, test := range []struct {
		stdin, line string
		status      int
		want        string
	}{
		{"", "backup --prefix /typo " + file, 1, "there is no cluster under /typo/"},
		{"", "backup " + dir, 1, "not a regular file"},
		{"", "backup", 2, "usage"},
		{"", "restore " + file, 1, "the cluster is not empty"},
		{"", "restore --wait -1s " + file, 2, "--wait"},
		{piped[:len(piped)/2], "restore - --prefix /copy", 1, "cut short or altered"},
		{strings.Replace(piped, "orders", "borders", 1), "restore - --prefix /copy", 1, "checksum does not match"},
		{"kind: Job", "restore - --prefix /copy", 1, "standard input: not a file that 'coordctl backup' wrote"},
	} {
		result := c.Try(test.stdin, slices.Concat(strings.Fields(test.line), []string{"--command-timeout", "1m", "--dial-timeout", "1m"})...)
		require.Equal(t, test.status, result.Status, test.line)
		require.Contains(t, result.Stderr, test.want)
	}
	kept, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, piped, string(kept))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, left, 1)

	require.Contains(t, c.Run(piped, "restore", "-", "--prefix", "/copy", "-o", "json"), `"partitionSets":1`)
	require.Contains(t, c.Run("", "get", "partitionsets", "--prefix", "/copy"), "orders")
	require.Contains(t, c.Run("", "status", "--prefix", "/copy"), "after a restore")
}
