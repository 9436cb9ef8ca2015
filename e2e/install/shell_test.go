// Package install_test installs the programs in each way that the manual gives, and runs the example deployments.
package install_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

const module = "github.com/coordinator/coordinator"

var checkout, _ = filepath.Abs("../..")

// A shell runs scripts in a folder.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func emptyFolder(t *testing.T) shell { return shell{t: t, dir: t.TempDir()} }

func (s shell) with(variables ...string) shell {
	s.env = slices.Concat(s.env, variables)
	return s
}

func (s shell) finding(programs string) shell {
	return s.with("PATH=" + programs + ":" + os.Getenv("PATH"))
}

func (s shell) command(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("sh", append([]string{"-euc", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = s.dir, append(harness.Environ(), s.env...)
	return cmd
}

func (s shell) try(script string, args ...string) harness.Result {
	s.t.Helper()
	var stdout, stderr strings.Builder
	cmd := s.command(script, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return harness.Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}

// run requires success, and returns the output.
func (s shell) run(script string, args ...string) string {
	s.t.Helper()
	result := s.try(script, args...)
	require.Zero(s.t, result.Status, "%s %q\n%s%s", script, args, result.Stdout, result.Stderr)
	return strings.TrimSpace(result.Stdout)
}

// start runs a command line until the test ends, or until stop, which requires a clean exit.
func (s shell) start(line ...string) (stop func()) {
	s.t.Helper()
	log, err := os.CreateTemp(s.t.TempDir(), "log")
	require.NoError(s.t, err)
	defer log.Close()
	cmd := s.command(`exec "$@"`, line...)
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(s.t, cmd.Start())
	s.t.Cleanup(func() {
		_ = cmp.Or(cmd.Process.Kill(), cmd.Wait()) // it may have been stopped
		if text, _ := os.ReadFile(log.Name()); s.t.Failed() {
			s.t.Logf("the log of %q ends:\n%s", line, text[max(0, len(text)-4000):])
		}
	})
	return func() {
		s.t.Helper()
		require.NoError(s.t, cmp.Or(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()), line)
	}
}

func (s shell) read(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	require.NoError(s.t, err)
	return string(text)
}

func (s shell) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(text), 0o600))
}
