package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

func TestWorkersJoinLeaveAndDie(t *testing.T) {
	withEachEtcd(t, oneCoordinator, func(t *testing.T, c *harness.Cluster) {
		startWorkers(c, 1, "--ttl", shortTTL)
		startWorkers(c, 2)
		c.Settle(3)
		c.Apply("orders", 12, 2)
		require.Equal(t, []int{8, 8, 8}, loads(c.Settle(3)))

		change := func(workers, each, moves int, do func()) {
			t.Helper()
			began := time.Now()
			do()
			assignments := c.Settle(workers)
			require.Len(t, c.History().Since(began).Only(harness.Started), moves)
			require.Len(t, assignments, 24)
			require.Equal(t, each, loads(assignments)[0])
			require.Equal(t, each/2, loads(assignments, model.Primary)[0])
		}
		change(4, 6, 6, func() { startWorkers(c, 1) })
		change(3, 8, 6, c.Workers[1].Stop)
		change(2, 12, 8, c.Workers[0].Kill)

		c.RequirePromises()
		require.NoError(t, checkAddBeforeRemoving(c.History(), 2))
	})
}

func TestH2SuccessorWaitsForASlowStopAndOthersDoNot(t *testing.T) {
	withEachEtcd(t, oneCoordinator, func(t *testing.T, c *harness.Cluster) {
		s := newScript(t, `
			trap '[ $COORD_PARTITION = 0 ] && sleep 5; note $COORD_ROLE stop; exit' TERM
			note $COORD_ROLE start; idle`)
		leaver := c.StartWorker("leaver", s.command()...)
		c.Apply("s", 2, 2)
		s.await("leaver 0 primary start", "leaver 1 primary start")
		next := newScript(t, "note $COORD_ROLE start; idle")
		next.dir = s.dir
		c.StartWorker("next", next.command()...)
		c.Settle(2)
		s.await("next 0 standby start", "next 1 standby start")

		leaver.Stop()
		s.await("next 0 primary start")
		require.Equal(t, []string{"leaver 1 primary stop", "next 1 primary start", "leaver 0 primary stop", "next 0 primary start"}, s.notes()[4:])
	})
}

func TestH5SecondProcessWaitsForTheName(t *testing.T) {
	withEachEtcd(t, oneCoordinator, func(t *testing.T, c *harness.Cluster) {
		first := c.StartWorker("twin", "--ttl", shortTTL)
		c.Apply("s", 4, 1)
		c.Settle(1)
		second := c.StartWorker("twin")
		second.AwaitLog("the name is taken by another process")
		c.Settle(1)
		require.Empty(t, second.Events())

		first.Kill()
		harness.Eventually(t, "the second runs everything", func() bool { return len(second.Events()) == 4 })
		c.RequirePromises()
	})
}

func TestH11SetCreatedAgainWhileItsReplicasStop(t *testing.T) {
	withEachEtcd(t, oneCoordinator, func(t *testing.T, c *harness.Cluster) {
		s := newScript(t, `
			trap 'note stopping; until [ -e release ]; do sleep 0.05; done; note stop; exit' TERM
			note start; idle`)
		c.StartWorker("old", append([]string{"--stop-timeout", "1m"}, s.command()...)...)
		c.Apply("s", 2, 1)
		before := c.Settle(1)
		s.await("old 0 start", "old 1 start")
		c.Run("", "delete", "partitionset", "s")
		s.await("old 0 stopping", "old 1 stopping")
		c.StartWorker("new", s.command()...).AwaitLog("joined")
		c.Apply("s", 2, 1)

		require.Equal(t, 1, c.Try("", "wait", "--timeout", "1500ms").Status)
		require.Len(t, s.notes(), 4, "something started beside a primary that was stopping")
		s.touch("release")
		after := c.Settle(2)
		require.Equal(t, []int{1, 1}, loads(after))
		for i := range after {
			require.Greater(t, after[i].Token, before[i].Token)
		}
	})
}

// The workers must start within a second of each other, so this has the machine to itself.
// It runs alone, since a burst is told by the time between joins.
func TestH12FiftyWorkersStartTogether(t *testing.T) {
	const partitions = 200
	for _, separate := range []bool{false, true} {
		t.Run(etcdName(separate), func(t *testing.T) {
			c := harness.StartCluster(t, harness.Options{Coordinators: 1, SeparateEtcd: separate})
			c.Apply("s", partitions, 1)
			// Each waits for its manifest on a pipe, or on a busy machine the first would be seconds ahead of the rest.
			folder, pipes := t.TempDir(), make([]*os.File, 50)
			for i := range pipes {
				path := filepath.Join(folder, fmt.Sprint("w", i))
				require.NoError(t, syscall.Mkfifo(path, 0o600))
				c.StartWorker(filepath.Base(path), "--ttl", "30s", "-f", path)
				var err error
				pipes[i], err = os.OpenFile(path, os.O_WRONLY, 0) // once the worker has opened it too
				require.NoError(t, err)
			}
			for _, pipe := range pipes {
				_, err := fmt.Fprintf(pipe, "{kind: Worker, name: %s}", filepath.Base(pipe.Name()))
				require.NoError(t, errors.Join(err, pipe.Close()))
			}
			require.Equal(t, 4, loads(c.Settle(50))[0])
			require.LessOrEqual(t, len(c.History().Only(harness.Started)), 2*partitions)
			c.RequirePromises()
		})
	}
}
