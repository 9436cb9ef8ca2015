package balance

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A class is tables that one flow can place: a worker has room for so many of their replicas, whichever they are.
type class struct {
	size    model.Resources
	bulk    float64 // the size, as the largest part of any of the fleet's resources
	flat    bool
	tables  []*table
	isSplit bool // from a larger class
}

// A packing places sets whose replicas differ in size, or that are balanced in different ways.
type packing struct {
	*Balancer
	classes []*class // smallest first
	used    []model.Resources
}

// Every turn improves the answer, and few are ever needed.
const maxTurns = 16

func (b *Balancer) placeReplicas() {
	k := packing{Balancer: b}
	k.classify()
	if !k.placeTogether() && k.takeTurns() {
		k.placeTogether()
	}
}

// takeTurns places each class in the room that the others leave, until none can do better.
// It reports whether anything changed.
func (k *packing) takeTurns() (changed bool) {
	k.measure()
	order := slices.Clone(k.classes)
	if !k.oversubscribed() {
		slices.Reverse(order) // the large fit best while there is most room
	}
	for turn, idle := 0, 0; turn < maxTurns*len(order); turn++ {
		moved, overdrawn := k.place(order[turn%len(order)], 1)
		if overdrawn {
			k.split(order[turn%len(order)])
			return k.takeTurns() || changed
		}
		if idle++; moved {
			idle, changed = 1, true
		}
		if idle >= len(order) {
			if len(order) == 1 || !k.adoptOrphans() {
				break
			}
			idle, changed = 0, true
		}
	}
	return changed
}

// split makes classes of the parts of one, and first gives each of them no more than its part of the free room.
func (k *packing) split(whole *class) {
	var (
		parts  []*class
		wanted int64
	)
	for _, tables := range split(whole.tables) {
		parts = append(parts, &class{size: whole.size, bulk: whole.bulk, flat: whole.flat, tables: tables, isSplit: true})
		wanted += parts[len(parts)-1].wanted()
	}
	at := slices.Index(k.classes, whole)
	k.classes = slices.Replace(k.classes, at, at+1, parts...)
	k.measure()
	for _, part := range parts {
		k.place(part, float64(part.wanted())/float64(max(wanted, 1)))
		wanted -= part.wanted()
	}
}

func (c *class) wanted() (replicas int64) {
	for _, t := range c.tables {
		replicas += int64(t.wanted())
	}
	return replicas
}

func (k *packing) classify() {
	type key struct {
		size string
		flat bool
	}
	classes, sizes := map[key]*class{}, map[*layout]string{}
	var last *Set
	var c *class
	for _, s := range k.sets {
		if last == nil || s.layout != last.layout || s.loads != nil || last.loads != nil {
			size, known := sizes[s.layout]
			if !known {
				size = sizeKey(s.layout.Resources)
				sizes[s.layout] = size
			}
			if c = classes[key{size, s.loads != nil}]; c == nil {
				c = &class{size: s.layout.Resources, flat: s.loads != nil, bulk: k.bulk(s.layout.Resources)}
				classes[key{size, c.flat}], k.classes = c, append(k.classes, c)
			}
		}
		c.tables, last = append(c.tables, s.replicas), s
		s.moveCost = moveCost
	}
	slices.SortStableFunc(k.classes, func(x, y *class) int { return cmp.Compare(x.bulk, y.bulk) })
}

func sizeKey(size model.Resources) (key string) {
	for _, name := range slices.Sorted(maps.Keys(size)) {
		if size[name] > 0 {
			key += fmt.Sprintf("%q=%d", name, size[name])
		}
	}
	return key
}

func (k *packing) supply(resource string) (total float64) {
	for _, w := range k.fleet.members {
		total += float64(k.fleet.workers[w].capacity[resource])
	}
	return total
}

func (k *packing) bulk(size model.Resources) (bulk float64) {
	for name, amount := range size {
		bulk = max(bulk, float64(amount)/max(k.supply(name), 1))
	}
	return bulk
}

func (k *packing) oversubscribed() bool {
	demand := map[string]float64{}
	for _, c := range k.classes {
		for name, amount := range c.size {
			demand[name] += float64(amount) * float64(c.wanted())
		}
	}
	for name, amount := range demand {
		if amount > k.supply(name) {
			return true
		}
	}
	return false
}

// placeTogether tries one flow for all sizes, in which every replica counts as the largest that its worker
// could be given. If that leaves every worker room, it is the best answer. Otherwise it is undone.
func (k *packing) placeTogether() (best bool) {
	if len(k.classes) < 2 || slices.ContainsFunc(k.classes, func(c *class) bool { return c.flat }) {
		return false
	}
	safe := slices.Repeat([]int32{unlimited}, k.fleet.ids())
	for _, l := range k.layouts {
		for _, w := range l.whole.members {
			safe[w] = min(safe[w], fits(l.Resources, k.fleet.workers[w].capacity, nil))
		}
	}
	if slices.ContainsFunc(k.fleet.members, func(w Worker) bool { return k.replicas.load[w] > safe[w] }) {
		return false
	}
	var tables []*table
	for rank, c := range k.classes {
		for _, t := range c.tables {
			t.set.moveCost, tables = moveCost+sizeCost*int64(rank), append(tables, t)
		}
	}
	f := k.replicas.begin(tables, false, func(w Worker, held int32) int32 { return min(safe[w], k.roomByCount(w, held)) })
	if !f.isOverdrawn() {
		f.place()
		best = !slices.ContainsFunc(k.fleet.members, func(w Worker) bool {
			return k.replicas.load[w] == safe[w] && safe[w] < k.fleet.workers[w].most
		})
	}
	if best {
		f.finish()
	} else {
		f.undo()
	}
	for _, t := range tables {
		t.set.moveCost = moveCost
	}
	return best
}

func (k *packing) roomByCount(w Worker, held int32) int32 {
	room, m := int32(unlimited), &k.fleet.workers[w]
	if m.most != unlimited {
		room = m.most - (k.replicas.load[w] - held)
	}
	if m.closed {
		return min(room, held)
	}
	return room
}

// place solves a flow of replicas, which is then to be finished or undone.
func (f *flow) place() {
	f.deal()
	if f.route(); f.flat {
		f.weighAll()
	}
}

func (k *packing) measure() {
	k.used = make([]model.Resources, k.fleet.ids())
	for _, c := range k.classes {
		k.charge(c, +1)
	}
}

// charge adds what a class holds to what its workers use, or takes it off.
func (k *packing) charge(c *class, sign int32) {
	if c.bulk == 0 || len(k.classes) == 1 {
		return
	}
	for w, held := range k.replicas.heldIn(c.tables) {
		k.use(Worker(w), c.size, sign*held)
	}
}

func (k *packing) use(w Worker, size model.Resources, replicas int32) {
	if replicas == 0 {
		return
	}
	if k.used[w] == nil {
		k.used[w] = model.Resources{}
	}
	k.used[w].Add(size, int(replicas))
}

// place gives one class its best answer in what it holds and a part of the free room, unless that would take too long.
func (k *packing) place(c *class, part float64) (changed, overdrawn bool) {
	k.charge(c, -1)
	defer k.charge(c, +1)
	f := k.replicas.begin(c.tables, c.flat, func(w Worker, held int32) int32 {
		room := k.roomByCount(w, held)
		if c.bulk > 0 {
			room = min(room, fits(c.size, k.fleet.workers[w].capacity, k.used[w]))
		}
		if part == 1 || room == unlimited || room < held {
			return room
		}
		return held + int32(math.Ceil(float64(room-held)*part))
	})
	if !c.isSplit && f.isOverdrawn() {
		f.undo()
		return false, true
	}
	f.place()
	return f.finish(), false
}
