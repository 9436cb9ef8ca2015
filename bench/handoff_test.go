package bench_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

// BenchmarkHandoff times a planned handoff of one primary, from just before its worker writes that it is
// leaving until the next handler acts as primary. Samples alternate with those of etcd's own put-to-watch.
func BenchmarkHandoff(b *testing.B) {
	for _, members := range []int{1, 3} {
		for _, test := range []struct {
			name         string
			replicas     int
			followsRoles bool
		}{{"move", 1, false}, {"restart-standby", 2, false}, {"promote-standby", 2, true}} {
			b.Run(fmt.Sprintf("members=%d/%s", members, test.name), func(b *testing.B) {
				c := harness.StartCluster(b, harness.Options{Coordinators: members})
				c.Apply("s", 1, test.replicas)
				handoff, floor := measureHandoffs(b, c, test.followsRoles)
				report(b, "handoff", handoff)
				report(b, "put-to-watch", floor)
				b.ReportMetric(float64(handoff)/float64(floor), "ratio")
			})
		}
	}
}

const handoffs = 200

func measureHandoffs(b *testing.B, c *harness.Cluster, followsRoles bool) (handoff, floor time.Duration) {
	clients := [2]*clientv3.Client{c.Connect(c.Endpoints...), c.Connect(c.Endpoints...)}
	putToWatch := watchProbe(b, clients[0], clients[1])
	primary := make(chan time.Time, 1)
	join := func(i int) (stop func()) {
		name := fmt.Sprint("w", i)
		stop = startWorker(b, worker.Config{Client: clients[i%2], Name: name}, announcePrimary(primary, followsRoles))
		harness.Eventually(b, "the worker has joined", func() bool {
			found, err := c.Admin.Workers(name).Get(b.Context())
			return err == nil && len(found) == 1
		})
		return stop
	}
	stop := join(0)
	<-primary

	var handoffTimes, floorTimes []time.Duration
	for i := 1; i <= handoffs; i++ {
		stopNext := join(i)
		// A change of specs lets in a worker that the leader holds back as part of a burst of joins.
		_, err := c.Admin.ApplySets(b.Context(), model.PartitionSet{Name: "empty", Replicas: 1 + i%2})
		require.NoError(b, err)
		require.NoError(b, c.Admin.Wait(b.Context()))

		floorTimes = append(floorTimes, putToWatch())
		began := time.Now()
		stop()
		handoffTimes = append(handoffTimes, (<-primary).Sub(began))
		stop = stopNext
	}
	stop()
	return median(handoffTimes), median(floorTimes)
}

func announcePrimary(primary chan<- time.Time, followsRoles bool) worker.Handler {
	return func(ctx context.Context, a *worker.Assignment) error {
		if a.Role() == worker.Primary {
			primary <- time.Now()
		}
		var changes <-chan worker.RoleChange
		if followsRoles {
			changes = a.RoleChanges()
		}
		for a.Ready(); ; {
			select {
			case change := <-changes:
				if change.Role == worker.Primary {
					primary <- time.Now()
				}
				change.Ack()
			case <-ctx.Done():
				return nil
			}
		}
	}
}

// watchProbe returns a function that times one put of 100 bytes until another client's watch has it.
// Two puts go first, so that nothing is cold.
func watchProbe(b *testing.B, writer, watcher *clientv3.Client) func() time.Duration {
	events := watcher.Watch(b.Context(), "probe", clientv3.WithCreatedNotify())
	<-events
	return func() (latency time.Duration) {
		for range 3 {
			arrived := make(chan time.Time, 1)
			go func() {
				<-events
				arrived <- time.Now()
			}()
			began := time.Now()
			_, err := writer.Put(b.Context(), "probe", string(make([]byte, 100)))
			require.NoError(b, err)
			latency = (<-arrived).Sub(began)
		}
		return latency
	}
}
