package bench_test

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

// peerProgram returns a function that runs the program in a folder, and decodes the JSON that it prints. The first run builds it.
func peerProgram(folder string) func(tb testing.TB, input io.Reader, output any, args ...string) {
	build := sync.OnceValues(func() ([]byte, error) {
		return exec.Command("go", "build", "-C", folder, "-o", harness.Program(folder)).CombinedOutput()
	})
	return func(tb testing.TB, input io.Reader, output any, args ...string) {
		printed, err := build()
		require.NoError(tb, err, "%s", printed)
		cmd := exec.CommandContext(tb.Context(), harness.Program(folder), args...)
		cmd.Stdin, cmd.Stderr = input, os.Stderr
		printed, err = cmd.Output()
		require.NoError(tb, err)
		require.NoError(tb, json.Unmarshal(printed, output))
	}
}
