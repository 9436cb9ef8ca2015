package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/coordinator/coordinator/internal/words"
)

// The market suits an instance the better, the fewer loads a worker has.
const (
	fewLoads     = 1e6
	tooManyLoads = 1e9
	marketCells  = 1 << 22
)

// Prices are in units of the mean task.
const (
	// slope is how much less each task of a group is worth than the one before, so that workers do not all rush for the same.
	slope = 0.015
	// jitter is the width of the chance in each bid.
	jitter = 1.5 * slope
	// priceStep is what each task that is short adds to a price in a sweep. No more than loudest of them count.
	priceStep = slope / 20
	loudest   = 4
	// A fine rises by fineStep in a sweep in which the group's laws were broken, and otherwise keeps fineKept of itself.
	fineStep = 0.003 / baseWeight
	fineKept = 0.99
	// firstEffort is what the packer may spend on each worker in the first round. It doubles with each.
	firstEffort = 5000
)

// A market is a search for packings so tight that each worker has few good loads. Each group has a price, and
// the workers take turns to choose the load that is worth most. No worker is ever overfull, but a group may be taken
// too seldom, and then its price rises, or too often, or against its laws, and then it is fined.
// The prices tend to those of the linear relaxation, so where that has no solution they come to prove it.
//
// Its state counts the loads, and its at is the legal part of the best choice so far.
type market struct {
	*state
	packer *packer
	stalls []*stall
	// stallOf and loads are by worker.
	stallOf       []*stall
	loads         []load
	prices, fines []float64
	// short is how many more of each group's tasks must be taken, and lacking counts the groups where that is some.
	short   []int
	lacking int
	// kept counts each group's tasks that broke no law at the last look, and closest the tasks in at.
	kept    []int
	closest int
	// bids are those of the worker whose turn it is, for the groups in quoted.
	bids   []bid
	worths []float64
	quoted marks
}

// A bid is a run of market.worths: what none of a group's tasks are worth, what one is, and so on up to most.
type bid struct{ start, most int32 }

// loadsPerWorker estimates the ways to choose a worker's share of the tasks.
func (in *instance) loadsPerWorker() float64 {
	logFactorial := func(n float64) float64 {
		log, _ := math.Lgamma(n + 1)
		return log
	}
	groups, share := float64(len(in.active)), float64(len(in.groupOf))/float64(max(1, len(in.usable)))
	return math.Exp(logFactorial(groups+share-1) - logFactorial(groups-1) - logFactorial(share))
}

func (in *instance) trade(m *meter) finding {
	if len(in.resources) == 0 || in.slotsBind || in.loadsPerWorker() > tooManyLoads || len(in.groups)*len(in.usable) > marketCells {
		return finding{}
	}
	k, order := newMarket(newState(in, m)), slices.Clone(in.usable)
	for effort := firstEffort; ; effort = min(2*effort, 1<<30) {
		began := m.used()
		if proof := k.restock(effort); proof != "" {
			return finding{proof: proof, opaque: true}
		}
		for until := 2*m.used() - began + workPerTurn; m.used() < until; {
			m.rng.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
			if k.sweep(order) {
				return finding{placed: k.packer.state}
			}
		}
		if s := k.polish(m.used() + (m.used()-began)/3); s != nil {
			return finding{placed: s}
		}
	}
}

func newMarket(s *state) *market {
	groups := len(s.groups)
	k := &market{
		state: s, packer: newPacker(newState(s.instance, s.meter)), stallOf: make([]*stall, len(s.Workers)), loads: make([]load, len(s.Workers)),
		fines: make([]float64, groups), short: make([]int, groups), lacking: len(s.active), kept: make([]int, groups),
		bids: make([]bid, groups), quoted: newMarks(groups),
	}
	k.prices = slices.Clone(k.packer.bulks)
	for _, g := range s.active {
		k.short[g] = s.groups[g].count
	}
	for _, class := range s.alikeWorkers(s.meter) {
		st := &stall{workers: class}
		k.stalls = append(k.stalls, st)
		for _, w := range class {
			k.stallOf[w] = st
		}
	}
	return k
}

// restock finds better loads at the present prices. If even the best are worth less than the tasks, that is a proof.
func (k *market) restock(effort int) (proof string) {
	k.packer.setPrices(k.prices)
	demand, supply := 0.0, 0.0
	for _, g := range k.active {
		demand += k.prices[g] * float64(k.groups[g].count)
	}
	for _, st := range k.stalls {
		supply += float64(len(st.workers)) * k.packer.stock(st, effort*len(st.workers))
	}
	if demand <= supply*(1+1e-6) {
		return ""
	}
	dearest := slices.Clone(k.active)
	slices.SortStableFunc(dearest, func(g, h int) int { return cmp.Compare(k.prices[h], k.prices[g]) })
	var scores []string
	for _, g := range dearest {
		scores = append(scores, fmt.Sprintf("%.3f for %s", k.prices[g], k.Groups[g].Name))
	}
	return fmt.Sprintf("the %s cannot be packed: with a score for each (%s) they come to %.7g, and the best loads that the %s could take, leaving no more unused than can be spared, come to %.7g; %s",
		words.Count(len(k.at), "task"), list(scores), demand, words.Count(len(k.usable), "worker"), supply, k.constraints())
}

// sweep gives each worker a turn, and reports whether that led to a placement.
func (k *market) sweep(order []int) bool {
	tried := false
	for _, w := range order {
		if k.choose(w); k.lacking == 0 && !tried {
			if tried = true; k.settle() {
				return true
			}
		}
	}
	if k.settle() {
		return true
	}
	k.spend(3 * len(k.active))
	for _, g := range k.active {
		k.prices[g] = max(0, k.prices[g]+priceStep*float64(max(-loudest, min(k.short[g], loudest))))
		if k.kept[g] < k.groups[g].count-max(0, k.short[g]) {
			k.fines[g] += fineStep
		} else {
			k.fines[g] *= fineKept
		}
	}
	return false
}

// carry counts a worker's load in (1) or out (-1).
func (k *market) carry(w, n int) {
	for _, p := range k.loads[w] {
		g := int(p.group)
		for range p.tasks {
			k.bind(g, spot{w, none}, n)
		}
		k.lacking -= min(max(k.short[g], 0), 1)
		k.short[g] -= n * int(p.tasks)
		k.lacking += min(max(k.short[g], 0), 1)
	}
}

// choose replaces a worker's load with the part worth having of its best offer.
func (k *market) choose(w int) {
	k.carry(w, -1)
	k.quoted.reset()
	k.worths, k.loads[w] = k.worths[:0], k.loads[w][:0]
	best, most, offers := none, 0.0, k.stallOf[w].offers
	for i := range offers {
		k.spend(1 + len(offers[i].load))
		worth := 0.0
		for _, p := range offers[i].load {
			if k.quoted.first(int(p.group)) {
				k.quote(int(p.group), w)
			}
			b := k.bids[p.group]
			worth += k.worths[b.start+min(p.tasks, b.most)]
		}
		if worth > most {
			best, most = i, worth
		}
	}
	if best != none {
		offers[best].taken = true
		for _, p := range offers[best].load {
			k.loads[w] = append(k.loads[w], portion{p.group, min(p.tasks, k.bids[p.group].most)})
		}
		k.carry(w, 1)
	}
}

// quote works out a worker's bid for a group.
func (k *market) quote(g, w int) {
	at, most, bound := spot{w, none}, k.stallOf[w].most[g], 0
	first := k.prices[g] + slope*(float64(min(k.short[g], loudest))-0.5) + jitter*(k.rng.Float64()-0.5)
	b, worth := bid{start: int32(len(k.worths))}, 0.0
	k.spend(4 + int(most))
	for k.worths = append(k.worths, 0); b.most < most; b.most++ {
		gain := first - slope*float64(b.most)
		if len(k.bonds[g]) > 0 {
			if b.most > 0 {
				k.bind(g, at, 1)
				bound++
			}
			gain -= k.fines[g] * float64(k.breach(g, at))
		}
		if gain <= 0 {
			break
		}
		worth += gain
		k.worths = append(k.worths, worth)
	}
	for range bound {
		k.bind(g, at, -1)
	}
	k.bids[g] = b
}

// settle puts the tasks of the loads into the packer's state, but for those that break a law or are too many.
// Unless that places them all, it takes them out again.
func (k *market) settle() bool {
	s, placed := k.packer.state, 0
	clear(k.kept)
	for w, load := range k.loads {
		at := spot{w, none}
		for _, p := range load {
			g := int(p.group)
			for tasks := s.tasksOf(g); p.tasks > 0 && k.kept[g] < len(tasks) && s.breach(g, at) == 0; p.tasks-- {
				s.count(g, at, 1)
				tasks[k.kept[g]] = at
				k.kept[g]++
				placed++
			}
		}
	}
	if placed == len(s.at) {
		return true
	}
	for _, g := range k.active {
		kept := s.tasksOf(g)[:k.kept[g]]
		for _, at := range kept {
			s.count(g, at, -1)
		}
		if best := k.tasksOf(g); placed > k.closest {
			for i := copy(best, kept); i < len(best); i++ {
				best[i].worker = none
			}
		}
	}
	k.closest = max(k.closest, placed)
	return false
}

// polish lets repair try to finish the best choice of the round, until the meter reads until.
func (k *market) polish(until int64) *state {
	r := newRepairer(newState(k.coarse(), k.meter))
	for t, at := range k.at {
		if at.worker != none {
			r.put(t, at)
		}
	}
	for t, at := range k.at {
		if at.worker == none {
			r.put(t, r.roomiest(r.groupOf[t], len(r.Workers)))
		}
	}
	if k.closest = 0; !r.mend(until) {
		return nil
	}
	return r.state
}
