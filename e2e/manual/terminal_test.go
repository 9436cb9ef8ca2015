package manual_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

// A terminal is one bash, which keeps its variables, folder and background jobs from one command to the next.
type terminal struct {
	keyboard io.Writer
	statuses *os.File
	screens  string // a folder with each command and its output
	typed    int
}

// Every descendant inherits descriptor 9, so that its pipe ends only when they all have.
// The trap on exit ends them even if the test is killed, since bash then runs out of input.
const profile = `exec 9>&1
set -o pipefail
trap 'kill -KILL 0' EXIT
trap 'manual_failure=$?' ERR
`

// openTerminal starts bash in a folder. It is ended with the test, and so is all that it has started.
func openTerminal(t *testing.T, folder string, env []string) *terminal {
	t.Helper()
	screens := t.TempDir()
	statuses, toStatuses, err := os.Pipe()
	require.NoError(t, err)
	defer toStatuses.Close()
	bash := exec.Command("bash", "--noprofile", "--norc")
	bash.Dir, bash.Env, bash.Stdout, bash.SysProcAttr = folder, env, toStatuses, &syscall.SysProcAttr{Setsid: true}
	keyboard, err := bash.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, bash.Start())
	t.Cleanup(func() {
		defer statuses.Close()
		_ = syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) // it may have ended
		_ = bash.Wait()
		require.NoError(t, statuses.SetReadDeadline(time.Now().Add(harness.Patience)))
		_, err := io.Copy(io.Discard, statuses)
		require.NoError(t, err, "a process has outlived its page")
	})
	_, err = io.WriteString(keyboard, profile)
	require.NoError(t, err)
	return &terminal{keyboard: keyboard, statuses: statuses, screens: screens}
}

// An outcome is what a command has done by the time that the prompt is back.
type outcome struct {
	status  int      // of its last part
	failure int      // of any part that failed unheeded, as in a loop
	jobs    []string // the ids of the processes in the background
	screen  string   // the file to which it prints, and so do those that it started
}

func (o outcome) output() string {
	data, _ := os.ReadFile(o.screen) // a command that never began has printed nothing
	return string(data)
}

func (t *terminal) enter(command string) (outcome, error) {
	t.typed++
	script := filepath.Join(t.screens, strconv.Itoa(t.typed))
	o := outcome{screen: script + ".out"}
	if err := os.WriteFile(script, []byte(command+"\n"), 0o600); err != nil {
		return o, err
	}
	const line = "manual_failure=0; . '%s' >>'%s' 2>&1 </dev/null; echo $? $manual_failure $(jobs -p) $!\n"
	if _, err := fmt.Fprintf(t.keyboard, line, script, o.screen); err != nil {
		return o, err
	}
	if err := t.statuses.SetReadDeadline(time.Now().Add(2 * harness.Patience)); err != nil {
		return o, err
	}
	answer, err := bufio.NewReader(t.statuses).ReadString('\n')
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return o, fmt.Errorf("it has not ended, and has printed:\n%s", o.output())
	} else if err != nil {
		return o, fmt.Errorf("it ended the shell, and printed:\n%s", o.output())
	}
	if _, err = fmt.Sscan(answer, &o.status, &o.failure); err == nil {
		o.jobs = strings.Fields(answer)[2:]
	}
	return o, err
}
