package balance_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

// A crowd is too large for the twin, and for one search.
type crowd struct {
	workers, sets, partitions int
	most                      *int
	admits                    func(set int, w balance.Worker) bool
}

const crowdReplicas = 3

// solve starts from an earlier answer, if there is one.
func (c crowd) solve(before [][]balance.Partition) (after [][]balance.Partition) {
	b := balance.New()
	for w := range balance.Worker(c.workers) {
		b.PutWorker(w, &model.Worker{Name: workerName(w), MaxReplicas: c.most})
	}
	sets := make([]*balance.Set, c.sets)
	for i := range sets {
		rules := balance.Rules{Key: fmt.Sprint(i), Admits: func(w balance.Worker) bool { return c.admits(i, w) }}
		sets[i] = b.AddSet(rules.Key, rules, c.partitions, crowdReplicas)
		for p := 0; before != nil && p < c.partitions; p++ {
			sets[i].Put(p, before[i][p])
		}
	}
	b.Solve()
	after = make([][]balance.Partition, c.sets)
	for i, set := range sets {
		for p := range c.partitions {
			after[i] = append(after[i], balance.Partition{Replicas: crowdReplicas, Seats: slices.Clone(set.Seats(p)), Primary: set.Primary(p)})
		}
	}
	return after
}

func (c crowd) holdings(t *testing.T, partitions []balance.Partition) []int {
	t.Helper()
	held := make([]int, c.workers)
	for _, partition := range partitions {
		require.Contains(t, seated(partition.Seats...), partition.Primary)
		for _, w := range seated(partition.Seats...) {
			held[w]++
		}
	}
	return held
}

func TestLargeSetsShareRoomThatIsFarTooShort(t *testing.T) {
	c := crowd{workers: 300, sets: 5, partitions: 3000, most: new(100), admits: func(int, balance.Worker) bool { return true }}
	answer := c.solve(nil)
	for _, set := range answer {
		require.Equal(t, slices.Repeat([]int{20}, c.workers), c.holdings(t, set))
	}
	require.Equal(t, answer, c.solve(answer))
}

func TestEachOfManyOverlappingSetsIsEven(t *testing.T) {
	const racks = 50
	c := crowd{workers: 1000, sets: 400, partitions: 100}
	random, chosen := rand.New(rand.NewPCG(1, 5)), make([][]int, c.sets)
	for i := range chosen {
		chosen[i] = random.Perm(racks)[:1+random.IntN(9)]
	}
	c.admits = func(set int, w balance.Worker) bool { return slices.Contains(chosen[set], int(w)%racks) }
	answer := c.solve(nil)
	for i, set := range answer {
		share := float64(c.partitions*crowdReplicas) / float64(len(chosen[i])*c.workers/racks)
		for w, held := range c.holdings(t, set) {
			require.InDelta(t, share*float64(yes(c.admits(i, balance.Worker(w)))), held, 0.999)
		}
	}
	require.Equal(t, answer, c.solve(answer))
}
