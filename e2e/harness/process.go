package harness

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience is how long anything is waited for. It only has to outlast a busy machine.
const Patience = time.Minute

// Eventually waits for a condition.
func Eventually(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(5 * time.Millisecond) {
		require.True(tb, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// A Process is killed when its test ends, and its log is shown if the test failed.
type Process struct {
	Name string

	tb     testing.TB
	cmd    *exec.Cmd
	dir    string
	logs   string // the folder that dir is in, if the caller keeps that
	exited chan struct{}
}

// Environ is the environment without the caller's own settings for these programs.
func Environ() []string {
	own := func(v string) bool { return strings.HasPrefix(v, "COORD") || strings.HasPrefix(v, "ETCD_") }
	return append(slices.DeleteFunc(os.Environ(), own), "GORACE=atexit_sleep_ms=0")
}

func command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(Program(program), args...)
	cmd.Env = Environ()
	return cmd
}

// Start starts a built program.
func Start(tb testing.TB, name, program string, args ...string) *Process {
	tb.Helper()
	return StartIn(tb, "", name, program, args...)
}

// StartIn is Start for a process whose output is left in a new folder under another, and not shown. An empty one means Start.
func StartIn(tb testing.TB, logs, name, program string, args ...string) *Process {
	tb.Helper()
	dir, err := os.MkdirTemp(cmp.Or(logs, tb.TempDir()), name+"-") //nolint:usetesting // the caller may keep it
	require.NoError(tb, err)
	p := &Process{Name: name, tb: tb, cmd: command(program, args...), dir: dir, logs: logs, exited: make(chan struct{})}
	stdout, err := os.Create(filepath.Join(p.dir, "stdout"))
	require.NoError(tb, err)
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(p.dir, "stderr"))
	require.NoError(tb, err)
	defer stderr.Close()
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = p.dir, stdout, stderr
	require.NoError(tb, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // Wait reports the status
		close(p.exited)
	}()
	tb.Cleanup(func() {
		p.Kill()
		if strings.Contains(p.Log(), "WARNING: DATA RACE") {
			tb.Errorf("%s has a data race", name)
		}
		if log := p.Log(); tb.Failed() && logs == "" {
			tb.Logf("the log of %s ends:\n%s", name, log[max(0, len(log)-6000):])
		}
	})
	return p
}

// Restart starts a process that has ended again, with the same arguments.
func (p *Process) Restart() *Process {
	p.tb.Helper()
	return StartIn(p.tb, p.logs, p.Name, filepath.Base(p.cmd.Path), p.cmd.Args[1:]...)
}

// Signal does nothing if the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the process without warning.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Stop sends SIGTERM, and requires a clean exit.
func (p *Process) Stop() {
	p.tb.Helper()
	p.Signal(syscall.SIGTERM)
	require.Zero(p.tb, p.Wait(), "the exit status of %s", p.Name)
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Dir is the folder that the process runs in, which has its output.
func (p *Process) Dir() string { return p.dir }

// Wait returns the exit status.
func (p *Process) Wait() int {
	p.tb.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.tb.Fatalf("%s did not exit", p.Name)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Output is the whole lines of standard output so far.
func (p *Process) Output() string { return p.read("stdout") }

// Log is the whole lines of standard error so far.
func (p *Process) Log() string { return p.read("stderr") }

// AwaitLog waits until the log holds some text.
func (p *Process) AwaitLog(text string) {
	p.tb.Helper()
	Eventually(p.tb, p.Name+" logs "+text, func() bool { return strings.Contains(p.Log(), text) })
}

func (p *Process) read(name string) string {
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	require.NoError(p.tb, err)
	return string(data[:bytes.LastIndexByte(data, '\n')+1])
}

// A Result is what a finished coordctl did.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Coordctl runs coordctl to its end, with some standard input.
func Coordctl(tb testing.TB, stdin string, args ...string) Result {
	tb.Helper()
	var stdout, stderr strings.Builder
	cmd := command("coordctl", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		tb.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
