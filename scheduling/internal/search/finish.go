package search

import (
	"cmp"
	"slices"
)

// tidyWork bounds what is spent on preferences, for each task.
const tidyWork = 512

// tidy moves tasks of a legal placement to earlier workers that have room. The placement is legal whenever it is stopped.
func (s *state) tidy(m *meter) finding {
	s.meter = m
	allowance := workPerTurn + tidyWork*len(s.at)
	for _, g := range s.active {
		tasks, workers := s.tasksOf(g), s.groups[g].domain.workers
		s.spend(16 * len(tasks))
		slices.SortFunc(tasks, spot.compare)
		for i, from := range slices.Backward(tasks) {
			if allowance < 0 {
				return finding{}
			} else if len(workers) == 0 || workers[0] >= from.worker {
				break
			}
			s.count(g, from, -1)
			earlier, _ := slices.BinarySearch(workers, from.worker)
			untried := workers[:earlier]
			if to, legal := s.firstLegal(g, &untried); legal {
				tasks[i] = to
			}
			allowance -= 2 * (earlier - len(untried))
			workers = workers[earlier-len(untried):]
			s.count(g, tasks[i], 1)
		}
	}
	return finding{}
}

// spots numbers the slots, and hands the tasks of merged groups back.
func (s *state) spots() [][]Spot {
	numbers, all := s.slotNumbers(), make([][]Spot, len(s.Groups))
	for _, first := range s.active {
		tasks := s.tasksOf(first)
		slices.SortFunc(tasks, spot.compare)
		for _, g := range append([]int{first}, s.groups[first].merged...) {
			all[g] = make([]Spot, s.Groups[g].Count)
			for i := range all[g] {
				all[g][i] = Spot{tasks[i].worker, numbers(s.Groups[g].Job, tasks[i])}
			}
			tasks = tasks[len(all[g]):]
			slices.SortFunc(all[g], func(a, b Spot) int { return cmp.Or(cmp.Compare(a.Worker, b.Worker), cmp.Compare(a.Slot, b.Slot)) })
		}
	}
	return all
}

// slotNumbers returns a function that gives each slot which is not held the lowest number that is free.
func (s *state) slotNumbers() func(job int, at spot) int {
	type seat struct {
		job int
		spot
	}
	numbers, taken, next := map[seat]int{}, map[Spot]bool{}, make([]int, len(s.Workers))
	for w, worker := range s.Workers {
		for _, slot := range worker.Taken {
			taken[Spot{w, slot.Slot}] = true
		}
		for _, id := range slices.Backward(s.heldSlotsOn[w]) {
			if held := s.heldSlots[id]; held.Slot < worker.Slots {
				numbers[seat{held.Job, spot{w, id}}], numbers[seat{held.Job, spot{w, none}}] = held.Slot, held.Slot
			}
		}
	}
	return func(job int, at spot) int {
		number, known := numbers[seat{job, at}]
		if !known {
			number = next[at.worker]
			for taken[Spot{at.worker, number}] {
				number++
			}
			numbers[seat{job, at}], next[at.worker] = number, number+1
		}
		return number
	}
}
