package balance

import "slices"

// Every order is tried for up to this many moves that wait on each other. More are taken to be stuck.
const maxEntangled = 8

// isPassable reports whether all that is to arrive at some workers is sure to. The planner begins a move whenever its
// target has room, in any order, and the source has its room back only once the move is done.
// It also returns the steps that it took.
func (f *floorplan) isPassable(workers []Worker) (passable bool, steps int) {
	// A worker is blocked if its arrivals need room that others have yet to leave. Then their targets matter too.
	var blocked []Worker
	isBlocked := map[Worker]bool{}
	for queue := slices.Clone(workers); len(queue) > 0; queue = queue[1:] {
		w := queue[0]
		if _, seen := isBlocked[w]; seen {
			continue
		}
		steps += 1 + len(f.sites[w].leaving)
		if isBlocked[w] = len(f.sites[w].arriving) > 0 && f.slack(w, func(*resident) bool { return true }).isShort(); isBlocked[w] {
			blocked = append(blocked, w)
			for _, r := range f.sites[w].leaving {
				queue = append(queue, r.at)
			}
		}
	}
	// What goes to a worker that is not blocked is as good as gone.
	waits := func(r *resident) bool { return isBlocked[r.at] }
	for before := len(blocked) + 1; len(blocked) < before; {
		before = len(blocked)
		slices.Reverse(blocked) // the last to be found tend to be the first to clear
		blocked = slices.DeleteFunc(blocked, func(w Worker) bool {
			steps += len(f.sites[w].leaving)
			isBlocked[w] = f.slack(w, waits).isShort()
			return !isBlocked[w]
		})
	}

	var entangled []*resident
	for _, w := range blocked {
		if entangled = append(entangled, f.sites[w].arriving...); len(entangled) > maxEntangled {
			return false, steps
		}
	}
	passable, tried := f.passInAnyOrder(entangled)
	return passable, steps + tried
}

// slack is the room that a worker has once all have arrived, while some have not left.
func (f *floorplan) slack(w Worker, stays func(*resident) bool) vector {
	slack := slices.Clone(f.sites[w].free)
	for _, r := range f.sites[w].leaving {
		if stays(r) {
			slack.add(r.shape.size, -1)
		}
	}
	return slack
}

// passInAnyOrder goes through each choice of the moves that could come to be done, and sees that another can follow.
func (f *floorplan) passInAnyOrder(moves []*resident) (passable bool, steps int) {
	reached := [1 << maxEntangled]bool{true}
	room := make(vector, len(f.unit))
	for done := range 1<<len(moves) - 1 {
		stuck := reached[done]
		for i, next := range moves {
			if !reached[done] || done>>i&1 == 1 {
				continue
			}
			copy(room, f.sites[next.at].free)
			for j, r := range moves {
				if done>>j&1 == 0 && r.at == next.at {
					room.add(r.shape.size, +1)
				} else if done>>j&1 == 0 && r.from == next.at {
					room.add(r.shape.size, -1)
				}
			}
			if steps++; room.holds(next.shape.size) {
				reached[done|1<<i], stuck = true, false
			}
		}
		if stuck {
			return false, steps
		}
	}
	return true, steps
}

// A checkpoint is the answer just after room was last made, and the workers that took replicas for it.
// Later turns know nothing of the order of moves, and might leave those waiting for ever.
type checkpoint struct {
	seats   [][]Worker // by set
	targets []Worker
}

func (k *packing) saveCheckpoint() {
	k.checkpoint.seats = k.checkpoint.seats[:0]
	for _, s := range k.sets {
		k.checkpoint.seats = append(k.checkpoint.seats, slices.Clone(s.replicas.holder))
	}
}

// backOutOfGridlock goes back to the checkpoint if it must, and leaves the later turns until that has been carried out.
func (k *packing) backOutOfGridlock() (backedOut bool) {
	if k.checkpoint.seats == nil || slices.EqualFunc(k.sets, k.checkpoint.seats, func(s *Set, seats []Worker) bool { return slices.Equal(s.replicas.holder, seats) }) {
		return false
	}
	f := k.newFloorplan()
	f.index()
	if passable, _ := f.isPassable(k.checkpoint.targets); passable {
		return false
	}
	for i, s := range k.sets {
		for seat, w := range k.checkpoint.seats[i] {
			if s.replicas.holder[seat] != w {
				s.replicas.install(int32(seat), w)
				s.changed.add(s.replicas.partitionOf(int32(seat)))
			}
		}
	}
	return true
}
