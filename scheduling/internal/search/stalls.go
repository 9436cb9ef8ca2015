package search

import (
	"cmp"
	"slices"
)

const (
	// offersPerWorker is how many loads a stall keeps for each of its workers, up to stallWorkers of them.
	offersPerWorker = 32
	stallWorkers    = 64
	// luck is the most that chance adds to a load's rank, so that workers do not all keep the same kind.
	luck = 0.1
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

func (st *stall) keep() int { return offersPerWorker * min(len(st.workers), stallWorkers) }

func (st *stall) takeStock(groups int) {
	st.most = make([]int32, groups)
	for _, o := range st.offers {
		for _, part := range o.load {
			st.most[part.group] = max(st.most[part.group], part.tasks)
		}
	}
}

// rerank values the stall's offers at the present prices.
func (p *packer) rerank() {
	clear(p.known)
	p.best = 0
	for i := range p.stall.offers {
		o, worth := &p.stall.offers[i], 0.0
		p.spend(8 + len(o.load))
		for _, part := range o.load {
			worth += p.prices[part.group] * float64(part.tasks)
		}
		o.rank, p.known[o.hash], p.best = worth+luck*p.rng.Float64(), true, max(p.best, worth)
		if o.taken {
			o.rank, o.taken = worth+luck, false
		}
	}
	p.cull()
}

// cull keeps the best offers, and raises the floor that a new one must pass.
func (p *packer) cull() {
	offers := p.stall.offers
	p.spend(16 * len(offers))
	slices.SortFunc(offers, func(a, b offer) int { return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(a.hash, b.hash)) })
	if len(offers) >= p.stall.keep() {
		p.stall.offers, p.floor = offers[:p.stall.keep()], max(p.floor, offers[p.stall.keep()-1].rank-luck)
	}
}

// record offers the partial load, unless it is known.
func (p *packer) record(worth float64) {
	p.best = max(p.best, worth)
	o := offer{rank: worth + luck*p.rng.Float64()}
	for _, part := range p.partial {
		o.hash += p.hashes[part.group] * uint64(part.tasks)
	}
	if p.spend(24); p.known[o.hash] {
		return
	}
	p.known[o.hash] = true
	for _, part := range p.partial {
		if i := slices.IndexFunc(o.load, func(other portion) bool { return other.group == part.group }); i >= 0 {
			o.load[i].tasks += part.tasks
		} else {
			o.load = append(o.load, part)
		}
	}
	if p.stall.offers = append(p.stall.offers, o); len(p.stall.offers) >= 2*p.stall.keep() {
		p.cull()
	}
}
