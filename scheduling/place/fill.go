package place

import (
	"container/heap"
	"iter"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// fill is the quick pass for one group, over the workers of one standing. It leaves out only tasks that no such
// worker may take, and those that are held back for locality.
func (g *Group) fill(now time.Time, s standing) {
	g.patient = patience{}
	if g.demand.Count == 0 || g.job.quota == 0 || g.hopeless() != nil {
		return
	}
	if a := g.asks.value; a != nil {
		a.fill(now, s)
	}
	if lacking := g.lacking(); lacking > 0 {
		g.opening = true
		g.fillAnywhere(s, min(lacking, g.demand.Count-g.patient.tasks))
		g.opening = false
	}
	g.fillAnywhere(s, g.demand.Count-g.patient.tasks)
}

// fillAnywhere places up to some number of tasks: on preferred workers, on others, and then on avoided ones.
func (g *Group) fillAnywhere(s standing, most int) {
	if most = g.allowance(s, most); most <= 0 {
		return
	}
	l := g.liked()
	if most -= g.fillAmong(l.preferred, s, most); most == 0 {
		return
	}
	p := pour{group: g, left: most}
	for c := range g.shape.view.index(g.policy, s).ascend(*g.size, g.job.slotNeed()) {
		if l.of[c.node] == neutral && !p.offer(c) {
			break
		}
	}
	p.drain(nil)
	g.fillAmong(l.avoided, s, p.left)
}

// fillAmong places up to some number of tasks on the listed workers, and returns how many.
func (g *Group) fillAmong(nodes []*node, s standing, most int) int {
	if most <= 0 || len(nodes) == 0 {
		return 0
	}
	var candidates []candidate
	for _, n := range nodes {
		if n.room(*g.size, 1) > 0 && g.shape.view.standing(n) == s {
			c := candidate{g.shape.view.rank(g.policy, n), n}
			c.liking = g.liked().of[n]
			candidates = append(candidates, c)
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return a.compare(&b.rank) })
	p := pour{group: g, left: most}
	for i := range candidates {
		if !p.offer(&candidates[i]) {
			break
		}
	}
	p.drain(nil)
	return most - p.left
}

func (g *Group) candidates(s size) iter.Seq[*node] {
	return g.shape.view.withRoom(g.policy, s, g.job.slotNeed())
}

// A pour deals tasks to workers that are offered in order of rank.
type pour struct {
	group *Group
	left  int
	again *candidateHeap // workers that have had a helping, and may take another
}

// offer reports whether any tasks are left.
func (p *pour) offer(c *candidate) bool {
	if p.drain(&c.rank); p.left == 0 {
		return false
	}
	if again := *c; p.serve(&again) {
		if p.again == nil {
			p.again = &candidateHeap{}
		}
		*p.again = append(*p.again, again)
		heap.Fix(p.again, len(*p.again)-1)
	}
	return p.left > 0
}

// drain serves the workers that have had a helping for as long as they come before some rank, if one is given.
func (p *pour) drain(before *rank) {
	for h := p.again; h != nil && len(*h) > 0 && p.left > 0 && (before == nil || (*h)[0].compare(before) < 0); {
		if p.serve(&(*h)[0]) {
			heap.Fix(h, 0)
		} else {
			heap.Pop(h)
		}
	}
}

// serve gives a worker one helping. If it may take another, it reports so and scores it again.
func (p *pour) serve(c *candidate) bool {
	g := p.group
	helping := g.policy.helping(p.left)
	seated := g.seat(c.node, helping)
	if p.left -= seated; seated < helping || p.left == 0 {
		return false
	}
	c.score = g.policy.score(g.shape.view.load(c.node))
	return true
}

type candidateHeap []candidate

func (h candidateHeap) Len() int           { return len(h) }
func (h candidateHeap) Less(i, j int) bool { return h[i].compare(&h[j].rank) < 0 }
func (h candidateHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *candidateHeap) Push(c any)        { *h = append(*h, c.(candidate)) }

// Pop returns nothing, which spares an allocation.
func (h *candidateHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// A liking is what a group's prefer and avoid, and its failures, say of a worker.
type liking int8

const (
	preferred liking = iota - 1
	neutral
	avoided
)

type likings struct {
	of                 map[*node]liking
	preferred, avoided []*node
}

var indifferent likings

func (g *Group) liked() *likings {
	if len(g.spec.Prefer)+len(g.spec.Avoid)+len(g.demand.Shun) == 0 {
		return &indifferent
	}
	c := g.job.cluster
	g.likings.get(c.edition, func() likings {
		l := likings{of: map[*node]liking{}}
		mark := func(names []string, hosts bool, as liking) (marked []*node) {
			for _, name := range names {
				nodes := []*node{c.named[name]}
				if hosts {
					nodes = append(nodes, c.labelled(model.HostLabel, name)...)
				}
				for _, n := range nodes {
					if n != nil && l.of[n] == neutral {
						l.of[n], marked = as, append(marked, n)
					}
				}
			}
			return marked
		}
		l.avoided = append(mark(g.demand.Shun, false, avoided), mark(g.spec.Avoid, true, avoided)...)
		l.preferred = mark(g.spec.Prefer, true, preferred)
		return l
	})
	return &g.likings.value
}
