package balance

import (
	"cmp"
	"math"
	"slices"
)

// A packing places sets whose replicas differ in size, or that are balanced in different ways.
type packing struct {
	*Balancer
	classes []*class // smallest first

	checkpoint checkpoint
	backedOut  bool
}

// Every turn improves the answer, and few are ever needed.
const maxTurns = 16

func (b *Balancer) placeReplicas() {
	for _, l := range b.layouts {
		l.prepare()
	}
	k := packing{Balancer: b, classes: b.classify(b.sets)}
	if !slices.ContainsFunc(k.classes, func(c *class) bool { return c.wanted() > b.tooHardAt/2 }) {
		b.tooHardAt = 0
	}
	defer k.noteEnd()
	for range maxTurns {
		if k.placeAmply() {
			return
		}
		k.noteBeginning()
		changed := k.placeMost()
		if changed = k.takeTurns() || changed; !changed || !k.isMixed() || k.backedOut {
			return
		}
	}
}

func (k *packing) isMixed() bool {
	return len(k.classes) > 1 || slices.ContainsFunc(k.sets, func(s *Set) bool { return s.layout.Steady != k.sets[0].layout.Steady })
}

// placeMost finds, for classes of one size, how many replicas there is room for and how they are best spread.
// Taking turns never gives that up, and might not find it.
func (k *packing) placeMost() (changed bool) {
	if len(k.classes) < 2 {
		return false
	}
	for i := 0; i < len(k.classes); {
		same := &class{size: k.classes[i].size, bulk: k.classes[i].bulk, kind: bare}
		first := i
		for ; i < len(k.classes) && slices.Equal(k.classes[i].size, same.size); i++ {
			same.tables = append(same.tables, k.classes[i].tables...)
		}
		if i > first+1 && same.wanted()*int64(len(k.fleet.members)) <= overdraftSteps {
			moved, _ := k.place(same, 1)
			changed = changed || moved
		}
	}
	return changed
}

// takeTurns places each class in the room that the others leave, until none can do better.
// It reports whether anything changed.
func (k *packing) takeTurns() (changed bool) {
	order := slices.Clone(k.classes)
	if !k.oversubscribed() {
		slices.Reverse(order) // the large fit best while there is most room
	}
	for turn, idle := 0, 0; turn < maxTurns*len(order); turn++ {
		moved, tooHard := k.place(order[turn%len(order)], 1)
		if tooHard {
			k.split(order[turn%len(order)])
			return k.takeTurns() || changed
		}
		if idle++; moved {
			idle, changed = 1, true
		}
		if idle >= len(order) {
			if len(order) == 1 || !k.makeWay() {
				break
			}
			idle, changed = 0, true
		}
	}
	return changed
}

// place gives one class its best answer in what it holds and a part of the free room, unless that would take too long.
func (k *packing) place(c *class, part float64) (changed, tooHard bool) {
	f := k.replicas.begin(c.tables, c.kind, func(w Worker, held int32) int32 {
		room := k.room(w, c.size, held)
		if part == 1 || room == unlimited || room < held {
			return room
		}
		return held + int32(math.Ceil(float64(room-held)*part))
	})
	if divisible := !c.isSplit && len(c.tables) > 1; divisible && k.tooHardAt > 0 && c.wanted() > k.tooHardAt/2 || !f.place(divisible) {
		if !f.isOverdrawn() {
			k.tooHardAt = cmp.Or(k.tooHardAt, c.wanted())
		}
		f.undo()
		return false, true
	}
	return f.finish(), false
}
