package jobs

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

// A pact is a reservation's name, and the jobs that name it.
type pact struct {
	id model.ReservationID
	// inForce is nil if there is no such reservation, or if it was refused or has yet to be judged.
	inForce *reservation.Reservation
	pending bool
	jobs    []*job // in the order in which they draw
	redrawn []*job
	// holds are its bookings that have started or are about to, by start, and next is when the one after those does.
	holds []*hold
	next  time.Time
	timer *timer
	// stale says that other bookings may be due, and rebooked that those which are may have other seats.
	stale, rebooked bool
}

// Rebook says that a reservation has been judged, or that its bookings have changed.
func (b *Book) Rebook(id model.ReservationID) {
	if p := b.pacts[id]; p != nil {
		p.inForce, p.pending = b.reservations.Find(id)
		p.rebooked, b.toKeep[p] = true, true
		for _, j := range p.jobs {
			j.followed = false
			b.touch(j)
		}
	}
}

func (b *Book) outdate(p *pact) { p.stale, b.toKeep[p] = true, true }

// enrol puts a job in the pact that it names, for as long as it may run.
func (b *Book) enrol(j *job) {
	var id model.ReservationID
	if s := j.spec; s != nil && s.Reservation != "" && (s.PerOccurrence || !j.status.State.Ended()) {
		id = s.ReservationID()
	}
	if p := j.pact; p != nil {
		at := slices.Index(p.jobs, j)
		p.jobs, j.pact = slices.Delete(p.jobs, at, at+1), nil
		p.rebooked, b.toKeep[p] = p.rebooked || j.covered > 0 && p.id != id, true
	}
	if id == (model.ReservationID{}) {
		return
	}
	p := b.pacts[id]
	if p == nil {
		p = &pact{id: id, stale: true}
		p.inForce, p.pending = b.reservations.Find(id)
		b.pacts[id] = p
	}
	at, _ := slices.BinarySearchFunc(p.jobs, j, func(x, y *job) int { return cmp.Or(cmp.Compare(y.spec.Priority, x.spec.Priority), older(x, y)) })
	j.pact, p.jobs = p, slices.Insert(p.jobs, at, j)
}

// redraw notes a change to what a job has covered or earmarked.
func (j *job) redraw() {
	if !j.redrawn && j.pact != nil {
		j.redrawn, j.pact.redrawn = true, append(j.pact.redrawn, j)
	}
}

// revise finds the bookings that are due, and lets go of those that are not. Nothing may be earmarked.
func (b *Book) revise(p *pact) {
	if !p.stale && !p.rebooked && len(p.jobs) > 0 {
		return
	}
	former := make(map[*reservation.Booking]*hold, len(p.holds))
	for _, h := range p.holds {
		former[h.Booking] = h
	}
	next, changed := p.next, false
	p.holds = nil
	for _, k := range b.findDue(p) {
		h := former[k]
		if h == nil || p.rebooked {
			h, changed = b.newHold(k, &p.inForce.Spec().Stages[k.Stage]), true
		} else {
			delete(former, k)
			h.dropLapsed(b.now)
		}
		p.holds = append(p.holds, h)
	}
	for k, h := range former {
		b.letGo(h)
		delete(b.holds, k)
	}
	for _, h := range p.holds {
		b.holds[h.Booking] = h
	}
	if len(p.holds)+len(former) > 0 {
		b.stir() // tasks that are no longer covered may be preempted
	}
	if p.stale, p.rebooked = false, false; changed || len(former) > 0 || !next.Equal(p.next) {
		for _, j := range p.jobs {
			b.touch(j) // for its reason
		}
	}
}

func (b *Book) findDue(p *pact) (due []*reservation.Booking) {
	if p.next = (time.Time{}); p.inForce == nil || len(p.jobs) == 0 {
		return nil
	}
	for o := range p.inForce.Occurrences() {
		if !p.next.IsZero() && o.Arrival.After(p.next) {
			break
		}
		for _, k := range o.Bookings {
			if k.Start.After(b.now.Add(b.lead())) {
				p.next = moment.Earliest(p.next, k.Start)
			} else if k.End.After(b.now) {
				due = append(due, k)
			}
		}
	}
	slices.SortStableFunc(due, func(x, y *reservation.Booking) int { return x.Start.Compare(y.Start) })
	return due
}

// schedule follows the keeping of a pact, and arranges for the next.
func (b *Book) schedule(p *pact) {
	var wake time.Time
	soon := func(times ...time.Time) {
		for _, at := range times {
			if at.After(b.now) {
				wake = moment.Earliest(wake, at)
			}
		}
	}
	soon(p.next.Add(-b.lead()))
	marked, wanting := false, false
	for _, h := range p.holds {
		soon(h.Start, h.End, h.pinsLapse())
		if len(h.marks) > 0 && h.hasStarted(b.now) {
			soon(b.now.Add(lookAgain)) // a victim may never stop
		}
		if h.short && h.owed {
			soon(h.retryAt)
		}
		marked, wanting = marked || len(h.marks) > 0, wanting || h.short || len(h.marks) > 0 && h.hasStarted(b.now)
	}
	b.marking.put(p, marked)
	b.wanting.put(p, wanting)
	if b.timers.cancel(&p.timer); len(p.jobs) == 0 {
		delete(b.pacts, p.id)
	} else if !wake.IsZero() {
		p.timer = b.timers.set(wake, func() { b.outdate(p) })
	}
}

type pactSet map[*pact]bool

func (s pactSet) put(p *pact, in bool) {
	if delete(s, p); in {
		s[p] = true
	}
}

// mayDraw leaves out a job that is in another queue than the reservation, whose limits the bookings were not made within.
func (p *pact) mayDraw(j *job) bool {
	return j.placed != nil && j.status.Outcome == "" && j.refusal == nil && j.trespass == nil && !j.placed.Share().Barred() &&
		j.queueName() == p.inForce.Spec().QueueName()
}

// drawers yields its jobs that may draw, for as long as some bookings have anything left.
func (p *pact) drawers(holds ...*hold) iter.Seq[*job] {
	return func(yield func(*job) bool) {
		spent := func() bool { return !slices.ContainsFunc(holds, func(h *hold) bool { return !h.isSpent() }) }
		if spent() {
			return
		}
		for _, j := range p.jobs {
			if j.hasMoreToDraw() && p.mayDraw(j) && (!yield(j) || spent()) {
				return
			}
		}
	}
}

func (j *job) hasMoreToDraw() bool {
	return j.mayBeExposed() || slices.ContainsFunc(j.groups, func(g *group) bool { return g.coming() > 0 })
}
