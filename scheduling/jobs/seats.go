package jobs

import "github.com/coordinator/coordinator/model"

// A use is some tasks' of a booking. One that needs no resources takes a seat.
type use struct {
	resources model.Resources
	sizeless  int
}

func (u *use) add(size model.Resources, tasks int) {
	if u.resources == nil {
		u.resources = model.Resources{}
	}
	if u.resources.Add(size, tasks); size.IsNone() {
		u.sizeless += tasks
	}
}

// seatsFor is how many a use fills.
func (h *hold) seatsFor(u *use) (seats int) {
	if u == nil {
		return 0
	}
	for name, amount := range u.resources {
		if amount > 0 {
			seats = max(seats, int((amount-1)/h.stage.Resources[name])+1)
		}
	}
	return seats + u.sizeless
}

// fit is how many more tasks of a size some seats have room for, beside a use that may be nil.
func (h *hold) fit(u *use, seats int, size model.Resources) int {
	if size.IsNone() {
		return max(0, seats-h.seatsFor(u))
	} else if u == nil {
		u = &use{}
	}
	tasks := model.Amount(model.MaxTasksPerJob)
	for name, amount := range size {
		if amount > 0 {
			tasks = min(tasks, (h.stage.Resources[name]*model.Amount(seats-u.sizeless)-u.resources[name])/amount)
		}
	}
	return int(max(0, tasks))
}

// A reach says which workers tasks may be seated on.
type reach int

const (
	// home is those where the booking has its seats.
	home reach = iota
	// anywhere is all that no other booking needs, to which its seats are then moved.
	anywhere
)

// left is how many more tasks of a size it can seat in all.
func (h *hold) left(r reach, size model.Resources) int {
	tasks := h.fit(&h.total, h.Count, size)
	if r == home || tasks == 0 {
		return tasks
	} else if len(h.stage.PoolNames()) > 1 {
		return 0 // each pool's part was admitted under that pool's limits
	}
	var alone use
	alone.add(size, 1)
	return min(tasks, (h.Count-h.filled)/h.seatsFor(&alone))
}

// isSpent reports whether no task could draw any more, whatever its size.
func (h *hold) isSpent() bool {
	for name, each := range h.stage.Resources {
		if h.total.resources[name] < each*model.Amount(h.Count-h.total.sizeless) {
			return false
		}
	}
	return h.seatsFor(&h.total) >= h.Count
}

// A berth is what is in a booking's seats on one worker. The plan has one slot for it there, so each further job pins another.
type berth struct {
	use
	owner *job
	tasks map[*job]int
	unpin map[*job]func()
}

// leftOn is left for one worker, and for the tasks of one job.
func (h *hold) leftOn(on *host, j *job, r reach, size model.Resources) int {
	name := on.spec.Name
	seats, there := h.Seats(name), h.seated[name]
	if r == anywhere {
		seats = min(h.Count, h.Room(name))
	}
	if there == nil {
		return h.fit(nil, seats, size)
	} else if there.lacksSlot(on, j) {
		unpin, ok := h.Pin(name, j.id, nil, h.Start, h.End)
		if !ok {
			return 0
		}
		unpin()
	}
	return h.fit(&there.use, seats, size)
}

func (s *berth) lacksSlot(on *host, j *job) bool {
	return on.spec.Slots != nil && s.tasks[j] == 0 && s.owner != nil
}

// seat counts a job's tasks in its seats on a worker, or takes them off.
func (h *hold) seat(on *host, j *job, size model.Resources, tasks int) {
	name := on.spec.Name
	there := h.seated[name]
	if there == nil {
		there = &berth{tasks: map[*job]int{}}
		h.seated[name] = there
	}
	h.lodge(there, on, j, tasks)
	before := h.seatsFor(&there.use)
	there.add(size, tasks)
	h.total.add(size, tasks)
	after := h.seatsFor(&there.use)
	if h.filled += after - before; after == 0 {
		delete(h.seated, name)
	}
	if delete(h.strayed, name); after > h.Seats(name) {
		h.strayed[name] = true
	}
}

func (h *hold) lodge(there *berth, on *host, j *job, tasks int) {
	if there.lacksSlot(on, j) {
		if unpin, ok := h.Pin(on.spec.Name, j.id, nil, h.Start, h.End); ok { // as leftOn has found
			if there.unpin == nil {
				there.unpin = map[*job]func(){}
			}
			there.unpin[j] = unpin
		}
	} else if there.tasks[j] == 0 && there.owner == nil {
		there.owner = j
	}
	if there.tasks[j] += tasks; there.tasks[j] > 0 {
		return
	}
	if unpin := there.unpin[j]; unpin != nil {
		unpin()
	} else if there.owner == j {
		there.owner = nil
	}
	delete(there.tasks, j)
	delete(there.unpin, j)
}

// moveSeats has the plan follow what is seated, and reports whether it could.
func (h *hold) moveSeats() bool {
	if len(h.strayed) == 0 && (h.fixed || len(h.seated) == 0) {
		return true
	}
	least := make(map[string]int, len(h.seated))
	for worker, there := range h.seated {
		least[worker] = h.seatsFor(&there.use)
	}
	moved := h.Reseat(least)
	if moved {
		h.fixed = true
		clear(h.strayed)
	}
	return moved
}
