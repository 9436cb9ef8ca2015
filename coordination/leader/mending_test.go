package leader_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
)

const batchProgress = "results/progress/ana/batch/g/0"

func TestResultThatIsDamagedWhileTheLeaderWaitsForWorkersIsTakenFromHistory(t *testing.T) {
	f := startBatch(t, "1h")
	startFleet := func() (stops []func()) {
		for _, name := range []string{"b", "c", "d"} {
			stops = append(stops, f.StartWorkerWith(worker.Config{Name: name, Labels: map[string]string{"in": "fleet"}, HandoverTimeout: 1}, f.serve))
		}
		return stops
	}
	stops := startFleet()
	f.Apply("{kind: PartitionSet, name: s, partitions: 3, selector: {in: fleet}}")
	f.Wait()
	progress := f.get(batchProgress).Kvs[0].Value

	f.stopLeader()
	for _, stop := range stops {
		stop()
	}
	f.takeOver()
	require.Contains(t, string(f.get("results/status/cluster").Kvs[0].Value), "went away during an outage")
	f.put(batchProgress, "garbage")
	startFleet()
	f.eventually(func() bool {
		return !strings.Contains(string(f.get("results/status/cluster").Kvs[0].Value), "awaiting")
	})
	f.Wait()
	kept := f.get(batchProgress).Kvs
	require.Len(t, kept, 1)
	require.Equal(t, string(progress), string(kept[0].Value))
}

// A leader may die between any two batches, and the next looks for damage only after what the last has seen.
func TestDamageIsRepairedBeforeTheLeaderRecordsHavingSeenIt(t *testing.T) {
	f := startBatch(t, "1h")
	damage, err := f.Client.Put(t.Context(), records.DefaultPrefix+batchProgress, "garbage")
	require.NoError(t, err)
	f.eventually(func() bool { return string(f.get(batchProgress).Kvs[0].Value) != "garbage" })

	stored, err := f.Client.Get(t.Context(), records.DefaultPrefix+"results/token", clientv3.WithRev(f.get(batchProgress).Kvs[0].ModRevision))
	require.NoError(t, err)
	var stamp records.TokenRecord
	require.NoError(t, records.Decode(stored.Kvs[0].Value, &stamp))
	require.Less(t, stamp.Seen, damage.Header.Revision)
}
