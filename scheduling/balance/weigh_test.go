package balance_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

func zipf(partitions int, exponent float64) []float64 {
	loads := make([]float64, partitions)
	for p := range loads {
		loads[p] = math.Pow(float64(p+1), -exponent)
	}
	return loads
}

// A weighed set is alone on its workers.
type weighed struct {
	*balance.Balancer
	set      *balance.Set
	loads    []float64
	replicas int
}

func newWeighed(workers, replicas int, loads []float64) *weighed {
	w := &weighed{Balancer: balance.New(), loads: loads, replicas: replicas}
	for id := range balance.Worker(workers) {
		w.join(id)
	}
	w.set = w.AddSet("s", balance.Rules{}, len(loads), replicas)
	w.set.Weigh(loads, model.DefaultLoadTolerance)
	w.Solve()
	return w
}

func (w *weighed) join(id balance.Worker) { w.PutWorker(id, &model.Worker{Name: workerName(id)}) }

func (w *weighed) solve() (changed int) {
	for range w.Solve() {
		changed++
	}
	return changed
}

func (w *weighed) carried() map[balance.Worker]float64 {
	carried := map[balance.Worker]float64{}
	for p, load := range w.loads {
		for _, id := range w.set.Seats(p) {
			carried[id] += load
		}
	}
	return carried
}

func (w *weighed) requireNearBound(t *testing.T, when string) {
	t.Helper()
	var total, busiest float64
	for _, load := range w.carried() {
		total, busiest = total+load, max(busiest, load)
	}
	require.LessOrEqual(t, busiest/max(total/float64(w.Workers()), slices.Max(w.loads)), 1.05, when)
}

func TestBusiestWorkerIsNearTheLowerBoundUnderZipfLoads(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 3))
		workers := 4 + random.IntN(40)
		loads := zipf(workers*(6+random.IntN(40)), 0.5+random.Float64())
		w := newWeighed(workers, 1+random.IntN(3), loads)
		w.requireNearBound(t, fmt.Sprint("cold, seed ", seed))

		w.join(balance.Worker(workers))
		w.solve()
		w.requireNearBound(t, fmt.Sprint("after a join, seed ", seed))
		require.Positive(t, w.set.Holds(balance.Worker(workers)))

		w.RemoveWorker(balance.Worker(random.IntN(workers)))
		w.solve()
		w.requireNearBound(t, fmt.Sprint("after a departure, seed ", seed))

		random.Shuffle(len(loads), func(p, q int) { loads[p], loads[q] = loads[q], loads[p] })
		w.set.Weigh(loads, model.DefaultLoadTolerance)
		w.solve()
		w.requireNearBound(t, fmt.Sprint("with other loads, seed ", seed))
	}
}

func TestNoiseMovesNothingAndAHotPartitionEndsUpAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	w := newWeighed(10, 1, slices.Repeat([]float64{1}, 1000))
	for range 50 {
		for p := range w.loads {
			w.loads[p] = 0.85 + 0.3*random.Float64()
		}
		w.set.Weigh(w.loads, model.DefaultLoadTolerance)
		require.Zero(t, w.solve())
	}
	hot := w.set.Primary(7)
	w.loads[7] = 500
	w.set.Weigh(w.loads, model.DefaultLoadTolerance)
	require.Less(t, w.solve(), 120)
	require.Equal(t, hot, w.set.Primary(7))
	require.Equal(t, 1, w.set.Holds(hot))
}
