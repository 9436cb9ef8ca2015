package place

import (
	"cmp"
	"slices"
)

const (
	// A class that is out gains this part of its weight with each sweep, and more once extra tasks are being given up.
	growth, lateGrowth = 0.03, 0.1
	triesPerVisit      = 4
	// maxStalls is how many sweeps in a row may bring no progress.
	maxStalls = 25
	// kickOdds is how often a swap puts out a task that it need not.
	kickOdds = 0.3
)

// solve looks for places for all the tasks that are out, by swapping them for lighter ones. A class that stays out
// grows heavier until it wins a place, which pushes the easiest tasks out to where there is room. When that stalls
// or runs short of work, extra tasks are given up until none is out. It reports whether any extra ones are in.
func (p *packer) solve() bool {
	least, stalls := p.regroup(0), 0
	for len(p.pool) > 0 && stalls < maxStalls && p.work < p.budget*2/3 {
		p.sweep()
		out := p.regroup(growth)
		if out < least {
			least, stalls = out, 0
		} else {
			stalls++
		}
	}
	for len(p.pool) > 0 && p.extra > 0 && p.work < p.budget {
		p.giveUp()
		p.regroup(0)
		p.sweep()
		p.regroup(lateGrowth)
	}
	return len(p.pool) == 0 && p.extra > 0
}

// regroup lists the classes that have tasks out, makes them heavier by some part, and returns their tasks' worth.
func (p *packer) regroup(part float64) (worth float64) {
	p.pool = p.pool[:0]
	for _, c := range p.classes {
		if len(c.out) > 0 {
			c.weight *= 1 + part
			p.pool, worth = append(p.pool, c), worth+c.worth*float64(len(c.out))
		}
	}
	slices.SortStableFunc(p.pool, func(a, b *class) int { return cmp.Compare(b.weight, a.weight) })
	p.work += len(p.classes)
	return worth
}

// sweep offers each bin a few of the classes that are out.
func (p *packer) sweep() {
	for _, b := range p.bins {
		if p.work++; len(p.pool) == 0 || p.work > p.budget {
			return
		}
		changed := false
		at := p.random.IntN(len(p.pool))
		for tries := range triesPerVisit {
			c := p.pool[(at+tries)%len(p.pool)]
			if len(c.out) > 0 && b.couldTake(c) && p.plan(b, c) && p.apply(b) {
				changed = true
			}
		}
		if changed {
			p.regroup(0)
		}
	}
}

// A swap is a change to one bin that has been thought of.
type swap struct {
	free vector
	gone []int // how many leave each pile
	come []arrival
	gain float64

	left, entered []item
}

type arrival struct {
	class *class
	tasks int
}

// plan thinks of a swap that lets one task of a class into a bin, and reports whether it would gain weight.
func (p *packer) plan(b *bin, c *class) bool {
	s := &p.swap
	s.free, s.come, s.gain = append(s.free[:0], b.free...), append(s.come[:0], arrival{c, 1}), c.weight
	s.gone = append(s.gone[:0], make([]int, len(b.piles))...)
	s.free.add(c.size, -1)
	if len(b.piles) > 0 && p.random.Float64() < kickOdds {
		// A task that goes for no reason varies the choice, and may be what a rule or the slots object to.
		s.remove(b, p.random.IntN(len(b.piles)), 1)
	}
	for slices.Min(s.free) < 0 {
		p.work += len(b.piles)
		at := s.cheapest(b, c)
		if at < 0 {
			return false
		}
		s.remove(b, at, 1)
	}
	s.takeBack(b, c.weight)
	s.topUp(b, p.pool)
	s.takeBack(b, 0)
	p.work += len(p.pool)
	return s.gain > c.weight*1e-9
}

// takeBack lets stay those of the tasks that were to go which are above some weight, and still fit.
func (s *swap) takeBack(b *bin, above float64) {
	for i, pile := range b.piles {
		for s.gone[i] > 0 && pile.class.weight > above && s.free.holds(pile.class.size) {
			s.remove(b, i, -1)
		}
	}
}

// topUp fills what room is left from the classes that are out.
func (s *swap) topUp(b *bin, pool []*class) {
	for _, c := range pool {
		tasks, most := 0, len(c.out)
		if c == s.come[0].class {
			most--
		}
		for ; tasks < most && b.open[c.view] && s.free.holds(c.size); tasks++ {
			s.free.add(c.size, -1)
		}
		if tasks > 0 {
			s.come, s.gain = append(s.come, arrival{c, tasks}), s.gain+c.weight*float64(tasks)
		}
	}
}

func (s *swap) remove(b *bin, pile, tasks int) {
	c := b.piles[pile].class
	s.gone[pile] += tasks
	s.free.add(c.size, tasks)
	s.gain -= c.weight * float64(tasks)
}

// cheapest returns the pile of which a task makes up most of the shortfall for its weight, or -1.
func (s *swap) cheapest(b *bin, newcomer *class) int {
	best, most := -1, 0.0
	for i, pile := range b.piles {
		if s.gone[i] == len(pile.items) || pile.class == newcomer {
			continue
		}
		relief := 0.0
		for k, free := range s.free {
			if free < 0 {
				relief += min(1, float64(pile.class.size[k])/float64(-free))
			}
		}
		if relief /= pile.class.weight; relief > most {
			best, most = i, relief
		}
	}
	return best
}

// workPerMove is what it costs to move a task in the cluster.
const workPerMove = 20

// apply makes the swap, unless the rules refuse so much of it that it would gain nothing.
func (p *packer) apply(b *bin) bool {
	s, gain := &p.swap, 0.0
	defer b.tidy()
	s.left, s.entered = s.left[:0], s.entered[:0]
	for i, tasks := range s.gone {
		pile := &b.piles[i]
		for range tasks {
			s.left, gain = append(s.left, b.eject(pile, len(pile.items)-1)), gain-pile.class.weight
		}
	}
	for _, a := range s.come {
		for range a.tasks {
			it, seated := b.seat(a.class)
			if !seated {
				break
			}
			s.entered, gain = append(s.entered, it), gain+a.class.weight
		}
	}
	if p.work += workPerMove * (len(s.come) + len(s.left) + len(s.entered)); gain > 0 {
		return true
	}
	for _, it := range slices.Backward(s.entered) {
		pile := b.pileOf(it.member.class)
		b.eject(pile, len(pile.items)-1)
	}
	for _, it := range slices.Backward(s.left) {
		b.enter(it, lastIndex(it.member.class.out, it.member))
	}
	return false
}

func lastIndex[T comparable](list []T, wanted T) int {
	for i, found := range slices.Backward(list) {
		if found == wanted {
			return i
		}
	}
	return -1
}

// giveUp drops, for each class that has tasks out, as many of its extra tasks, the last jobs' first.
// A gang goes whole, and only one at a time, since that may leave room for the others.
func (p *packer) giveUp() {
	var gang *Job
	for _, c := range p.pool {
		if j := p.dropExcess(c); j != nil && slices.Index(p.gangs, j) > slices.Index(p.gangs, gang) {
			gang = j
		}
	}
	if gang != nil {
		for _, g := range gang.queue {
			if m := p.members[g]; m != nil {
				p.drop(m, m.extra)
			}
		}
		gang.undo(0)
	}
	p.purge()
}

// dropExcess stops at the first gang that it comes to, and returns that.
func (p *packer) dropExcess(c *class) (gang *Job) {
	for excess := len(c.out); excess > 0 && len(c.guests) > 0; {
		switch m := c.guests[len(c.guests)-1]; {
		case m.extra == 0:
			c.guests = c.guests[:len(c.guests)-1]
		case m.group.job.indivisible():
			return m.group.job
		default:
			excess -= p.drop(m, min(excess, m.extra))
		}
	}
	return nil
}

func (p *packer) drop(m *member, tasks int) int {
	m.extra, p.extra = m.extra-tasks, p.extra-tasks
	m.dropping, m.class.dropping = m.dropping+tasks, m.class.dropping+tasks
	return tasks
}

// purge takes away the tasks that have been given up. One of the same class that is out gets the place of each.
func (p *packer) purge() {
	dropped := func(m *member) bool {
		if m.dropping == 0 {
			return false
		}
		m.dropping--
		m.class.dropping--
		return true
	}
	for _, c := range p.pool {
		c.out = slices.DeleteFunc(c.out, dropped)
	}
	for _, b := range p.bins {
		p.work += len(b.piles)
		for i := range b.piles {
			pile, c := &b.piles[i], b.piles[i].class
			for at := len(pile.items) - 1; at >= 0 && c.dropping > 0; at-- {
				if dropped(pile.items[at].member) {
					b.eject(pile, at)
					c.out = c.out[:len(c.out)-1]
					b.seat(c)
				}
			}
		}
		b.tidy()
	}
}
