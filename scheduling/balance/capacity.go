package balance

import (
	"math"
	"slices"

	"github.com/coordinator/coordinator/model"
)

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
