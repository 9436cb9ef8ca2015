package scheduling_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

func TestB12SmallReplicaMakesRoomInAPlan(t *testing.T) {
	documents := []string{"{kind: Worker, name: w, count: 2, capacity: {memory: 100}}"}
	for _, size := range []int{50, 40, 10, 60} {
		documents = append(documents, fmt.Sprintf("{kind: PartitionSet, name: s%d, partitions: 1, resources: {memory: %[1]d}}", size))
	}
	on := func(worker, set string) model.Assignment {
		return model.Assignment{Worker: worker, Set: set, Partition: "0", Role: model.Primary}
	}
	got := planOf(t, scheduling.Plan{Assignments: []model.Assignment{on("w-0", "s50"), on("w-1", "s40"), on("w-1", "s10")}}, documents...)
	require.Equal(t, []model.Assignment{on("w-0", "s10"), on("w-1", "s40"), on("w-0", "s50"), on("w-1", "s60")}, got.Assignments)
	require.Equal(t, 1, got.Moves)
}

func sizedSet(name string, memory, replicas int) model.PartitionSet {
	spec := set(name, 1, replicas)
	spec.Resources, spec.WarmUp = model.Resources{"memory": model.Amount(memory)}, true
	return spec
}

func (c *cluster) joinWithMemory(name string, memory int) {
	c.joinAs(model.Worker{Name: name, Capacity: model.Resources{"memory": model.Amount(memory)}})
}

// requireRest requires that neither this leader nor a new one has more to do.
func (c *cluster) requireRest() {
	writes := c.writes
	c.round()
	c.failOver()
	c.settle()
	require.Equal(c.t, writes, c.writes, "a settled cluster was written to")
}

// The model workers hold each start to their capacity.
func TestB12SmallReplicaMakesRoomWheneverTheLeaderDies(t *testing.T) {
	for dies := range 12 {
		c := newCluster(t, 1)
		c.joinWithMemory("b", 100)
		c.apply(sizedSet("s40", 40, 1))
		c.apply(sizedSet("s10", 10, 1))
		c.settle()
		c.joinWithMemory("a", 100)
		c.apply(sizedSet("s50", 50, 1))
		c.pin(model.PartitionID{Set: "s50", Partition: "0"}, "a")
		c.settle()
		c.pin(model.PartitionID{Set: "s50", Partition: "0"}, "")
		require.Equal(t, []string{"b"}, workersOf(scheduling.Plan{Assignments: c.running()}, "s10"))

		starts, rounds := c.starts, 0
		c.apply(sizedSet("s60", 60, 1))
		c.settle(func() {
			require.Positive(t, c.readyReplicas()[model.PartitionID{Set: "s10", Partition: "0"}], "add before removing")
			if rounds++; rounds == dies {
				c.failOver()
			}
		})
		for set, worker := range map[string]string{"s50": "a", "s10": "a", "s40": "b", "s60": "b"} {
			require.Equal(t, []string{worker}, workersOf(scheduling.Plan{Assignments: c.running()}, set), set)
		}
		require.Equal(t, starts+2, c.starts)
		c.requireRest()
	}
}

func TestCrowdedClustersGetAsFarAsPlanned(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, seed)
			n := c.random.IntN
			for _, name := range names("w", 2+n(3)) {
				c.joinWithMemory(name, 15+n(10))
			}
			for i, name := range names("s", 12) {
				c.apply(sizedSet(name, 1+i/2+n(6), 1+n(4)/3))
				var plan scheduling.Plan
				c.inspect(func(p *scheduling.Planner) {
					var err error
					plan, err = p.Plan(c.now, c.searcher)
					require.NoError(t, err)
				})
				c.settle()
				require.Len(t, c.running(), len(plan.Assignments))
				c.requireRest()
			}
		})
	}
}
