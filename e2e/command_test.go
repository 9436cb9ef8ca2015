package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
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

func TestCommandCanWithdrawReady(t *testing.T) {
	c := startSingle(t)
	s := newScript(t, `echo ready >&3; until [ -e lagging ]; do sleep 0.05; done; echo unready >&3; idle`)
	c.StartWorker("w", append([]string{"--wait-ready"}, s.command()...)...)
	c.Settle(1)
	s.touch("lagging")
	harness.Eventually(t, "it is starting again", func() bool { return strings.Contains(c.Run("", "get", "assignments"), "starting") })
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

// daemon does its work in an orphan that has left the command's process group and session.
const daemon = `(setsid sh -c 'trap "" TERM; while :; do echo "$COORD_WORKER 0 tick" >> notes; sleep 0.02; done' &); idle`

// requireAloneOnceStarted fails if the first worker's command ran after the second's had begun.
func requireAloneOnceStarted(t *testing.T, s script, second string) {
	t.Helper()
	s.await(second + " 0 tick")
	time.Sleep(300 * time.Millisecond)
	_, since, _ := strings.Cut(strings.Join(s.notes(), "\n"), second)
	require.NotContains(t, since, "first")
}

func TestNoCommandOutlivesTheLease(t *testing.T) {
	for name, harm := range map[string]func(*harness.Worker){
		"stopped": (*harness.Worker).Stop,
		"killed":  (*harness.Worker).Kill,
		"frozen":  func(w *harness.Worker) { w.Signal(syscall.SIGSTOP) },
	} {
		for kind, body := range map[string]string{"grandchild": stubborn, "daemon": daemon} {
			t.Run(kind+" of a worker that is "+name, func(t *testing.T) {
				if body == daemon && runtime.GOOS != "linux" {
					t.Skip("daemons are followed only on Linux")
				}
				c := startSingle(t)
				s := newScript(t, body)
				args := append([]string{"--ttl", shortTTL, "--stop-timeout", "200ms"}, s.command()...)
				first := c.StartWorker("first", args...)
				s.await("first 0 tick")
				c.StartWorker("second", args...)
				c.Settle(2)
				harm(first)
				requireAloneOnceStarted(t, s, "second")
			})
		}
	}
}

func TestCommandEndsWithItsWatchdogAndIsRunAgain(t *testing.T) {
	c := startSingle(t)
	s := newScript(t, `
		mkdir ran 2>/dev/null || { while :; do note again; sleep 0.02; done; }
		(while :; do note first; sleep 0.02; done) &
		sleep 0.3; kill -KILL $PPID; wait`)
	c.StartWorker("w", s.command()...)
	s.await("w 0 again")
	time.Sleep(300 * time.Millisecond)
	_, since, _ := strings.Cut(strings.Join(s.notes(), "\n"), "again")
	require.NotContains(t, since, "first")
}

func TestCommandThatCannotRunDisplacesNothing(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	startWorkers(c, 2)
	c.Settle(2)
	c.Apply("s", 6, 2)
	c.Settle(2)
	began, program := time.Now(), file(t, "broken", "#!/no/such/shell\n")
	require.NoError(t, os.Chmod(program, 0o700))
	c.StartWorker("broken", "--", program).AwaitLog("cannot run the command: no such file")
	require.Equal(t, 1, c.Try("", "wait", "--timeout", "1s").Status)
	require.Empty(t, c.History().Since(began))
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
