package e2e_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

// checkAddBeforeRemoving goes by what handlers did, where the promise's own checker goes by what workers reported.
func checkAddBeforeRemoving(history harness.History, replicas int) error {
	held := map[model.PartitionID]map[string]bool{}
	for _, e := range history {
		id := model.PartitionID{Set: e.Set, Partition: e.Partition}
		if held[id] == nil {
			held[id] = map[string]bool{}
		}
		switch e.Event {
		case harness.Killed:
			for _, workers := range held {
				delete(workers, e.Worker)
			}
		case harness.Stopped:
			if delete(held[id], e.Worker); len(held[id]) < replicas {
				return fmt.Errorf("only %d replicas are left, after %+v", len(held[id]), e)
			}
		default:
			held[id][e.Worker] = true
		}
	}
	return nil
}

func TestAStopBeforeItsSuccessorStartsIsCaught(t *testing.T) {
	event := func(kind, worker string) harness.Event {
		return harness.Event{Event: kind, Assignment: model.Assignment{Worker: worker}}
	}
	start, stop, next := event(harness.Started, "a"), event(harness.Stopped, "a"), event(harness.Started, "b")
	require.NoError(t, checkAddBeforeRemoving(harness.History{start, next, stop}, 1))
	require.Error(t, checkAddBeforeRemoving(harness.History{start, stop, next}, 1))
}

// loads counts each worker's assignments in some roles, from least to most.
func loads(assignments []model.Assignment, roles ...model.Role) (counts []int) {
	held := map[string]int{}
	for _, a := range assignments {
		if len(roles) == 0 || slices.Contains(roles, a.Role) {
			held[a.Worker]++
		}
	}
	for _, n := range held {
		counts = append(counts, n)
	}
	slices.Sort(counts)
	return counts
}
