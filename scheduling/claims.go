package scheduling

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/lists"
)

// claims are on workers whose tasks are not to be replaced, for replicas that only tasks keep out.
// Otherwise a stream of small tasks would keep a large replica out for ever.
type claims struct {
	clearing    []*worker
	claimsStale bool
	// While replicas are homeless, the claims for them are made afresh at claimsDue, if that is not zero.
	homeless  bool
	claimsDue time.Time
}

func (p *Planner) reviewClaims() {
	if !p.claimsDue.IsZero() && !p.now.Before(p.claimsDue) {
		p.claimsDue, p.claimsStale = time.Time{}, true
	}
	if !p.claimsStale || p.jobs.Open() == 0 {
		return
	}
	for _, w := range lists.Take(&p.clearing) {
		w.claimed = nil
		p.reshare(w)
	}
	p.claimsStale, p.homeless = false, false
	p.claimRoom()
}

func (p *Planner) claimRoom() {
	for _, s := range p.restlessSets() {
		if s.target == nil || len(s.size) == 0 || s.target.Unplaced() == 0 {
			continue
		}
		left := s.target.Unplaced()
		p.homeless = true
		for _, w := range p.filledByTasks(s) {
			replicas, planned := p.balancer.Holds(w.id)
			lasting := p.jobs.Lasting(w.Name)
			for name, amount := range w.booked {
				lasting[name] = max(lasting[name], amount)
			}
			if lasting.Add(planned, 1); lacks(&w.Worker, replicas, lasting, s.size) != "" {
				continue
			}
			w.claimed, p.clearing = s.size, append(p.clearing, w)
			p.reshare(w)
			if left--; left == 0 {
				break
			}
		}
	}
}

// doubtClaims follows a change to what tasks or bookings have, after which other workers may be the ones to clear.
func (p *Planner) doubtClaims() {
	if p.homeless && p.claimsDue.IsZero() {
		p.claimsDue = p.now.Add(offerPause)
	}
}

// filledByTasks lists the workers that would take one of a set's replicas but for their tasks, the nearest to that first.
func (p *Planner) filledByTasks(s *set) []*worker {
	rules, short := p.rulesFor(s.spec), map[*worker]float64{}
	for _, w := range p.workers {
		if !w.admitted || w.Cordoned || w.away() || w.claimed != nil || !rules.admits(w) || s.target.Holds(w.id) >= len(s.partitions)-len(s.holes) {
			continue
		}
		replicas, used := p.balancer.Holds(w.id)
		if lacks(&w.Worker, replicas, used, s.size) != "" {
			continue
		}
		for name, amount := range s.size {
			if free := w.Capacity[name] - used[name] - w.tasks[name]; amount > 0 && free < amount {
				short[w] = max(short[w], float64(amount-free)/float64(amount))
			}
		}
	}
	return slices.SortedFunc(maps.Keys(short), func(x, y *worker) int { return cmp.Or(cmp.Compare(short[x], short[y]), byName(x, y)) })
}
