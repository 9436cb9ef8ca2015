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
	book  *Book

	draws  map[*task]*draw
	pinned []*task
	marks  []*mark
	// total counts all of those, and seated the ones that are in its seats, which fill so many.
	total  use
	seated map[string]*berth
	filled int
	// strayed are the workers where more is seated than the plan knows of. Once it is fixed, the plan moves no seat for another booking.
	strayed map[string]bool
	fixed   bool

	// restarted are the tasks that it has stopped in order to run them again, which it does only once.
	restarted map[model.TaskID]bool

	// fresh says that it has yet to look at the tasks that run.
	fresh bool
	// short says that some tasks which it has room for got no seat, and wasShort that this was so the time before.
	short, wasShort bool
	// Victims are not looked for again until retryAt, and then only after a change, unless the look is owed.
	retryAt time.Time
	owed    bool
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

func (b *Book) newHold(k *reservation.Booking, stage *model.Stage) *hold {
	return &hold{
		Booking: k, stage: stage, book: b, fresh: true,
		draws: map[*task]*draw{}, seated: map[string]*berth{}, strayed: map[string]bool{}, restarted: map[model.TaskID]bool{},
	}
}

func (h *hold) hasStarted(now time.Time) bool { return !now.Before(h.Start) }

// isUnderWay reports whether a task that it started now would have less than the stage's duration.
func (h *hold) isUnderWay(now time.Time) bool { return now.After(h.Start.Add(startSlack)) }

func (h *hold) overlaps(other *hold) bool {
	return h.Start.Before(other.End) && other.Start.Before(h.End)
}

func (h *hold) serves(g *group) bool { return slices.Contains(g.stages, h.Stage) }

// mayCover reports whether a task is of its stage, is to go on running, and has no draw on it yet.
func (h *hold) mayCover(t *task) bool {
	return t.Withdrawn == 0 && t.fate == "" && h.draws[t] == nil && h.serves(t.group) && h.stage.Covers(t.Resources)
}

// cover adds a draw.
func (h *hold) cover(t *task, d *draw) {
	h.book.touchBlock(t.group.block(t.Index))
	t.group.job.countCovered(one(t.draw == nil))
	d.hold, d.other, t.draw, h.draws[t] = h, t.draw, d, d
	if d.seated {
		h.seat(t.page.Owner, t.group.job, t.Resources, +1)
	} else {
		h.total.add(t.Resources, +1)
		h.pinned = append(h.pinned, t)
	}
}

func (h *hold) uncover(t *task) {
	h.book.touchBlock(t.group.block(t.Index))
	d, link := h.draws[t], &t.draw
	for *link != d {
		link = &(*link).other
	}
	*link = d.other
	t.group.job.countCovered(-one(t.draw == nil))
	if delete(h.draws, t); d.unpin != nil {
		d.unpin()
	}
	if d.seated {
		h.seat(t.page.Owner, t.group.job, t.Resources, -1)
	} else {
		h.total.add(t.Resources, -1)
	}
}

func (j *job) countCovered(tasks int) {
	j.covered += tasks
	j.redraw()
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
