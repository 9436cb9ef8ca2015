package e2e_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

// A script is a worker's command, in sh. It runs in a folder that all its runs share.
type script struct {
	t    *testing.T
	dir  string
	body string
}

func newScript(t *testing.T, body string) script {
	t.Helper()
	return script{t, t.TempDir(), body}
}

func (s script) command() []string {
	const prelude = `cd "$0"
		note() { echo "$COORD_WORKER ${COORD_PARTITION-$COORD_GROUP/$COORD_INDEX} $*" >> notes; }
		idle() { while :; do sleep 0.1; done 2>/dev/null; }
	`
	return []string{"--", "sh", "-c", prelude + s.body, s.dir}
}

// notes are the lines that the runs have written with note, in order.
func (s script) notes() []string {
	data, err := os.ReadFile(filepath.Join(s.dir, "notes"))
	if !errors.Is(err, os.ErrNotExist) {
		require.NoError(s.t, err)
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func (s script) await(notes ...string) {
	s.t.Helper()
	for _, note := range notes {
		harness.Eventually(s.t, "a command notes "+note, func() bool { return slices.Contains(s.notes(), note) })
	}
}

func (s script) touch(name string) {
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), nil, 0o600))
}
