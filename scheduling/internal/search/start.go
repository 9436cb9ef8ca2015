package search

import (
	"cmp"
	"math"
	"slices"
)

// difficulty guesses how hard a group is to place late: by its size, its laws and how few its workers are.
func (s *state) difficulty(g int) float64 {
	own, share := &s.groups[g], 0.0
	for r, need := range s.size(g) {
		share += float64(need) / s.resources[r].demand / float64(len(s.resources))
	}
	rivals := 0.0
	s.spend(8 + 2*len(own.laws))
	for _, id := range own.laws {
		switch l := &s.laws[id]; l.kind {
		case feud:
			rivals += float64(s.population(l.rival(g)))
		case crowd:
			rivals += float64(len(l.groups)+own.count-2) / float64(max(l.n, 1))
		default:
			rivals += float64(own.count)
		}
	}
	tasks := float64(len(s.at))
	return (share*tasks + rivals/float64(len(s.usable))) * float64(len(s.usable)) / float64(max(1, len(own.domain.workers)))
}

func (s *state) hardestFirst() []int {
	scores := make([]float64, len(s.groups))
	for _, g := range s.active {
		scores[g] = s.difficulty(g)
	}
	s.spend(32 * len(s.active))
	order := slices.Clone(s.active)
	slices.SortFunc(order, func(g, h int) int { return cmp.Or(cmp.Compare(scores[h], scores[g]), cmp.Compare(g, h)) })
	return order
}

// startSample is how many workers are compared for a task.
const startSample = 48

// start gives every task a spot, the hardest first. Where jobs compete for slots, each fills those that it has before it takes more.
func (r *repairer) start() {
	jobHomes := map[int][]int{}
	for _, g := range r.hardestFirst() {
		if p := r.parties[g]; p == nil {
			r.startGroup(g, jobHomes)
		} else if r.tasksOf(g)[0].worker == none {
			r.gather(p, nil, math.Inf(1))
		}
	}
}

func (r *repairer) startGroup(g int, jobHomes map[int][]int) {
	own := &r.groups[g]
	job := r.Groups[g].Job
	homes, untried := jobHomes[job], own.domain.workers
	for t := own.firstTask; t < own.firstTask+own.count; t++ {
		at, legal := r.firstLegal(g, &homes)
		if !legal {
			at = r.roomiest(g, startSample)
			if !r.allows(g, at) {
				if other, legal := r.firstLegal(g, &untried); legal {
					at = other
				}
			}
			if r.slotsBind && r.jobs > 1 && r.slots[at.slot].tasks == 0 {
				homes, jobHomes[job] = []int{at.worker}, append(jobHomes[job], at.worker)
			}
		}
		r.put(t, at)
	}
}

// firstLegal drops workers from the front of a list until it comes to one that can take a task.
func (s *state) firstLegal(g int, workers *[]int) (spot, bool) {
	for ; len(*workers) > 0; *workers = (*workers)[1:] {
		if w := (*workers)[0]; s.groups[g].domain.has(w) {
			if at, legal := s.legalSpot(g, w); legal {
				return at, true
			}
		}
	}
	return spot{}, false
}

// roomiest returns the cheapest spot for a task on a sample of workers. Of those that cost nothing,
// it is the one with the most of what the task needs.
func (r *repairer) roomiest(g, sample int) (best spot) {
	const tieBreak, hopeless = 1e-9, 1e30
	workers, least, size := r.groups[g].domain.workers, math.Inf(1), r.size(g)
	offset := r.rng.IntN(len(workers))
	for i := 0; i < len(workers) && (i < sample || least >= hopeless); i++ {
		w := workers[(offset+i)%len(workers)]
		r.spend(4 + 2*len(size))
		cost := r.crowding(g, w)
		if cost == 0 {
			for k, free := range r.freeOn(w) {
				cost -= float64(size[k]) * float64(free) * r.scales[k] * r.scales[k] * tieBreak
			}
			cost = max(cost, -1)
		} else if !fits(size, r.room(w)) {
			cost = hopeless
		}
		if cost < least {
			at, breach := r.bestSpot(g, w)
			if cost += float64(breach); cost < least {
				best, least = at, cost
			}
		}
	}
	return best
}
