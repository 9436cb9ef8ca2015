package search

import "slices"

// slotting is what an instance knows of slots.
type slotting struct {
	// slotsBind is false if every job can have a slot on every worker, and needs no more. They are then ignored.
	slotsBind bool
	freeSlots []int
	// heldSlots are the taken slots of the problem's jobs. Their positions are their ids.
	heldSlots   []TakenSlot
	heldSlotsOn [][]int
	jobs        int
}

func (in *instance) countSlots(m *meter) {
	jobs := map[int]bool{}
	for _, g := range in.active {
		jobs[in.Groups[g].Job] = true
		in.slotsBind = in.slotsBind || in.groups[g].slotted
	}
	known := map[int]bool{}
	for g := range in.Groups {
		known[in.Groups[g].Job] = true
	}
	in.jobs, in.freeSlots, in.heldSlotsOn = len(jobs), make([]int, len(in.Workers)), make([][]int, len(in.Workers))
	for w, worker := range in.Workers {
		m.spend(4 + 8*len(worker.Taken))
		in.freeSlots[w] = worker.Slots
		for _, taken := range worker.Taken {
			if taken.Slot < worker.Slots {
				in.freeSlots[w]--
			}
			if known[taken.Job] {
				in.heldSlotsOn[w], in.heldSlots = append(in.heldSlotsOn[w], len(in.heldSlots)), append(in.heldSlots, taken)
			}
		}
	}
	in.slotsBind = in.slotsBind || slices.ContainsFunc(in.usable, func(w int) bool { return in.freeSlots[w] < len(jobs) })
}

func (in *instance) heldSpot(at Spot) spot {
	for _, id := range in.heldSlotsOn[at.Worker] {
		if in.heldSlots[id].Slot == at.Slot {
			return spot{at.Worker, id}
		}
	}
	return spot{at.Worker, none}
}

// slotState is the slots that are open. A slot that is not held gets an id when its first task comes,
// and gives it back when its last one goes. They are all alike until then, so only one is ever tried.
type slotState struct {
	slots   []slot
	openOn  [][]int
	spareID bag
	// slotsLeft is negative for a worker with too many open.
	slotsLeft   []int
	slotWeights []int64
}

type slot struct{ job, tasks int }

func (s *state) openHeldSlots() {
	if !s.slotsBind {
		return
	}
	s.slots = make([]slot, len(s.heldSlots)+len(s.groupOf)+1)
	s.spend(2*len(s.slots) + 4*len(s.Workers))
	s.spareID, s.slotsLeft = newBag(len(s.slots)), slices.Clone(s.freeSlots)
	s.slotWeights = slices.Repeat([]int64{baseWeight}, len(s.Workers))
	for id := len(s.slots) - 1; id >= len(s.heldSlots); id-- {
		s.spareID.add(id)
	}
	s.openOn = make([][]int, len(s.Workers))
	for w, ids := range s.heldSlotsOn {
		for _, id := range ids {
			// A slot beyond a limit that was lowered takes no more tasks.
			if s.slots[id].job = s.heldSlots[id].Job; s.heldSlots[id].Slot < s.Workers[w].Slots {
				s.openOn[w] = append(s.openOn[w], id)
			}
		}
	}
}

func (s *state) freshSlot() int { return s.spareID.items[len(s.spareID.items)-1] }

func (s *state) seat(g int, at spot, n int) {
	own, w := &s.slots[at.slot], at.worker
	switch own.tasks += n; {
	case at.slot < len(s.heldSlots):
	case n > 0 && own.tasks == 1:
		own.job, s.openOn[w] = s.Groups[g].Job, append(s.openOn[w], at.slot)
		s.spareID.remove(at.slot)
		s.slotsLeft[w]--
	case own.tasks == 0:
		i := len(s.openOn[w]) - 1
		for s.openOn[w][i] != at.slot {
			i--
		}
		s.spend((len(s.openOn[w]) - i) / 4)
		s.openOn[w] = slices.Delete(s.openOn[w], i, i+1)
		s.spareID.add(at.slot)
		s.slotsLeft[w]++
	}
}

// overflow is the weighted growth, by one more task at a spot, in the number of tasks that would have to leave
// for its worker to have slots enough. Counting tasks, not slots, rewards each step toward emptying one.
func (s *state) overflow(at spot) int64 {
	w, tasks := at.worker, s.slots[at.slot].tasks
	switch excess := -s.slotsLeft[w]; {
	case at.slot < len(s.heldSlots) || excess < 0 || excess == 0 && tasks > 0:
		return 0
	case tasks > 0:
		// It grows if the slot is still among the emptiest once it has the task.
		s.spend(len(s.openOn[w]))
		for _, id := range s.openOn[w] {
			if id >= len(s.heldSlots) && s.slots[id].tasks <= tasks {
				excess--
			}
		}
		if excess < 0 {
			return 0
		}
	}
	return s.slotWeights[w]
}

// slotChoices lists the slots on a worker that are worth trying for a task. It appends to buffer.
func (s *state) slotChoices(g, w int, buffer []int) []int {
	if !s.slotsBind {
		return append(buffer, none)
	}
	s.spend(2 + len(s.openOn[w]))
	for _, id := range s.openOn[w] {
		if s.slots[id].job == s.Groups[g].Job {
			if buffer = append(buffer, id); !s.groups[g].slotted {
				return buffer
			}
		}
	}
	return append(buffer, s.freshSlot())
}
