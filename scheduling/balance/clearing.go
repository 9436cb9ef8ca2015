package balance

import (
	"cmp"
	"slices"
)

// A clearing seats replicas of one shape, each on the host that is cheapest to make room on.
type clearing struct {
	trial
	shape *shape
	// hosts lists, for each number of detours, those that have not failed. The most promising are first.
	hosts [maxDetours + 1][]Worker
	// patience is what is left of vain.
	vain, patience, polish int
}

func (f *floorplan) newClearing(s *shape, harm int64, vain, polish int) *clearing {
	f.index()
	f.refresh()
	c := &clearing{trial: trial{floorplan: f, harm: harm}, shape: s, vain: vain, patience: vain, polish: polish}
	var hosts []Worker
	bounds := make([]toll, len(f.sites))
	for _, w := range s.whole.members {
		if f.isOpen(s, w) {
			f.sites[w].free.add(s.size, -1)
			hosts, bounds[w] = append(hosts, w), f.leastToll(w)
			f.sites[w].free.add(s.size, +1)
		}
	}
	slices.SortStableFunc(hosts, func(x, y Worker) int {
		return cmp.Or(bounds[x].compare(bounds[y]), cmp.Compare(f.replicas.load[x], f.replicas.load[y]))
	})
	for detours := range c.hosts {
		c.hosts[detours] = slices.Clone(hosts)
	}
	return c
}

// seat gives a partition one more replica, if it finds a plan.
func (c *clearing) seat(g gap) bool {
	if c.patience <= 0 {
		return false
	}
	newcomer := c.newResident(c.shape, g.t, g.t.seatOf(g.p, Nobody))
	c.best, c.bestToll = nil, endlessToll
	left := c.patience
	for detours := range c.hosts {
		// Half of what is left is kept for plans that have more detours.
		kept := left / 2 * int(count(detours < maxDetours))
		left = c.tryHosts(&newcomer, detours, left-kept) + kept*int(count(c.best == nil))
	}
	if c.best == nil {
		c.patience = left
		return false
	}
	for _, m := range c.best {
		if c.settle(m.resident, m.to); m.to != Nobody {
			c.checkpoint.targets = append(c.checkpoint.targets, m.to)
		}
	}
	// The host is now the least promising.
	if at := slices.Index(c.hosts[0], newcomer.at); at >= 0 {
		c.hosts[0] = append(slices.Delete(c.hosts[0], at, at+1), newcomer.at)
	}
	c.refresh()
	c.patience = c.vain
	return true
}

// tryHosts returns what is left of its steps, which become those for polishing when the first plan is found.
func (c *clearing) tryHosts(newcomer *resident, detours, steps int) int {
	t, hosts := newcomer.t, c.hosts[detours]
	if biases := t.set.biases[newcomer.p]; len(biases) > 0 && biases[0].kind == pinned {
		if at := slices.Index(hosts, biases[0].worker); at > 0 {
			hosts[0], hosts[at] = hosts[at], hosts[0]
		}
	}
	each := max(steps/max(len(hosts), 1), fewSteps)
	for i := 0; i < len(hosts) && steps > 0; i++ {
		host, hadNone := hosts[i], c.best == nil
		if steps--; !newcomer.mayGoTo(host) {
			continue
		}
		// Many small replicas may have to leave, and that takes steps even if none is taken back.
		allowed := each + stepsPerShift*int(c.replicas.load[host])
		steps -= c.try(newcomer, host, detours, allowed)
		if c.best == nil {
			hosts[i] = Nobody
		} else if hadNone {
			steps = c.polish
		}
	}
	c.hosts[detours] = slices.DeleteFunc(hosts, func(w Worker) bool { return w == Nobody })
	return steps
}
