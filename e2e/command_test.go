package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/internal/testproxy"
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
	t.Parallel()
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
	c.RequirePromises(promise.TokensRise) // its stop is printed only on waking
}

// stored waits until a key holds some text, and returns its value.
func stored(t *testing.T, c *harness.Cluster, key, text string) (value string) {
	t.Helper()
	etcd := c.Connect(c.Endpoints...)
	harness.Eventually(t, key+" holds "+text, func() bool {
		if got, err := etcd.Get(t.Context(), records.DefaultPrefix+key); err == nil && len(got.Kvs) == 1 {
			value = string(got.Kvs[0].Value)
		}
		return strings.Contains(value, text)
	})
	return value
}

func TestWorkerRegistersItsFileUnderItsFlags(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	manifest := file(t, "w.yaml", `{kind: Worker, name: w, address: "a:1", pool: gpu, weight: 2, maxReplicas: 9, maxMoving: 3,
  labels: {zone: a}, accepts: {sets: [orders], jobs: false}, cordoned: true, draining: true}`)
	c.StartWorker("filed", "-f", manifest)
	require.JSONEq(t, `{"format":1,"name":"filed","address":"a:1","pool":"gpu","weight":2,"maxReplicas":9,"maxMoving":3,
		"labels":{"zone":"a"},"accepts":{"sets":["orders"],"jobs":false},"cordoned":true,"draining":true}`, stored(t, c, "workers/filed", "filed"))

	c.StartWorker("flagged", "-f", manifest, "--address", "b:2", "--pool", "cpu", "--weight", "0.5", "--max-replicas", "0",
		"--slots", "2", "--devices", "gpu=0,1", "--devices", "gpu=2", "--accept-jobs", "--max-moving", "1", "--label", "rack=r", "--accept-set", "a,b", "--accept-set", "tenant-*")
	require.JSONEq(t, `{"format":1,"name":"flagged","address":"b:2","pool":"cpu","weight":0.5,"maxReplicas":0,"maxMoving":1,
		"labels":{"zone":"a","rack":"r"},"accepts":{"sets":["a","b","tenant-*"],"jobs":true},"slots":2,"devices":{"gpu":["0","1","2"]},
		"cordoned":true,"draining":true}`,
		stored(t, c, "workers/flagged", "flagged"))
}

func TestWorkerRefusesBadFlags(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{
		"--weight=0":                       "--weight: must be from 0.01",
		"--weight=NaN":                     "weight: must be from 0.01",
		"--max-replicas=-1":                "maxReplicas: must be from 0",
		"--slots=-1":                       "slots: must be from 0",
		"--devices=gpu":                    "is not RESOURCE=ID,ID",
		"--devices=gpu=0,0":                "must be listed once",
		"--accept-set=a/b":                 "is not a set's name",
		"--on-exit=leav":                   `--on-exit: unknown value "leav"`,
		"--state-dir=" + file(t, "f", "x"): "not a directory",
	} {
		result := harness.Coordctl(t, "", "worker", "--name", "w", "--endpoints", harness.FreeAddress(), flag)
		require.Equal(t, 2, result.Status, flag)
		require.Contains(t, result.Stderr, want)
	}
}

func TestWorkerExitsAsItsFlagSays(t *testing.T) {
	t.Parallel()
	for onExit, restarting := range map[string]bool{"restart": true, "leave": false} {
		t.Run(onExit, func(t *testing.T) {
			c := startSingle(t)
			s := newScript(t, `trap '' TERM; note start; until [ -e done ]; do sleep 0.05; done`)
			w := c.StartWorker("w", append([]string{"--on-exit", onExit}, s.command()...)...)
			s.await("w 0 start")
			w.Signal(syscall.SIGTERM)
			require.Equal(t, restarting, strings.Contains(stored(t, c, "workers/w", "leaving"), "restarting"))
			s.touch("done")
			require.Zero(t, w.Wait())
		})
	}
}

func TestCommandReportsItsLoadAndKeepsItsState(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	c.Run("{kind: PartitionSet, name: s, partitions: [../a]}", "apply", "-f", "-")
	s := newScript(t, `echo load nan >&3; echo load much >&3; echo load 12.5 >&3; touch "$COORD_STATE_DIR/data"; idle`)
	state := t.TempDir()
	first := c.StartWorker("w", append([]string{"--state-dir", state}, s.command()...)...)
	stored(t, c, "reports/w/0", `"loads":[12.5]`)
	first.AwaitLog("load much")
	harness.Eventually(t, "the state is written", func() bool {
		_, err := os.Stat(filepath.Join(state, "s", "%2E.%2Fa", "data"))
		return err == nil
	})
	first.Stop()
	c.StartWorker("next", "--state-dir", state)
	stored(t, c, "workers/next", `"onDisk":{"s":["../a"]}`)
}

// startLeaderless starts a worker behind a link that can be cut. The test writes its one grant, in place of a leader.
func startLeaderless(t *testing.T, args ...string) (w *harness.Worker, link *testproxy.Proxy, grant func(model.Grant)) {
	t.Helper()
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{Coordinators: 1, SeparateEtcd: true})
	c.Coordinators[0].Stop()
	link = testproxy.Start(t, c.Endpoints[0])
	w = c.StartWorker("w", append([]string{"--endpoints", link.URL, "--ttl", shortTTL}, args...)...)
	stored(t, c, "workers/w", "name")
	etcd, keys := c.Connect(c.Endpoints...), records.Under("")
	registration, err := etcd.Get(t.Context(), keys.Named(records.Registration, "w"))
	require.NoError(t, err)
	page := model.Page{PageID: model.PageID{Worker: "w"}, Incarnation: model.Incarnation(registration.Kvs[0].CreateRevision)}
	return w, link, func(g model.Grant) {
		g.Set, g.Partition, g.Role = "s", "0", model.Primary
		page.Token, page.Grants = page.Token+1, []model.Grant{g}
		_, err := etcd.Put(t.Context(), keys.Page(records.GrantPage, page.PageID), string(records.EncodePage(page)))
		require.NoError(t, err)
		stored(t, c, "reports/w/0", fmt.Sprint(`"seen":`, page.Token))
	}
}

func withParam(token model.Token, value string) model.Grant {
	return model.Grant{Terms: model.Terms{Token: token}, Params: model.NewParams(map[string]string{"db.url": value})}
}

func TestCommandIsRestartedWithNewParams(t *testing.T) {
	s := newScript(t, `note "$COORD_PARAM_DB_URL"; idle`)
	_, _, grant := startLeaderless(t, append([]string{"--follow-roles"}, s.command()...)...)
	for i, value := range []string{"a=b $(c)", "two"} {
		grant(withParam(model.Token(i+1), value))
		s.await("w 0 " + value)
	}
}

func TestEventsCarryParams(t *testing.T) {
	w, _, grant := startLeaderless(t)
	grant(withParam(1, "x"))
	harness.Eventually(t, "it prints them", func() bool { return strings.Contains(w.Output(), `"params":{"db.url":"x"}`) })
}

// startSwitched runs a command under a grant whose keepServing has just changed, and returns its process id.
func startSwitched(t *testing.T, keepServing bool) (*harness.Worker, *testproxy.Proxy, int) {
	t.Helper()
	s := newScript(t, `echo $$ > pid; `+stubborn)
	w, link, grant := startLeaderless(t, s.command()...)
	grant(model.Grant{Terms: model.Terms{Token: 1}, KeepServing: !keepServing})
	s.await("w 0 tick")
	grant(model.Grant{Terms: model.Terms{Token: 1}, KeepServing: keepServing})
	text, err := os.ReadFile(filepath.Join(s.dir, "pid"))
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(t, err)
	return w, link, pid
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestCommandThatKeepsServingOutlivesTheLeaseButNotItsWorker(t *testing.T) {
	w, link, pid := startSwitched(t, true)
	link.Freeze()
	w.AwaitLog("cannot renew the lease in time")
	require.Never(t, func() bool { return !alive(pid) }, 2*time.Second, 20*time.Millisecond)
	w.Kill()
	harness.Eventually(t, "the command has gone", func() bool { return !alive(pid) })
}

func TestCommandThatNoLongerKeepsServingHasADeadlineAgain(t *testing.T) {
	w, _, pid := startSwitched(t, false)
	require.Never(t, func() bool { return !alive(pid) }, 300*time.Millisecond, 20*time.Millisecond)
	w.Signal(syscall.SIGSTOP) // so that only the watchdog can end it
	harness.Eventually(t, "the command has gone", func() bool { return !alive(pid) })
}
