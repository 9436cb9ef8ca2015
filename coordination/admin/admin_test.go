package admin_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
)

func set(name string, partitions int) model.PartitionSet {
	return model.PartitionSet{Name: name, Partitions: model.Partitions{Count: partitions}}
}

func readyUnlessSlow(ctx context.Context, a *worker.Assignment) error {
	if a.Set != "slow" {
		a.Ready()
	}
	<-ctx.Done()
	return nil
}

func planWith(t *testing.T, client *admin.Client, proposal scheduling.Proposal) (scheduling.Plan, error) {
	t.Helper()
	m := &manifest.Manifest{Workers: proposal.Workers, Reservations: proposal.Reservations}
	forecast, err := client.WhatIf(t.Context(), admin.WhatIf{Manifest: m, TimeLimit: time.Minute})
	return forecast.Plan, err
}

func briefly(t *testing.T) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestApplyReportsEachOutcome(t *testing.T) {
	c := coordtest.StartEtcd(t)
	sets := make([]model.PartitionSet, 300)
	for i := range sets {
		sets[i] = set(fmt.Sprint("s", i), 1)
	}
	outcomes, err := c.Admin.ApplySets(t.Context(), sets[:299]...)
	require.NoError(t, err)
	require.Equal(t, slices.Repeat([]admin.Outcome{admin.Created}, 299), outcomes)

	sets[297].Replicas, sets[298].Replicas = 1, 2
	outcomes, err = c.Admin.ApplySets(t.Context(), sets...)
	require.NoError(t, err)
	require.Equal(t, append(slices.Repeat([]admin.Outcome{admin.Unchanged}, 298), admin.Changed, admin.Created), outcomes)
}

func TestApplyWritesNothingIfAnySetIsInvalid(t *testing.T) {
	c := coordtest.StartEtcd(t)
	huge := model.PartitionSet{Name: "huge"}
	for i := range 10_000 {
		huge.Partitions.Named = append(huge.Partitions.Named, model.Partition{Name: fmt.Sprint(strings.Repeat("x", 200), i)})
	}
	for _, bad := range []model.PartitionSet{set("a/b", 1), set("good", 2), set("negative", -1), huge} {
		_, err := c.Admin.ApplySets(t.Context(), set("good", 1), bad)
		var invalid *admin.InvalidError
		require.ErrorAs(t, err, &invalid)
		require.Equal(t, 1, invalid.Index)
	}
	sets, err := c.Admin.PartitionSets("").Get(t.Context())
	require.NoError(t, err)
	require.Empty(t, sets)
}

func TestWaitIsNotFooledByAnOldStatus(t *testing.T) {
	for name, change := range map[string]func(*coordtest.Cluster){
		"apply":  func(c *coordtest.Cluster) { c.Apply("{kind: PartitionSet, name: s, partitions: 2}") },
		"delete": func(c *coordtest.Cluster) { require.NoError(t, c.Admin.DeleteSet(t.Context(), "s")) },
		"join":   func(c *coordtest.Cluster) { c.StartWorker("w", readyUnlessSlow) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := coordtest.StartEtcd(t)
			stop := c.StartCoordinator(leader.Config{Name: "c"})
			c.Apply("{kind: PartitionSet, name: s, partitions: 1}")
			c.Wait()
			stop()
			change(c)
			require.ErrorContains(t, c.Admin.Wait(briefly(t)), "no coordinator is running")
			require.Error(t, c.Admin.WaitForSet(briefly(t), "s"))
		})
	}
}

func TestWaitForOneSetIgnoresOthers(t *testing.T) {
	c := coordtest.Start(t)
	c.StartWorker("w", readyUnlessSlow)
	c.Apply("[{kind: PartitionSet, name: slow, partitions: 1}, {kind: PartitionSet, name: quick, partitions: 1}]")
	require.NoError(t, c.Admin.WaitForSet(t.Context(), "quick"))
	require.ErrorContains(t, c.Admin.Wait(briefly(t)), `set slow: partition "0" waits for its handler on worker w to be ready`)
	require.ErrorIs(t, c.Admin.WaitForSet(t.Context(), "missing"), admin.ErrNotFound)
	require.ErrorContains(t, c.Admin.WaitForWorker(briefly(t), "missing"), "has not registered")
}

func TestLivePlanIsWhatThenHappens(t *testing.T) {
	c := coordtest.Start(t)
	for _, name := range []string{"c", "a", "b"} {
		c.StartWorker(name, readyUnlessSlow)
	}
	c.Apply("[{kind: PartitionSet, name: x, partitions: 20, replicas: 2}, {kind: PartitionSet, name: y, partitions: 7}]")
	before := c.Wait()

	plan, err := planWith(t, c.Admin, scheduling.Proposal{Workers: []model.Worker{{Name: "d"}}})
	require.NoError(t, err)
	require.Equal(t, 11, plan.Moves)
	require.Equal(t, before, c.Wait(), "the plan changed something")

	c.StartWorker("d", readyUnlessSlow)
	after := c.Wait()
	for i := range after {
		after[i].Token, after[i].State = 0, ""
	}
	require.Equal(t, plan.Assignments, after)
}

func TestPrefixesAreSeparateClusters(t *testing.T) {
	c := coordtest.Start(t)
	c.StartCoordinator(leader.Config{Name: "other", Prefix: "/coordinator2"})
	c.StartWorkerWith(worker.Config{Name: "w", Prefix: "/coordinator2/"}, readyUnlessSlow)
	other := admin.New(c.Client, "/coordinator2")
	_, err := other.ApplySets(t.Context(), set("s", 3))
	require.NoError(t, err)
	require.NoError(t, other.Wait(t.Context()))

	workers, err := other.Workers("").Get(t.Context())
	require.NoError(t, err)
	require.Equal(t, []admin.Worker{{Worker: model.Worker{Name: "w"}, Replicas: 3, Primaries: 3}}, workers)
	require.Empty(t, c.Wait())
}
