package bench_test

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

var sizes = []struct{ partitions, replicas, workers int }{{1000, 3, 10}, {100_000, 3, 100}}

func followRoles(ctx context.Context, a *worker.Assignment) error {
	changes := a.RoleChanges()
	for a.Ready(); ; {
		select {
		case change := <-changes:
			change.Ack()
		case <-ctx.Done():
			return nil
		}
	}
}

// BenchmarkLive times changes to a cluster of real workers, each until it has settled.
func BenchmarkLive(b *testing.B) {
	for _, size := range sizes {
		b.Run(fmt.Sprintf("%dx%d-on-%d", size.partitions, size.replicas, size.workers), func(b *testing.B) {
			c := harness.StartCluster(b, harness.Options{Coordinators: 1, SeparateEtcd: true})
			var stops []func()
			join := func() {
				name := fmt.Sprint("w", len(stops))
				stops = append(stops, startWorker(b, worker.Config{Client: c.Connect(c.Endpoints...), Name: name}, followRoles))
				require.NoError(b, c.Admin.WaitForWorker(b.Context(), name))
			}
			for range size.workers {
				join()
			}

			report(b, "cold", timed(func() {
				_, err := c.Admin.Apply(b.Context(), model.PartitionSet{Name: "s", Partitions: model.Partitions{Count: size.partitions}, Replicas: size.replicas})
				require.NoError(b, err)
				require.NoError(b, c.Admin.Wait(b.Context()))
			}))
			pause()
			report(b, "join", timed(join))
			report(b, "leave", timed(func() {
				stops[0]()
				require.NoError(b, c.Admin.Wait(b.Context()))
			}))
			report(b, "coordctl-status", timed(func() { c.Run("", "status") }))
			report(b, "coordctl-get-assignments", timed(func() { c.Run("", "get", "assignments") }))

			require.NoError(b, c.Admin.DeleteSet(b.Context(), "s"))
			require.NoError(b, c.Admin.Wait(b.Context()))
			var leaving sync.WaitGroup
			for _, stop := range stops {
				leaving.Go(stop)
			}
			leaving.Wait()
		})
	}
}

// BenchmarkPlanOffline times the whole command, reading and printing included.
func BenchmarkPlanOffline(b *testing.B) {
	for _, size := range sizes {
		b.Run(fmt.Sprintf("%dx%d-on-%d", size.partitions, size.replicas, size.workers), func(b *testing.B) {
			var output string
			plan := func(name string, workers int, running json.RawMessage) {
				input := fmt.Sprintf(`[{"kind": "Worker", "name": "w", "count": %d}, {"kind": "Assignments", "name": "now", "items": %s},
					{"kind": "PartitionSet", "name": "s", "partitions": %d, "replicas": %d}]`, workers, running, size.partitions, size.replicas)
				report(b, name, timed(func() {
					result := harness.Coordctl(b, input, "plan", "--offline", "-f", "-", "-o", "json")
					require.Zero(b, result.Status, result.Stderr)
					output = result.Stdout
				}))
			}
			plan("cold", size.workers, json.RawMessage("[]"))
			var cold struct{ Assignments json.RawMessage }
			require.NoError(b, json.Unmarshal([]byte(output), &cold))
			plan("join", size.workers+1, cold.Assignments)
		})
	}
}
