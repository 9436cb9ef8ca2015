package search

import (
	"math"
	"slices"
)

// baseWeight is what one breach of a law costs, until repair has learnt that it deserves more.
const baseWeight = 16

// A state is a placement in the making, which may break rules. It tells what one more task would cost.
type state struct {
	*instance
	*meter
	// at is where each task is, if anywhere.
	at []spot
	// free has a run for each worker, as rooms has. It is negative where a worker is overfull.
	free       []int64
	bonds      [][]bond
	lawWeights []int64
	slotState
	// bindWork is what it takes to count a task of each group in or out.
	bindWork []int
	cells    int
	choices  []int
}

// newState has only the held tasks.
func newState(in *instance, m *meter) *state {
	m.spend(len(in.groupOf) + len(in.rooms) + len(in.laws) + 2*len(in.groups))
	s := &state{
		instance: in, meter: m,
		at:         slices.Repeat([]spot{{none, none}}, len(in.groupOf)),
		free:       slices.Clone(in.rooms),
		bonds:      make([][]bond, len(in.groups)),
		lawWeights: slices.Repeat([]int64{baseWeight}, len(in.laws)),
		bindWork:   make([]int, len(in.groups)),
	}
	s.openHeldSlots()
	for id := range in.laws {
		s.tie(id)
	}
	for g, bonds := range s.bonds {
		for _, held := range in.Groups[g].Held {
			s.spend(4 + s.bindWork[g])
			for _, b := range bonds {
				if v := s.value(b.scope, s.heldSpot(held)); v >= 0 {
					b.hold(v)
				}
			}
		}
	}
	return s
}

func (s *state) freeOn(w int) []int64 { return s.run(s.free, w) }

func (s *state) tasksOf(g int) []spot {
	return s.at[s.groups[g].firstTask:][:s.groups[g].count]
}

// bind counts a task of a group in (1) or out (-1) of a spot, for everything but room.
func (s *state) bind(g int, at spot, n int) {
	s.spend(2 + s.bindWork[g])
	for i := range s.bonds[g] {
		b := &s.bonds[g][i]
		b.add(s.value(b.scope, at), int64(n))
	}
	if s.slotsBind {
		s.seat(g, at, n)
	}
}

// count is bind, and room too.
func (s *state) count(g int, at spot, n int) {
	s.bind(g, at, n)
	free := s.freeOn(at.worker)
	for r, need := range s.size(g) {
		free[r] -= int64(n) * need
	}
}

// breach is what one more task of a group at a spot would cost, room aside.
func (s *state) breach(g int, at spot) (cost int64) {
	s.spend(2 + 2*len(s.bonds[g]))
	for i := range s.bonds[g] {
		b := &s.bonds[g][i]
		cost += b.breach(s.value(b.scope, at))
	}
	if s.slotsBind {
		cost += s.overflow(at)
	}
	return cost
}

const manySlots = 64

// bestSpot returns the cheapest spot on a worker for one more task of a group, and its breach.
func (s *state) bestSpot(g, w int) (best spot, least int64) {
	if !s.slotsBind {
		return spot{w, none}, s.breach(g, spot{w, none})
	}
	if open := s.openOn[w]; len(open) > manySlots && s.slotsLeft[w] > len(s.at) && s.groups[g].slotted {
		// Slots cannot run out here, so a fresh one is better than a long look for one to share.
		for _, id := range [...]int{open[len(open)-1], s.freshSlot()} {
			if at := (spot{w, id}); (s.slots[id].job == s.Groups[g].Job || id == s.freshSlot()) && s.breach(g, at) == 0 {
				return at, 0
			}
		}
	}
	least, s.choices = math.MaxInt64, s.slotChoices(g, w, s.choices[:0])
	for _, id := range s.choices {
		if cost := s.breach(g, spot{w, id}); cost < least {
			if best, least = (spot{w, id}), cost; cost == 0 {
				break
			}
		}
	}
	return best, least
}

func (s *state) allows(g int, at spot) bool {
	return fits(s.size(g), s.freeOn(at.worker)) && s.breach(g, at) == 0
}

// legalSpot finds a spot on a worker of the group's domain where one more task would break nothing.
func (s *state) legalSpot(g, w int) (spot, bool) {
	if s.spend(2); !fits(s.size(g), s.freeOn(w)) {
		return spot{}, false
	}
	at, cost := s.bestSpot(g, w)
	return at, cost == 0
}

// headroom is no less than the number of a group's tasks that a worker of its domain could still take, up to a limit.
func (s *state) headroom(g, w, limit int) int {
	at, legal := s.legalSpot(g, w)
	if !legal {
		return 0
	} else if limit == 1 {
		return 1
	}
	for _, b := range s.bonds[g] {
		c, isCrowd := b.tally.(*crowdTally)
		if !isCrowd || c.own != nil {
			continue
		}
		if b.scope != SlotScope {
			limit = min(limit, int(c.limit-c.all.get(s.value(b.scope, at))))
			continue
		}
		seats := c.limit * int64(s.slotsLeft[w])
		for _, id := range s.openOn[w] {
			if s.slots[id].job == s.Groups[g].Job {
				seats += max(0, c.limit-c.all.get(id))
			}
		}
		limit = int(min(int64(limit), seats))
	}
	return timesFitting(s.size(g), s.freeOn(w), limit)
}
