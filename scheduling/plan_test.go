package scheduling_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

func plan(t *testing.T, workers []string, before scheduling.Plan, sets ...model.PartitionSet) scheduling.Plan {
	t.Helper()
	var specs []model.Worker
	for _, name := range workers {
		specs = append(specs, model.Worker{Name: name})
	}
	after, err := scheduling.PlanOffline(scheduling.Proposal{Workers: specs, Sets: sets}, before.Assignments, time.Time{}, nil)
	require.NoError(t, err)
	seen := map[[3]string]bool{}
	for _, a := range after.Assignments {
		require.False(t, seen[[3]string{a.Worker, a.Set, a.Partition}], "two replicas on one worker")
		seen[[3]string{a.Worker, a.Set, a.Partition}] = true
	}
	return after
}

var empty scheduling.Plan

func manySets(n, partitions, replicas int) (sets []model.PartitionSet) {
	for _, name := range names("s", n) {
		sets = append(sets, set(name, partitions, replicas))
	}
	return sets
}

func TestB1SecondWorkerTakesHalf(t *testing.T) {
	s := set("s", 10, 1)
	require.Equal(t, 5, plan(t, names("w", 2), plan(t, names("w", 1), empty, s), s).Moves)
}

func TestB2GrowAndShrink(t *testing.T) {
	last := empty
	for _, want := range [][]int{{3, 3}, {2, 2, 2}, {3, 3}} {
		last = plan(t, names("w", len(want)), last, set("s", 3, 2))
		require.Equal(t, want, loads(last.Assignments, anyReplica))
	}
}

func TestB3TooFewWorkers(t *testing.T) {
	s := set("s", 4, 3)
	none := plan(t, nil, empty, s)
	require.Equal(t, 12, none.PartitionSets[0].Unplaced)
	require.Contains(t, none.PartitionSets[0].Reason, "no worker")

	two := plan(t, names("w", 2), none, s)
	require.Len(t, two.Assignments, 8)
	require.Contains(t, two.PartitionSets[0].Reason, "needs as many workers, and the cluster has 2")

	three := plan(t, names("w", 3), two, s)
	require.Len(t, three.Assignments, 12)
	require.Zero(t, three.Moves)
	require.Equal(t, []scheduling.SetPlan{{Name: "s"}}, withoutChanges(three.PartitionSets))
}

func TestB4PartitionsComeAndGo(t *testing.T) {
	workers := names("w", 4)
	eight := plan(t, workers, empty, set("s", 8, 1))
	twelve := plan(t, workers, eight, set("s", 12, 1))
	require.Len(t, twelve.Assignments, 12)
	require.Subset(t, twelve.Assignments, eight.Assignments)
	again := plan(t, workers, twelve, set("s", 8, 1))
	require.Equal(t, eight.Assignments, again.Assignments)
	require.Equal(t, model.Change{Stop: 4}, again.Changes.Replicas)
}

func TestB5ManyTinySets(t *testing.T) {
	got := plan(t, names("w", 10), empty, manySets(100, 1, 1)...)
	require.Equal(t, slices.Repeat([]int{10}, 10), loads(got.Assignments, anyReplica))
}

func TestB6EachSetIsEven(t *testing.T) {
	got := plan(t, names("w", 2), empty, set("a", 24, 1), set("b", 24, 1), set("c", 96, 1))
	for name, each := range map[string]int{"a": 12, "b": 12, "c": 48} {
		require.Equal(t, []int{each, each}, loads(got.Assignments, func(a model.Assignment) bool { return a.Set == name }))
	}
}

func TestB7PrimariesAreEvenAcrossSets(t *testing.T) {
	got := plan(t, names("w", 3), empty, manySets(9, 1, 3)...)
	require.Equal(t, []int{3, 3, 3}, loads(got.Assignments, isPrimary))
}

func TestB14SettledClusterStaysPut(t *testing.T) {
	workers, sets := names("w", 7), append(manySets(5, 3, 2), set("big", 50, 3), set("single", 9, 1))
	settled := plan(t, workers, empty, sets...)
	again := plan(t, workers, settled, sets...)
	require.Equal(t, settled.Assignments, again.Assignments)
	require.Zero(t, again.Changes.ReplicaChanges)

	reversed := scheduling.Plan{Assignments: slices.Clone(settled.Assignments)}
	slices.Reverse(workers)
	slices.Reverse(sets)
	slices.Reverse(reversed.Assignments)
	require.Equal(t, settled.Assignments, plan(t, workers, reversed, sets...).Assignments)
}

func TestReplacementInheritsTheNumber(t *testing.T) {
	s := set("s", 8, 3)
	before := plan(t, names("w", 4), empty, s)
	after := plan(t, []string{"w0", "w1", "w2", "next"}, before, s)
	require.Equal(t, 6, after.Moves)
	for i, was := range before.Assignments {
		if was.Worker == "w3" {
			was.Worker = "next"
		}
		require.Equal(t, was.Worker, after.Assignments[i].Worker)
	}
}

func TestFewerReplicasMoveNothing(t *testing.T) {
	before := plan(t, names("w", 5), empty, set("s", 20, 3))
	after := plan(t, names("w", 5), before, set("s", 20, 2))
	require.Zero(t, after.Moves)
	require.Equal(t, slices.Repeat([]int{8}, 5), loads(after.Assignments, anyReplica))
}

func TestRunningReplicasMayLackOrShareNumbers(t *testing.T) {
	for _, number := range []int{model.AnyReplica, 0} {
		before := scheduling.Plan{Assignments: []model.Assignment{
			{Worker: "w2", Set: "s", Partition: "0", Replica: number, Role: model.Standby},
			{Worker: "w3", Set: "s", Partition: "0", Replica: number, Role: model.Primary},
		}}
		want := []model.Assignment{
			{Worker: "w3", Set: "s", Partition: "0", Replica: 0, Role: model.Primary},
			{Worker: "w2", Set: "s", Partition: "0", Replica: 1, Role: model.Standby},
		}
		require.Equal(t, want, plan(t, names("w", 4), before, set("s", 1, 2)).Assignments)
	}
}

func TestImpossibleRunningStateIsRefused(t *testing.T) {
	first := model.Assignment{Worker: "a", Set: "s", Partition: "0", Role: model.Primary}
	for worker, want := range map[string]string{"a": "twice", "b": "has a primary"} {
		second := first
		second.Worker = worker
		_, err := scheduling.PlanOffline(scheduling.Proposal{}, []model.Assignment{first, second}, time.Time{}, nil)
		require.ErrorContains(t, err, want)
	}
}

func ExamplePlanOffline() {
	workers := []model.Worker{{Name: "a"}, {Name: "b"}}
	sets := []model.PartitionSet{{Name: "orders", Partitions: model.Partitions{Count: 2}, Replicas: 3}}
	plan, _ := scheduling.PlanOffline(scheduling.Proposal{Workers: workers, Sets: sets}, nil, time.Time{}, nil)
	fmt.Println(len(plan.Assignments), "placed")
	fmt.Println(plan.PartitionSets[0].Reason)
	// Output:
	// 4 placed
	// 2 of 6 replicas unplaced: a partition of 3 replicas needs as many workers, and the cluster has 2
}

func withoutChanges(sets []scheduling.SetPlan) []scheduling.SetPlan {
	for i := range sets {
		sets[i].ReplicaChanges = scheduling.ReplicaChanges{}
	}
	return sets
}
