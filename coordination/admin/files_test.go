package admin_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
)

func TestFileWithNoObjectsIsRefusedAmongOthers(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"pool": "---\n---\n{kind: Pool, name: gpu}\n---\n", "idle": "{kind: Assignments, name: now, items: []}", "none": "[]",
		"empty": "", "comments": "# nothing\n---\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	read := func(names ...string) error {
		for i, name := range names {
			names[i] = filepath.Join(folder, name)
		}
		_, err := admin.ReadManifest(t.Context(), "ana", names...)
		return err
	}
	require.NoError(t, read("pool", "idle", "none"))
	require.ErrorContains(t, read("empty"), "empty holds no objects")
	require.ErrorContains(t, read("empty", "pool"), "empty holds no objects")
	require.ErrorContains(t, read("pool", "comments"), "comments holds no objects")
}
