package scheduling_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
	"github.com/coordinator/coordinator/scheduling/place"
)

// planOf plans a manifest with a document on each line.
func planOf(t *testing.T, before scheduling.Plan, documents ...string) scheduling.Plan {
	t.Helper()
	m, err := manifest.Parse(manifest.File{Name: "test", Data: []byte(strings.Join(documents, "\n---\n"))})
	require.NoError(t, err)
	cluster := scheduling.Proposal{Workers: m.Workers, Sets: m.PartitionSets, Jobs: m.Jobs, Pools: m.Pools}
	search := func(s *place.Search) place.Answer { return s.Run(t.Context()) }
	after, err := scheduling.PlanOffline(cluster, before.Assignments, time.Time{}, search)
	require.NoError(t, err)
	again, err := scheduling.PlanOffline(cluster, after.Assignments, time.Time{}, search)
	require.NoError(t, err)
	require.Equal(t, after.Assignments, again.Assignments, "a settled plan changed")
	return after
}

func workersOf(plan scheduling.Plan, set string) (workers []string) {
	for _, a := range plan.Assignments {
		if a.Set == set {
			workers = append(workers, a.Worker)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(workers)))
}

func TestB8FewerZonesThanReplicas(t *testing.T) {
	got := planOf(t, empty, "{kind: Worker, name: a, count: 2, labels: {zone: a}}", "{kind: Worker, name: b, labels: {zone: b}}",
		"{kind: PartitionSet, name: s, partitions: 7, replicas: 3, spread: zone}")
	require.Len(t, got.Assignments, 21)
}

func TestB9UnevenZones(t *testing.T) {
	got := planOf(t, empty, "{kind: Worker, name: a, count: 4, labels: {zone: a}}", "{kind: Worker, name: b, labels: {zone: b}}",
		"{kind: Worker, name: unlabelled}", "{kind: PartitionSet, name: s, partitions: 12, replicas: 3, spread: zone}")
	require.Equal(t, []int{3, 3, 3, 3, 12, 12}, loads(got.Assignments, anyReplica))
	require.Equal(t, []int{2, 2, 2, 2, 2, 2}, loads(got.Assignments, isPrimary))
}

func TestB10Weights(t *testing.T) {
	got := planOf(t, empty, "{kind: Worker, name: w, count: 2}", "{kind: Worker, name: big, weight: 2}", "{kind: PartitionSet, name: s, partitions: 100}")
	require.Equal(t, []int{25, 25, 50}, loads(got.Assignments, anyReplica))
}

func TestB11PrimariesComeFirstWhenRoomIsShort(t *testing.T) {
	const s = "{kind: PartitionSet, name: s, partitions: 6, replicas: 2}"
	full := planOf(t, empty, "{kind: Worker, name: w, count: 3, maxReplicas: 4}", s)
	got := planOf(t, full, "{kind: Worker, name: w, count: 2, maxReplicas: 4}", s)
	require.Len(t, got.Assignments, 8)
	require.Equal(t, []int{3, 3}, loads(got.Assignments, isPrimary))
	require.Equal(t, scheduling.SetPlan{Name: "s", Unplaced: 4, Reason: "4 of 12 replicas unplaced: 0 of 2 workers can take one: 2 at maxReplicas"},
		withoutChanges(got.PartitionSets)[0])
}

func TestB13SuccessorTakesAllThatADrainedWorkerHad(t *testing.T) {
	const s = "{kind: PartitionSet, name: s, partitions: 40}"
	last := planOf(t, empty, "{kind: Worker, name: old, count: 4}", s)
	for i := range 4 {
		documents := []string{s, fmt.Sprintf("{kind: Worker, name: new, count: %d}", i+1)}
		for j := i; j < 4; j++ {
			documents = append(documents, fmt.Sprintf("{kind: Worker, name: old-%d, draining: %t}", j, j == i))
		}
		next := planOf(t, last, documents...)
		require.Equal(t, 10, next.Moves)
		for p, a := range next.Assignments {
			require.Equal(t, strings.Replace(last.Assignments[p].Worker, fmt.Sprint("old-", i), fmt.Sprint("new-", i), 1), a.Worker)
		}
		last = next
	}
}

func TestSelectorPoolAndAcceptsAreHardRules(t *testing.T) {
	got := planOf(t, empty,
		"{kind: Worker, name: ssd, labels: {disk: ssd}}", "{kind: Worker, name: nvme, labels: {disk: nvme}, accepts: {sets: ['tenant-*', fast]}}",
		"{kind: Worker, name: gpu, pool: gpu}", "{kind: Worker, name: none, accepts: {sets: []}}", "{kind: Worker, name: plain}",
		"{kind: PartitionSet, name: fast, partitions: 9, selector: {disk: [ssd, nvme]}}", "{kind: PartitionSet, name: model, partitions: 9, pool: gpu}",
		"{kind: PartitionSet, name: tenant-1, partitions: 9}", "{kind: PartitionSet, name: other, partitions: 9}",
		"{kind: PartitionSet, name: tape, partitions: 1, selector: {disk: tape}}")
	for set, want := range map[string][]string{
		"fast": {"nvme", "ssd"}, "model": {"gpu"}, "tenant-1": {"nvme", "plain", "ssd"}, "other": {"plain", "ssd"}, "tape": nil,
	} {
		require.Equal(t, want, workersOf(got, set), set)
	}
	require.Equal(t, "1 of 1 replicas unplaced: 0 of 5 workers can take one: 4 not matching the selector, 1 not in pool default", got.PartitionSets[3].Reason)
}

func TestStandbysMakeWayForAnotherSetsPrimaries(t *testing.T) {
	const workers, big = "{kind: Worker, name: w, count: 2, capacity: {memory: 8Gi}}", "{kind: PartitionSet, name: big, partitions: 2, replicas: 2, resources: {memory: 4Gi}}"
	got := planOf(t, planOf(t, empty, workers, big), workers, big, "{kind: PartitionSet, name: small, partitions: 3, resources: {memory: 1Gi}}")
	require.Equal(t, []scheduling.SetPlan{
		{Name: "big", Unplaced: 1, Reason: "1 of 4 replicas unplaced: 0 of 2 workers can take one: 2 with less than 4Gi memory free"}, {Name: "small"},
	}, withoutChanges(got.PartitionSets))
}

func TestOfEqualMovesTheSmallestAreMade(t *testing.T) {
	sets := []string{"{kind: PartitionSet, name: a, partitions: 1, resources: {memory: 9}}", "{kind: PartitionSet, name: b, partitions: 1, resources: {memory: 1}}"}
	before := planOf(t, empty, append(sets, "{kind: Worker, name: w, count: 1, capacity: {memory: 100}}")...)
	after := planOf(t, before, append(sets, "{kind: Worker, name: w, count: 2, capacity: {memory: 100}}")...)
	require.Equal(t, []string{"w-1"}, workersOf(after, "b"))
	require.Equal(t, 1, after.Moves)
}

func TestPartitionsGoBackToTheirDisks(t *testing.T) {
	const s, a = "{kind: PartitionSet, name: s, partitions: 6}", "{kind: Worker, name: a}"
	for _, before := range []scheduling.Plan{empty, planOf(t, empty, s, a)} {
		got := planOf(t, before, s, a, "{kind: Worker, name: b, onDisk: {s: [0, 2, 3]}}")
		for _, a := range got.Assignments {
			require.Equal(t, slices.Contains([]string{"0", "2", "3"}, a.Partition), a.Worker == "b")
		}
	}
}

func TestDeclaredLoadsAndPins(t *testing.T) {
	got := planOf(t, empty, "{kind: Worker, name: w, count: 3}", "{kind: PartitionSet, name: s, partitions: [a, b, {name: hot, load: 9, pin: w-1}, c, d]}")
	require.Equal(t, "w-1", got.Assignments[2].Worker)
	require.Equal(t, []int{1, 2, 2}, loads(got.Assignments, anyReplica))
	require.Equal(t, []int{2, 2}, loads(got.Assignments, func(a model.Assignment) bool { return a.Worker != "w-1" }))
}
