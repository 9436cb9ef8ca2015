package jobs

import (
	"fmt"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

// A drawing is what a run has of the reservation that its job names.
type drawing struct {
	// followed says that its status is up to date with the reservation and the time, until the alarm.
	followed bool
	alarm    *timer
	// A run is dormant until its occurrence arrives, or its reservation has been judged. It has expired if that stops it.
	dormant, expired bool
	// Of its tasks, so many are covered, so many have earmarks, and so many were started on a booking.
	covered, marked, booked int
	// redrawn says that its demand and its status have yet to follow those.
	redrawn bool
	// previous is that of the run before.
	previous *model.Draw
}

// editDraw leaves the statuses that have been given out as they are.
func (j *job) editDraw(edit func(*model.Draw)) {
	var d model.Draw
	if j.status.Draw != nil {
		d = *j.status.Draw
	}
	edit(&d)
	j.status.Draw = &d
}

// follow finds a run's queue, its occurrence, and the stages that its groups draw on.
func (b *Book) follow(j *job) {
	p := j.pact
	if p != nil {
		b.toKeep[p] = true
	}
	if j.followed {
		return
	}
	b.timers.cancel(&j.alarm)
	if j.followed, j.dormant, j.expired = true, false, false; p == nil {
		j.status.Draw = nil
		return
	}
	j.editDraw(func(d *model.Draw) {
		if p.inForce != nil {
			d.Queue = p.inForce.Spec().QueueName()
		}
		b.bind(j, d)
	})
	j.findStages()
	j.redraw() // its status may be an earlier leader's
	d := j.status.Draw
	if j.spec.Queue == "" && d.Queue != "" && j.unmoved == nil {
		j.placed.MoveTo(d.Queue)
	}
	if j.covered > 0 && (p.inForce == nil || !p.mayDraw(j)) {
		p.rebooked = true
	}
	waits := p.pending && d.Expires.IsZero() || j.spec.PerOccurrence && (d.Expires.IsZero() || b.now.Before(d.Arrival))
	j.dormant = waits && j.held == 0 && !j.hasTried()
	j.expired = p.stops() && !p.pending && !b.now.Before(d.Expires)
	for _, at := range []time.Time{d.Arrival, d.Expires} {
		if at.After(b.now) && j.alarm == nil {
			j.alarm = b.timers.set(at, func() {
				j.followed = false
				b.touch(j)
			})
		}
	}
}

func (p *pact) stops() bool {
	return p.inForce != nil && p.inForce.Spec().OnExpiry == model.StopOnExpiry
}

func (j *job) findStages() {
	for _, g := range j.groups {
		g.stages = nil
	}
	if r := j.pact.inForce; r != nil {
		for i, stages := range r.Spec().StagesFor(&j.spec.Job) {
			j.groups[i].stages = stages
		}
	}
}

// bind chooses the occurrence that a run is for. It stays with one that is over, or gone, if that is the only one that it may have.
func (b *Book) bind(j *job, d *model.Draw) {
	if last := j.previous; last != nil && !last.NextRun.IsZero() && !b.now.Add(b.lead()).Before(last.NextRun) {
		d.After = last.After // it was not run again by hand
	}
	o, begun := b.occurrence(j.pact, d.After), j.spec.PerOccurrence && (j.held > 0 || j.hasTried())
	switch j.previous = nil; {
	case !d.Expires.IsZero() && !b.now.Before(d.Expires) && (j.spec.PerOccurrence || j.pact.stops()):
	case begun && !d.Expires.IsZero() && (o == nil || o.Arrival.After(b.now)):
	case o == nil:
		d.Arrival, d.Deadline, d.Expires = time.Time{}, time.Time{}, time.Time{}
	default:
		d.Arrival, d.Deadline, d.Expires = o.Arrival, o.Deadline, expiry(o)
	}
}

// occurrence is the first that has not expired, and that arrives after some time unless that is zero.
func (b *Book) occurrence(p *pact, after time.Time) *reservation.Occurrence {
	if p.inForce == nil {
		return nil
	}
	for o := range p.inForce.Occurrences() {
		if (after.IsZero() || o.Arrival.After(after)) && expiry(o).After(b.now) {
			return o
		}
	}
	return nil
}

// expiry is the end of the last booking, or the deadline if some have been lost.
func expiry(o *reservation.Occurrence) (end time.Time) {
	if o.Lost != "" {
		return o.Deadline
	}
	for _, k := range o.Bookings {
		end = moment.Latest(end, k.End)
	}
	return end
}

func (j *job) whyExpired() string {
	why := fmt.Sprintf("reservation %v has ended", j.pact.id)
	if at := j.status.Draw.Expires; !at.IsZero() {
		why = fmt.Sprintf("the bookings of reservation %v ended at %s", j.pact.id, at.Format(time.RFC3339))
	}
	return why + ", and its onExpiry is stop"
}

// rerunPause doubles each time that a new run is asked for in vain, as it is while the spec is damaged.
const rerunPause = 5 * time.Second

// recur arranges for a job that has ended to be run for the next occurrence, early enough for room to be made. It reports whether there is one.
func (b *Book) recur(j *job) bool {
	d := j.status.Draw
	if b.enrol(j); d == nil {
		return false
	}
	var next, after time.Time
	if p := j.pact; p != nil && p.inForce != nil && !j.spec.Cancelled {
		// A window that an update has moved by less than half the period is still the one that has been run for.
		if after = j.status.Ended; !d.Arrival.IsZero() && p.inForce.Spec().Every > 0 {
			after = d.Arrival.Add(time.Duration(p.inForce.Spec().Every) / 2)
		}
		if o := b.occurrence(p, after); o != nil {
			next = o.Arrival
		}
	}
	j.editDraw(func(d *model.Draw) {
		if next.IsZero() && !d.NextRun.IsZero() {
			d.Dismissed = b.now.UTC()
		}
		d.Tasks, d.Held, d.NextRun, d.After = 0, 0, next, after
	})
	var ask func()
	pause := rerunPause
	ask = func() {
		b.result.Recurring = append(b.result.Recurring, j.id)
		j.expiry, pause = b.timers.set(b.now.Add(pause), ask), 2*pause
	}
	if b.timers.cancel(&j.expiry); !next.IsZero() {
		j.expiry = b.timers.set(next.Add(-b.lead()), ask)
	}
	return !next.IsZero()
}

// keptSince is when the retention of a job that has ended began.
func (j *job) keptSince() time.Time {
	if d := j.status.Draw; d != nil {
		return moment.Latest(j.status.Ended, d.Dismissed)
	}
	return j.status.Ended
}
