package search

import (
	"cmp"
	"math"
	"slices"
)

const (
	// disorder is how far chance may move a group up in the order of search, as a share of its price.
	disorder = 0.3
	// A probe leaves a gap of between these many mean tasks, and spends up to probeEffort on filling it.
	leastGap, mostGap = 1.5, 3.5
	probeEffort       = 2000
)

// A packer searches for the loads that are worth most on a worker that has no new tasks yet.
type packer struct {
	*state
	// By group: a task's size over all resources, its price, and the most that it or a later one in order is worth for its bulk.
	bulks, prices, densities []float64
	hashes                   []uint64
	// social groups have laws with others.
	social []bool
	order  []int
	// most is how many of each group the worker in hand could still take.
	most []int
	// slack is the room that all workers together have to spare, so no load may leave more.
	slack    []int64
	ceilings ceilings
	// leastDensity is the least that any task is worth for its bulk.
	leastDensity float64

	// The rest is of the stall being stocked. A load must be worth more than floor to be kept, and best is the most that any is worth.
	stall       *stall
	known       map[uint64]bool
	floor, best float64
	effort      int
	left        []int64
	partial     load
	candidates  []int
}

func newPacker(s *state) *packer {
	groups := len(s.groups)
	p := &packer{
		state: s, bulks: make([]float64, groups), densities: make([]float64, groups), hashes: make([]uint64, groups),
		social: make([]bool, groups), order: slices.Clone(s.active), most: make([]int, groups), ceilings: s.newCeilings(), known: map[uint64]bool{},
	}
	for _, g := range s.active {
		p.bulks[g], p.hashes[g] = p.bulk(s.size(g)), s.rng.Uint64()
		p.social[g] = slices.ContainsFunc(s.groups[g].laws, func(id int) bool { return len(s.laws[id].groups) > 1 })
	}
	for r, res := range s.resources {
		supply := 0.0
		for _, w := range s.usable {
			supply += float64(s.room(w)[r])
		}
		if p.slack = append(p.slack, math.MaxInt64); supply < exact {
			p.slack[r] = int64(supply - min(supply, res.demand))
		}
	}
	return p
}

// bulk is 1 for the mean task.
func (p *packer) bulk(amounts []int64) (bulk float64) {
	for r, amount := range amounts {
		bulk += float64(amount) / p.resources[r].demand
	}
	return bulk * float64(len(p.at)) / float64(len(amounts))
}

func (p *packer) setPrices(prices []float64) {
	p.spend(32 * len(p.order))
	p.prices = prices
	ranks := make([]float64, len(prices))
	for _, g := range p.order {
		ranks[g] = prices[g] * (1 + disorder*p.rng.Float64())
	}
	slices.SortStableFunc(p.order, func(g, h int) int { return cmp.Compare(ranks[h], ranks[g]) })
	density := 0.0
	p.leastDensity = math.MaxFloat32
	for _, g := range slices.Backward(p.order) {
		if prices[g] > 0 {
			density = max(density, prices[g]/p.bulks[g])
		}
		p.densities[g] = density
		if p.bulks[g] > 0 {
			p.leastDensity = min(p.leastDensity, prices[g]/p.bulks[g])
		}
	}
	if p.ceilings.worths != nil {
		p.raiseCeilings()
	}
}

// stock improves a stall's offers. It returns the most that any load is worth, or infinity if effort ran out first.
func (p *packer) stock(st *stall, effort int) float64 {
	w := st.workers[0]
	p.stall, p.floor = st, 0
	p.rerank()
	p.left, p.candidates = append(p.left[:0], p.room(w)...), p.candidates[:0]
	for _, g := range p.order {
		if p.most[g] = 0; p.groups[g].domain.has(w) {
			p.most[g] = p.headroom(g, w, p.groups[g].count)
		}
		if p.most[g] > 0 {
			p.candidates = append(p.candidates, g)
		}
	}
	mustUse := make([]int64, len(p.left))
	for r, room := range p.left {
		mustUse[r] = max(0, room-p.slack[r])
	}
	p.floor, p.effort = max(p.floor, p.leastDensity*p.bulk(mustUse)*(1-1e-9)), effort/2
	p.extend(p.candidates, 0, p.space())
	complete := p.effort >= 0
	for !complete && effort > 0 {
		effort -= p.probe()
	}
	p.cull()
	if st.takeStock(len(p.groups)); !complete {
		return math.Inf(1)
	}
	return p.best
}

// space is the bulk of the room that is left, rounded up.
func (p *packer) space() float64 { return p.bulk(p.left)*(1+1e-9) + 1e-9 }

// probe draws most of a load by lot and searches for the rest, which finds more varied loads than
// the first part of a whole search does. It returns the effort that it took.
func (p *packer) probe() int {
	at, worth, all, gap := spot{p.stall.workers[0], none}, 0.0, len(p.candidates), leastGap+(mostGap-leastGap)*p.rng.Float64()
	draws := 0
	for misses := 0; misses < 4 && p.space() > gap; draws++ {
		g := p.groupOf[p.rng.IntN(len(p.groupOf))]
		if p.spend(12); p.most[g] == 0 || !p.admits(g, at) {
			misses++
			continue
		}
		p.shift(g, at, 1)
		p.most[g]--
		p.partial, worth = append(p.partial, portion{int32(g), 1}), worth+p.prices[g]
	}
	p.effort = probeEffort
	p.sift(p.candidates)
	p.extend(p.candidates[all:], worth, p.space())
	for _, part := range p.partial {
		p.shift(int(part.group), at, -1)
		p.most[part.group]++
	}
	p.partial, p.candidates = p.partial[:0], p.candidates[:all]
	return 12*draws + probeEffort - p.effort
}

func (p *packer) admits(g int, at spot) bool {
	return fits(p.size(g), p.left) && (!p.social[g] || p.breach(g, at) == 0)
}

// extend adds to the partial load in every way that could pass the floor. The candidates all fit.
func (p *packer) extend(candidates []int, worth, space float64) {
	at, full := spot{p.stall.workers[0], none}, true
	for i, g := range candidates {
		if p.effort < 0 || worth+p.densities[g]*space < p.floor {
			return
		}
		n := 0
		for ; n < p.most[g] && p.admits(g, at); n++ {
			p.shift(g, at, 1)
		}
		for full = full && n == 0; n > 0; n-- {
			if more := worth + float64(n)*p.prices[g]; more+p.ceilings.over(p.left) >= p.floor {
				mark := len(p.candidates)
				p.sift(candidates[i+1:])
				p.partial = append(p.partial, portion{int32(g), int32(n)})
				p.extend(p.candidates[mark:], more, space-float64(n)*p.bulks[g])
				p.partial, p.candidates = p.partial[:len(p.partial)-1], p.candidates[:mark]
			}
			p.effort -= 3
			p.spend(3)
			p.shift(g, at, -1)
		}
	}
	if full && worth > p.floor && fits(p.left, p.slack) {
		p.record(worth)
	}
}

// sift appends the groups that still fit to the candidates.
func (p *packer) sift(groups []int) {
	p.effort -= 8 + len(groups)
	p.spend(8 + len(groups))
	for _, g := range groups {
		if fits(p.size(g), p.left) {
			p.candidates = append(p.candidates, g)
		}
	}
}

func (p *packer) shift(g int, at spot, n int) {
	for r, need := range p.size(g) {
		p.left[r] -= int64(n) * need
	}
	if p.social[g] {
		p.bind(g, at, n)
	}
}
