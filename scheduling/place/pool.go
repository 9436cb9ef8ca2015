package place

import (
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A pool is the workers that name it.
type pool struct {
	name   string
	askers int // groups that wait, and list it
	claim  *Claim
}

func (c *Cluster) pool(name string) *pool {
	p := c.pools[name]
	if p == nil {
		p = &pool{name: name}
		c.pools[name] = p
	}
	return p
}

// sweepPools forgets those that nothing names any longer, once there are many.
func (c *Cluster) sweepPools() {
	const few = 1024
	if len(c.pools) < few+len(c.jobs)+2*c.poolsKept {
		return
	}
	named := map[string]bool{}
	for n := range c.workers() {
		named[n.pool.name] = true
	}
	for _, j := range c.jobs {
		for i := range j.spec.Groups {
			for _, name := range j.spec.Groups[i].PoolNames() {
				named[name] = true
			}
		}
	}
	maps.DeleteFunc(c.pools, func(name string, p *pool) bool { return !named[name] && p.claim == nil })
	c.poolsKept = len(c.pools)
	clear(c.views)
	clear(c.shapes)
}

// reoffer tells the queues what a node has for tasks: all that its replicas leave, unless it takes no new ones.
func (c *Cluster) reoffer(n *node) {
	var offer size
	was := n.pool
	if n.spec != nil {
		n.pool = c.pool(n.spec.PoolName())
	}
	for _, s := range n.stocks {
		if n.spec != nil && closure(n.spec).kind == accepted && n.slots > 0 && s.capacity > s.aside {
			offer = append(offer, model.Need{Name: s.name, Amount: s.capacity - s.aside})
		}
	}
	if was != n.pool || !slices.Equal(offer, n.offer) {
		if was != nil {
			c.Queues.Resize(was.name, n.offer, -1)
		}
		c.Queues.Resize(n.pool.name, offer, +1)
		n.offer = offer
	}
}

// ask changes by how many of the group's tasks the queues take it to wait.
func (g *Group) ask(was, now int) {
	if was == now {
		return
	}
	j, pools := g.job, g.spec.PoolNames()
	j.wanted += now - was
	j.share.Ask(pools[0], *g.size, now-was)
	for i := 0; i < len(pools) && min(was, now) == 0; i++ {
		j.cluster.pool(pools[i]).askers += min(1, now) - min(1, was)
	}
}

// allowed is how many of the group's tasks, up to some number, its job may put on a node, whatever room is there.
func (g *Group) allowed(n *node, most int) int {
	if most > 0 && g.confines != nil {
		most = min(most, g.confines.left(n))
	}
	if most = g.allowedIn(n.pool, most); most > 0 && n.pool.claim.binds(g) && n.pool.claim.covers(n) {
		most = n.pool.claim.spares(g, most)
	}
	return most
}

func (g *Group) allowedIn(p *pool, most int) int {
	j := g.job
	if most = min(most, j.quota); most > 0 && j.ceiling != nil {
		most = j.ceiling(p.name, *g.size, most)
	}
	if most <= 0 {
		return 0
	}
	return j.share.Admits(p.name, *g.size, most)
}

// allowance bounds how many of some tasks are allowed on all the workers of a standing, which spares a pass over them.
func (g *Group) allowance(s standing, most int) (allowed int) {
	if s != owned {
		return min(most, g.job.quota)
	}
	for _, p := range g.shape.view.homes {
		here := g.allowedIn(p, most)
		if here > 0 && p.claim.binds(g) && slices.Contains(p.claim.views, g.shape.view) {
			here = p.claim.spares(g, here)
		}
		allowed += here
	}
	return min(most, allowed, g.job.quota)
}
