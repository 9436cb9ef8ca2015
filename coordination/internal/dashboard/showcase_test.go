package dashboard

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

const showcaseSpecs = `
- {kind: PartitionSet, name: orders, partitions: 96, replicas: 3, spread: zone, maxMoving: 3, resources: {memory: 512Mi}, params: {schema: v2}}
- {kind: PartitionSet, name: sessions, partitions: 64, replicas: 2, spread: zone, maxMoving: 2}
- {kind: PartitionSet, name: search-index, partitions: 16, replicas: 3, selector: {disk: ssd}}
- {kind: Queue, name: root.data, weight: 2, reservable: {capacity: {cpu: 64, memory: 256Gi}, step: 1m}}
- {kind: Queue, name: root.data.etl, min: {cpu: 16}}
- {kind: Queue, name: root.data.reports, maxRunningJobs: 1}
- {kind: Queue, name: root.ml, weight: 2, max: {cpu: 48}}
`

const showcaseWork = `
- {kind: Job, name: ingest, user: ana, queue: root.data.etl, groups: [{name: parse, count: 20, resources: {cpu: 3, memory: 2Gi}, params: {input: s3://logs/day-1}}, {name: publish, after: [parse]}]}
- {kind: Job, name: weekly, user: bo, queue: root.data.reports, groups: [{name: render, count: 12, resources: {cpu: 1, memory: 1Gi}}]}
- {kind: Job, name: monthly, user: bo, queue: root.data.reports, groups: [{name: render, count: 16, resources: {cpu: 1, memory: 1Gi}}]}
- {kind: Job, name: sweep, user: cy, queue: root.ml, policy: spread, groups: [{name: trial, count: 18, resources: {cpu: 4, memory: 4Gi}}]}
- {kind: Job, name: score, user: cy, groups: [{name: serve, count: 9, resources: {cpu: 2, memory: 1Gi}, selector: {zone: zone-c}, maxPer: {worker: 2}}]}
- {kind: Reservation, name: nightly, user: ana, queue: root.data, deadline: %s, order: sequence, stages: [
   {resources: {cpu: 1, memory: 2Gi}, count: 24, duration: 2h}, {resources: {cpu: 4, memory: 8Gi}, count: 10, gang: 10, duration: 1h}, {resources: {cpu: 1}, count: 8, duration: 1h}]}
- {kind: Reservation, name: backfill, user: bo, queue: root.data, deadline: %s, stages: [{resources: {cpu: 2, memory: 2Gi}, count: 10, duration: 4h}]}
- {kind: Reservation, name: retrain, user: cy, queue: root.data, deadline: %s, stages: [{resources: {cpu: 4, memory: 8Gi}, count: 4, duration: 90m}]}
`

// showcase starts a cluster that has every kind of object, and leaves moves in flight to a worker that is never ready.
func showcase(t *testing.T) *site {
	t.Helper()
	cluster := coordtest.StartEtcd(t)
	cluster.Logger = hclog.NewNullLogger()
	s := serve(t, cluster, cluster.Client)
	cluster.StartCoordinator(leader.Config{Name: "north"})
	s.shows("", "Leader north")
	cluster.StartCoordinator(leader.Config{Name: "south"})
	join := func(zone string, number int, handler worker.Handler) {
		labels := map[string]string{"zone": "zone-" + zone}
		if number == 1 && zone != "c" {
			labels["disk"] = "ssd"
		}
		cluster.StartWorkerWith(worker.Config{
			Name: fmt.Sprint("w-", zone, number), Labels: labels, HandoverTimeout: time.Millisecond,
			Capacity: model.Resources{"cpu": 12 * model.Unit, "memory": 64 << 30 * model.Unit},
		}, handler)
	}
	for i := range 17 {
		join(string(rune('a'+i/6)), i%6+1, hold)
	}
	cluster.Apply(showcaseSpecs)
	cluster.Wait()
	after := func(hours time.Duration) string { return time.Now().Add(hours * time.Hour).Format(time.RFC3339) }
	cluster.Apply(fmt.Sprintf(showcaseWork, after(9), after(7), after(2)))
	cluster.Wait()
	join("c", 6, func(ctx context.Context, _ *worker.Assignment) error {
		<-ctx.Done()
		return nil
	})
	s.shows("", "5 moving", "→ w-c6", "reports", "worker w-c6 joined")
	return s
}
