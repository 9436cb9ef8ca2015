package admin_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// These tests have a real leader act on what the client writes.

func TestDrainEmptiesAWorkerOnceThereIsRoom(t *testing.T) {
	c := coordtest.Start(t)
	c.StartWorker("a", readyUnlessSlow)
	c.Apply("{kind: PartitionSet, name: s, partitions: 4}")
	c.Wait()
	r, err := c.Admin.Drain(t.Context(), "a")
	require.NoError(t, err)
	joined := false
	require.NoError(t, c.Admin.WaitForDrain(t.Context(), "a", func(p admin.DrainProgress) {
		if p.Reason != "" && !joined {
			require.Equal(t, 4, p.Replicas)
			c.StartWorker("b", readyUnlessSlow)
			joined = true
		}
	}))
	require.True(t, joined)
	c.Wait()
	workers, err := c.Admin.Roster("").Get(t.Context())
	require.NoError(t, err)
	require.Equal(t, []admin.Worker{
		{Worker: model.Worker{Name: "a", Draining: true}, Deadline: r.Stored.Deadline},
		{Worker: model.Worker{Name: "b"}, Replicas: 4, Primaries: 4},
	}, workers)
}

func TestAddedPartitionRunsWhereItIsPinned(t *testing.T) {
	c := coordtest.Start(t)
	c.StartWorker("a", readyUnlessSlow)
	c.StartWorker("b", readyUnlessSlow)
	c.Apply("{kind: PartitionSet, name: s, partitions: 0}")
	_, err := c.Admin.AddPartition(t.Context(), "s", model.Partition{Name: "p"})
	require.NoError(t, err)
	for _, worker := range []string{"a", "b"} {
		_, err = c.Admin.Pin(t.Context(), inS("p"), worker)
		require.NoError(t, err)
		require.Equal(t, worker, c.Wait()[0].Worker)
	}
	put(t, c, keys.Of(records.Fence), records.Encode(&records.Header{}))
	_, err = c.Admin.RemovePartition(t.Context(), "s", "p")
	require.NoError(t, err)
	require.Empty(t, c.Wait())
	status, err := c.Admin.Status(t.Context())
	require.NoError(t, err)
	require.Empty(t, status.Problems)
}

func TestPromoteStartsAPartitionThatLostItsState(t *testing.T) {
	c := coordtest.Start(t)
	_, lease := register(t, c, model.Worker{Name: "lost", OnDisk: map[string][]string{"s": {"0"}}})
	c.Apply("{kind: PartitionSet, name: s, partitions: 1, requireState: true}")
	page := awaitGrant(t, c, "lost")
	report := model.Report{PageID: page.PageID, Incarnation: page.Incarnation, Seen: page.Token, Holdings: []model.Holding{
		{Terms: page.Grants[0].Terms, Partition: "0", State: model.Ready},
	}}
	put(t, c, keys.Page(records.ReportPage, report.PageID), records.EncodeReport(report))
	c.Wait()
	_, err := c.Client.Revoke(t.Context(), lease)
	require.NoError(t, err)
	c.StartWorker("empty", readyUnlessSlow)
	for _, a := range c.Wait() {
		require.NotEqual(t, model.Primary, a.Role)
	}
	explanation, err := c.Admin.Explain(t.Context(), "s")
	require.NoError(t, err)
	require.Contains(t, fmt.Sprint(explanation.Findings), "promote")

	outcome, worker, err := c.Admin.Promote(t.Context(), inS("0"))
	require.NoError(t, err)
	require.Equal(t, admin.Changed, outcome)
	require.Equal(t, "empty", worker)
	require.Equal(t, model.Primary, c.Wait()[0].Role)
}

func awaitGrant(t *testing.T, c *coordtest.Cluster, worker string) model.Page {
	t.Helper()
	key := keys.Page(records.GrantPage, model.PageID{Worker: worker})
	written := <-c.Client.Watch(t.Context(), key, clientv3.WithRev(1))
	page, err := records.DecodePage(keys.Parse(key), written.Events[0].Kv.Value)
	require.NoError(t, err)
	return page
}

func TestWaitOutlastsTheShortestRetention(t *testing.T) {
	c := coordtest.Start(t)
	finish := make(chan struct{})
	c.StartWorker("w", func(context.Context, *worker.Assignment) error {
		<-finish
		return nil
	})
	c.Apply("{kind: Job, name: etl, user: ana, retention: 1ns, groups: [{name: g}]}")
	status, err := missing(c, func() {
		close(finish)
		require.Eventually(t, func() bool { return len(stored(t, c, keys.Of(records.JobSpec))) == 0 }, time.Minute, time.Millisecond)
	}).WaitForJob(t.Context(), etl)
	require.NoError(t, err)
	require.Equal(t, model.JobSucceeded, status.State)
}

func TestExplainJobClaimsNoStepThatNoLeaderHasTaken(t *testing.T) {
	c := coordtest.StartEtcd(t)
	register(t, c, model.Worker{Name: "w"})
	submit(t, c, job(etl, 2))
	explanation, err := c.Admin.ExplainJob(t.Context(), etl)
	require.NoError(t, err)
	require.Equal(t, model.TaskCounts{Tasks: 2, Waiting: 2}, explanation.Status.TaskCounts)
	require.Equal(t, "no coordinator is running", explanation.Findings[0].Reason)
}

func TestExplain(t *testing.T) {
	c := coordtest.Start(t)
	_, err := c.Admin.Explain(t.Context(), "s")
	require.ErrorIs(t, err, admin.ErrNotFound)
	c.StartWorker("w", readyUnlessSlow)
	c.Apply("{kind: PartitionSet, name: s, partitions: [one, {name: two, replicas: 2}]}")
	c.Wait()
	explanation, err := c.Admin.Explain(t.Context(), "s")
	require.NoError(t, err)
	require.Equal(t, model.Counts{Ready: 2, Unplaced: 1}, explanation.Status.Counts)
	require.Len(t, explanation.Findings, 1)
	require.Equal(t, model.FindingUnplaced, explanation.Findings[0].Kind)
	require.Equal(t, "two", explanation.Findings[0].Partition)

	put(t, c, keys.Named(records.SetSpec, "s"), []byte("garbage"))
	explanation, err = c.Admin.Explain(t.Context(), "s")
	require.NoError(t, err)
	require.Contains(t, explanation.Findings[0].Reason, "the stored spec cannot be used")
}
