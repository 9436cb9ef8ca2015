package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

func startSingle(t *testing.T) *harness.Cluster {
	t.Helper()
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	c.Apply("s", 1, 1)
	return c
}

func TestCommandIsToldItsAssignmentAsText(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	const name = `a b; $(touch injected) "é"`
	c.Run(fmt.Sprintf("{kind: PartitionSet, name: files, partitions: [%q]}", name), "apply", "-f", "-")
	s := newScript(t, `note $COORD_SET $COORD_REPLICA $COORD_ROLE $COORD_TOKEN; idle`)
	c.StartWorker("w", s.command()...)
	s.await(fmt.Sprintf("w %s files 0 primary %d", name, c.Settle(1)[0].Token))
	require.NoFileExists(t, filepath.Join(s.dir, "injected"))
}

func TestCommandSaysWhenItIsReadyAndFollowsRoles(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	s := newScript(t, `
		note start $COORD_ROLE
		until [ -e loaded ]; do sleep 0.05; done
		echo ready >&3
		while read -r role token <&3; do note $role; echo ack >&3; done`)
	args := append([]string{"--wait-ready", "--follow-roles"}, s.command()...)
	first := c.StartWorker("first", args...)
	c.Apply("s", 1, 2)
	s.await("first 0 start primary")
	require.Contains(t, c.Try("", "wait", "--timeout", "300ms").Stderr, "on worker first to be ready")

	s.touch("loaded")
	c.StartWorker("second", args...)
	c.Settle(2)
	first.Stop()
	require.Equal(t, model.Primary, c.Settle(1)[0].Role)
	require.Equal(t, []string{"first 0 start primary", "second 0 start standby", "first 0 standby", "second 0 primary"}, s.notes())
}

func TestFailingCommandIsRunAgainAndItsErrorShown(t *testing.T) {
	c := startSingle(t)
	s := newScript(t, `[ -e mended ] || exit 3; note start; idle`)
	c.StartWorker("w", s.command()...)
	harness.Eventually(t, "the error shows", func() bool {
		return strings.Contains(c.Run("", "status"), `partition "0" is failing on worker w: the command exited with status 3`)
	})
	s.touch("mended")
	s.await("w 0 start")
}

// stubborn ignores SIGTERM, and so does the grandchild that does its work.
const stubborn = `trap '' TERM; (while :; do note tick; sleep 0.02; done) & wait`

// requireAloneOnceStarted fails if the first worker's command ran after the second's had begun.
func requireAloneOnceStarted(t *testing.T, s script, second string) {
	t.Helper()
	s.await(second + " 0 tick")
	time.Sleep(300 * time.Millisecond)
	_, since, _ := strings.Cut(strings.Join(s.notes(), "\n"), second)
	require.NotContains(t, since, "first")
}

func TestNoCommandOutlivesTheLease(t *testing.T) {
	for name, harm := range map[string]func(*testing.T, *harness.Worker){
		"worker stopped": func(_ *testing.T, w *harness.Worker) { w.Stop() },
		"worker killed":  func(_ *testing.T, w *harness.Worker) { w.Kill() },
		"worker frozen":  func(_ *testing.T, w *harness.Worker) { w.Signal(syscall.SIGSTOP) },
		"watchdog killed and worker frozen": func(t *testing.T, w *harness.Worker) {
			old := watchdogOf(t, w)
			require.NoError(t, syscall.Kill(old, syscall.SIGKILL))
			harness.Eventually(t, "there is a new watchdog", func() bool { return watchdogOf(t, w) != old })
			time.Sleep(200 * time.Millisecond) // it is told of the commands just after it starts
			w.Signal(syscall.SIGSTOP)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := startSingle(t)
			s := newScript(t, stubborn)
			args := append([]string{"--ttl", shortTTL, "--stop-timeout", "200ms"}, s.command()...)
			first := c.StartWorker("first", args...)
			s.await("first 0 tick")
			c.StartWorker("second", args...)
			c.Settle(2)
			harm(t, first)
			requireAloneOnceStarted(t, s, "second")
		})
	}
}

func watchdogOf(t *testing.T, w *harness.Worker) (pid int) {
	t.Helper()
	harness.Eventually(t, "the worker has a watchdog", func() bool {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", w.PID()))
		if len(lists) == 0 {
			t.Skip("this system does not list a process's children in /proc")
		}
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			for child := range strings.FieldsSeq(string(children)) {
				if line, _ := os.ReadFile("/proc/" + child + "/cmdline"); strings.HasSuffix(string(line), "worker-watchdog\x00") {
					pid, _ = strconv.Atoi(child)
				}
			}
		}
		return pid != 0
	})
	return pid
}

func TestH3PausedWorkerStopsOnWakingAndRejoins(t *testing.T) {
	c := startSingle(t)
	paused := c.StartWorker("paused", "--ttl", shortTTL)
	first := c.Settle(1)[0]
	other := c.StartWorker("other")
	c.Settle(2)

	paused.Signal(syscall.SIGSTOP)
	second := c.Settle(1)[0]
	require.Equal(t, "other", second.Worker)
	require.Greater(t, second.Token, first.Token)

	paused.Signal(syscall.SIGCONT)
	c.Settle(2)
	require.Equal(t, "lease lost", paused.Events()[1].Cause)
	other.Stop()
	require.Equal(t, "paused", c.Settle(1)[0].Worker)
	require.NoError(t, checkTokensRise(c.History()))
}
