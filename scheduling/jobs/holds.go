package jobs

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

// A hold is a booking that has started or is about to, and what has been drawn on it.
// Tasks need not be of the stage's size: several may share a seat, and one may take several.
type hold struct {
	*reservation.Booking
	stage *model.Stage

	draws  map[*task]*draw
	pinned []*task
	marks  []*mark
	// total counts all of those, and seated the ones that are in its seats, which fill so many.
	total  use
	seated map[string]*use
	filled int
	// strayed are the workers where more is seated than the plan knows of. Once it is fixed, the plan moves no seat for another booking.
	strayed map[string]bool
	fixed   bool

	// restarted are the tasks that it has stopped in order to run them again, which it does only once.
	restarted map[model.TaskID]bool

	// short says that some tasks which it has room for got no seat. Victims are not looked for again until retryAt.
	short   bool
	retryAt time.Time
}

// A draw covers a task, which then cannot be preempted.
type draw struct {
	hold *hold
	// until is the hold's end, unless the task is not in one of its seats.
	until  time.Time
	seated bool
	// unpin, unless nil, frees the room that is kept for it where and when it has no seat.
	unpin func()
	// other is of the same task, on another hold.
	other *draw
}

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

func newHold(k *reservation.Booking, stage *model.Stage) *hold {
	return &hold{Booking: k, stage: stage, draws: map[*task]*draw{}, seated: map[string]*use{}, strayed: map[string]bool{}, restarted: map[model.TaskID]bool{}}
}

func (h *hold) hasStarted(now time.Time) bool { return !now.Before(h.Start) }

// isUnderWay reports whether a task that it started now would have less than the stage's duration.
func (h *hold) isUnderWay(now time.Time) bool { return now.After(h.Start.Add(startSlack)) }

func (h *hold) overlaps(other *hold) bool {
	return h.Start.Before(other.End) && other.Start.Before(h.End)
}

func (h *hold) serves(g *group) bool { return slices.Contains(g.stages, h.Stage) }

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

// leftOn is the same for one worker.
func (h *hold) leftOn(worker string, r reach, size model.Resources) int {
	if r == home {
		return h.fit(h.seated[worker], h.Seats(worker), size)
	}
	return h.fit(h.seated[worker], min(h.Count, h.Room(worker)), size)
}

// seat counts tasks in its seats on a worker, or takes them off.
func (h *hold) seat(worker string, size model.Resources, tasks int) {
	u := h.seated[worker]
	if u == nil {
		u = &use{}
		h.seated[worker] = u
	}
	before := h.seatsFor(u)
	u.add(size, tasks)
	h.total.add(size, tasks)
	after := h.seatsFor(u)
	if h.filled += after - before; after == 0 {
		delete(h.seated, worker)
	}
	if delete(h.strayed, worker); after > h.Seats(worker) {
		h.strayed[worker] = true
	}
}

// moveSeats has the plan follow what is seated, and reports whether it could.
func (h *hold) moveSeats() bool {
	if len(h.strayed) == 0 && (h.fixed || len(h.seated) == 0) {
		return true
	}
	least := make(map[string]int, len(h.seated))
	for worker, u := range h.seated {
		least[worker] = h.seatsFor(u)
	}
	moved := h.Reseat(least)
	if moved {
		h.fixed = true
		clear(h.strayed)
	}
	return moved
}

// cover adds a draw.
func (h *hold) cover(t *task, d *draw) {
	t.group.job.covered += one(t.draw == nil)
	d.hold, d.other, t.draw, h.draws[t] = h, t.draw, d, d
	if d.seated {
		h.seat(t.page.host.spec.Name, t.Resources, +1)
	} else {
		h.total.add(t.Resources, +1)
		h.pinned = append(h.pinned, t)
	}
}

func (h *hold) uncover(t *task) {
	d, link := h.draws[t], &t.draw
	for *link != d {
		link = &(*link).other
	}
	*link = d.other
	t.group.job.covered -= one(t.draw == nil)
	if delete(h.draws, t); d.unpin != nil {
		d.unpin()
	}
	if d.seated {
		h.seat(t.page.host.spec.Name, t.Resources, -1)
	} else {
		h.total.add(t.Resources, -1)
	}
}

func (t *task) uncover() {
	for t.draw != nil {
		t.draw.hold.uncover(t)
	}
}

// safeUntil is zero for a task that is not covered.
func (t *task) safeUntil() (until time.Time) {
	for d := t.draw; d != nil; d = d.other {
		until = moment.Latest(until, d.until)
	}
	return until
}

// dropLapsed uncovers the tasks whose draws have ended by some time.
func (h *hold) dropLapsed(by time.Time) {
	for t, d := range h.draws {
		if !d.until.After(by) {
			h.uncover(t)
		}
	}
}

// pinsLapse is when the first draw does that has no seat, or zero.
func (h *hold) pinsLapse() (first time.Time) {
	h.pinned = slices.DeleteFunc(h.pinned, func(t *task) bool { return h.draws[t] == nil })
	for _, t := range h.pinned {
		first = moment.Earliest(first, h.draws[t].until)
	}
	return first
}
