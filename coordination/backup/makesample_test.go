package backup_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/backup"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

var newSample = flag.String("sample", "", "run a cluster, and keep its records in this new `folder`")

const sampleManifest = `
{kind: Pool, name: gpu, lend: true}
---
{kind: User, name: ana, maxRunningJobs: 9}
---
{kind: Queue, name: root.booked, weight: 2, max: {cpu: 12}, users: [ana], reservable: {capacity: {cpu: 8}, userMax: 0.75}}
---
{kind: Queue, name: root.short, min: {cpu: 2}, order: fifo, preemption: {belowMin: 24h}}
---
{kind: PartitionSet, name: orders, partitions: 4, replicas: 2, spread: zone, grace: 30s, maxMoving: 2, params: {schema: v2}}
---
{kind: PartitionSet, name: kv, partitions: [eu, {name: us, replicas: 2, load: 5}], requireState: true, selector: {zone: [a, b]}}
---
{kind: Reservation, user: ana, name: nightly, queue: root.booked, arrival: "2100-01-01T22:00:00Z", deadline: "2100-01-02T06:00:00Z",
 every: 24h, until: "2100-01-04T00:00:00Z", timeZone: Europe/Berlin, order: sequence,
 stages: [{resources: {cpu: 1}, count: 4, gang: 2, duration: 1h}, {resources: {cpu: 2}, duration: 30m}]}
---
{kind: Job, user: ana, name: done, groups: [{name: quick}]}
---
{kind: Job, user: ana, name: half, grace: 1m, priority: 3, groups: [{name: quick, count: 3}, {name: steady, after: [quick], params: {in: x}}]}
---
{kind: Job, user: ana, name: gang, gang: true, groups: [{name: steady, count: 2, resources: {cpu: 4}, maxPer: {worker: 1}}]}
---
{kind: Job, user: ana, name: each-night, reservation: nightly, perOccurrence: true, groups: [{name: steady, count: 4, resources: {cpu: 1}}]}
`

// A sample is never made again. When a kind of record is added, or the format rises, add one:
//
//	go test ./coordination/backup -run MakeSample -sample testdata/format1-more
func TestMakeSample(t *testing.T) {
	if *newSample == "" {
		t.Skip("it needs -sample")
	}
	require.NoError(t, os.Mkdir(*newSample, 0o750))
	ctx, c := t.Context(), startCluster(t)
	must := func(_ any, err error) { require.NoError(t, err) }
	stop := c.addWorker(worker.Config{Name: "evicted", Cordoned: true})
	_, _, err := c.Admin.Evict(ctx, "evicted")
	require.NoError(t, err)
	stop()
	for _, zone := range []string{"a", "b"} {
		c.addWorker(worker.Config{Name: "w-" + zone, Address: zone + ".example:7000", Labels: map[string]string{"zone": zone}, Monitor: new(worker.Monitor)})
	}
	c.Apply(sampleManifest)
	c.WaitForJob("done")
	require.NoError(t, c.Admin.Rerun(ctx, ana("done")))
	c.WaitForJob("done")
	c.Wait()
	c.Apply(job("starved", "queue: root.short, groups: [{name: steady, resources: {cpu: 1}}]") + reservation("refused", 50))
	must(c.Admin.AddPartition(ctx, "orders", model.Partition{Name: "extra"}))
	must(c.Admin.Pin(ctx, model.PartitionID{Set: "orders", Partition: "0"}, "w-b"))
	c.Wait()
	must(c.Admin.Cordon(ctx, "w-a"))
	must(c.Admin.Pause(ctx))
	// A command leaves these behind only if it is cut short, or gets no answer.
	c.put("specs/promotions/kv/eu", `{"format":1}`)
	c.put("specs/fences/ana", `{"format":1}`)
	assignments, err := json.MarshalIndent(c.Wait(), "", "\t")
	require.NoError(t, err)

	running, restored := c.take(), startCluster(t)
	restored.restore(running, backup.Options{})
	for name, data := range map[string][]byte{runningFile: running, restoredFile: restored.take(), assignmentsFile: append(assignments, '\n')} {
		require.NoError(t, os.WriteFile(filepath.Join(*newSample, name), data, 0o600))
	}
}
