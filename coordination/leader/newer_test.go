package leader_test

import (
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
)

const newer = `{"format":2,"grants":"packed"}`

// refusals counts the errors that coordinators log of a newer format.
type refusals struct{ atomic.Int32 }

func (r *refusals) Write(line []byte) (int, error) {
	if strings.Contains(string(line), records.ErrNewerFormat.Error()) {
		r.Add(1)
	}
	return len(line), nil
}

func (r *refusals) coordinator(name string) leader.Config {
	return leader.Config{Name: name, Logger: hclog.New(&hclog.LoggerOptions{Output: r, Level: hclog.Error})}
}

func (f *fixture) awaitStanding(coordinators int) {
	f.eventually(func() bool { return len(f.get("election/").Kvs) == coordinators })
}

func (f *fixture) remove(path string) {
	_, err := f.Client.Delete(f.t.Context(), records.DefaultPrefix+path)
	require.NoError(f.t, err)
}

func TestNewerResultsAreRefusedAtTakeover(t *testing.T) {
	for _, path := range []string{"results/grants/a/0", "results/epoch", "results/token", "results/status/sets/gone"} {
		t.Run(path, func(t *testing.T) {
			f := settle(t, plain)
			f.stopLeader()
			f.put(path, newer)
			var refused refusals
			f.StartCoordinator(refused.coordinator("old"))
			f.eventually(func() bool { return refused.Load() > 0 })
			f.awaitStanding(0)
			require.JSONEq(t, newer, string(f.get(path).Kvs[0].Value))
			require.Zero(t, f.starts.Load())
		})
	}
}

func TestNewerResultStopsLeaderAndStandbyUntilItHasGone(t *testing.T) {
	f := settle(t, plain)
	f.stopLeader()
	var refused refusals
	f.StartCoordinator(refused.coordinator("one"))
	f.StartCoordinator(refused.coordinator("two"))
	f.Apply("{kind: Queue, name: root.a}")
	f.awaitStanding(2)

	// One that the leader would write over, and one that it would delete.
	for i, path := range []string{"results/grants/a/0", "results/status/jobs/ana/unknown"} {
		f.Wait()
		f.put(path, newer)
		f.eventually(func() bool { return int(refused.Load()) >= 2*(i+1) })
		f.awaitStanding(0)
		require.JSONEq(t, newer, string(f.get(path).Kvs[0].Value))
		f.remove(path)
		f.awaitStanding(2)
		f.Apply("{kind: Queue, name: root.a, weight: " + strconv.Itoa(2+i) + "}")
	}
	require.Len(t, f.Wait(), len(f.settled))
}

func TestNewerSpecsAreSetAside(t *testing.T) {
	f := settle(t, plain)
	// It would read as a valid spec of this format.
	f.put("specs/sets/orders", `{"format":2,"name":"orders","partitions":1}`)
	f.put("specs/jobs/ana/etl", `{"format":2,"name":"etl","groups":[{"name":"g"}]}`)
	for range 2 {
		require.Equal(t, f.settled, f.Wait())
		status, err := f.Admin.Status(t.Context())
		require.NoError(t, err)
		require.Len(t, status.Problems, 2)
		for _, problem := range status.Problems {
			require.Contains(t, problem.Error, records.ErrNewerFormat.Error())
		}
		f.stopLeader()
		f.remove("results/status/cluster")
		f.stopLeader = f.StartCoordinator(leader.Config{Name: "next"})
	}
}
