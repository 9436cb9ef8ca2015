package fairshare_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/model"
)

// A twinQueue has its share found by bisection, in fractions.
type twinQueue struct {
	model.Queue
	children []*twinQueue
	asks     int64
}

func (q *twinQueue) demand() int64 {
	demand := q.asks
	for _, child := range q.children {
		demand += child.demand()
	}
	if most, capped := q.Max["cpu"]; capped {
		return min(demand, int64(most))
	}
	return demand
}

func (q *twinQueue) least() int64 { return min(q.demand(), int64(q.Min["cpu"])) }

func (q *twinQueue) at(level *big.Rat) *big.Rat {
	share := new(big.Rat).Mul(level, new(big.Rat).SetFloat64(q.Weight))
	if least := big.NewRat(q.least(), 1); share.Cmp(least) < 0 {
		return least
	} else if most := big.NewRat(q.demand(), 1); share.Cmp(most) > 0 {
		return most
	}
	return share
}

func (q *twinQueue) divide(share int64, shares map[string]int64) {
	shares[q.Name] = share
	var least int64
	for _, child := range q.children {
		least += child.least()
	}
	low, high := new(big.Rat), big.NewRat(1<<20, 1)
	for range 70 {
		middle, sum := new(big.Rat).Add(low, high), new(big.Rat)
		middle.Quo(middle, big.NewRat(2, 1))
		for _, child := range q.children {
			sum.Add(sum, child.at(middle))
		}
		if sum.Cmp(big.NewRat(share, 1)) > 0 {
			high = middle
		} else {
			low = middle
		}
	}
	for _, child := range q.children {
		exact := child.at(high)
		if least > share {
			exact = big.NewRat(child.least()*share, least)
		}
		child.divide(new(big.Int).Quo(exact.Num(), exact.Denom()).Int64(), shares)
	}
}

func grow(random *rand.Rand, tree *fairshare.Tree, name string, depth int) *twinQueue {
	n := random.IntN
	q := &twinQueue{Queue: model.Queue{Name: name, Weight: []float64{0.25, 1, 1, 3}[n(4)]}}
	if depth > 0 && n(3) == 0 {
		q.Min = model.Resources{"cpu": model.Amount(n(600))}
	}
	if depth > 0 && n(4) == 0 {
		q.Max = model.Resources{"cpu": q.Min["cpu"] + model.Amount(n(600))}
	}
	tree.PutQueue(q.Queue, 0)
	for i := 0; depth < 3 && i < n(4)+2*(1-depth); i++ {
		q.children = append(q.children, grow(random, tree, fmt.Sprint(name, ".q", i), depth+1))
	}
	if len(q.children) == 0 {
		q.asks = int64(n(3) * n(500))
		job, used, size := tree.Add(fairshare.Terms{Spec: &model.Job{Name: name, Queue: name}}), n(1+int(q.asks)), model.Resources{"cpu": 1}.Size()
		job.Use(model.DefaultPool, size, used)
		job.Ask(model.DefaultPool, size, int(q.asks)-used)
	}
	return q
}

func TestFairSharesAgreeWithTheirTwin(t *testing.T) {
	for seed := range uint64(150) {
		random, tree := rand.New(rand.NewPCG(seed, 1)), fairshare.New()
		capacity := 1 + random.Int64N(2000)
		tree.Resize(model.DefaultPool, model.Resources{"cpu": model.Amount(capacity)}.Size(), 1)
		root, want := grow(random, tree, model.RootQueue, 0), map[string]int64{model.DefaultQueue: 0}
		root.divide(min(capacity, root.demand()), want)

		got, given := map[string]int64{}, map[string]int64{}
		for _, q := range tree.Queues() {
			got[q.Name] = int64(q.FairShare["cpu"].Amount())
			given[model.ParentQueue(q.Name)] += got[q.Name]
		}
		require.Equal(t, want, got, "seed %d", seed)
		for name, share := range got {
			require.LessOrEqual(t, given[name], share, "seed %d: the children of %s", seed, name)
		}
	}
}

func TestSharesOfAHugeClusterAreExact(t *testing.T) {
	const most = math.MaxInt64 / model.Unit * model.Unit
	tree, size := fairshare.New(), model.Resources{"memory": most}.Size()
	tree.Resize(model.DefaultPool, size, 30_000)
	tree.PutQueue(model.Queue{Name: "root.a", Weight: 2}, 0)
	for _, queue := range []string{"root.a", model.DefaultQueue} {
		tree.Add(fairshare.Terms{Spec: &model.Job{Name: queue, Queue: queue}}).Ask(model.DefaultPool, size, model.MaxTasksPerJob)
	}
	queues := tree.Queues()
	require.Equal(t, model.TotalOf(most, 20_000), queues[1].FairShare["memory"])
	require.Equal(t, model.TotalOf(most, 10_000), queues[2].FairShare["memory"])
}
