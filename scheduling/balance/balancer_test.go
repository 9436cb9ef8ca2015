package balance_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/scheduling/balance"
)

// A world drives a balancer through random changes, and remembers the state before each solve.
type world struct {
	random   *rand.Rand
	balancer *balance.Balancer
	workers  []balance.Worker
	most     int // workers
	sets     map[string]*balance.Set
	state    map[string][]balance.Partition
	kept     map[string]bool // sets whose roles are kept
}

func newWorld(seed uint64, mostWorkers int) *world {
	w := &world{
		random: rand.New(rand.NewPCG(seed, 1)), balancer: balance.New(), most: mostWorkers,
		sets: map[string]*balance.Set{}, state: map[string][]balance.Partition{}, kept: map[string]bool{},
	}
	for range w.random.IntN(mostWorkers) {
		w.join()
	}
	return w
}

func workerName(id balance.Worker) string { return fmt.Sprint("w", id) }

func (w *world) join() {
	if id := balance.Worker(w.random.IntN(w.most)); !slices.Contains(w.workers, id) {
		w.workers = append(w.workers, id)
		w.balancer.AddWorker(id, workerName(id))
	}
}

func (w *world) leave() {
	if len(w.workers) == 0 {
		return
	}
	at := w.random.IntN(len(w.workers))
	gone := w.workers[at]
	w.workers = slices.Delete(w.workers, at, at+1)
	w.balancer.RemoveWorker(gone)
	for _, partitions := range w.state {
		for p := range partitions {
			if seat := slices.Index(partitions[p].Seats, gone); seat >= 0 {
				partitions[p].Seats[seat] = balance.Nobody
			}
			if partitions[p].Primary == gone {
				partitions[p].Primary = balance.Nobody
			}
		}
	}
}

func (w *world) removeSet(name string) {
	if s := w.sets[name]; s != nil {
		w.balancer.RemoveSet(s)
		delete(w.sets, name)
		delete(w.state, name)
	}
}

// putSet reshapes a set. It keeps the old seats, or starts from none or from arbitrary ones.
func (w *world) putSet(name string) {
	old := w.state[name]
	w.removeSet(name)
	replicas, mixed, scrambled := 1+w.random.IntN(4), w.random.IntN(4) == 0, w.random.IntN(3) == 0
	partitions := make([]balance.Partition, w.random.IntN([]int{3, 12}[w.random.IntN(2)]))
	for p := range partitions {
		partitions[p].Primary = balance.Nobody
		if scrambled {
			partitions[p] = w.arbitraryPartition()
		} else if p < len(old) {
			partitions[p] = old[p]
		}
		if partitions[p].Replicas = replicas; mixed {
			partitions[p].Replicas = 1 + w.random.IntN(4)
		}
	}
	w.state[name], w.kept[name] = partitions, w.random.IntN(5) == 0
	w.sets[name] = w.balancer.AddSet(name, partitions)
	w.sets[name].KeepRoles(w.kept[name])
}

func (w *world) arbitraryPartition() balance.Partition {
	partition := balance.Partition{Primary: balance.Nobody}
	crowded := w.workers[:min(len(w.workers), 1+w.random.IntN(w.most))]
	for _, i := range w.random.Perm(len(crowded))[:min(len(crowded), w.random.IntN(5))] {
		partition.Seats = append(partition.Seats, crowded[i])
		partition.Primary = crowded[i]
	}
	return partition
}

func (w *world) change() {
	for range 1 + w.random.IntN(3) {
		name := fmt.Sprint("s", w.random.IntN(6))
		switch w.random.IntN(8) {
		case 0, 1:
			w.join()
		case 2, 3:
			w.leave()
		case 4:
			w.removeSet(name)
		default:
			w.putSet(name)
		}
	}
}

func read(sets map[string]*balance.Set, shape map[string][]balance.Partition) map[string][]balance.Partition {
	answer := map[string][]balance.Partition{}
	for name, s := range sets {
		answer[name] = []balance.Partition{}
		for p, partition := range shape[name] {
			answer[name] = append(answer[name], balance.Partition{
				Replicas: partition.Replicas, Seats: slices.Clone(s.Seats(p)), Primary: s.Primary(p),
			})
		}
	}
	return answer
}

// solveAfresh gives the answer of a balancer that has no history, and hears of workers in another order.
func (w *world) solveAfresh(state map[string][]balance.Partition) map[string][]balance.Partition {
	b, sets := balance.New(), map[string]*balance.Set{}
	for _, i := range w.random.Perm(len(w.workers)) {
		b.AddWorker(w.workers[i], workerName(w.workers[i]))
	}
	for name, partitions := range state {
		sets[name] = b.AddSet(name, partitions)
		sets[name].KeepRoles(w.kept[name])
	}
	b.Solve()
	return read(sets, state)
}

// A problem is what the twin and the answer are both scored on.
type problem struct {
	workers                []balance.Worker
	sets                   map[string][]choice
	cellWeight, loadWeight int64
}

type choice struct {
	want   int
	costs  map[balance.Worker]int64 // of each worker allowed
	answer []balance.Worker
}

func (p problem) requireOptimal(t *testing.T) {
	t.Helper()
	twin, workerNodes, load := newTwin(), map[balance.Worker]int{}, map[balance.Worker]int64{}
	var score int64
	partitions := 0
	for _, choices := range p.sets {
		partitions += len(choices)
	}
	for _, w := range p.workers {
		workerNodes[w] = twin.node()
		twin.square(workerNodes[w], twinSink, partitions, p.loadWeight)
	}
	for _, choices := range p.sets {
		cellNodes, held := map[balance.Worker]int{}, map[balance.Worker]int64{}
		for _, w := range p.workers {
			cellNodes[w] = twin.node()
			twin.square(cellNodes[w], workerNodes[w], len(choices), p.cellWeight)
		}
		for _, c := range choices {
			node := twin.node()
			twin.arc(twinSource, node, c.want, 0)
			for w, cost := range c.costs {
				twin.arc(node, cellNodes[w], 1, cost)
			}
			require.Len(t, c.answer, min(c.want, len(c.costs)))
			for _, w := range c.answer {
				require.Contains(t, c.costs, w)
				score += c.costs[w] + p.cellWeight*(2*held[w]+1) + p.loadWeight*(2*load[w]+1)
				held[w]++
				load[w]++
			}
		}
	}
	require.Equal(t, twin.cheapest(), score)
}

func seated(seats ...balance.Worker) []balance.Worker {
	return slices.DeleteFunc(slices.Clone(seats), func(w balance.Worker) bool { return w == balance.Nobody })
}

func (w *world) requireBestReplicas(t *testing.T, after map[string][]balance.Partition) {
	t.Helper()
	replicas := problem{workers: w.workers, sets: map[string][]choice{}, cellWeight: 1e8, loadWeight: 1e4}
	for name, partitions := range after {
		for p, partition := range partitions {
			before := w.state[name][p].Seats
			c := choice{want: partition.Replicas, costs: map[balance.Worker]int64{}, answer: seated(partition.Seats...)}
			for _, id := range w.workers {
				c.costs[id] = 1
				if number := slices.Index(before, id); number >= 0 {
					c.costs[id] = 0
					if number < partition.Replicas && slices.Contains(c.answer, id) {
						require.Equal(t, id, partition.Seats[number], "a replica that stays keeps its number")
					}
				}
			}
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(c.answer))), len(c.answer), "two replicas on one worker")
			replicas.sets[name] = append(replicas.sets[name], c)
		}
	}
	replicas.requireOptimal(t)
}

func (w *world) requireBestPrimaries(t *testing.T, after map[string][]balance.Partition) {
	t.Helper()
	primaries := problem{workers: w.workers, sets: map[string][]choice{}, cellWeight: 1, loadWeight: 1e4}
	for name, partitions := range after {
		for p, partition := range partitions {
			allowed := seated(partition.Seats...)
			if w.kept[name] {
				if before := w.state[name][p].Primary; slices.Contains(allowed, before) {
					require.Equal(t, before, partition.Primary, "a kept role changed")
				}
				require.Subset(t, allowed, seated(partition.Primary))
				allowed = seated(partition.Primary)
			}
			c := choice{want: 1, costs: map[balance.Worker]int64{}, answer: seated(partition.Primary)}
			for _, id := range allowed {
				c.costs[id] = 0
			}
			primaries.sets[name] = append(primaries.sets[name], c)
		}
	}
	primaries.requireOptimal(t)
}

func TestMatchesTheTwinOnRandomHistories(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			// Fleets of 30 keep their smaller sets in sparse cells.
			w := newWorld(seed, []int{3, 5, 5, 8, 8, 30}[seed%6])
			for range 8 {
				w.change()
				reported := map[string][]int{}
				for s, p := range w.balancer.Solve() {
					reported[s.Name()] = append(reported[s.Name()], p)
				}
				after := read(w.sets, w.state)

				w.requireBestReplicas(t, after)
				w.requireBestPrimaries(t, after)
				require.Equal(t, after, w.solveAfresh(w.state), "the answer depends on history")
				require.Equal(t, after, w.solveAfresh(after), "a settled answer changed")
				for _, name := range slices.Sorted(maps.Keys(after)) {
					for p, partition := range after[name] {
						if !slices.Contains(reported[name], p) {
							require.Equal(t, w.state[name][p], partition, "a change was not reported")
						}
					}
				}
				w.state = after
			}
		})
	}
}
