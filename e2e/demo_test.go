package e2e_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

func TestDemo(t *testing.T) {
	scratch := t.TempDir()
	demo := exec.CommandContext(t.Context(), "../examples/wordcount/demo.sh")
	demo.Env = append(harness.Environ(), "PATH="+harness.Program("")+":"+os.Getenv("PATH"), "TMPDIR="+scratch)
	out, err := demo.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Regexp(t, `(?s)Started: 12\n.*Moves: 3\n.*Moves: 3\n.*handoff.txt +10 words, by w[234].*\n107 words in all\n`, string(out))
	for _, shown := range []string{
		`^The dashboard is at http://127\.0\.0\.1:\d+/\n`, `totals .*root\.reports +accepted`, `queue root\.indexing has a max of 2 cpu`,
	} {
		require.Regexp(t, shown, string(out))
	}

	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	require.Empty(t, left)
}
