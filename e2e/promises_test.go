package e2e_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

type holders map[string]model.Role // by worker

// replay calls check after each event, with who then holds the event's partition.
func replay(history harness.History, check func(harness.Event, holders) error) error {
	held := map[model.PartitionID]holders{}
	for _, e := range history {
		id := model.PartitionID{Set: e.Set, Partition: e.Partition}
		if held[id] == nil {
			held[id] = holders{}
		}
		switch e.Event {
		case harness.Killed:
			for _, h := range held {
				delete(h, e.Worker)
			}
			continue
		case harness.Stopped:
			delete(held[id], e.Worker)
		default:
			held[id][e.Worker] = e.Role
		}
		if err := check(e, held[id]); err != nil {
			return fmt.Errorf("%w, after %+v", err, e)
		}
	}
	return nil
}

func checkOnePrimary(history harness.History) error {
	return replay(history, func(e harness.Event, h holders) error {
		for worker, role := range h {
			if worker != e.Worker && role == model.Primary && h[e.Worker] == model.Primary {
				return fmt.Errorf("%s is primary too", worker)
			}
		}
		return nil
	})
}

func checkTokensRise(history harness.History) error {
	last := map[model.PartitionID]model.Token{}
	return replay(history, func(e harness.Event, _ holders) error {
		id := model.PartitionID{Set: e.Set, Partition: e.Partition}
		if e.Event == harness.Stopped || e.Role != model.Primary {
			return nil
		}
		if e.Token <= last[id] {
			return fmt.Errorf("an earlier primary had token %d", last[id])
		}
		last[id] = e.Token
		return nil
	})
}

func checkAddBeforeRemoving(history harness.History, replicas int) error {
	return replay(history, func(e harness.Event, h holders) error {
		if e.Event == harness.Stopped && len(h) < replicas {
			return fmt.Errorf("only %d replicas are left", len(h))
		}
		return nil
	})
}

func checkFailoverMovesNothing(history harness.History, failover time.Time) error {
	if events := history.Since(failover); len(events) > 0 {
		return fmt.Errorf("a worker saw %+v", events[0])
	}
	return nil
}

func requireSafe(t *testing.T, history harness.History) {
	t.Helper()
	require.NotEmpty(t, history)
	require.NoError(t, checkOnePrimary(history))
	require.NoError(t, checkTokensRise(history))
}

func TestCheckersCatchBadHistories(t *testing.T) {
	event := func(kind, worker string, token model.Token) harness.Event {
		return harness.Event{Time: time.Now(), Event: kind, Assignment: model.Assignment{Worker: worker, Role: model.Primary, Token: token}}
	}
	start, stop, next := event(harness.Started, "a", 1), event(harness.Stopped, "a", 1), event(harness.Started, "b", 2)
	requireSafe(t, harness.History{start, stop, next})
	require.Error(t, checkOnePrimary(harness.History{start, next, stop}))
	require.Error(t, checkTokensRise(harness.History{start, stop, event(harness.Started, "b", 1)}))
	require.Error(t, checkAddBeforeRemoving(harness.History{start, stop, next}, 1))
	require.Error(t, checkFailoverMovesNothing(harness.History{start}, start.Time))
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
