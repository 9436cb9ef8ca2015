package admin_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
)

func whatIf(t *testing.T, files string, without ...string) (q admin.WhatIf) {
	t.Helper()
	if files != "" {
		q.Manifest = must[*manifest.Manifest](t)(manifest.Parse(manifest.File{Name: "files", Data: []byte(files)}))
	}
	for _, typed := range without {
		q.Without = append(q.Without, must[scheduling.Loss](t)(scheduling.ParseLoss(typed)))
	}
	return q
}

// places leaves out tasks, since which room one gets depends on the order in which others stop.
func places(assignments []model.Assignment) (places []string) {
	for _, a := range assignments {
		if a.Task == nil {
			places = append(places, fmt.Sprint(a.Set, "/", a.Partition, " ", a.Role, " on ", a.Worker))
		}
	}
	return places
}

// difference counts, for each partition or task, the workers that it has gained and lost.
func difference(before, after []model.Assignment, chosen func(model.Assignment) bool) (change model.Change) {
	gains := map[string]map[string]int{}
	for sign, assignments := range map[int][]model.Assignment{-1: before, +1: after} {
		for _, a := range assignments {
			unit := a.Set + "/" + a.Partition
			if a.Task != nil {
				unit = a.TaskID().String()
			}
			if gains[unit] == nil {
				gains[unit] = map[string]int{}
			}
			if chosen(a) {
				gains[unit][a.Worker] += sign
			}
		}
	}
	for _, byWorker := range gains {
		starts, stops := 0, 0
		for _, n := range byWorker {
			starts, stops = starts+max(n, 0), stops+max(-n, 0)
		}
		moves := min(starts, stops)
		change.Add(model.Change{Move: moves, Start: starts - moves, Stop: stops - moves})
	}
	return change
}

func TestWhatIfAgreesWithWhatTheClusterThenDoes(t *testing.T) {
	t.Parallel()
	const cluster = `
- {kind: PartitionSet, name: orders, partitions: 12, replicas: 3, spread: zone, resources: {cpu: 100m}}
- {kind: PartitionSet, name: lone, partitions: 6, requireState: true}
- {kind: Queue, name: root.q, preemption: {priority: 0s}}
- {kind: Job, name: web, queue: root.q, longRunning: true, policy: spread, groups: [{name: g, count: 12, resources: {cpu: 1}}]}`
	for name, test := range map[string]struct {
		files   string
		without []string
		dying   []string
		expect  func(*testing.T, scheduling.Changes)
	}{
		"a worker": {without: []string{"b1"}, dying: []string{"b1"}, expect: func(t *testing.T, c scheduling.Changes) {
			require.Equal(t, []int{6, 1, 1}, []int{c.Replicas.Move, c.Wiped, c.Replicas.Unplaced})
		}},
		"a zone and a worker": {without: []string{"zone=a", "c0", "a1"}, dying: []string{"a0", "a1", "c0"}, expect: func(t *testing.T, c scheduling.Changes) {
			require.Equal(t, 3, c.Wiped)
			require.Positive(t, c.Tasks.Unplaced)
		}},
		"manifests": {
			files: `
- {kind: PartitionSet, name: orders, partitions: 15, replicas: 2, spread: zone, resources: {cpu: 100m}}
- {kind: Job, name: urgent, queue: root.q, priority: 5, groups: [{name: g, count: 1, resources: {cpu: 3}}]}`,
			expect: func(t *testing.T, c scheduling.Changes) { require.Equal(t, 2, c.Preempted) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startZones(t, cluster)
			before := c.Wait()
			// With no leader meanwhile, several workers go at once.
			if len(test.dying) > 1 {
				c.stopLeader()
			}
			idle := must[admin.Forecast](t)(c.Admin.WhatIf(t.Context(), admin.WhatIf{}))
			require.Equal(t, scheduling.Changes{Without: []string{}, AtRisk: []string{}}, idle.Changes)
			forecast := must[admin.Forecast](t)(c.Admin.WhatIf(t.Context(), whatIf(t, test.files, test.without...)))
			require.ElementsMatch(t, test.dying, forecast.Changes.Without)
			test.expect(t, forecast.Changes)

			for _, name := range test.dying {
				c.kill[name]()
			}
			if test.files != "" {
				c.Apply(test.files)
			}
			c.StartCoordinator(leader.Config{Name: "next"})
			after := c.Wait()
			changes := forecast.Changes
			changes.Replicas.Unplaced, changes.Primaries.Unplaced, changes.Tasks.Unplaced = 0, 0, 0
			require.Equal(t, changes.Replicas, difference(before, after, func(a model.Assignment) bool { return a.Task == nil }))
			require.Equal(t, changes.Primaries, difference(before, after, func(a model.Assignment) bool { return a.Role == model.Primary }))
			require.Equal(t, changes.Tasks, difference(before, after, func(a model.Assignment) bool { return a.Task != nil }))
			// A new leader promotes nobody before it balances, and so may break ties otherwise.
			if len(test.dying) <= 1 {
				require.ElementsMatch(t, places(forecast.Assignments), places(after))
			}
			status := must[admin.Status](t)(c.Admin.Status(t.Context()))
			require.Equal(t, forecast.Changes.Tasks.Unplaced, status.Tasks.Waiting)
		})
	}
}

func TestWhatIfNamesTheReservationsThatWouldBeLost(t *testing.T) {
	t.Parallel()
	deadline := time.Now().Add(48 * time.Hour).UTC().Truncate(time.Hour)
	reservation := func(name string, count int, deadline time.Time) string {
		return fmt.Sprintf("- {kind: Reservation, name: %s, queue: root.q, deadline: %s, stages: [{resources: {cpu: 4}, count: %d, gang: %[3]d, duration: 1h}]}\n",
			name, deadline.Format(time.RFC3339), count)
	}
	c := startZones(t, "- {kind: Queue, name: root.q, reservable: {capacity: {cpu: 24}, grace: 1ms}}\n"+
		reservation("wide", 5, deadline)+reservation("narrow", 4, deadline.Add(time.Hour)))
	atRisk := func(without string) []string {
		return must[admin.Forecast](t)(c.Admin.WhatIf(t.Context(), whatIf(t, "", without))).Changes.AtRisk
	}
	require.Empty(t, atRisk("a0"))
	require.Equal(t, []string{manifest.Anonymous + "/wide"}, atRisk("zone=a"))

	c.kill["a0"]()
	c.kill["a1"]()
	require.Eventually(t, func() bool {
		all := must[[]admin.Reservation](t)(c.Admin.Reservations().Get(t.Context()))
		return all[0].State == model.Dropped && all[1].State == model.Accepted
	}, time.Minute, 10*time.Millisecond)
}

func TestWhatIfGivesReplicasTheRoomOfABookingThatIsDropped(t *testing.T) {
	t.Parallel()
	c := startZones(t, fmt.Sprintf(`
- {kind: PartitionSet, name: s, partitions: 6, resources: {cpu: 1}}
- {kind: Queue, name: root.q, reservable: {capacity: {cpu: 24}}}
- {kind: Reservation, name: r, queue: root.q, deadline: %s, stages: [{resources: {cpu: 3}, count: 6, gang: 6, duration: 1h}]}`,
		time.Now().Add(48*time.Hour).Format(time.RFC3339)))
	forecast := must[admin.Forecast](t)(c.Admin.WhatIf(t.Context(), whatIf(t, "", "a0")))
	require.Equal(t, model.Dropped, forecast.Reservations[0].State)
	require.Equal(t, model.Change{Move: 1}, forecast.Changes.Replicas)
}

func TestWhatIfOffline(t *testing.T) {
	const cluster = `
- {kind: Worker, name: east, count: 2, labels: {zone: east}}
- {kind: Worker, name: west, labels: {zone: west}}
- {kind: PartitionSet, name: s, partitions: 2, replicas: 2, grace: 1h, params: {v: 2}}
- {kind: Job, name: j, groups: [{name: g, count: 2}]}
- kind: Assignments
  name: now
  items:
    - {worker: east-0, set: s, partition: "0", role: primary}
    - {worker: east-1, set: s, partition: "0"}
    - {worker: east-0, set: s, partition: "1"}
    - {worker: west, set: s, partition: "1", role: primary}
    - {worker: east-1, job: j, group: g, index: 0}`
	forecast, err := admin.WhatIfOffline(t.Context(), whatIf(t, cluster, "zone=east"))
	require.NoError(t, err)
	require.Equal(t, scheduling.Changes{
		Without: []string{"east-0", "east-1"}, Tasks: model.Change{Move: 1, Start: 1}, AtRisk: []string{},
		ReplicaChanges: scheduling.ReplicaChanges{Replicas: model.Change{Move: 1, Stop: 2, Unplaced: 2}, Primaries: model.Change{Move: 1}, Wiped: 1},
	}, forecast.Changes)
	require.Equal(t, 2, forecast.Moves)

	for typed, suggestion := range map[string]string{
		"wset": `did you mean "west"?`, "east": `did you mean "zone=east"?`, "zoen=west": `did you mean "zone=west"?`,
		"zone=north": "the labels include zone=east, zone=west", "nobody": "the workers include east-0, east-1, west",
	} {
		_, err := admin.WhatIfOffline(t.Context(), whatIf(t, cluster, "west", typed))
		require.ErrorIs(t, err, scheduling.ErrNoWorker)
		require.EqualError(t, err, fmt.Sprintf("no worker matches %q; %s", typed, suggestion))
	}
}
