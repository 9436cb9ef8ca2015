package e2e_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/e2e/harness"
)

// Each record is given a higher format and nothing else, so a command that ignored the format would get on well with it.
func TestEveryCommandRefusesANewerFormat(t *testing.T) {
	t.Parallel()
	manifests := map[string]string{
		"sets/orders":              "{kind: PartitionSet, name: orders, partitions: [a], requireState: true, grace: 1m}",
		"jobs/ana/etl":             "{kind: Job, user: ana, name: etl, groups: [{name: g}]}",
		"queues/root.data":         "{kind: Queue, name: root.data, reservable: {capacity: {cpu: 1}}}",
		"users/ana":                "{kind: User, name: ana}",
		"pools/gpu":                "{kind: Pool, name: gpu}",
		"reservations/ana/nightly": "{kind: Reservation, user: ana, name: nightly, queue: root.data, deadline: 2100-01-01T00:00:00Z, stages: [{resources: {cpu: 1}, duration: 1h}]}",
	}
	c := harness.StartCluster(t, oneCoordinator)
	c.StartWorker("w", "--capacity", "cpu=1")
	c.Settle(1)
	var all []string
	for _, text := range manifests {
		all = append(all, text)
	}
	c.Run(strings.Join(all, "\n---\n"), "apply", "-f", "-")
	for _, line := range []string{"add partition orders b", "pin orders a w", "wait", "cordon w", "pause", "wait"} {
		c.Run("", strings.Fields(line)...)
	}
	// This keeps the leader from writing, and must leave its etcd running. No command below reads it.
	_, err := c.Client.Put(t.Context(), "/coordinator/results/routes/other/0", `{"format":2}`)
	require.NoError(t, err)
	c.Coordinators[0].AwaitLog("cannot lead or stand by")
	harness.Eventually(t, "it has resigned", func() bool { return len(c.Standing()) == 0 })

	for path, lines := range map[string]string{
		"specs/sets/orders":                       "apply; delete partitionset orders; add partition orders c; remove partition orders a; pin orders b w; promote orders a",
		"specs/partitions/orders/b":               "add partition orders b; remove partition orders b; pin orders b w",
		"specs/pins/orders/a":                     "pin orders a w; unpin orders a",
		"specs/jobs/ana/etl":                      "apply; delete job ana/etl; cancel ana/etl; rerun ana/etl; scale ana/etl g 2; move ana/etl root.data; wait job ana/etl",
		"specs/queues/root.data":                  "apply; delete queue root.data; close root.data",
		"specs/users/ana":                         "apply; delete user ana",
		"specs/pools/gpu":                         "apply; delete pool gpu",
		"specs/reservations/ana/nightly":          "apply; delete reservation ana/nightly",
		"specs/workers/w":                         "uncordon w; drain w",
		"specs/pause":                             "pause; resume",
		"results/status/cluster":                  "status; wait",
		"results/status/sets/orders":              "get partitionsets; get partitionsets --watch; status",
		"results/status/jobs/ana/etl":             "get jobs; wait job ana/etl; cancel ana/etl",
		"results/status/reservations/ana/nightly": "get reservations; wait reservation ana/nightly; timeline",
		"results/grants/w/tasks/0":                "get workers; drain w",
		"results/epoch":                           "plan; get assignments; get queues; get users; explain partitionset orders; explain job ana/etl",
		"results/workers/w":                       "get workers",
	} {
		requireNewerRefused(t, c, path, manifests[strings.TrimPrefix(path, "specs/")], strings.Split(lines, "; "))
	}
}

func requireNewerRefused(t *testing.T, c *harness.Cluster, path, manifest string, lines []string) {
	t.Helper()
	key := "/coordinator/" + path
	stored, err := c.Client.Get(t.Context(), key)
	require.NoError(t, err)
	require.Len(t, stored.Kvs, 1, key)
	value := string(stored.Kvs[0].Value)
	written, err := c.Client.Put(t.Context(), key, strings.Replace(value, `"format":1`, `"format":2`, 1))
	require.NoError(t, err)
	for _, line := range lines {
		result := c.Try(manifest, strings.Fields(strings.Replace(line, "apply", "apply -f -", 1)+" --command-timeout 1m --dial-timeout 1m")...)
		require.NotZero(t, result.Status, "%s, with %s", line, key)
		require.Contains(t, result.Stderr, "newer format", "%s, with %s", line, key)
	}
	back, err := c.Client.Txn(t.Context()).
		If(clientv3.Compare(clientv3.ModRevision(key), "=", written.Header.Revision)).Then(clientv3.OpPut(key, value)).Commit()
	require.NoError(t, err)
	require.True(t, back.Succeeded, "%s was written over", key)
}
