package admin_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

func TestRestrictions(t *testing.T) {
	c := coordtest.StartEtcd(t)
	_, err := c.Admin.Cordon(t.Context(), "w")
	require.ErrorIs(t, err, admin.ErrNotFound)
	register(t, c, model.Worker{Name: "w"})
	const cordoned, both = `{"format":1,"cordoned":true}`, `{"format":1,"cordoned":true,"draining":true}`
	drain := func(client *admin.Client) func(context.Context, string) (admin.Restricted, error) {
		return func(ctx context.Context, worker string) (admin.Restricted, error) {
			return client.DrainWithin(ctx, worker, admin.Forever)
		}
	}
	for i, step := range []struct {
		do      func(context.Context, string) (admin.Restricted, error)
		outcome admin.Outcome
		value   string
	}{
		{c.Admin.Uncordon, admin.Unchanged, ""},
		{drain(c.Admin), admin.Changed, `{"format":1,"draining":true}`},
		{c.Admin.Undrain, admin.Changed, ""},
		{c.Admin.Cordon, admin.Changed, cordoned},
		{c.Admin.Cordon, admin.Unchanged, cordoned},
		{drain(c.Admin), admin.Changed, both},
		{c.Admin.Undrain, admin.Changed, cordoned},
		{drain(c.Admin), admin.Changed, both},
		{c.Admin.Uncordon, admin.Changed, ""},
		{drain(before(c, func() { _, _ = c.Admin.Cordon(t.Context(), "w") })), admin.Changed, both},
	} {
		r, err := step.do(t.Context(), "w")
		require.NoError(t, err)
		require.Equal(t, step.outcome, r.Outcome, i)
		value, exists := stored(t, c, keys.Of(records.Restriction))["w"]
		require.Equal(t, step.value, value, i)
		require.Equal(t, step.value != "", exists, i)
	}
}

func TestRestrictionOutlastsItsWorker(t *testing.T) {
	c := coordtest.StartEtcd(t)
	_, lease := register(t, c, model.Worker{Name: "w", Cordoned: true})
	r, err := c.Admin.Drain(t.Context(), "w")
	require.NoError(t, err)
	require.Equal(t, model.Restriction{Cordoned: true}, r.Own)
	_, err = c.Client.Revoke(t.Context(), lease)
	require.NoError(t, err)
	require.NoError(t, c.Admin.WaitForDrain(t.Context(), "w", nil))

	live, err := c.Admin.Workers("").Get(t.Context())
	require.NoError(t, err)
	require.Empty(t, live)
	roster, err := c.Admin.Roster("").Get(t.Context())
	require.NoError(t, err)
	require.Equal(t, []admin.Worker{{Worker: model.Worker{Name: "w", Draining: true}, Gone: true}}, roster)
	_, err = c.Admin.Undrain(t.Context(), "w")
	require.NoError(t, err)
	require.Empty(t, stored(t, c, keys.Of(records.Restriction)))
}

func TestDrainWaitsForTheLeaderAndTheLastGrant(t *testing.T) {
	c := coordtest.StartEtcd(t)
	w, _ := register(t, c, model.Worker{Name: "w"})
	acknowledge(t, c)
	_, err := c.Admin.Drain(t.Context(), "w")
	require.NoError(t, err)

	nowhere := records.Encode(&records.SetStatusRecord{SetStatus: model.SetStatus{Settled: true, Reason: "nowhere to go"}})
	var shown []string
	steps := []func(){
		func() { grant(t, c, "w", w, replica("0", model.Primary), replica("1", model.Standby)) },
		func() { acknowledge(t, c) },
		func() { grant(t, c, "w", w, replica("0", model.Primary)) },
		func() { put(t, c, keys.Named(records.SetStatus, "s"), nowhere) },
		func() { grant(t, c, "w", w) },
	}
	require.NoError(t, c.Admin.WaitForDrain(t.Context(), "w", func(p admin.DrainProgress) {
		steps[len(shown)]()
		shown = append(shown, p.String())
	}))
	require.Equal(t, []string{
		"0 replicas left; waiting for the leader", "2 replicas left; waiting for the leader",
		"2 replicas left", "1 replica left", "1 replica left; set s: nowhere to go",
	}, shown)

	grant(t, c, "w", w, replica("0", model.Primary))
	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorContains(t, c.Admin.WaitForDrain(ctx, "w", func(admin.DrainProgress) { cancel() }), "1 replica left; set s: nowhere to go")
	undrain := func(admin.DrainProgress) { _, _ = c.Admin.Undrain(t.Context(), "w") }
	require.ErrorContains(t, c.Admin.WaitForDrain(t.Context(), "w", undrain), "no longer draining")
}

func TestOnlyANewDeadlineReplacesADrains(t *testing.T) {
	c := coordtest.StartEtcd(t)
	register(t, c, model.Worker{Name: "w"})
	for _, limit := range []time.Duration{admin.DefaultDrainTime, 0, admin.Forever} {
		began := time.Now().Truncate(time.Millisecond)
		first, err := c.Admin.Drain(t.Context(), "w")
		if limit != admin.DefaultDrainTime {
			first, err = c.Admin.DrainWithin(t.Context(), "w", limit)
		}
		require.NoError(t, err)
		if limit == admin.Forever {
			require.Zero(t, first.Stored.Deadline)
		} else {
			require.WithinRange(t, first.Stored.Deadline, began.Add(limit), time.Now().Add(limit))
		}
		again, err := c.Admin.Drain(t.Context(), "w")
		require.NoError(t, err)
		require.Equal(t, admin.Restricted{Worker: "w", Outcome: admin.Unchanged, Stored: first.Stored}, again)
	}
}

func TestDrainWaitsForTasks(t *testing.T) {
	c := coordtest.StartEtcd(t)
	w, _ := register(t, c, model.Worker{Name: "w"})
	r, err := c.Admin.Drain(t.Context(), "w")
	require.NoError(t, err)
	page, group := model.PageID{Worker: "w"}, model.GroupID{JobID: etl, Group: "g"}
	grantTasks := func(count int, withdrawn model.Token) {
		tasks := model.TaskPage{PageID: page, Incarnation: w, Token: 9}
		terms := model.TaskTerms{Work: &model.Work{GroupID: group}, Token: 1, Attempt: 1, Withdrawn: withdrawn}
		for i := range count {
			tasks.Grants = append(tasks.Grants, model.TaskGrant{TaskTerms: terms, Index: i})
		}
		put(t, c, keys.Page(records.TaskPage, page), records.EncodeTaskPage(tasks))
	}
	stuck := model.TaskReport{PageID: page, Incarnation: w, Holdings: []model.TaskHolding{{GroupID: group, State: model.Stopping, Stuck: true}}}
	grant(t, c, "w", w, replica("0", model.Primary))
	grantTasks(2, 0)
	acknowledge(t, c)

	var shown []string
	steps := []func(){
		func() { grant(t, c, "w", w) },
		func() { grantTasks(1, 5) },
		func() { put(t, c, keys.Page(records.TaskReport, page), records.EncodeTaskReport(stuck)) },
		func() { grantTasks(0, 0) },
	}
	require.NoError(t, c.Admin.WaitForDrain(t.Context(), "w", func(p admin.DrainProgress) {
		steps[len(shown)]()
		shown = append(shown, p.String())
	}))
	until := " left; tasks may finish until " + r.Stored.Deadline.Format(time.RFC3339)
	require.Equal(t, []string{
		"1 replica and 2 tasks" + until, "2 tasks" + until, "1 task left",
		"1 task left; task ana/etl/g/0 was told to stop, and has not; kill the worker, or evict it",
	}, shown)
}

func TestWorkerUsesWhatItsReplicasAndTasksNeed(t *testing.T) {
	c := coordtest.StartEtcd(t)
	c.Apply("{kind: PartitionSet, name: s, partitions: 2, resources: {cpu: 1}}")
	w, _ := register(t, c, model.Worker{Name: "w"})
	grant(t, c, "w", w, replica("0", model.Primary), replica("1", model.Standby))
	work := &model.Work{GroupID: model.GroupID{JobID: etl, Group: "g"}, Resources: model.Resources{"cpu": 100, "gpu": 1000}}
	for number, incarnation := range []model.Incarnation{w, w - 1} {
		page := model.TaskPage{PageID: model.PageID{Worker: "w", Number: number}, Incarnation: incarnation}
		for i := range 3 {
			page.Grants = append(page.Grants, model.TaskGrant{TaskTerms: model.TaskTerms{Work: work, Attempt: 1, Slot: i % 2}, Index: i})
		}
		put(t, c, keys.Page(records.TaskPage, page.PageID), records.EncodeTaskPage(page))
	}
	workers, err := c.Admin.Workers("w").Get(t.Context())
	require.NoError(t, err)
	require.Equal(t, []admin.Worker{{
		Worker: model.Worker{Name: "w"}, Replicas: 2, Primaries: 1, Tasks: 3, SlotsUsed: 2, Used: model.Resources{"cpu": 2300, "gpu": 3000},
	}}, workers)
}

func TestPauseAndResume(t *testing.T) {
	c := coordtest.StartEtcd(t)
	for keysLeft, do := range []func(context.Context) (admin.Outcome, error){c.Admin.Resume, c.Admin.Pause} {
		put(t, c, keys.Of(records.Pause), nil)
		for _, want := range []admin.Outcome{admin.Changed, admin.Unchanged} {
			outcome, err := do(t.Context())
			require.NoError(t, err)
			require.Equal(t, want, outcome)
			require.Len(t, stored(t, c, keys.Of(records.Pause)), keysLeft)
		}
	}
	put(t, c, keys.Of(records.ClusterStatus), records.Encode(&records.ClusterRecord{Paused: true, Recovering: true}))
	status, err := c.Admin.Status(t.Context())
	require.NoError(t, err)
	require.True(t, status.Paused && status.Recovering)
}

func TestEvictionIsRecordedBeforeTheLeaseGoes(t *testing.T) {
	c := coordtest.StartEtcd(t)
	_, _, err := c.Admin.Evict(t.Context(), "w")
	require.ErrorIs(t, err, admin.ErrNotFound)
	w, _ := register(t, c, model.Worker{Name: "w"})
	outcome, ttl, err := (&tap{onWrite: func(send send) (*pb.TxnResponse, error) {
		response, err := send()
		require.Len(t, stored(t, c, keys.Of(records.Registration)), 1)
		return response, err
	}}).client(c).Evict(t.Context(), "w")
	require.NoError(t, err)
	require.Equal(t, admin.Changed, outcome)
	require.Equal(t, 90*time.Second, ttl)
	require.JSONEq(t, fmt.Sprintf(`{"format": 1, "incarnation": %d, "ttl": "1m30s"}`, w), stored(t, c, keys.Of(records.Eviction))["w"])
	require.Empty(t, stored(t, c, keys.Of(records.Registration)))
	outcome, _, err = c.Admin.Evict(t.Context(), "w")
	require.NoError(t, err)
	require.Equal(t, admin.Unchanged, outcome)

	// The record for a successor stands for the first worker too, which may have had the longer lease.
	put(t, c, keys.Named(records.Eviction, "w"), records.Encode(&records.EvictionRecord{Eviction: model.Eviction{Incarnation: 1, TTL: model.Duration(time.Hour)}}))
	w, _ = register(t, c, model.Worker{Name: "w"})
	_, _, err = c.Admin.Evict(t.Context(), "w")
	require.NoError(t, err)
	require.JSONEq(t, fmt.Sprintf(`{"format": 1, "incarnation": %d, "ttl": "1h0m0s"}`, w), stored(t, c, keys.Of(records.Eviction))["w"])
}

func TestEvictionSparesASuccessor(t *testing.T) {
	c := coordtest.StartEtcd(t)
	_, lease := register(t, c, model.Worker{Name: "w"})
	outcome, _, err := before(c, func() {
		_, err := c.Client.Revoke(t.Context(), lease)
		require.NoError(t, err)
		register(t, c, model.Worker{Name: "w"})
	}).Evict(t.Context(), "w")
	require.NoError(t, err)
	require.Equal(t, admin.Unchanged, outcome)
	require.Len(t, stored(t, c, keys.Of(records.Registration)), 1)
	require.Empty(t, stored(t, c, keys.Of(records.Eviction)))
}
