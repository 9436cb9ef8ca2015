package jobs

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A keeper gives jobs the room that they have booked. Covers are stored with their blocks. Earmarks are worked out again
// from the plan and the tasks, by the same leader after a change and by the next.
type keeper struct {
	reservations *reservation.Book
	pacts        map[model.ReservationID]*pact
	holds        map[*reservation.Booking]*hold
	former       map[*job][]formerCover
	// toKeep have had a change. Those that are marking have earmarks, and those that are wanting could use any room that is freed.
	toKeep, marking, wanting pactSet

	stopTimeouts map[string]model.Duration // of the queues that set one
	longestStop  model.Duration            // zero if it has to be worked out
}

func newKeeper(reservations *reservation.Book) keeper {
	return keeper{
		reservations: reservations, pacts: map[model.ReservationID]*pact{}, toKeep: pactSet{}, marking: pactSet{}, wanting: pactSet{},
		holds: map[*reservation.Booking]*hold{}, former: map[*job][]formerCover{}, stopTimeouts: map[string]model.Duration{},
	}
}

const (
	// leadMargin is for the word to reach a victim, and for its report to come back.
	leadMargin = 2 * time.Second
	// leastStop is what a victim gets when there is no time for its queue's stopTimeout.
	leastStop = 500 * time.Millisecond
	lookAgain = time.Second
)

// lead is how long before a booking its room is taken back.
func (b *Book) lead() time.Duration {
	if b.planning {
		return 0
	} else if b.longestStop == 0 {
		inherited := cmp.Or(b.stopTimeouts[model.RootQueue], defaultStopTimeout)
		b.longestStop = slices.Max(slices.AppendSeq([]model.Duration{inherited}, maps.Values(b.stopTimeouts)))
	}
	return time.Duration(b.longestStop) + leadMargin
}

// Warning follows Advance, and says how long it would take to clear room. A task that is stopping cannot be hurried.
func (b *Book) Warning() reservation.Warning {
	if b.planning || b.tasks == 0 {
		return reservation.Warning{}
	}
	least := leastStop
	for t := range b.leaving {
		if t.Why == model.StopPreempted {
			least = max(least, t.stopsBy().Sub(b.now)-stopMargin)
		}
	}
	return reservation.Warning{Least: least + leastStop, Ample: b.lead()}
}

// noteStopTimeout takes in a queue's, which may be nil.
func (b *Book) noteStopTimeout(queue string, timeout *model.Duration) {
	was := b.stopTimeouts[queue]
	if delete(b.stopTimeouts, queue); timeout != nil {
		b.stopTimeouts[queue] = *timeout
	}
	if b.stopTimeouts[queue] != was && b.longestStop != 0 {
		b.longestStop = 0
		for _, p := range b.pacts {
			b.outdate(p)
		}
	}
}

// retryBookings follows a change after which a booking may get what it lacks.
func (b *Book) retryBookings() {
	if len(b.wanting) > 0 {
		maps.Copy(b.toKeep, b.wanting)
	}
}

// keep starts the tasks whose bookings have, and earmarks room for those whose bookings are about to. Before the rounds,
// it leaves a job that has no earmarks yet to try for its ordinary share first, and is then to be called again.
func (b *Book) keep(beforeRounds bool) {
	if len(b.toKeep) == 0 || len(b.marking) > 0 && b.keepAlone(beforeRounds) {
		return
	}
	maps.Copy(b.toKeep, b.marking) // one's earmarks may be on top of another's
	pacts := b.toKeep.sorted()
	for _, p := range pacts {
		b.unmarkAll(p)
	}
	b.draw(pacts)
	errands, postponed := b.errands(pacts, beforeRounds)
	b.makeRoom(errands)
	b.conclude(pacts, postponed)
}

// keepAlone spares the earmarks of other pacts being made again, if those that have changed need only room that is free now.
func (b *Book) keepAlone(beforeRounds bool) (done bool) {
	pacts := b.toKeep.sorted()
	if slices.ContainsFunc(pacts, func(p *pact) bool { return b.marking[p] }) || b.draw(pacts) {
		return false
	}
	errands, postponed := b.errands(pacts, beforeRounds)
	if len(errands) == 0 {
		b.conclude(pacts, postponed)
	}
	return len(errands) == 0
}

func (s pactSet) sorted() []*pact {
	return slices.SortedFunc(maps.Keys(s), func(x, y *pact) int { return x.id.Compare(y.id) })
}

// draw gives out what needs no earmarks. It reports whether any task that was running is now covered for longer.
func (b *Book) draw(pacts []*pact) (adopted bool) {
	for _, p := range pacts {
		b.revise(p)
	}
	for _, p := range pacts {
		adopted = b.reinstate(p) || adopted
	}
	for _, p := range pacts {
		adopted = b.adopt(p) || adopted
	}
	clear(b.former)
	for _, p := range pacts {
		started := slices.DeleteFunc(slices.Clone(p.holds), func(h *hold) bool { return !h.hasStarted(b.now) })
		for j := range p.drawers(started...) {
			b.start(j, started)
		}
	}
	return adopted
}

func (b *Book) conclude(pacts []*pact, postponed pactSet) {
	for _, p := range pacts {
		b.schedule(p)
		for _, j := range lists.Take(&p.redrawn) {
			b.noteDrawn(j)
		}
	}
	b.toKeep = postponed
}

// noteDrawn has a job's ordinary demand, and its status, follow what it has of its bookings.
func (b *Book) noteDrawn(j *job) {
	if j.redrawn = false; j.placed != nil && j.status.Draw != nil {
		j.editDraw(func(d *model.Draw) { d.Tasks, d.Held = j.covered, j.marked })
		b.demand(j)
		b.touch(j)
	}
}

// start grants those of a job's waiting tasks that have booked room free now.
func (b *Book) start(j *job, started []*hold) {
	if j.redrawn {
		b.demand(j)
	}
	if j.wanted == 0 {
		return
	}
	e := errand{job: j, groups: j.groups, among: started, now: b.now, waiting: func(g *group) int { return g.wanted }}
	marks, _ := b.earmark(e, newField(nil), inFreeRoom)
	if len(marks) == 0 {
		return
	}
	placements := make([]place.Placement, len(marks))
	for i, m := range marks {
		placements[i] = place.Placement{Job: j.placed, Group: m.group.placed, Seats: m.seats}
		b.erase(m, m.group.placed.Confirm)
		m.group.newDemand = true
	}
	tasks := b.seat(j, placements, true)
	for _, m := range marks {
		for i := 0; i < len(m.seats) && len(tasks) > 0; i++ {
			m.hold.cover(tasks[0], &draw{until: m.hold.End, seated: true})
			tasks = tasks[1:]
		}
	}
	b.demand(j)
}
