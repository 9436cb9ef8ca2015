package process

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
)

func TestStateDirListsThePartitionsThatHaveState(t *testing.T) {
	root := filepath.Join(t.TempDir(), "state")
	dir, err := OpenStateDir(root, hclog.NewNullLogger())
	require.NoError(t, err)
	write := func(elements ...string) {
		path := filepath.Join(elements...)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, nil, 0o600))
	}
	partitions := []string{"0", ".", "..", "../../up", "a/b", "a%2Fb", "100%", "é +", strings.Repeat("x", 255), strings.Repeat("/", 255)}
	for _, partition := range partitions {
		path, err := dir.prepare("s", partition)
		require.NoError(t, err)
		require.Equal(t, filepath.Join(root, "s"), filepath.Dir(path))
		write(path, "data")
	}

	_, err = dir.prepare("s", "empty")
	require.NoError(t, err)
	write(root, "file")
	write(root, "s", "file")
	write(root, "s", ".hidden", "data")
	write(root, "s", "%41", "data")
	write(root, "s", "%", "data")
	write(root, "s", "a\nb", "data")
	write(root, "lost+found", "0", "data")

	onDisk := dir.OnDisk()
	require.Len(t, onDisk, 1)
	require.ElementsMatch(t, partitions, onDisk["s"])

	_, err = OpenStateDir(filepath.Join(root, "file"), nil)
	require.ErrorContains(t, err, "not a directory")
}
