package search

import (
	"cmp"
	"math"
	"slices"
)

const (
	// offersPerWorker is how many loads a stall keeps for each of its workers, up to stallWorkers of them.
	offersPerWorker = 32
	stallWorkers    = 64
	// luck is the most that chance adds to a load's rank, so that workers do not all keep the same kind.
	luck = 0.1
	// disorder is how far chance may move a group up in the order of search, as a share of its price.
	disorder = 0.3
)

// A load is tasks for one worker.
type load []portion

type portion struct{ group, tasks int32 }

// A stall is some alike workers, and the best loads that are known for them.
type stall struct {
	workers []int
	offers  []offer
	// most is the largest portion of each group that is on offer.
	most []int32
}

type offer struct {
	load
	// rank is its worth, and some luck.
	rank float64
	// taken is set if a worker has chosen it lately.
	taken bool
	// hash is the same for equal loads.
	hash uint64
}

// A packer searches for the loads that are worth most on a worker that has no new tasks yet.
type packer struct {
	*state
	// By group: a task's size over all resources, its price, and the most that it or a later one in order is worth for its bulk.
	bulks, prices, densities []float64
	hashes                   []uint64
	// social groups have laws with others.
	social []bool
	order  []int
	most   []int

	// The rest is of the stall being stocked. A load must be worth more than floor to be kept, and best is the most that any is worth.
	stall       *stall
	keep        int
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
		social: make([]bool, groups), order: slices.Clone(s.active), most: make([]int, groups), known: map[uint64]bool{},
	}
	for _, g := range s.active {
		p.bulks[g], p.hashes[g] = p.bulk(s.size(g)), s.rng.Uint64()
		p.social[g] = slices.ContainsFunc(s.groups[g].laws, func(id int) bool { return len(s.laws[id].groups) > 1 })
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
	for _, g := range slices.Backward(p.order) {
		if prices[g] > 0 {
			density = max(density, prices[g]/p.bulks[g])
		}
		p.densities[g] = density
	}
}

// stock improves a stall's offers. It returns the most that any load is worth, or infinity if effort ran out first.
func (p *packer) stock(st *stall, effort int) float64 {
	w := st.workers[0]
	p.stall, p.keep, p.effort, p.floor = st, offersPerWorker*min(len(st.workers), stallWorkers), effort, 0
	clear(p.known)
	p.best = 0
	for i := range st.offers {
		o := &st.offers[i]
		p.spend(8 + len(o.load))
		worth := 0.0
		for _, part := range o.load {
			worth += p.prices[part.group] * float64(part.tasks)
		}
		o.rank, p.known[o.hash], p.best = worth+luck*p.rng.Float64(), true, max(p.best, worth)
		if o.taken {
			o.rank, o.taken = worth+luck, false
		}
	}
	p.cull()
	p.left, p.candidates = append(p.left[:0], p.room(w)...), p.candidates[:0]
	for _, g := range p.order {
		if p.groups[g].domain.has(w) {
			if p.most[g] = p.headroom(g, w, p.groups[g].count); p.most[g] > 0 {
				p.candidates = append(p.candidates, g)
			}
		}
	}
	p.extend(p.candidates, 0, p.bulk(p.left)*(1+1e-9)+1e-9)
	p.cull()
	st.most = make([]int32, len(p.groups))
	for _, o := range st.offers {
		for _, part := range o.load {
			st.most[part.group] = max(st.most[part.group], part.tasks)
		}
	}
	if p.effort < 0 {
		return math.Inf(1)
	}
	return p.best
}

// cull keeps the best offers, and raises the floor that a new one must pass.
func (p *packer) cull() {
	offers := p.stall.offers
	p.spend(16 * len(offers))
	slices.SortFunc(offers, func(a, b offer) int { return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(a.hash, b.hash)) })
	if len(offers) >= p.keep {
		p.stall.offers, p.floor = offers[:p.keep], offers[p.keep-1].rank-luck
	}
}

// extend adds to the partial load in every way that could pass the floor. The candidates all fit.
func (p *packer) extend(candidates []int, worth, space float64) {
	at, full := spot{p.stall.workers[0], none}, true
	for i, g := range candidates {
		if p.effort < 0 || worth+p.densities[g]*space < p.floor {
			return
		}
		size, n := p.size(g), 0
		for ; n < p.most[g] && fits(size, p.left) && (!p.social[g] || p.breach(g, at) == 0); n++ {
			p.shift(g, at, 1)
		}
		for full = full && n == 0; n > 0; n-- {
			mark := len(p.candidates)
			p.sift(candidates[i+1:])
			p.partial = append(p.partial, portion{int32(g), int32(n)})
			p.extend(p.candidates[mark:], worth+float64(n)*p.prices[g], space-float64(n)*p.bulks[g])
			p.partial, p.candidates = p.partial[:len(p.partial)-1], p.candidates[:mark]
			p.shift(g, at, -1)
		}
	}
	if full && worth > p.floor {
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

func (p *packer) record(worth float64) {
	p.best = max(p.best, worth)
	o := offer{rank: worth + luck*p.rng.Float64()}
	if o.rank < p.floor+luck && p.floor > 0 {
		return
	}
	for _, part := range p.partial {
		o.hash += p.hashes[part.group] * uint64(part.tasks)
	}
	if p.spend(24); p.known[o.hash] {
		return
	}
	o.load = slices.Clone(p.partial)
	if p.stall.offers = append(p.stall.offers, o); len(p.stall.offers) >= 2*p.keep {
		p.cull()
	}
}
