package place

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A packer is the state of one repack. It thinks in classes and bins, but moves tasks in the cluster itself,
// so that every rule is kept.
type packer struct {
	moved []run // as they were
	gangs []*Job
	extra int // tasks that are being tried for

	members   map[*Group]*member
	roll      []*member
	classAt   map[classKey]*class
	classes   []*class
	binAt     map[*node]*bin
	bins      []*bin
	resources []name
	spare     []float64 // of each resource, less what has been reserved

	pool         []*class // those with tasks that are out, heaviest first
	swap         swap
	random       *rand.Rand
	work, budget int
}

type classKey struct {
	shape *shape
	ruled *Group
}

// A class is the tasks of one shape that are under no rule, or those of one group that is.
type class struct {
	shape  *shape
	policy policy
	view   int
	size   vector
	// Its weight starts at its worth, and rises for as long as some of its tasks are out.
	worth, weight float64
	out           []*member // an entry for each task
	guests        []*member // those with extra tasks, best first
	possible      bool      // some bin could take one of its tasks
	dropping      int
}

// A member is a group that takes part.
type member struct {
	group *Group
	class *class
	// placed is how many tasks it got in order, extra how many more are tried for, and dropping how many of those
	// have been given up but not yet taken away.
	placed, extra, dropping int
	waited                  int // tasks, before the repack
}

// A bin is a worker, and the tasks on it that may move.
type bin struct {
	node        *node
	free, empty vector // now, and without those tasks
	open        []bool // to each view
	piles       []pile
}

type pile struct {
	class *class
	items []item
}

type item struct {
	member *member
	slot   int32
}

// A vector has an amount for each of a packer's resources.
type vector []model.Amount

func (v vector) add(other vector, times int) {
	for i, amount := range other {
		v[i] += amount * model.Amount(times)
	}
}

func (v vector) holds(other vector) bool {
	for i, amount := range other {
		if v[i] < amount {
			return false
		}
	}
	return true
}

func newPacker(budget int) *packer {
	return &packer{
		members: map[*Group]*member{}, classAt: map[classKey]*class{}, binAt: map[*node]*bin{},
		random: rand.New(&rand.PCG{}), budget: budget, //nolint:gosec // the same input must give the same plan
	}
}

// enrol makes a group a member, if it is not one.
func (p *packer) enrol(g *Group) {
	if p.members[g] != nil {
		return
	}
	key := classKey{shape: g.shape}
	if len(g.wide)+len(g.narrow) > 0 {
		key.ruled = g
	}
	if p.classAt[key] == nil {
		p.classAt[key] = &class{shape: g.shape, policy: g.policy}
		p.classes = append(p.classes, p.classAt[key])
	}
	m := &member{group: g, waited: g.demand.Count, class: p.classAt[key]}
	p.members[g], p.roll = m, append(p.roll, m)
}

// addBin gives a worker one, if it has none.
func (p *packer) addBin(n *node) {
	if p.binAt[n] == nil {
		b := &bin{node: n}
		p.binAt[n], p.bins = b, append(p.bins, b)
	}
}

// measure gives classes and bins their vectors.
func (p *packer) measure() {
	resourceAt, viewAt := map[name]int{}, map[*view]int{}
	var views []*view
	for _, c := range p.classes {
		var isNew bool
		if c.view, isNew = number(viewAt, c.shape.view); isNew {
			views = append(views, c.shape.view)
		}
		for _, need := range c.shape.size {
			if _, isNew := number(resourceAt, need.Name); isNew {
				p.resources = append(p.resources, need.Name)
			}
		}
	}
	for _, c := range p.classes {
		c.size = make(vector, len(p.resources))
		for _, need := range c.shape.size {
			c.size[resourceAt[need.Name]] = need.Amount
		}
	}
	p.spare = make([]float64, len(p.resources))
	for _, b := range p.bins {
		b.empty, b.open = p.freeOf(b, nil), make([]bool, len(views))
		for i, amount := range b.empty {
			p.spare[i] += float64(amount)
		}
		for i, v := range views {
			b.open[i] = v.standing(b.node) == owned
		}
	}
	for _, r := range p.moved {
		p.binAt[r.node].empty.add(p.members[r.group].class.size, r.count)
	}
	for _, c := range p.classes {
		c.possible = slices.ContainsFunc(p.bins, func(b *bin) bool {
			p.work++
			return b.couldTake(c) || p.work > p.budget
		})
	}
	p.work += len(p.bins) * len(views)
}

func (p *packer) freeOf(b *bin, into vector) vector {
	for _, resource := range p.resources {
		into = append(into, b.node.free(resource))
	}
	return into
}

func (b *bin) couldTake(c *class) bool { return b.open[c.view] && b.empty.holds(c.size) }

// reserve sets spare room aside for up to some tasks of a class, and returns for how many.
func (p *packer) reserve(c *class, tasks int) int {
	if !c.possible {
		return 0
	}
	for i, amount := range c.size {
		if amount > 0 {
			tasks = int(max(0, min(float64(tasks), p.spare[i]/float64(amount))))
		}
	}
	for i, amount := range c.size {
		p.spare[i] -= float64(amount) * float64(tasks)
	}
	return tasks
}

// unpack fills the bins with the tasks that are on them, puts the extra ones out, and weighs the classes.
func (p *packer) unpack() {
	for _, r := range p.moved {
		m := p.members[r.group]
		m.placed += r.count
		for range r.count {
			p.binAt[r.node].put(item{m, r.slot})
		}
	}
	for _, m := range slices.Backward(p.roll) {
		m.class.out = append(m.class.out, slices.Repeat([]*member{m}, m.extra)...)
	}
	room := make([]float64, len(p.resources))
	for _, b := range p.bins {
		b.free = p.freeOf(b, nil)
		for i, amount := range b.empty {
			room[i] += float64(amount)
		}
	}
	for _, c := range p.classes {
		for i, amount := range c.size {
			if room[i] > 0 { // a resource counts for much more the less of it there is to spare
				c.worth += float64(amount) / room[i] * math.Pow(max(0.1, 1-p.spare[i]/room[i]), 4)
			}
		}
		c.weight = c.worth
	}
}

func (b *bin) pileOf(c *class) *pile {
	at := slices.IndexFunc(b.piles, func(p pile) bool { return p.class == c })
	if at < 0 {
		at, b.piles = len(b.piles), append(b.piles, pile{class: c})
	}
	return &b.piles[at]
}

func (b *bin) put(it item) {
	pile := b.pileOf(it.member.class)
	pile.items = append(pile.items, it)
}

func (b *bin) run(it item) run { return run{it.member.group, b.node, it.slot, 1} }

func (b *bin) runs() iter.Seq[run] {
	return func(yield func(run) bool) {
		for _, pile := range b.piles {
			for _, it := range pile.items {
				if !yield(b.run(it)) {
					return
				}
			}
		}
	}
}

// enter seats the task at some position among its class's that are out.
func (b *bin) enter(it item, at int) {
	c := it.member.class
	c.out = slices.Delete(c.out, at, at+1)
	b.run(it).enter()
	b.free.add(c.size, -1)
	b.put(it)
}

// maxMembersTried is how many of a class's tasks are offered to a bin whose slots or rules refuse some.
const maxMembersTried = 4

// seat gives the bin one of a class's tasks that are out, if the rules allow it.
func (b *bin) seat(c *class) (it item, seated bool) {
	for at := len(c.out) - 1; at >= max(0, len(c.out)-maxMembersTried); at-- {
		if m := c.out[at]; m.group.room(b.node, 1) > 0 {
			if slot, admitted := m.group.openSlot(b.node, 0, 1); admitted > 0 {
				b.enter(item{m, slot}, at)
				return item{m, slot}, true
			}
		}
	}
	return item{}, false
}

// eject puts out the task at some position in a pile. It leaves the pile even if that is empty.
func (b *bin) eject(pile *pile, at int) item {
	it := pile.items[at]
	pile.items = slices.Delete(pile.items, at, at+1)
	b.run(it).leave()
	b.free.add(pile.class.size, 1)
	pile.class.out = append(pile.class.out, it.member)
	return it
}

func (b *bin) tidy() {
	b.piles = slices.DeleteFunc(b.piles, func(p pile) bool { return len(p.items) == 0 })
}
