package scheduling

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/lists"
)

const (
	// joinQuiet is how long after a join the next one counts as part of the same burst.
	joinQuiet = time.Second
	// joinPatience is the longest that an endless burst keeps a worker waiting.
	joinPatience = 10 * time.Second
)

// A joinGate lets a lone worker in at once, and holds those that follow it closely until the
// burst ends. Otherwise each would be given partitions only to pass them on to the next.
type joinGate struct {
	waiting   []*worker
	arrived   bool // since the last cycle
	last      time.Time
	heldSince time.Time
}

func (g *joinGate) add(w *worker) {
	if !w.waiting {
		w.waiting, g.arrived = true, true
		g.waiting = append(g.waiting, w)
	}
}

func (g *joinGate) remove(w *worker) {
	if w.waiting {
		w.waiting = false
		g.waiting = slices.DeleteFunc(g.waiting, func(other *worker) bool { return other == w })
	}
}

// opens returns the time until which the waiting workers should be held.
func (g *joinGate) opens(now time.Time) time.Time {
	if g.arrived {
		lone := g.heldSince.IsZero() && now.Sub(g.last) >= joinQuiet
		g.last, g.arrived = now, false
		if !lone && g.heldSince.IsZero() {
			g.heldSince = now
		}
	}
	if g.heldSince.IsZero() {
		return now
	}
	return slices.MinFunc([]time.Time{g.last.Add(joinQuiet), g.heldSince.Add(joinPatience)}, time.Time.Compare)
}

// admitJoiners returns when to try again, if it holds anyone back. Nobody is held when replicas
// are to be placed anyway, or when there is nothing to pass along.
func (p *Planner) admitJoiners() (wake time.Time) {
	opens := p.joins.opens(p.now)
	placing := p.fleetChanged || len(p.staleSets) > 0 || p.balancer.Workers() == 0
	if len(p.joins.waiting) > 0 && opens.After(p.now) && !placing && len(p.sets) > 0 {
		wake = opens
	} else {
		p.admitAll()
	}
	if holding := !wake.IsZero(); holding != p.holding {
		p.holding = holding
		for _, s := range p.sets {
			p.touchSet(s)
		}
	}
	return wake
}

func (p *Planner) admitAll() {
	for _, w := range lists.Take(&p.joins.waiting) {
		w.waiting = false
		p.admit(w)
	}
	p.joins.heldSince = time.Time{}
}
