package balance_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

// A world drives a balancer through random changes, and remembers the state before each solve.
type world struct {
	random   *rand.Rand
	balancer *balance.Balancer
	most     int // workers
	variety  variety
	workers  map[balance.Worker]*model.Worker
	sets     map[string]*worldSet
}

// variety says which rules a world uses.
type variety struct {
	sets, zones                                     int
	weights, limits, selectors, biases, sizes, load bool
	mended, thrifty                                 bool
	size                                            model.Amount // of every replica, unless sizes differ
}

type worldSet struct {
	*balance.Set
	ssd, spread, keepRoles bool
	reshaped               bool // its seats are laid out otherwise than a new set's would be, which may break ties
	size                   model.Amount
	partitions             []balance.Partition
	loads                  []float64
	pins, avoids, hints    map[int]balance.Worker
	shunned                []balance.Worker
}

func newWorld(seed uint64, mostWorkers int, vary func(*variety)) *world {
	w := &world{
		random: rand.New(rand.NewPCG(seed, 1)), most: mostWorkers,
		workers: map[balance.Worker]*model.Worker{}, sets: map[string]*worldSet{},
	}
	w.variety = variety{
		sets: []int{1, 1, 3, 6}[w.random.IntN(4)], zones: w.random.IntN(5), size: model.Amount(w.random.IntN(4) / 3 * 2),
		weights: w.chance(3), limits: w.chance(3), selectors: w.chance(3), biases: w.chance(4),
	}
	vary(&w.variety)
	w.balancer = w.newBalancer()
	for range w.random.IntN(2 * mostWorkers) {
		w.putWorker()
	}
	w.putSet("s0")
	return w
}

func (w *world) newBalancer() *balance.Balancer {
	b := balance.New()
	if w.variety.mended {
		b.MendAlways()
	}
	if !w.variety.thrifty {
		b.SkipThrift()
	}
	return b
}

func (w *world) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func (w *world) anyWorker() balance.Worker { return balance.Worker(w.random.IntN(w.most)) }

func (w *world) ids() []balance.Worker { return slices.Sorted(maps.Keys(w.workers)) }

func (w *world) names() []string { return slices.Sorted(maps.Keys(w.sets)) }

func workerName(id balance.Worker) string { return fmt.Sprint("w", id) }

func (w *world) putWorker() {
	id, v := w.anyWorker(), w.variety
	zone := min(w.random.IntN(v.zones+1), w.random.IntN(2*v.zones+1)) // uneven
	spec := &model.Worker{
		Name: workerName(id), Labels: map[string]string{"zone": fmt.Sprint(zone), "ssd": fmt.Sprint(!w.chance(3))},
		Capacity: model.Resources{"memory": model.Amount(w.random.IntN(24))}, Cordoned: v.biases && w.chance(5),
	}
	if v.weights {
		spec.Weight = []float64{0.5, 1, 1, 2, 3, 10}[w.random.IntN(6)]
	}
	if v.limits && !w.chance(3) {
		spec.MaxReplicas = new(w.random.IntN(8))
	}
	w.workers[id] = spec
	w.balancer.PutWorker(id, spec)
	w.evict(id)
}

func (w *world) removeWorker() {
	if id := w.anyWorker(); w.workers[id] != nil {
		delete(w.workers, id)
		w.balancer.RemoveWorker(id)
		w.evict(id)
	}
}

func (w *world) admits(s *worldSet, id balance.Worker) bool {
	spec := w.workers[id]
	return spec != nil && (!s.ssd || spec.Labels["ssd"] == "true") && spec.Capacity["memory"] >= s.size
}

func (w *world) evict(id balance.Worker) {
	for _, s := range w.sets {
		for p := range s.partitions {
			if partition := &s.partitions[p]; !w.admits(s, id) && slices.Contains(partition.Seats, id) {
				partition.Seats[slices.Index(partition.Seats, id)] = balance.Nobody
				if partition.Primary == id {
					partition.Primary = balance.Nobody
				}
			}
		}
	}
}

func (w *world) removeSet(name string) {
	if s := w.sets[name]; s != nil {
		w.balancer.RemoveSet(s.Set)
		delete(w.sets, name)
	}
}

// putSet reshapes a set. It keeps the old seats, or starts from none or from arbitrary ones.
func (w *world) putSet(name string) {
	old, v := w.sets[name], w.variety
	w.removeSet(name)
	s := &worldSet{
		ssd: v.selectors && w.chance(2), spread: v.zones > 0 && !w.chance(4), keepRoles: w.chance(6), size: v.size,
		partitions: make([]balance.Partition, w.random.IntN([]int{3, 13}[w.random.IntN(2)])),
		pins:       map[int]balance.Worker{}, avoids: map[int]balance.Worker{}, hints: map[int]balance.Worker{},
	}
	if v.sizes {
		s.size = model.Amount(w.random.IntN(5))
	}
	if v.load && !w.chance(3) {
		s.loads = make([]float64, 20)
		for p := range s.loads {
			s.loads[p] = 1 / float64(1+w.random.IntN(20))
		}
	}
	if v.biases && w.chance(3) {
		s.shunned = []balance.Worker{w.anyWorker()}
	}
	replicas, mixed, scrambled := 1+w.random.IntN(4), w.chance(4), w.chance(3)
	for p := range s.partitions {
		s.partitions[p].Primary = balance.Nobody
		if scrambled {
			s.partitions[p] = w.arbitraryPartition()
		} else if old != nil && p < len(old.partitions) {
			s.partitions[p] = old.partitions[p]
		}
		if s.partitions[p].Replicas = replicas; mixed {
			s.partitions[p].Replicas = 1 + w.random.IntN(4)
		}
		for _, biases := range []map[int]balance.Worker{s.pins, s.avoids} {
			if v.biases && w.chance(6) {
				biases[p] = w.anyWorker()
			}
		}
	}
	w.sets[name], s.Set = s, w.add(w.balancer, name, s)
	for _, id := range w.ids() {
		w.evict(id)
	}
}

func (w *world) add(b *balance.Balancer, name string, s *worldSet) *balance.Set {
	rules := balance.Rules{Key: fmt.Sprint(s.ssd, s.spread, s.size), Resources: model.Resources{"memory": s.size}}
	if s.ssd {
		rules.Admits = func(id balance.Worker) bool { return w.workers[id].Labels["ssd"] == "true" }
	}
	if s.spread {
		rules.Zone = func(id balance.Worker) string { return w.workers[id].Labels["zone"] }
	}
	widest := 1
	for _, partition := range s.partitions {
		widest = max(widest, partition.Replicas)
	}
	set := b.AddSet(name, rules, len(s.partitions), widest)
	set.KeepRoles(s.keepRoles)
	set.Shun(s.shunned...)
	set.Weigh(s.loads, 0.05)
	for p, partition := range s.partitions {
		set.Put(p, partition)
		s.reshaped = s.reshaped || len(partition.Seats) > widest
		if pin, pinned := s.pins[p]; pinned {
			set.Pin(p, pin)
		}
		if avoid, avoided := s.avoids[p]; avoided {
			set.Avoid(p, avoid)
		}
		if hint, hinted := s.hints[p]; hinted {
			set.Hint(p, hint)
		}
	}
	return set
}

func (w *world) arbitraryPartition() balance.Partition {
	partition, ids := balance.Partition{Primary: balance.Nobody}, w.ids()
	crowded := ids[:min(len(ids), 1+w.random.IntN(w.most))]
	for _, i := range w.random.Perm(len(crowded))[:min(len(crowded), w.random.IntN(5))] {
		partition.Seats = append(partition.Seats, crowded[i])
		partition.Primary = crowded[i]
	}
	return partition
}

// putPartition adds, removes or changes a single one.
func (w *world) putPartition(s *worldSet) {
	p, partition := w.random.IntN(min(len(s.partitions)+1, 20)), balance.Partition{Replicas: w.random.IntN(4), Primary: balance.Nobody}
	if p == len(s.partitions) {
		s.partitions = append(s.partitions, partition)
	}
	s.partitions[p], s.reshaped = partition, true
	s.Put(p, partition)
	if _, hinted := s.hints[p]; w.variety.biases && !hinted {
		s.hints[p] = w.anyWorker()
		s.Hint(p, s.hints[p])
	}
}

func (w *world) change() {
	for range 1 + w.random.IntN(3) {
		name := fmt.Sprint("s", w.random.IntN(w.variety.sets))
		switch event := w.random.IntN(12); {
		case event < 4:
			w.putWorker()
		case event < 7:
			w.removeWorker()
		case event == 7 && name != "s0":
			w.removeSet(name)
		case event == 8 && w.sets[name] != nil:
			w.putPartition(w.sets[name])
		default:
			w.putSet(name)
		}
	}
}

type answer map[string][]balance.Partition

func (s *worldSet) read(set *balance.Set) []balance.Partition {
	partitions := []balance.Partition{}
	for p, partition := range s.partitions {
		partitions = append(partitions, balance.Partition{Replicas: partition.Replicas, Seats: slices.Clone(set.Seats(p)), Primary: set.Primary(p)})
	}
	return partitions
}

// solve returns the answer, and the partitions that were said to have changed.
func (w *world) solve() (after answer, reported map[string][]int) {
	after, reported = answer{}, map[string][]int{}
	for again := true; again; again = w.balancer.Resume() {
		for s, p := range w.balancer.Solve() {
			reported[s.Name()] = append(reported[s.Name()], p)
		}
	}
	for name, s := range w.sets {
		after[name] = s.read(s.Set)
	}
	return after, reported
}

func (w *world) accept() {
	for _, s := range w.sets {
		s.partitions = s.read(s.Set)
		clear(s.hints)
	}
}

// solveAfresh gives the answer of a balancer that has no history, and hears of workers in another order.
func (w *world) solveAfresh() answer {
	b, ids, sets, after := w.newBalancer(), w.ids(), map[string]*balance.Set{}, answer{}
	for _, i := range w.random.Perm(len(ids)) {
		b.PutWorker(ids[i], w.workers[ids[i]])
	}
	for name, s := range w.sets {
		sets[name] = w.add(b, name, s)
	}
	for b.Solve(); b.Resume(); {
		b.Solve()
	}
	for name, s := range w.sets {
		after[name] = s.read(sets[name])
	}
	return after
}
