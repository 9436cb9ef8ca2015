package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

func TestReplicasAndWorkersAreCounted(t *testing.T) {
	c, first := start(t)
	c.StartWorker("a", func(ctx context.Context, a *worker.Assignment) error {
		if a.Set == "broken" {
			return errors.New("no")
		}
		return serve(ctx, a)
	})
	c.StartWorkerWith(worker.Config{Name: "b", Cordoned: true}, serve)
	c.Apply("{kind: PartitionSet, name: orders, partitions: 5, replicas: 2}")
	first.await(t, values{
		"settled": 1, "partition_sets": 1, "wanted_replicas": 10, `replicas{state="ready"}`: 5, `workers{state="active"}`: 1, `workers{state="cordoned"}`: 1,
		`troubled_replicas{trouble="unplaced"}`: 5, `set_troubled_replicas{set="orders", trouble="unplaced"}`: 5,
		`events_total{action="joined", kind="worker"}`: 2, "damaged_records": 0, "busy_seconds": 0,
	})

	c.Apply("{kind: PartitionSet, name: broken, partitions: 3}")
	_, err := c.Admin.Drain(t.Context(), "b")
	require.NoError(t, err)
	_, err = c.Admin.Pause(t.Context())
	require.NoError(t, err)
	for i := range 25 { // more than a status lists
		_, err = c.Client.Put(t.Context(), records.Under("").Named(records.SetSpec, fmt.Sprint("bad", i)), "{")
		require.NoError(t, err)
	}
	first.await(t, values{
		"settled": 0, "paused": 1, "damaged_records": 25, `set_troubled_replicas{set="broken", trouble="failing"}`: 3,
		`workers{state="cordoned"}`: 0, `workers{state="draining"}`: 1,
	})

	require.NoError(t, errors.Join(c.Admin.DeleteSet(t.Context(), "orders"), c.Admin.DeleteSet(t.Context(), "broken")))
	require.Empty(t, first.await(t, values{"partition_sets": 0, `replicas{state="ready"}`: 0}).named("set_troubled_replicas"))
}

func TestHandoffsAndFailoversAreTimedUntilAPrimaryIsReady(t *testing.T) {
	const loading = 120 * time.Millisecond
	c, first := start(t)
	c.StartWorker("a", serve)
	c.Apply("{kind: PartitionSet, name: orders, partitions: 4, maxMoving: 4}")
	c.Wait()
	first.await(t, values{"settled": 1, "handoff_duration_seconds_count": 0, "failover_duration_seconds_count": 0})

	c.StartWorker("b", func(ctx context.Context, a *worker.Assignment) error {
		time.Sleep(loading)
		return serve(ctx, a)
	})
	c.Wait()
	moved := first.await(t, values{"handoff_duration_seconds_count": 2, `handoff_duration_seconds_bucket{le="0.1"}`: 0, "failover_duration_seconds_count": 0})
	require.GreaterOrEqual(t, moved["handoff_duration_seconds_sum"], 2*loading.Seconds())

	_, err := c.Admin.Cordon(t.Context(), "a") // so that it takes nothing back when it joins again
	require.NoError(t, err)
	began := time.Now()
	_, err = c.Client.Delete(t.Context(), records.Under("").Named(records.Registration, "a"))
	require.NoError(t, err)
	failed := first.await(t, values{"failover_duration_seconds_count": 2, `failover_duration_seconds_bucket{le="0.1"}`: 0, "handoff_duration_seconds_count": 2})
	require.Less(t, failed["failover_duration_seconds_sum"], 2*time.Since(began).Seconds())
	require.Positive(t, failed["commit_duration_seconds_sum"])
	require.Greater(t, failed["cycle_duration_seconds_sum"], failed["commit_duration_seconds_sum"])
}

const queuesAndBookings = `
{kind: Queue, name: root.a, weight: 3, preemption: {belowShare: never}}
---
{kind: Queue, name: root.b, maxRunningJobs: 1, reservable: {capacity: {cpu: 4}}}
---
{kind: Job, name: hog, queue: root.b, groups: [{name: g, count: 8, resources: {cpu: 1}}]}
---
{kind: Reservation, name: nightly, queue: root.b, arrival: "2100-01-01T22:00:00Z", deadline: "2100-01-02T06:00:00Z",
 every: 24h, until: "2100-01-03T12:00:00Z", stages: [{resources: {cpu: 1}, count: 3, gang: 3, duration: 1h}]}`

func TestJobsSharesAndBookings(t *testing.T) {
	c, first := start(t)
	c.StartWorkerWith(worker.Config{Name: "w", Capacity: model.Resources{"cpu": 8 * model.Unit}, HandoverTimeout: time.Millisecond}, serve)
	c.Apply(queuesAndBookings)
	c.Wait()
	began := time.Now()
	c.Apply(`{kind: Job, name: starved, queue: root.a, groups: [{name: g, count: 10, resources: {cpu: 1}}]}
---
{kind: Job, name: second, queue: root.b, groups: [{name: g}]}`)
	of := func(metric, queue string) string {
		return fmt.Sprintf(`queue_%s{pool="default", queue=%q, resource="cpu"}`, metric, queue)
	}
	got := first.await(t, values{
		`jobs{state="running"}`: 1, `jobs{state="waiting"}`: 2, `tasks{state="running"}`: 8, `tasks{state="waiting"}`: 11,
		`waiting_jobs{cause="infeasible"}`: 1, `waiting_jobs{cause="limit"}`: 1, `queue_jobs{queue="root.b", state="waiting"}`: 1,
		of("fair_share", "root.a"): 6, of("used", "root.a"): 0, of("demand", "root.a"): 10, of("fair_share", "root.b"): 2, of("used", "root.b"): 8,
		`reservations{state="accepted"}`: 1, `bookings{phase="coming"}`: 2, `booked_tasks{phase="coming"}`: 6, `bookings{phase="open"}`: 0,
	})
	require.Positive(t, got["longest_job_wait_seconds"])
	require.Less(t, got["longest_job_wait_seconds"], time.Since(began).Seconds())

	require.NoError(t, c.Admin.DeleteJob(t.Context(), model.JobID{User: "anonymous", Name: "starved"}))
	c.Wait()
	require.NoError(t, c.Admin.DeleteQueue(t.Context(), "root.a"))
	require.Eventually(t, func() bool { return len(first.scrape(t).named("queue_used")) == 3 }, time.Minute, 10*time.Millisecond)
	require.NotContains(t, first.await(t, values{`jobs{state="waiting"}`: 1, of("fair_share", "root.b"): 8}), of("used", "root.a"))
}

func TestSeriesAreBounded(t *testing.T) {
	c, first := start(t)
	capacity := model.Resources{}
	for i := range 8 {
		capacity[fmt.Sprint("r", i)] = model.Unit
	}
	c.StartWorkerWith(worker.Config{Name: "w", Capacity: capacity, Accepts: model.Accepts{Sets: []string{}}}, serve)
	c.Apply(many(150, "{kind: Queue, name: root.q%03d.leaf}"))
	c.Apply(many(30, "{kind: PartitionSet, name: s%d, partitions: 1}") + "\n---\n{kind: PartitionSet, name: worst, partitions: 9}")
	// There are 302 queues, and 62 of them have all 8 resources within the 500.
	got := first.await(t, values{`troubled_replicas{trouble="unplaced"}`: 39, `set_troubled_replicas{set="worst", trouble="unplaced"}`: 9, "omitted_queues": 240})
	require.Len(t, got.named("set_troubled_replicas"), 20)
	require.Len(t, got.named("queue_jobs"), 2*100)
	require.Len(t, got.named("queue_used"), 500)
	require.Contains(t, got, `queue_jobs{queue="root.q097", state="running"}`, "parents come first")
}

func TestOnlyTheLeaderExportsTheClustersGauges(t *testing.T) {
	c, first := start(t)
	c.StartWorker("w", serve)
	c.Apply("{kind: PartitionSet, name: orders, partitions: 4}")
	leading := values{"leader": 1, "terms_total": 1, "takeover_duration_seconds_count": 1, "candidates": 2, `replicas{state="ready"}`: 4}
	first.await(t, values{"leader": 1})
	link := testproxy.Start(t, c.Endpoints[0])
	second := startCoordinator(c, leader.Config{Name: "second", Client: c.Connect(link.URL), TTL: 3 * time.Second})
	first.await(t, leading)
	standby := second.await(t, values{"leader": 0, "terms_total": 0})
	require.NotContains(t, standby, "candidates")

	require.NoError(t, c.Admin.Depose(t.Context(), "first"))
	second.await(t, leading)
	requireNoGauges := func(deposed target) {
		for name := range deposed.await(t, values{"leader": 0}) {
			if _, onStandby := standby[name]; !onStandby {
				require.Contains(t, name, "events_total")
			}
		}
	}
	requireNoGauges(first)

	link.Cut() // nobody tells it this time
	defer link.Mend()
	requireNoGauges(second)
}

func TestLeaderThatCannotCommitIsBusyAndIsStillScraped(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	link := testproxy.Start(t, c.Endpoints[0])
	first := startCoordinator(c, leader.Config{Name: "first", Client: c.Connect(link.URL), TTL: time.Minute})
	first.await(t, values{"settled": 1, "busy_seconds": 0})
	link.HoldRequests()
	c.Apply("{kind: PartitionSet, name: orders, partitions: 4}")
	require.Eventually(t, func() bool { return first.scrape(t)["busy_seconds"] > 0.3 }, time.Minute, 10*time.Millisecond)
	link.Mend()
	first.await(t, values{"partition_sets": 1, "busy_seconds": 0, "cycle_failures_total": 0})

	_, err := c.Client.Put(t.Context(), records.Under("").Of(records.Epoch), `{"format":1,"name":"other"}`)
	require.NoError(t, err)
	require.NoError(t, c.Admin.DeleteSet(t.Context(), "orders"))
	first.await(t, values{"partition_sets": 0, "cycle_failures_total": 1, "takeover_duration_seconds_count": 1})
}
